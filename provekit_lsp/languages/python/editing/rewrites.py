"""Repairs that change the failing expression itself."""

import ast
from collections.abc import Iterator

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import Failure, FixKind, Repair
from provekit_lsp.languages.python.editing.document import Document
from provekit_lsp.languages.python.editing.hazards import operands_of
from provekit_lsp.languages.python.frontend.lowering.expressions import OPERATORS
from provekit_lsp.languages.python.frontend.reading.parsing import dotted

_RECORDS = ast.Dict | ast.Tuple | ast.JoinedStr | ast.keyword
_NEEDS_NO_BRACKETS = ast.stmt | ast.keyword | ast.List | ast.Tuple | ast.Dict


def rewrites(document: Document, failure: Failure) -> Iterator[Repair]:
    node = document.node_at(failure.span)
    if not isinstance(node, ast.expr | ast.AugAssign):
        return
    if failure.rule is Rule.FALSY_DEFAULT:
        yield from _absence_tests(document, node)
    elif failure.rule is Rule.NULL_DEREFERENCE:
        yield from _unset_list(document, node)
        yield from _without_value(document, node)
    elif failure.rule is Rule.DIVISION_BY_ZERO and isinstance(node, ast.BinOp):
        yield from _share_of_nothing(document, node)
    elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        yield from _without_item(document, node, is_key=failure.rule is Rule.MISSING_KEY)
    elif isinstance(node, ast.Call):
        yield from _seeds(document, node)


def _absence_tests(document: Document, node: ast.AST) -> Iterator[Repair]:
    def repair(value: ast.expr, *edits: Edit) -> Repair:
        title = f"Test {document.source(value)} for None, so that 0 and False are kept"
        return Repair(FixKind.ABSENCE_TEST, title, edits)

    match node:
        case ast.BoolOp(ast.Or(), [*values, last]):
            text = document.operand(last)
            for value in reversed(values):
                held = document.operand(value)
                if dotted(value) or isinstance(value, ast.Subscript):
                    text = f"{held} if {held} is not None else {text}"
                else:
                    name = document.fresh_name("value")
                    text = f"{name} if ({name} := {held}) is not None else {text}"
            yield repair(values[0], _replaced(document, node, text))
        case ast.UnaryOp(ast.Not(), value):
            yield repair(value, Edit(document.span(node), f"{document.operand(value)} is None"))
        case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call():
            yield repair(node, Edit(document.span(node), f"{document.source(node)} is not None"))


def _share_of_nothing(document: Document, node: ast.BinOp) -> Iterator[Repair]:
    """For one figure among several. A function that returns the quotient gets a guard instead."""
    divisor = node.right
    is_length = isinstance(divisor, ast.Call) and dotted(divisor.func) == "len"
    inner = divisor.args[0] if isinstance(divisor, ast.Call) and is_length else divisor
    if not (name := dotted(inner)) or not _is_one_figure(document, node):
        return
    # An array or a frame has no truth value, but has a length.
    for test in dict.fromkeys([name, document.source(divisor)]):
        edit = _replaced(document, node, f"{document.source(node)} if {test} else 0")
        words = f"{name} is {'empty' if is_length else '0'}"
        yield Repair(FixKind.SEED, f"Use 0 for {document.source(node)} when {words}", (edit,))


def _is_one_figure(document: Document, node: ast.expr) -> bool:
    """Whether a value only fills a place in a record or a text, itself or under a name."""

    def is_in_record(part: ast.AST) -> bool:
        return any(isinstance(each, _RECORDS) for each in document.ancestors(part))

    match document.statement_of(node):
        case ast.Assign([ast.Name(name) as target]) if not is_in_record(node):
            nodes = ast.walk(document.function_of(node) or document.root)
            uses = [it for it in nodes if isinstance(it, ast.Name) and it.id == name]
            return len(uses) > 1 and all(is_in_record(it) for it in uses if it is not target)
    return is_in_record(node)


def _unset_list(document: Document, node: ast.AST) -> Iterator[Repair]:
    """A variable that holds a list may be left out. Any other is better missed at once."""
    match node:
        case ast.Attribute(ast.Call(reader, [name], []) as read, "split"):
            if dotted(reader).endswith(("getenv", "environ.get")):
                edit = Edit(document.span(read), f'({document.source(read)} or "")')
                title = f"Treat an unset {document.source(name)} as empty"
                yield Repair(FixKind.SEED, title, (edit,))


def _without_value(document: Document, node: ast.expr | ast.AugAssign) -> Iterator[Repair]:
    holder = document.parent(node)
    if isinstance(holder, ast.For | ast.comprehension) and holder.iter is node:
        name = document.source(holder.iter)
        edit = Edit(document.span(node), f"{document.operand(holder.iter)} or ()")
        yield Repair(FixKind.HANDLE, f"Treat a missing {name} as empty", (edit,))
    elif isinstance(node, ast.BinOp | ast.AugAssign | ast.Compare):
        for value in operands_of(node):
            if value is not getattr(node, "target", None):
                edit = Edit(document.span(value), f"({document.source(value)} or 0)")
                yield Repair(
                    FixKind.HANDLE, f"Treat a missing {document.source(value)} as 0", (edit,)
                )
    elif isinstance(node, ast.Attribute | ast.Subscript) and (name := dotted(node.value)):
        whole = _whole_chain(document, node)
        statement = document.parent(whole)
        if isinstance(statement, ast.Expr) and (indent := document.indent_of(statement)):
            start = document.span(statement).start
            edit = Edit(Span(start, start), f"if {name} is not None:\n{indent}{document.step}")
            yield Repair(FixKind.HANDLE, f"Skip this when {name} is None", (edit,))
        elif not isinstance(getattr(whole, "ctx", None), ast.Store | ast.Del):
            edit = _replaced(
                document, whole, f"{document.source(whole)} if {name} is not None else None"
            )
            yield Repair(FixKind.HANDLE, f"Use None when {name} is None", (edit,))


def _without_item(document: Document, node: ast.Subscript, *, is_key: bool) -> Iterator[Repair]:
    items, key = document.atom(node.value), document.source(node.slice)
    key = f"({key})" if isinstance(node.slice, ast.Tuple) and not key.startswith("(") else key
    holder, span = document.parent(node), document.span(node)

    def repair(value: str, edit: Edit, kind: FixKind = FixKind.HANDLE) -> Repair:
        return Repair(kind, f"Use {value} when {document.source(node)} is missing", (edit,))

    if is_key and isinstance(holder, ast.AugAssign) and holder.target is node:
        start = "[]" if isinstance(holder.value, ast.List) else "0"
        change = f"{OPERATORS[type(holder.op)]} {document.atom(holder.value)}"
        text = f"{document.source(node)} = {items}.get({key}, {start}) {change}"
        if isinstance(holder.op, ast.Add | ast.Sub):
            yield repair(start, Edit(document.span(holder), text), FixKind.MEND)
    elif not isinstance(node.ctx, ast.Load):
        return
    elif is_key and isinstance(holder, ast.Attribute) and holder.attr in ("append", "extend"):
        yield repair("[]", Edit(span, f"{items}.setdefault({key}, [])"), FixKind.MEND)
    elif is_key:
        yield repair("None", Edit(span, f"{items}.get({key})"))
        if isinstance(holder, ast.BinOp | ast.Compare):
            yield repair("0", Edit(span, f"{items}.get({key}, 0)"))
    elif key in ("0", "-1") and dotted(node.value):
        whole = _whole_chain(document, node)
        edit = _replaced(document, whole, f"{document.source(whole)} if {items} else None")
        is_figure = _is_one_figure(document, whole)
        yield repair("None", edit, FixKind.SEED if is_figure else FixKind.HANDLE)


def _seeds(document: Document, node: ast.Call) -> Iterator[Repair]:
    name = dotted(node.func).rpartition(".")[2]
    match name, node.args:
        case "min" | "max", [items]:
            seeds = ["default=0"] if not node.keywords else ["default=None"]
        case "min" | "max", [] if isinstance(node.func, ast.Attribute):
            if (array := dotted(node.func.value)) and _is_one_figure(document, node):
                edit = _replaced(document, node, f"{document.source(node)} if len({array}) else 0")
                title = f"Use 0 for {document.source(node)} when {array} is empty"
                yield Repair(FixKind.SEED, title, (edit,))
            return
        case "next", [items]:
            seeds = ["[]" if getattr(document.parent(node), "iter", None) is node else "None"]
        case "reduce", [function, items]:
            seeds = _identities(function)
        case _:
            return
    span = document.span(items)
    # A lone generator borrows the call's own brackets.
    borrows = isinstance(items, ast.GeneratorExp) and span.end == document.span(node).end
    for seed in seeds:
        text = f"{document.source(items)}, {seed}"
        edit = Edit(span, f"({text})" if borrows else text)
        yield Repair(FixKind.SEED, f"Give {name} a value for empty input: {seed}", (edit,))


def _identities(function: ast.expr) -> list[str]:
    operator = getattr(getattr(function, "body", None), "op", None)
    name = OPERATORS[type(operator)] if isinstance(operator, ast.operator) else dotted(function)
    identities = {"+": "0", "add": "0", "*": "1", "mul": "1", "gcd": "0", "lcm": "1", "^": "0"}
    found = identities.get(name.rpartition(".")[2])
    return [found] if found else []


def _whole_chain(document: Document, node: ast.expr) -> ast.expr:
    """`a.b(c).d`, for its `a.b`."""
    holder = document.parent(node)
    match holder:
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner) if inner is node:
            return _whole_chain(document, holder)
    return node


def _replaced(document: Document, node: ast.expr, conditional: str) -> Edit:
    holder = document.parent(node)
    is_argument = isinstance(holder, ast.Call) and node in holder.args
    bare = is_argument or isinstance(holder, _NEEDS_NO_BRACKETS)
    return Edit(document.span(node), conditional if bare else f"({conditional})")
