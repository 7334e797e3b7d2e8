"""What a witness was `given`, as mocks that last for one test."""

import re
from dataclasses import dataclass, field

from provekit_lsp.ir.values import Given, Outside, Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.mocking import CALL, Answer, Link, answers_of
from provekit_lsp.languages.typescript.printing import quoted

_ANYTHING = '"a"'
_TRUTH = re.compile(r"Boolean\((.*)\)")


@dataclass(frozen=True, slots=True)
class Spy:
    """The function `method` of the object `holder` gives `result`."""

    holder: str
    method: str
    result: str
    is_async: bool

    @property
    def function(self) -> str:
        result = f"({self.result})" if self.result.startswith("{") else self.result
        return f"{'async ' * self.is_async}() => {result}"


@dataclass
class Mocks:
    """`variables` are the environment's, with None for one that is unset."""

    variables: dict[str, str | None] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    spies: list[Spy] = field(default_factory=list)

    def in_module(self) -> str:
        """The same, as code for the end of the mocked module, where it hides the globals."""
        known = {name: value for name, value in self.variables.items() if value}
        lines = [f"const process = {{ env: {_record(known)} }};"] * bool(self.variables)
        lines += [f"const {name} = {value};" for name, value in self.arguments.items()]
        for spy in self.spies:
            root, *members = [*spy.holder.split("."), spy.method]
            value = spy.function
            for member in reversed(members[1:]):
                value = _record({member: value})
            place = f"const {spy.method}" if root == "globalThis" else f"{root}.{members[0]}"
            lines.append(f"{place} = {value};")
        return "\n;" + "\n".join(lines)


def mocks_for(witness: Witness, source: str) -> Mocks:
    answers, mocks = answers_of(map(_as_value, witness.given), source), Mocks()
    for name in dict.fromkeys(each.name for each in walk(witness) if isinstance(each, Outside)):
        answer = answers.below.pop(Link("member", name), Answer())
        # Methods chain, as in `res.status(404).json(...)`.
        for chain in re.findall(rf"\b{re.escape(name)}((?:\.[\w$]+\([^()\n]*\)?)+)", source):
            for method in re.findall(r"(?:^|\))\.([\w$]+)\(", chain):
                call = answer.at([Link("member", method), CALL])
                call.value = call.value or ("" if call.below else name)
        mocks.arguments[name] = _value(answer) if answer.below else "{}"
    for (_, name), answer in answers.below.items():
        if name == "process":
            for link, each in answer.at([Link("member", "env")]).below.items():
                mocks.variables[link.text] = None if each.value == "undefined" else _ANYTHING
        elif name == "fetch":
            mocks.spies.append(Spy("globalThis", name, _response(answer.at([CALL])), True))
        else:
            mocks.spies += _spies(name, answer, source)
    return mocks


def _as_value(given: Given) -> Given:
    if test := _TRUTH.fullmatch(given.call):
        return Given(test[1], "..." if given.returns == "true" else "undefined")
    if given.call.endswith(".length"):
        items = given.call.removesuffix(".length")
        return Given(items, "[]") if given.returns == "0" else Given(f"{items}[0]", "...")
    return given


def _spies(holder: str, answer: Answer, source: str) -> list[Spy]:
    found = []
    for link, inner in answer.below.items():
        if link.kind == "member" and CALL in inner.below:
            is_async = f"await {holder}.{link.text}(" in source
            found.append(Spy(holder, link.text, _value(inner.below[CALL]), is_async))
        elif link.kind == "member":
            found += _spies(f"{holder}.{link.text}", inner, source)
    return found


def _response(answer: Answer) -> str:
    body = answer.at([Link("member", "json"), CALL])
    status = ", { status: 500 }" * (answer.at([Link("member", "ok")]).value == "undefined")
    return f"Response.json({_value(body) if body.value or body.below else '{}'}{status})"


def _value(answer: Answer) -> str:
    if answer.value or not answer.below:
        return answer.value or _ANYTHING
    if CALL in answer.below:
        return Spy("", "", _value(answer.below[CALL]), False).function
    inner = {link: _value(each) for link, each in answer.below.items()}
    if items := [text for link, text in inner.items() if link.kind == "item"]:
        return f"[{', '.join(items)}]"
    return _record({link.text: text for link, text in inner.items() if text != "undefined"})


def _record(entries: dict[str, str]) -> str:
    pairs = (f"{key if key.isidentifier() else quoted(key)}: {it}" for key, it in entries.items())
    return f"{{ {', '.join(pairs)} }}" if entries else "{}"
