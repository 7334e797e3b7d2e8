"""What a witness was `given`, as `unittest.mock` says it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.values import Given, Outside, Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.editing import Subject
from provekit_lsp.languages.mocking import CALL, Answer, Link, answers_of

_VARIABLE = re.compile(r"os\.getenv\(('\w+')\)")
_OF_PATHS = ("read_text", "read_bytes", "exists", "is_file", "is_dir")
_OF_ROWS = {"first": "None", "last": "None", "one_or_none": "None", "all": "[]"}


@dataclass
class Mocks:
    """The `patches` are context managers, and `setup` runs inside them."""

    patches: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)

    @property
    def imports(self) -> list[str]:
        return ["from unittest import mock"] if self.patches or self.setup else []

    def around(self, lines: list[str]) -> list[str]:
        lines = [*self.setup, *lines]
        if len(self.patches) > 1:
            header = ["with (", *(f"\t{each}," for each in self.patches), "):"]
        else:
            header = [f"with {each}:" for each in self.patches]
        return [*header, *("\t" * bool(header) + each for each in lines)]


def mocks_for(subject: Subject, witness: Witness, module: str) -> Mocks:
    """`module` is the name by which the test knows the subject's module."""
    source, mocks = subject.text.decode("utf-8", "replace"), Mocks()
    variables = {found[1]: it for it in witness.given if (found := _VARIABLE.fullmatch(it.call))}
    if variables:
        kept = ", ".join(f"{name}: '1'" for name, it in variables.items() if it.returns != "None")
        mocks.patches.append(f'mock.patch.dict("os.environ", {{{kept}}}, clear=True)')
    others = (_as_read(each, source) for each in witness.given if each not in variables.values())
    answers = answers_of(others, source)
    for name in dict.fromkeys(each.name for each in walk(witness) if isinstance(each, Outside)):
        answer = answers.below.pop(Link("member", name), Answer())
        mocks.setup += [f"{name} = mock.MagicMock()", *_settings(name, answer, source)]
    for (_, name), answer in answers.below.items():
        if name == "open":
            contents = answer.at([CALL]).value or "''"
            mocks.patches.append(
                f'mock.patch("{module}.open", mock.mock_open(read_data={contents}), create=True)'
            )
        elif subject.project.claim(Ref(subject.ref.path, MODULE_UNIT), name) is not None:
            _patch(mocks, f"{module}.{name}", answer, source)
        else:
            for method in (each for each in answer.below if each.text in _OF_PATHS):
                _patch(mocks, f"pathlib.Path.{method.text}", answer.below[method], source)
    return mocks


def _as_read(given: Given, source: str) -> Given:
    """A run asks whether a query has rows, but a mock must answer the call that fetches them."""
    fetch = re.search(rf"{re.escape(given.call)}\s*\.({'|'.join(_OF_ROWS)})\(\)", source)
    if fetch and given.returns == "[]":
        return Given(f"{given.call}.{fetch[1]}()", _OF_ROWS[fetch[1]])
    if given.call.startswith("os.walk("):
        return Given(given.call, f"[('.', [], {given.returns})]")
    return given


def _patch(mocks: Mocks, target: str, answer: Answer, source: str) -> None:
    """Only what is called or read is replaced, so that a package keeps its exceptions."""
    if answer.value or _is_data(answer):
        mocks.patches.append(f'mock.patch("{target}", {_data(answer)})')
    elif (result := answer.below.get(CALL)) is None:
        for link, inner in answer.below.items():
            _patch(mocks, f"{target}.{link.text}", inner, source)
    elif result.value or _is_data(result):
        mocks.patches.append(f'mock.patch("{target}", return_value={_data(result)})')
    else:
        name = f"mock_{target.rpartition('.')[2].lower()}"
        name += "_" * sum(f" as {name}" in each for each in mocks.patches)
        settings = list(_settings(name, answer, source))
        mocks.patches.append(f'mock.patch("{target}")' + f" as {name}" * bool(settings))
        mocks.setup += settings


def _settings(path: str, answer: Answer, source: str) -> Iterator[str]:
    if answer.value or _is_data(answer):
        yield f"{path} = {_data(answer)}"
        return
    for link, inner in answer.below.items():
        step = f"{path}.{'return_value' if link == CALL else link.text}"
        if CALL in inner.below and re.search(rf"\bawait [\w.]+\.{link.text}\(", source):
            yield f"{step} = mock.AsyncMock(return_value=mock.MagicMock())"
        yield from _settings(step, inner, source)


def _is_data(answer: Answer) -> bool:
    return any(link.kind in ("key", "item") for link in answer.below)


def _data(answer: Answer) -> str:
    def record(entries: dict[str, str]) -> str:
        return "{" + ", ".join(f"{key!r}: {value}" for key, value in entries.items()) + "}"

    return answer.data(record, "mock.MagicMock()")
