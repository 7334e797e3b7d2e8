"""Lower `switch` to a flat run of branches, so that many cases do not nest deeply."""

from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.languages.typescript.frontend.lowering.context import Context, Exit, operator
from provekit_lsp.languages.typescript.frontend.nodes import field, first_part, parts
from provekit_lsp.languages.typescript.frontend.scoping import switch_statements

_JUMPS = (code.Break, code.Continue, code.Return, code.Raise)
_NOT_FOUND = code.Const(-1)


@dataclass(frozen=True, slots=True)
class _Case:
    """The default has no test."""

    test: code.Expr | None
    body: code.Block
    site: Site


def lower_switch(
    context: Context, node: Node, hoist: Callable[[Context, list[Node]], code.Block]
) -> code.Block:
    source, body = first_part(field(node, "value")), field(node, "body")
    label = context.draft.label()
    subject = context.expression(source)
    steps, subject = context.held(subject, source)
    with context.scope(), context.leaving_by(Exit(label)):
        steps += hoist(context, switch_statements(body))
        cases = [_case(context, each, subject) for each in parts(body)]
    is_in_order = all(case.test is not None for case in cases[:-1])
    branches = _in_order(context, cases) if is_in_order else _by_position(context, cases)
    return (*steps, code.Labelled(label, branches))


def _case(context: Context, node: Node, subject: code.Expr) -> _Case:
    value, test, site = node.child_by_field_name("value"), None, NO_SITE
    if value is not None:
        site = context.site(node, value)
        test = code.Operator("===", (subject, context.expression(value)), site)
    statements = [each for each in node.children_by_field_name("body") if each.type != "comment"]
    return _Case(test, tuple(step for each in statements for step in context.statement(each)), site)


def _in_order(context: Context, cases: list[_Case]) -> code.Block:
    """A case runs if its test holds, or if the one before it fell through."""
    steps: list[code.Stmt] = []
    tests: list[code.Expr] = []
    for case in cases:
        if case.test is None:
            steps.extend([code.Evaluate(_any_of(tests))] if tests else [])
            steps.extend(case.body)
            continue
        tests.append(case.test)
        if case.body or case is cases[-1]:
            body, test, tests = case.body, _any_of(tests), []
            if case is not cases[-1] and not (body and isinstance(body[-1], _JUMPS)):
                fell = context.temporary()
                steps.append(code.Assign(fell, code.Const(False)))
                body, tests = (*body, code.Assign(fell, code.Const(True))), [fell]
            steps.append(code.Branch(test, body, (), case.site))
    return tuple(steps)


def _by_position(context: Context, cases: list[_Case]) -> code.Block:
    """With the default among the cases, find where to start before running any."""
    start = context.temporary()
    is_open = operator("===", start, _NOT_FOUND)
    steps: list[code.Stmt] = [code.Assign(start, _NOT_FOUND)]
    for position, case in sorted(enumerate(cases), key=lambda each: each[1].test is None):
        test = is_open if case.test is None else code.Logical("and", is_open, case.test, NO_SITE)
        steps.append(code.Branch(test, (code.Assign(start, code.Const(position)),), (), case.site))
    for position, case in enumerate(cases):
        steps.append(code.Branch(operator("<=", start, code.Const(position)), case.body))
    return tuple(steps)


def _any_of(tests: list[code.Expr]) -> code.Expr:
    if len(tests) == 1:
        return tests[0]
    middle = len(tests) // 2
    return code.Logical("or", _any_of(tests[:middle]), _any_of(tests[middle:]), NO_SITE)
