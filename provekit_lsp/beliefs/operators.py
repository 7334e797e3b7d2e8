"""What a strict operator needs of its operands."""

import re

from provekit_lsp.beliefs import members
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, Fact, strictly
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Basic

_REFUSE_NONE = ("+", "-", "*", "/", "//", "**", "<", "<=", ">", ">=")
_NO_TEXT = {Basic.INT.name: "a number", members.CAUGHT.name: "an exception"}
_CONVERSION = re.compile(r"%%|%[^a-zA-Z%]*[hlL]?[a-zA-Z]")


def apply(r: Reader, node: code.Operator) -> Fact:
    facts, name = list(map(r.evaluate, node.operands)), node.name
    name = name if name in ("<=", ">=") else name.removesuffix("=")
    if name in ("/", "//", "%") and not _is_text(facts[0]):
        zero = facts[1].empty
        # An index is nearly always wrapped around a list that is known to have items.
        zero = None if name == "%" and zero and zero.sign is Sign.EMPTY else zero
        r.need(zero, node.operands[1], node.site, Rule.DIVISION_BY_ZERO, "divides by {}")
    if not r.is_javascript:
        skipped = 0 if name in _REFUSE_NONE else 1 if name in ("in", "not in") else len(facts)
        for expr, fact in [*zip(node.operands, facts, strict=True)][skipped:]:
            lack = fact.missing if skipped else strictly(fact.missing)
            r.need(lack, expr, node.site, Rule.NULL_DEREFERENCE, f"applies {name} to {{}}")
        if failure := _misfit(node, name, facts):
            r.doubt(Rule.TYPE_ERROR, node.site, Sign.MISFIT, failure)
        if name == "+" and any(map(_is_text, facts)):
            return Fact(Basic.STR) if all(map(_is_text, facts)) else NOTHING_KNOWN
    return facts[0] if name == "|" and all(each.empty for each in facts) else NOTHING_KNOWN


def _is_text(fact: Fact) -> bool:
    of = fact.type
    return (of.of if isinstance(of, types.Exactly) else of) is Basic.STR


def _misfit(node: code.Operator, name: str, facts: list[Fact]) -> str:
    match name, node.operands:
        case "+", (_, _) if _is_text(facts[0]) and (
            what := _NO_TEXT.get(getattr(facts[1].type, "name", ""))
        ):
            return f"adds {what} to a string"
        case "%", (code.Const(str(text)), code.Items("tuple", items)) if facts[1].parts:
            holes = [each for each in _CONVERSION.findall(text) if each != "%%"]
            count = sum(1 + each.count("*") for each in holes)
            if count != len(items) and "%(" not in text:
                return f"formats {len(items)} values with a text that takes {count}"
    return ""
