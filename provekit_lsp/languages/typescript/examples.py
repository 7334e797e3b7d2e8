"""The calls with literal arguments that a function's JSDoc `@example` shows."""

from collections.abc import Iterator

from tree_sitter import Node

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir import values
from provekit_lsp.ir.code import UNDEFINED, Role
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Value, Witness
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import jsdoc, nodes
from provekit_lsp.languages.typescript.frontend.literals import normal, number_value, string_value
from provekit_lsp.languages.typescript.frontend.nodes import (
    arguments_of,
    bare,
    dotted,
    field,
    parts,
)
from provekit_lsp.languages.typescript.frontend.parsing import parse
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of

_WORDS: dict[str, Value] = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
_MAX_EXAMPLES = 20

_Known = dict[str, Value]


def documented_calls(project: Project, sources: Sources, ref: Ref) -> tuple[Witness, ...]:
    unit, text = project.unit(ref), sources.read(ref.path)
    if unit is None or text is None or b"@example" not in text:
        return ()
    if unit.function.role not in (Role.FUNCTION, Role.STATIC, Role.CONSTRUCTOR):
        return ()
    span = next(each.span for each in project.outline(ref.path).units if each.ref == ref)
    names = ref.name.removesuffix(".constructor").rpartition(".")[2], _stem(ref.path)
    name = names[names[0] in ("default", "exports")]
    comments = parse(ref.path, text[span.start : span.end]).root_node.children[:1]
    tags = [tag for each in comments if each.type == "comment" for tag in jsdoc.tags_of(each)]
    calls = (call for tag in tags if tag.name == "example" for call in _calls(tag.text, name))
    distinct = {repr(call): Witness(ref, values.Arguments(call)) for call in calls}
    return tuple(distinct.values())[:_MAX_EXAMPLES]


def _calls(example: str, name: str) -> Iterator[tuple[Value, ...]]:
    """An argument may also be a variable that the example has bound to a literal."""
    source = "\n".join(line for line in example.split("\n") if not line.strip().startswith("```"))
    known: _Known = {}
    for node in nodes.descendants(parse("example.ts", source.encode("utf-8", "replace")).root_node):
        try:
            if node.type == "variable_declarator":
                known.pop(text_of(field(node, "name")), None)
                known[text_of(field(node, "name"))] = literal_of(field(node, "value"), known)
            elif _is_call_of(node, name):
                yield tuple(literal_of(each, known) for each in arguments_of(node))
        except (Refused, RecursionError):
            continue


def _is_call_of(node: Node, name: str) -> bool:
    if node.type not in ("call_expression", "new_expression") or node.has_error:
        return False
    return dotted(parts(node)[0]).rpartition(".")[2] == name


def literal_of(node: Node, known: _Known) -> Value:
    """Raises `Refused` for anything else."""
    node = bare(node)
    match node.type:
        case kind if kind in _WORDS:
            return _WORDS[kind]
        case "string":
            return string_value(node)
        case "number" if (number := number_value(text_of(node))) is not None:
            return number
        case "unary_expression" if field(node, "operator").type == "-":
            operand = literal_of(field(node, "argument"), known)
            if isinstance(operand, int | float):
                return normal(-float(operand))
        case "identifier" | "shorthand_property_identifier" if text_of(node) in known:
            return known[text_of(node)]
        case "array" if None not in nodes.slots(node):
            return values.Collection("list", tuple(literal_of(each, known) for each in parts(node)))
        case "object":
            return values.Mapping("object", tuple(_entry(each, known) for each in parts(node)))
        case "arrow_function":
            taken = [each.pattern.text for each in parameters_of(node)]
            body = field(node, "body")
            if body.text in taken:
                return values.Callback(echoes=taken.index(body.text))
            return values.Callback(literal_of(body, known))
    raise Refused("not a literal")


def _entry(member: Node, known: _Known) -> tuple[Value, Value]:
    name = nodes.member_name(member)
    if name is None:
        raise Refused("not a literal")
    return name, literal_of(member.child_by_field_name("value") or member, known)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
