"""Run a function's doctests, confined. doctest itself reads them and judges their output."""

import ast
import doctest
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from operator import or_

from provekit_lsp.ir.runs import BrokenExample, Options, Runner, Script
from provekit_lsp.languages.python.frontend.reading.pieces import parse_function

_ALWAYS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_NOT_RUNNABLE = ("NameError", "ImportError", "SyntaxError", "OSError", "EOFError")
"""These show an example to be a sketch, or to need what the sandbox lacks."""
_SESSION = """
def _provekit_session(sources):
    import contextlib, io, sys, traceback
    sys.displayhook = lambda value: None if value is None else print(repr(value))
    outputs = []
    for source in sources:
        output, raised, kinds = io.StringIO(), "", []
        try:
            with contextlib.redirect_stdout(output):
                exec(compile(source, "<doctest>", "single"), globals())
        except Exception as error:
            raised = f"{type(error).__name__}: {error}".removesuffix(": ") + "\\n"
            kinds = [each.__name__ for each in type(error).__mro__]
        outputs.append([output.getvalue()[:2000], raised[:2000], kinds])
    return outputs
"""
_Output = tuple[str, str, list[str]]


def broken_doctests(source: bytes, path: str, runner: Runner) -> tuple[BrokenExample, ...]:
    """The first that fails, since later ones may depend on it."""
    examples = [each for each in _examples(source) if not each.options.get(doctest.SKIP)]
    if not any(each.want for each in examples):
        return ()
    script = Script(path, _SESSION, result=f"_provekit_session({[e.source for e in examples]!r})")
    broken = next(_judged(examples, _outputs(runner, script, 0)), None)
    # What changes with the clock or with chance is not meant to be compared.
    again = (next(_judged(examples, _outputs(runner, script, seed)), None) for seed in (1, 2, 3))
    return (broken,) if broken and all(each == broken for each in again) else ()


def _examples(source: bytes) -> list[doctest.Example]:
    try:
        docstring = ast.get_docstring(parse_function(source)[1], clean=False)
        return doctest.DocTestParser().get_examples(docstring or "")
    except (SyntaxError, ValueError):
        return []


def _outputs(runner: Runner, script: Script, seed: int) -> list[_Output]:
    """The code that ran could have written anything here."""
    try:
        rows = json.loads(runner.script(script, Options(seed=seed)).data)
        return [(str(printed), str(raised), list(kinds)) for printed, raised, kinds in rows]
    except (ValueError, TypeError):
        return []


def _judged(examples: list[doctest.Example], outputs: list[_Output]) -> Iterator[BrokenExample]:
    for example, (printed, raised, kinds) in zip(examples, outputs, strict=False):
        stated = example.exc_msg or example.want
        if _agrees(example, printed, raised):
            continue
        if any(kind in _NOT_RUNNABLE for kind in kinds) or (raised and not stated):
            return
        if stated and " at 0x" not in stated:
            actual = f"raises {raised.strip()}" if raised else f"gives {printed.strip() or 'None'}"
            yield BrokenExample(example.source.strip(), stated.strip(), actual)


def _agrees(example: doctest.Example, printed: str, raised: str) -> bool:
    flags = reduce(or_, (flag for flag, is_on in example.options.items() if is_on), _ALWAYS)
    matches = doctest.OutputChecker().check_output
    if example.exc_msg is None:
        return not raised and (
            matches(example.want, printed, flags) or _equal(example.want, printed)
        )
    kind, colon, detail = example.exc_msg.partition(":")
    name = kind.rpartition(".")[2]
    if flags & doctest.IGNORE_EXCEPTION_DETAIL:
        return name.strip() == raised.partition(":")[0].strip()
    return matches(name + colon + detail, raised, flags)


def _equal(stated: str, printed: str) -> bool:
    """The order of a set, or a style of quotes, is no fault of the function."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return bool(ast.literal_eval(stated.strip()) == ast.literal_eval(printed.strip()))
    return False
