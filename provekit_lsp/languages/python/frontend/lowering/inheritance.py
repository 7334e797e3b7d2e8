"""A method inherits contracts: it may ask for less than its base, and must promise as much."""

import ast
from dataclasses import replace

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.python.frontend.lowering.context import Context, Inherited
from provekit_lsp.languages.python.frontend.lowering.contracts import Stated
from provekit_lsp.languages.python.frontend.reading.parsing import (
    Def,
    parameters_of,
    parse_expression,
)


def with_inherited(context: Context, node: Def, own: list[Stated], name: Span) -> list[Stated]:
    """What is inherited stands at the method's `name`."""
    names = [each.arg for each in parameters_of(node.args)]
    bases = [
        [_in_own_terms(context, each, base, names, name) for each in base.conditions]
        for base in context.inherited(node.name)
    ]
    needs = [found for each in (own, *bases) if (found := [c for c in each if c.kind == "pre"])]
    promises = {
        each.text: each for stated in (*bases, own) for each in stated if each.kind != "pre"
    }
    if len(needs) < 2:
        return [*(needs[0] if needs else ()), *promises.values()]
    either = " or ".join(" and ".join(f"({each.text})" for each in need) for need in needs)
    is_opaque = any(each.opaque for need in needs for each in need)
    return [replace(needs[0][0], text=either, opaque=is_opaque), *promises.values()]


def _in_own_terms(
    context: Context, condition: tuple[str, str, bool], base: Inherited, names: list[str], at: Span
) -> Stated:
    kind, text, is_opaque = condition
    tree = None if is_opaque else parse_expression(text)
    if tree is None:
        return Stated(kind, text, at, opaque=True)
    renamed = dict(zip(base.parameters, names, strict=False))
    for part in ast.walk(tree):
        match part:
            case ast.Name(name) if name in renamed:
                part.id = renamed[name]
            case ast.Attribute(ast.Name("__old__"), name) if name in renamed:
                part.attr = renamed[name]
            case ast.Name(name) if name in base.names and base.path != context.path:
                is_opaque = True  # It means something of the base's module.
    return Stated(kind, ast.unparse(tree), at, is_opaque)
