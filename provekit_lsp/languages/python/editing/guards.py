"""Repairs that test for a failure before it happens, and then raise, return or go on."""

import ast
import json
from collections.abc import Iterator
from itertools import pairwise

from provekit_lsp.ir import types
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.editing import Failure, FixKind, Repair
from provekit_lsp.languages.guarding import guard_mends, like_guard
from provekit_lsp.languages.python.editing.document import Document
from provekit_lsp.languages.python.editing.exits import guarded
from provekit_lsp.languages.python.editing.hazards import Hazard, hazards, negation, unless
from provekit_lsp.languages.python.editing.views import not_found
from provekit_lsp.languages.python.frontend.guessing.parameters import type_of_literal
from provekit_lsp.languages.python.frontend.reading.parsing import (
    Def,
    docstring_of,
    dotted,
    parse_expression,
)
from provekit_lsp.languages.python.frontend.reading.scopes import bound_names, in_scope

_NEUTRAL: dict[Type, str] = {
    Basic.INT: "0",
    Basic.FLOAT: "0.0",
    Basic.STR: '""',
    Basic.BOOL: "False",
}
_NAMES = {
    "split": "parts",
    "rsplit": "parts",
    "splitlines": "lines",
    "match": "found",
    "search": "found",
}
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def entry_guards(document: Document, failure: Failure) -> Iterator[Repair]:
    condition, function = parse_expression(failure.requires), document.root
    if condition is None or not isinstance(function, Def):
        return
    body = function.body[1:] if docstring_of(function) else function.body
    first = next((each for each in body if not isinstance(each, ast.Assert)), None)
    hazard = unless(condition)
    if first is not None:
        yield from _guards(document, first, hazard.test.format(), hazard.words.format())


def local_guards(document: Document, failure: Failure) -> Iterator[Repair]:
    node = document.node_at(failure.span)
    if node is None:
        return
    if failure.rule is Rule.UNBOUND_VARIABLE and isinstance(node, ast.Name):
        yield from _for_unbound(document, node)
    elif failure.rule is Rule.NON_EXHAUSTIVE and (function := document.function_of(node)):
        words = "no case applies"
        for kind, title, action in _actions(document, function.body[-1], words, in_loops=False):
            if edits := document.after(function.body[-1], [action]):
                yield Repair(kind, title, edits)
    else:
        place = guarded(document, document.statement_of(node))
        yield from guard_mends(place, place.source(failure.span))
        for hazard in hazards(document, node, failure):
            yield from _before_operation(document, node, hazard, failure.rule)


def _before_operation(
    document: Document, node: ast.AST, hazard: Hazard, rule: Rule
) -> Iterator[Repair]:
    statement = document.statement_of(node)
    chain = document.ancestors(node)
    chain = chain[: chain.index(statement)]
    if any(isinstance(each, ast.Lambda) for each in chain):
        return
    texts = [_text(document, each) for each in hazard.operands]
    test = _when_reached(document, chain, hazard.test.format(*texts))
    words = hazard.words.format(*texts)
    computed = next((each for each in hazard.operands if _is_computed(document, each)), None)
    is_certain = test == hazard.test.format(*texts) and not isinstance(statement, ast.While)
    if not any(map(_may_change_things, hazard.operands)):
        yield from _widened(document, statement, test, words, rule)
    if computed is None or not is_certain or _is_elif(document, statement):
        if not any(map(_may_change_things, hazard.operands)):
            yield from _guards(document, statement, test, words)
        return
    # A call is given a name, so that the guard does not make it a second time.
    name = document.fresh_name(
        _NAMES.get(getattr(getattr(computed, "func", None), "attr", ""), "value")
    )
    texts[hazard.operands.index(computed)] = name
    naming = f"{name} = {document.source(computed)}"
    for repair in _guards(document, statement, hazard.test.format(*texts), words, naming):
        yield Repair(
            repair.kind, repair.title, (*repair.edits, Edit(document.span(computed), name))
        )


def _widened(
    document: Document, at: ast.stmt, test: str, words: str, rule: Rule
) -> Iterator[Repair]:
    place = guarded(document, at)
    if _is_elif(document, at) or (guard := like_guard(place, test, rule)) is None:
        return
    if place.is_just_above(guard):
        edits: tuple[Edit, ...] = (Edit(guard.test, f"{place.source(guard.test)} or {test}"),)
    else:
        edits = document.before(at, [f"if {test}:", "\t" + guard.leaves])
    if edits:
        yield Repair(FixKind.WIDEN, f"Also {guard.leaves} when {words}", edits)


def _guards(
    document: Document, at: ast.stmt, test: str, words: str, *first: str
) -> Iterator[Repair]:
    keyword = "elif" if _is_elif(document, at) else "if"
    is_row = words.endswith(" is None") and words.removesuffix(" is None").isidentifier()
    answer = not_found(document, document.function_of(at)) if is_row else None
    if answer and (
        edits := document.before(at, [*first, f"{keyword} {test}:", "\t" + answer.statement])
    ):
        yield Repair(FixKind.FRAMEWORK, f"Answer 404 when {words}", (*answer.imports, *edits))
        return
    for kind, title, action in _actions(document, at, words, in_loops=True):
        # As in a loop, one bad item of a comprehension is no reason to return none of them.
        if kind is FixKind.RETURN and test.startswith("any("):
            continue
        if edits := document.before(at, [*first, f"{keyword} {test}:", "\t" + action]):
            yield Repair(kind, title, edits)


def _actions(
    document: Document, at: ast.stmt, words: str, *, in_loops: bool
) -> Iterator[tuple[FixKind, str, str]]:
    wanted = words.removeprefix("not ")
    when = f"when {words}" if wanted == words else f"unless {wanted}"
    message = json.dumps(words if wanted == words else f"expected {wanted}", ensure_ascii=False)
    yield FixKind.RAISE, f"Raise ValueError {when}", f"raise ValueError({message})"
    around = document.ancestors(at)[1:]
    function = next((each for each in around if isinstance(each, Def)), None)
    if function is None:
        return
    # A return at one bad item would throw away the work on all the others.
    is_in_loop = any(isinstance(each, ast.For) for each in around[: around.index(function)])
    may_return = function.name != "__init__" and not is_in_loop
    if may_return and (value := _neutral_result(document, function)) is not None:
        yield FixKind.RETURN, f"Return {value or 'early'} {when}", f"return {value}".strip()
    holder = document.parent(at)
    if in_loops and isinstance(holder, ast.For) and at in holder.body:
        yield FixKind.HANDLE, f"Skip the item {when}", "continue"


def _neutral_result(document: Document, function: Def) -> str | None:
    """What to return when there is nothing to compute: "" for a bare return, None if unclear."""
    results = [each.value for each in in_scope(function.body) if isinstance(each, ast.Return)]
    if bound_names(function.body).yields or not any(results):
        return ""
    unit = document.subject.project.unit(document.ref)
    declared = unit.function.result if unit and function is document.root else None
    if declared is None:
        if function.returns:
            return None
        shown = (type_of_literal(each) for each in results)
        declared = next((each for each in shown if each is not Basic.ANY), Basic.NONE)
    return _neutral(declared)


def _neutral(of: Type) -> str | None:
    match of:
        case _ if types.is_optional(of):
            return "None"
        case types.Sequence(_, kind):
            return {"tuple": "()", "bytes": 'b""', "deque": None}.get(kind, "[]")
        case types.Map(kind="dict" | "ordered" | "mapping"):
            return "{}"
        case types.Set():
            return "set()"
        case types.Tuple(items) if len(items) > 1:
            parts = [part for part in map(_neutral, items) if part]
            return ", ".join(parts) if len(parts) == len(items) else None
    return _NEUTRAL.get(of)


def _for_unbound(document: Document, node: ast.Name) -> Iterator[Repair]:
    function = document.function_of(node)
    if function is None:
        return
    statement, words = document.statement_of(node), f"{node.id} has no value"
    earlier = [
        each
        for each in in_scope(function.body)
        if isinstance(each, ast.stmt)
        and document.span(each).end < document.span(statement).start
        and node.id in bound_names([each]).own
    ]
    for each in earlier:
        if isinstance(each, ast.If) and not each.orelse:
            for kind, title, action in _actions(document, each, words, in_loops=False):
                if edits := document.after(each, ["else:", "\t" + action]):
                    yield Repair(kind, title, edits)
    start = document.before(earlier[0], [f"{node.id} = None"]) if earlier else ()
    for repair in _guards(document, statement, f"{node.id} is None", words) if start else ():
        yield Repair(repair.kind, repair.title, (*start, *repair.edits))


def _when_reached(document: Document, chain: list[ast.AST], test: str) -> str:
    """Narrow a test to the runs on which the statement gets as far as the operation."""
    for inner, outer in pairwise(chain):
        conditions = []
        match outer:
            case ast.IfExp(condition, then, otherwise) if inner in (then, otherwise):
                conditions = [ast.unparse(condition) if inner is then else negation(condition)]
            case ast.BoolOp(operator, values) if isinstance(inner, ast.expr):
                spell = ast.unparse if isinstance(operator, ast.And) else negation
                conditions = [spell(each) for each in values[: values.index(inner)]]
            case _ if isinstance(outer, _COMPREHENSIONS) and inner not in outer.generators:
                test = f"any({test} {' '.join(ast.unparse(c).strip() for c in outer.generators)})"
        if conditions:
            test = " and ".join(
                f"({c})" if " or " in c or " if " in c else c for c in [*conditions, test]
            )
    return test


def _text(document: Document, node: ast.expr) -> str:
    return document.operand(node) if document.parent(node) else ast.unparse(node)


def _is_computed(document: Document, node: ast.expr) -> bool:
    calls = [each for each in ast.walk(node) if isinstance(each, ast.Call | ast.Await)]
    is_written = document.parent(node) is not None
    return is_written and any(dotted(getattr(each, "func", None)) != "len" for each in calls)


def _may_change_things(node: ast.expr) -> bool:
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return any(
        getattr(each, "attr", dotted(each)).startswith(("pop", "next", "read")) for each in calls
    )


def _is_elif(document: Document, node: ast.stmt) -> bool:
    start = document.span(node).start
    return document.text[start : start + len("elif ")] in (b"elif ", b"elif(")
