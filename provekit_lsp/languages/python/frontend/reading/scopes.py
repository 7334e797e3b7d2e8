"""Which names a block of code binds, by Python's rules of scope."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

_LEAVES = (ast.Constant, ast.Name)


@dataclass(slots=True)
class Bound:
    """`own` counts the bindings of each local, in source order."""

    own: Counter[str] = field(default_factory=Counter)
    imports: dict[str, str] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)
    yields: bool = False


def bound_names(body: Iterable[ast.AST]) -> Bound:
    bound = Bound()
    outer: set[str] = set()
    for node in in_scope(body):
        match node:
            case ast.Name(name, context):
                if not isinstance(context, ast.Load):
                    bound.own[name] += 1
            case ast.Attribute() | ast.Call() | ast.Constant():
                pass
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                bound.own[name] += 1
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                bound.own[name] += 1
            case ast.Import() | ast.ImportFrom():
                for name, target in imported_names(node):
                    bound.own[name] += 1
                    bound.imports[name] = target
            case ast.Global(names):
                bound.globals.update(names)
            case ast.Nonlocal(names):
                outer.update(names)
            case ast.Yield() | ast.YieldFrom():
                bound.yields = True
    for name in bound.globals | outer | {"*"}:
        del bound.own[name]
    return bound


def imported_names(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each bound name, with `import:module` or `import:module:name` for what it stands for."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield alias.asname or alias.name, f"import:{module}:{alias.name}"
        else:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or module, f"import:{module}"


def in_scope(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes in source order, without nested bodies or the targets of comprehensions."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _LEAVES):
            pending.extend(reversed(_children_in_scope(node)))


def _children_in_scope(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Attribute(value):
            return [value]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            decorators: list[ast.expr] = getattr(node, "decorator_list", [])
            return [*decorators, *node.args.defaults, *filter(None, node.args.kw_defaults)]
        case ast.ClassDef():
            return [*node.decorator_list, *node.bases, *node.keywords]
        case ast.comprehension():
            return [node.iter, *node.ifs]
    return list(ast.iter_child_nodes(node))
