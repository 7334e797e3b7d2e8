"""Every library model, against CPython.

Each overload is called for real on samples of its parameters' types. A program then asserts that
those samples do not give what they gave, and none of these assertions may be proven. The driver
also runs the samples, so each real failure must fall on a check and each exact witness must fail.
Set SOUNDNESS_SEED for other samples.
"""

import ast
import collections
import os
import random
import re
import sys
from collections.abc import Iterator, MappingView
from copy import deepcopy
from importlib import import_module
from pathlib import Path

import pytest

from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages import python
from tests.soundness import driver
from tests.soundness.python_programs import PATH, as_arguments, equals

MODELS = sorted((Path(python.__file__).parent / "library").glob("*.model"))
PRELUDE = """
import bisect, collections, functools, heapq, itertools, math, operator, os, random, re
import statistics, string, sys, time, typing
"""
SAMPLES = {
    "int": [0, 1, -1, 2, 3, -3, 7, 65],
    "float": [0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, 0.1, 1e-9, 1e16, -750.0],
    "bool": [True, False],
    "str": ["", "a", " ", "ab", "a,b,", ",", " a b ", "ß", "aaa", "12", "x/y.z", "nan"],
    "bytes": [b"", b"a", b"a,b", b"\xff", b"\xc3\x9f"],
    "list[int]": [[], [0], [1, 2], [3, -1, 3], [2, 0, 1]],
    "list[float]": [[], [0.0], [0.1, 0.2, 0.3], [1e16, 1.0, -1e16]],
    "list[str]": [[], [""], ["b", "a"]],
    "tuple[int, ...]": [(), (1,), (0, 1, 0)],
    "tuple[str, ...]": [(), ("a",), ("x", "", "b"), ("q", "r", "s", "a")],
    "list[tuple[int, int]]": [[], [(1, 2)], [(1, 2), (1, 3)]],
    "dict[int, int]": [{}, {0: 1}, {1: 0, 2: 3}],
    "set[int]": [set(), {0}, {1, 2}],
    "collections.deque[int]": [collections.deque(each) for each in ([], [1], [0, 2])],
}
CHOICES = {
    "Any": ["int", "str"],
    "Number": ["int", "float"],
    "Whole": ["int", "bool"],
    "Iterable[Whole]": ["list[int]"],
    "Iterable[float]": ["list[float]"],
    "Iterable[Number]": ["list[int]", "list[float]"],
    "Iterable[tuple[Any, Any]]": ["list[tuple[int, int]]"],
    "Iterable[Any]": ["list[int]", "str"],
    "Sequence[Any]": ["list[int]", "tuple[int, ...]"],
    "Mapping[Any, Any]": ["dict[int, int]"],
    "Set[Any]": ["set[int]"],
    "list[Any]": ["list[int]"],
}
RECEIVERS = {
    "list": "list[int]", "tuple": "tuple[int, ...]", "dict": "dict[int, int]", "set": "set[int]",
    "deque": "collections.deque[int]", "str": "str", "bytes": "bytes", "int": "int",
    "float": "float",
}  # fmt: skip
PATTERNS = [r"(?P<a>a+)(,b)?", r"\s*(\w)", r"[A-Z]*$"]
WRITTEN = {
    "source": [*map(repr, PATTERNS)],
    "flags": ["0", "re.I"],
    "function": ["lambda a, b: a - b"],
    "factory": ["int"],
    "kind": ["int"],
    "encoding": ["'utf-8'", "'latin-1'"],
    "errors": ["'strict'", "'ignore'"],
    "name": ["'a'"],
}
"""The parameters whose arguments stand in the source, since models read only constants there."""
PROBES = 4


def overloads(model):
    for node in ast.parse(model.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield node


class Call:
    """One way to call a model: an expression over parameters of sampled types."""

    def __init__(self, owner, node, chance):
        self.chance = chance
        self.parameters = {}
        name = re.sub(r"__\d+$|_$", "", node.name)
        positional = node.args.args[
            : len(node.args.args) - chance.randint(0, len(node.args.defaults))
        ]
        is_method = owner in RECEIVERS or owner.startswith("re.")
        prefix = self.receiver(owner) + "." if is_method else f"{owner}.".replace("builtins.", "")
        given = [self.argument(each) for each in positional[is_method:]]
        for each in node.args.kwonlyargs:
            given.append(
                f"{each.arg}={'lambda k: 1' if each.arg == 'key' else self.argument(each)}"
            )
        if name == "next":
            given[0] = f"iter({given[0]})"
        self.text = f"{prefix}{name}({', '.join(given)})"

    def receiver(self, owner):
        if owner in RECEIVERS:
            return self.parameter(RECEIVERS[owner])
        compiled = f"re.compile({self.chance.choice(PATTERNS)!r})"
        return compiled if owner == "re.Pattern" else f"{compiled}.search({self.parameter('str')})"

    def argument(self, node):
        if node.arg in WRITTEN:
            return self.chance.choice(WRITTEN[node.arg])
        written = self.chance.choice(ast.unparse(node.annotation).split(" | "))
        if written.startswith("Literal"):
            return repr(self.chance.choice(ast.literal_eval(written.removeprefix("Literal"))))
        if written == "Any" and node.arg in ("items", "a", "b", "c"):
            return self.parameter(self.chance.choice(["list[int]", "list[str]", "str"]))
        if written == "Any" and node.arg in ("item", "key"):
            return self.parameter("int")
        kind = self.chance.choice(CHOICES.get(written, [written]))
        return "None" if kind == "None" else self.parameter(kind)

    def parameter(self, kind):
        self.parameters[name := f"v{len(self.parameters)}"] = kind
        return name

    def program(self, name):
        rows = [
            [deepcopy(self.chance.choice(SAMPLES[kind])) for kind in self.parameters.values()]
            for _ in range(PROBES)
        ]
        rows = list({repr(row): row for row in rows}.values())
        results = [self.run(self.text, row).get("r") for row in rows]
        is_lazy = any(isinstance(each, Iterator | range | MappingView) for each in results)
        call = f"list({self.text})" if is_lazy else self.text
        outcomes = [self.run(call, row) for row in rows]
        header = f"({', '.join(f'{each}: {kind}' for each, kind in self.parameters.items())}):"
        starts, returns, raises = [], [], []
        for index, (row, outcome) in enumerate(zip(rows, outcomes, strict=True)):
            tests = map(equals, self.parameters, row)
            starts.append(f"    p{index} = {' and '.join(tests) or True}")
            if "r" in outcome:
                seen = " and ".join(equals(each, outcome[each]) for each in ["r", *self.parameters])
                returns.append(f"    assert not (p{index} and {seen})")
            else:
                raises.append(f"        assert not p{index}")
        lines = [f"def {name}{header}", *starts, f"    r = {call}", *returns]
        if raises:
            lines += [f"def {name}_raises{header}", *starts, "    try:", f"        {call}"]
            lines += ["    except BaseException:", *raises]
        return driver.Program(name, "\n".join(lines), [as_arguments(row) for row in rows])

    def run(self, call, row):
        scope = dict(zip(self.parameters, deepcopy(row), strict=True))
        try:
            exec(f"{PRELUDE}r = {call}", scope)
        except (Exception, SystemExit):
            return {}
        return scope


def constant_programs(model):
    statements = ast.parse(model.read_text(encoding="utf-8")).body
    names = [name.id for each in statements for name in getattr(each, "targets", ())]
    for name in (each for each in names if each not in CHOICES):
        value = getattr(import_module(model.stem), name)
        same = equals("r", int(value) if isinstance(value, int) else value)
        source = f"def c_{name}():\n    r = {model.stem}.{name}\n    assert not ({same})"
        yield driver.Program(f"c_{name}", source, [])


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_a_model_admits_what_cpython_does(model, monkeypatch):
    # The real `exit` closes standard input.
    monkeypatch.setattr("builtins.exit", sys.exit, raising=False)
    chance = random.Random(int(os.environ.get("SOUNDNESS_SEED", 0)))
    calls = [Call(model.stem, node, chance) for node in overloads(model)]
    programs = [call.program(f"m{index}") for index, call in enumerate(calls)]
    programs += constant_programs(model)
    assert programs
    file = driver.File(PATH, "\n".join([PRELUDE, *(each.source for each in programs)]), effort=0.1)
    faults = []
    for program in programs:
        found = list(file.faults(program, collections.Counter()))
        for name in re.findall(r"^def (\w+)", program.source, re.MULTILINE):
            checks = file.prove(Ref(PATH, name)).checks
            probes = [each for each in checks if each.id.rule is Rule.ASSERTION]
            found += [
                f"False proof of {file.describe(each)}"
                for each in probes
                if each.verdict is Verdict.PROVEN
            ]
        faults += [f"{fault}\n{program.source}" for fault in found[:1]]
    assert not faults, "\n\n".join(faults)
