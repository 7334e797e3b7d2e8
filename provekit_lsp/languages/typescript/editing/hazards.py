"""Read off an operation the condition under which it fails."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from provekit_lsp.ir.program import FunctionBinding
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.languages.editing import Failure
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.editing import conditions
from provekit_lsp.languages.typescript.editing.document import Document, ancestors, one_line
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.lowering.contracts import parse_condition
from provekit_lsp.languages.typescript.frontend.nodes import (
    arguments_of,
    bare,
    dotted,
    field,
    parts,
)

_NEGATIVE = ("{} < 0", "{} is negative")
_NOT_POSITIVE = ("{} <= 0", "{} is not positive")
_NO_COUNT = ("!Number.isInteger({0}) || {0} < 0", "{} is not a whole number of at least 0")
_DOMAINS = {
    **dict.fromkeys(("sqrt", "repeat", "pow"), _NEGATIVE),
    **dict.fromkeys(("log", "log2", "log10"), _NOT_POSITIVE),
    **dict.fromkeys(("acos", "asin"), ("Math.abs({}) > 1", "{} is not between -1 and 1")),
    **dict.fromkeys(("toFixed", "toExponential"), ("{0} < 0 || {0} > 100", "{} is out of range")),
    "toPrecision": ("{0} < 1 || {0} > 100", "{} is out of range"),
    "toString": ("{0} < 2 || {0} > 36", "{} is out of range"),
    "fromCodePoint": ("{0} < 0 || {0} > 0x10ffff", "{} is out of range"),
    "log1p": ("{} <= -1", "{} is not above -1"),
    "acosh": ("{} < 1", "{} is below 1"),
    "BigInt": ("!Number.isInteger({})", "{} is not a whole number"),
    "Array": _NO_COUNT,
}
_MAY_BE_MISSING = (*nodes.ACCESSES, "identifier", "call_expression", "await_expression")
_TRUTHS = ("assert", "ok", "invariant")
_ABSENCES = (Rule.NULL_DEREFERENCE, Rule.INDEX_OUT_OF_RANGE, Rule.MISSING_KEY)


@dataclass(frozen=True, slots=True)
class Hazard:
    """With a `subject`, `test` and `words` are formats for its text."""

    test: str
    words: str
    subject: Node | None = None
    error: str = "RangeError"
    """Never the class that the operation itself throws, so that a test can tell them apart."""

    def spelt(self, name: str = "") -> tuple[str, str]:
        """The test and the words. The test reads the subject from `name`, if that is given."""
        if self.subject is None:
            return self.test, self.words
        fit = conditions.atom if "}." in self.test else conditions.operand
        words = self.words.format(nodes.spoken(bare(self.subject)))
        return self.test.format(name or fit(self.subject)), words


def hazards(document: Document, node: Node, failure: Failure) -> Iterator[Hazard]:
    arguments = arguments_of(node)
    match failure.rule:
        case rule if rule in _ABSENCES:
            for each in missing_values(node, rule):
                index = bare(each).child_by_field_name("index")
                if index is not None and index.text == b"0":
                    yield _empty(field(bare(each), "object"))
                yield _missing(each)
        case Rule.DIVISION_BY_ZERO if divisor := node.child_by_field_name("right"):
            yield _zero(bare(divisor))
        case Rule.EMPTY_SEQUENCE if node.type == "call_expression":
            spread = [parts(each)[0] for each in arguments if each.type == "spread_element"]
            holder = bare(field(node, "function")).child_by_field_name("object")
            yield from map(_empty, spread or ([holder] if holder else []))
        case Rule.DOMAIN_ERROR if arguments:
            name = nodes.spoken(parts(node)[0]).rpartition(".")[2]
            yield from [Hazard(*_DOMAINS[name], arguments[0], "Error")] if name in _DOMAINS else []
        case Rule.DOMAIN_ERROR if base := node.child_by_field_name("left"):
            yield Hazard(*_NEGATIVE, base)
        case Rule.ASSERTION if arguments and dotted(parts(node)[0]).rpartition(".")[2] in _TRUTHS:
            yield unless(arguments[0])
        case Rule.PRECONDITION if claim := _at_the_call(document, node, failure.claim):
            yield unless(parse_condition(claim))


def unless(condition: Node) -> Hazard:
    """The hazard that a condition does not hold."""
    condition = bare(condition)
    if condition.type == "binary_expression":
        left, operator, right = (field(condition, each) for each in ("left", "operator", "right"))
        shape = (operator.type, text_of(right))
        if shape in ((">", "0"), ("!==", "0"), (">=", "1")) and _measured(left):
            return _zero(left)
        if shape in (("!=", "null"), ("!==", "null"), ("!==", "undefined")):
            return Hazard(
                conditions.negation(condition), f"{one_line(left)} is missing", None, "Error"
            )
        if shape in (("!==", "0"), ("!=", "0")):
            return _zero(left)
    test = conditions.negation(condition)
    return Hazard(test, test if not test.startswith("!") else f"{one_line(condition)} is false")


def missing_values(node: Node, rule: Rule) -> list[Node]:
    """The values that an operation needs to be present, the likeliest first."""
    found: list[Node | None]
    if node.type in nodes.ACCESSES:
        found = [field(node, "object"), node]
        found = found if rule is Rule.NULL_DEREFERENCE else found[::-1]
    elif node.type == "call_expression":
        callee = bare(field(node, "function"))
        found = [callee.child_by_field_name("object"), *arguments_of(node), callee]
        found = found if rule is Rule.NULL_DEREFERENCE else [node, *found]
    elif node.type.endswith(("pattern", "property_identifier")):
        holders = (
            each for each in ancestors(node) if not each.type.endswith(("pattern", "identifier"))
        )
        holder = next(holders)
        found = [holder.child_by_field_name("value") or holder.child_by_field_name("right")]
    else:
        found = [node] if node.type in _MAY_BE_MISSING else [*reversed(parts(node))]
    kept = [each for each in found if each is not None and bare(each).type in _MAY_BE_MISSING]
    return [each for each in kept if not _measured(each) and dotted(each) != "Math"]


def _missing(value: Node) -> Hazard:
    # A list has no null that its author did not put there.
    is_item = bare(value).type == "subscript_expression"
    test = "{} === undefined" if is_item else "{} == null"
    return Hazard(test, "{} is missing", value, "RangeError" if is_item else "Error")


def _zero(divisor: Node) -> Hazard:
    items = _measured(divisor)
    if items is None:
        return Hazard("{} === 0", "{} is 0", divisor)
    return Hazard(f"{{}}.{text_of(field(bare(divisor), 'property'))} === 0", "{} is empty", items)


def _empty(items: Node) -> Hazard:
    return Hazard("{}.length === 0", "{} is empty", items)


def _measured(node: Node) -> Node | None:
    """The `xs` of `xs.length`."""
    node = bare(node)
    is_length = node.type == "member_expression" and field(node, "property").text in (
        b"length",
        b"size",
    )
    return field(node, "object") if is_length else None


def _at_the_call(document: Document, call: Node, claim: str) -> str:
    """A callee's precondition, with the call's arguments in the place of its parameters."""
    if call.type != "call_expression" or not claim:
        return ""
    project, path = document.subject.project, document.subject.ref.path
    binding = project.binding(path, dotted(field(call, "function")) or "?")
    unit = project.unit(binding.ref) if isinstance(binding, FunctionBinding) else None
    names = [] if unit is None else [each.name for each in unit.function.parameters]
    if not names or len(arguments_of(call)) < len(names) or any(n.startswith("%") for n in names):
        return ""
    given = dict(zip(names, arguments_of(call), strict=False))
    return conditions.substituted(parse_condition(claim), given)
