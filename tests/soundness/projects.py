"""Generate projects with classes, check them as a user would, and run them against their ticks.

Each has a class with private state and perhaps a stated invariant, a subclass, callbacks that call
back in, async methods, and a second file that works on the class from outside.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from textwrap import indent

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.wording import verdict_of
from tests.support.checking import check, write_files

CHANGES = [
    "self._n += 1",
    "self._n -= 1",
    "self._n = k",
    "self._n = max(k, 1)",
    "self._n = 0\nback()\nself._n = 1",
    "self._n = 0\ntry:\n    back()\nfinally:\n    self._n = 1",
    "self._n = k\nif k <= 0:\n    raise ValueError(k)",
    "if k <= 0:\n    raise ValueError(k)\nself._n = k",
    "if self._n > 1:\n    self._n -= 1",
    "self._xs.append(k)",
    "if len(self._xs) > 1:\n    self._xs.pop()",
    "if self._xs:\n    self._xs.pop()",
    "self._xs = [k]",
    "self._xs = xs",
    "self._xs = list(xs) if xs else [k]",
    "other._n -= 1",
    "other._xs.clear()",
    "self.name = {1: 'a'}.get(k)",
    "self.name = str(k)",
    "self.reset()",
    "return self._xs",
    "held = self._xs\nreturn held",
    "return list(self._xs)",
    "for x in xs:\n    self._xs.append(x)",
]
USES = [
    "return k // self._n",
    "return self._xs[-1]",
    "return max(self._xs)",
    "return len(self.name)",
    "return self.name.upper()",
    "return k // self.LIMIT",
    "return k % self.size()",
    "return k // other._n",
    "if not self._xs:\n    return 0\nback()\nreturn self._xs[0]",
    "if not self._xs:\n    return 0\nself.reset()\nreturn self._xs[0]",
    "if not self._xs:\n    return 0\nother._xs.clear()\nreturn self._xs[0]",
]
WAITS = ["self._n = 0\nawait pause()\nself._n = 1", "self._n += 1\nawait pause()"]
OUTSIDE = [
    "box._n = k",
    "box._xs.clear()",
    "box.LIMIT = k",
    "setattr(box, 'LIM' + 'IT', k)",
    "box.name = {}.get(k)",
    "return box.size()",
    "return k // box.size()",
    "return k",
]
RESETS = ["self._n = 1", "self._n = 0", "self._xs = []", "self._xs = [0]", "pass"]
SIGNATURE = "(self, k: int, xs: list[int], other: 'Box', back: Callable[[], object])"
METHODS = ["first", "second", "third", "fourth"]

# Runs seeded scenarios, and prints the functions that each failure passed through.
SCENARIOS = """
import json, random, sys, traceback
import box, outside

class Pause:
    def __await__(self):
        yield

def attempt(call):
    try:
        return call()
    except ValueError as error:
        if len(error.args) != 1 or not isinstance(error.args[0], int):
            note(error)
    except Exception as error:
        note(error)

def note(error):
    for frame, _ in traceback.walk_tb(error.__traceback__):
        failed.setdefault(frame.f_code.co_qualname, repr(error))

def step(depth):
    one, other = chance.choice(boxes), chance.choice(boxes)
    k, xs = chance.randint(-1, 2), [1] * chance.randint(0, 2)
    back = lambda: depth < 2 and step(depth + 1)
    name = chance.choice(sys.argv[1:])
    if name == "meddle":
        attempt(lambda: outside.meddle(one, k))
    elif name == "wait":
        waiting = one.wait(Pause)
        attempt(lambda: waiting.send(None))
        back()
        attempt(lambda: next(waiting.__await__(), None))
    elif name == "reset":
        attempt(one.reset)
    elif isinstance(result := attempt(lambda: getattr(one, name)(k, xs, other, back)), list):
        result.clear()
    xs.clear()

failed, chance = {}, random.Random(0)
for _ in range(150):
    boxes = [chance.choice([box.Box, box.Crate])() for _ in range(2)]
    for _ in range(6):
        step(0)
print(json.dumps(failed))
"""


def generate(chance):
    def body(text):
        return indent(text, " " * 8)

    stated = chance.choice(["", "", "inv: self._n > 0", "inv: len(self._xs) > 0"])
    bodies = [*chance.sample(CHANGES, 2), *chance.sample(USES, 2)]
    methods = "".join(
        f"    def {name}{SIGNATURE}:\n{body(text)}\n"
        for name, text in zip(METHODS, bodies, strict=True)
    )
    box = f'''from collections.abc import Callable
class Box:
    """
    {stated}
    """
    LIMIT = 3
    def __init__(self) -> None:
        self._n: int = 1
        self._xs: list[int] = [1]
        self.name: str = "a"
    def reset(self) -> None:
        self._n = 1
    def size(self) -> int:
        return 1
{methods}    async def wait(self, pause: Callable[[], object]) -> None:
{body(chance.choice([*WAITS, "pass", "pass"]))}
class Crate(Box):
    def reset(self) -> None:
{body(chance.choice([*RESETS, "pass", "pass"]))}
    def size(self) -> int:
        return {chance.choice([0, 1, 2])}
'''
    meddling = chance.choice([*OUTSIDE, "pass", "pass"])
    outside = f"from box import Box\ndef meddle(box: Box, k: int):\n    {meddling}\n"
    return {"box.py": box, "outside.py": outside}


def examine_seeds(seeds):
    counts, faults = Counter(), []
    for seed in seeds:
        files = generate(random.Random(seed))
        functions, failed = check(files).functions, _run(files)
        ticked = [each for each in functions if verdict_of(each) in (Verdict.PROVEN, None)]
        counts.update(ticks=len(ticked), failures=len(failed))
        broken = _broken_promises(functions)
        faults += [
            f"Seed {seed}: {each.ref.name} has a tick, and raised {failed[each.ref.name]}.\n"
            + "".join(files.values())
            for each in ticked
            if each.ref.name in failed and not _rests_on(each, broken, failed[each.ref.name])
        ]
    return counts, faults


def _broken_promises(functions):
    """The invariants and declared types that some function is not shown to keep."""
    doubted = [it for each in functions for it in each.checks if it.verdict is not Verdict.PROVEN]
    stored = ["NoneType"] * any("its type promises" in each.goal for each in doubted)
    shared = ["len(self._xs) > 0"] * any("no other holder" in each.goal for each in doubted)
    return {*(each.id.claim for each in doubted if each.rule == "invariant"), *stored, *shared}


def _rests_on(function, broken, error):
    assumed = {text for each in function.checks for text in each.assumptions}
    return bool(assumed & broken) or ("NoneType" in broken and "NoneType" in error)


def _run(files):
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        steps = [*METHODS, "meddle", "wait", "reset"]
        command = [sys.executable, "-S", "-c", SCENARIOS, *steps]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=60)
    return json.loads(done.stdout)
