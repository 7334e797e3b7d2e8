"""Read the conditions that JSDoc states."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.limits import MAX_CLAIM_LENGTH, Refused
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.jsdoc import Tag
from provekit_lsp.languages.typescript.frontend.lowering.assignments import KINDS as ASSIGNMENTS
from provekit_lsp.languages.typescript.frontend.lowering.context import Context
from provekit_lsp.languages.typescript.frontend.parsing import parse

BUILTINS = frozenset(
    """Array BigInt Boolean Date Error JSON Map Math Number Object Promise Reflect RegExp Set String
    Symbol Uint8Array isFinite isNaN parseFloat parseInt""".split()  # noqa: SIM905
)

_MODULE_NAME = re.compile(r"(?:module|external):.*|\{@link.*|[@\w./~#-]+", re.DOTALL)
_EFFECTS = (*ASSIGNMENTS, "await_expression", "yield_expression", "delete")


def stated_claims(
    context: Context, tags: list[Tag], kind: str, aliases: Mapping[str, code.Expr]
) -> tuple[code.Claim, ...]:
    """The claims under one tag. Each that cannot be read is a problem of the unit."""
    claims = []
    for tag in tags:
        if tag.name != kind or (kind == "requires" and _names_a_module(context, tag.text, aliases)):
            continue
        site = context.site_at(tag.start, tag.end)
        try:
            claim = read_claim(context, tag.text, aliases, has_result=kind == "ensures")
            claims.append(code.Claim(claim.text, claim.test, site))
        except Refused as refusal:
            context.draft.problem(site, f"This @{kind} cannot be read: {refusal}.")
    return tuple(claims)


def read_claim(
    context: Context, text: str, aliases: Mapping[str, code.Expr], has_result: bool
) -> code.Claim:
    """Raises `Refused` with what is wrong. `aliases` give the names of destructured parameters."""
    node = parse_condition(text)
    before = context.has_sites, context.in_postcondition, context.units
    context.has_sites, context.in_postcondition, context.units = False, has_result, {}
    try:
        with context.scope():
            names = {name: code.Old(each) if has_result else each for name, each in aliases.items()}
            context.scopes[-1].update(names)
            if has_result:
                context.scopes[-1]["result"] = code.RESULT
            test = context.expression(node)
    finally:
        context.has_sites, context.in_postcondition, context.units = before
    _check_names(context, test)
    return code.Claim(nodes.spoken(node, whole=True), test, NO_SITE)


def parse_condition(text: str) -> Node:
    """Raises `Refused` with what is wrong."""
    if not text.strip():
        raise Refused("it states no condition")
    if len(text) > MAX_CLAIM_LENGTH:
        raise Refused(f"it is longer than {MAX_CLAIM_LENGTH:,} characters")
    root = parse("claim.ts", f"({text.rstrip('; ')}\n)".encode("utf-8", "replace")).root_node
    statements = nodes.parts(root)
    whole = nodes.parts(statements[0])[:1] if len(statements) == 1 else []
    if root.has_error or [each.type for each in whole] != ["parenthesized_expression"]:
        raise Refused("it is not one expression")
    node = nodes.first_part(whole[0])
    if node.type == "sequence_expression":
        raise Refused("a comma does not join conditions; use &&")
    for each in (node, *nodes.descendants(node)):
        if each.type in _EFFECTS or nodes.has_token(each, "delete"):
            raise Refused("a condition must not assign, delete or wait; to compare, use ===")
    return node


def _check_names(context: Context, test: code.Expr) -> None:
    for node in walk(test):
        if not isinstance(node, code.Global) or node.name in BUILTINS:
            continue
        if context.around.package(node.name) is None:
            if node.name in ("result", "old"):
                raise Refused(f"`{node.name}` has a meaning only in @ensures")
            raise Refused(f"`{node.name}` is not a parameter or a name of the module")


def _names_a_module(context: Context, text: str, aliases: Mapping[str, code.Expr]) -> bool:
    """JSDoc's own `@requires` names a dependency, and is no contract."""
    root = text.partition(".")[0]
    is_local = root == "this" or root in aliases or context.lookup(root) is not None
    return not is_local and text not in ("true", "false") and bool(_MODULE_NAME.fullmatch(text))
