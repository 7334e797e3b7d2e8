"""Lowered code as text: expressions as a user would write them, statements as an outline."""

import json
from dataclasses import dataclass, fields

from provekit_lsp.ir import code


@dataclass(frozen=True, slots=True)
class Dialect:
    """The words in which languages differ. `words` respells operators, constants and locals."""

    words: dict[str, str]
    conditional: str

    def word(self, neutral: str) -> str:
        return self.words.get(neutral, neutral)


_LEVELS = (
    ("or", "??"),
    ("and",),
    ("not",),
    ("<", "<=", ">", ">=", "==", "!=", "===", "!==", "in", "not in", "is", "is not", "instanceof"),
    ("|",),
    ("^",),
    ("&",),
    ("<<", ">>", ">>>"),
    ("+", "-"),
    ("*", "/", "//", "%", "@"),
)
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS, 1) for name in names}
_COMPARISON = _PRECEDENCE["<"]
_UNARY, _ATOM = 20, 30
ELIDED = "…"


def show(expr: code.Expr, dialect: Dialect, above: int = 0) -> str:
    """Source text for an expression, with `ELIDED` for parts that have no short form."""
    text, precedence = _render(expr, dialect)
    return f"({text})" if precedence < above else text


def _render(expr: code.Expr, dialect: Dialect) -> tuple[str, int]:
    match expr:
        case code.Operator(name, (operand,)):
            word = dialect.word(name)
            level = _PRECEDENCE["not"] if word == "not" else _UNARY
            return word + " " * word.isalpha() + show(operand, dialect, _UNARY), level
        case code.Operator(name, (left, right)) | code.Logical(name, left, right):
            name = name if name in _PRECEDENCE else name.removesuffix("=")
            level = _PRECEDENCE.get(name, _UNARY)
            first = show(left, dialect, level + (level in (_COMPARISON, _UNARY)))
            return f"{first} {dialect.word(name)} {show(right, dialect, level + 1)}", level
        case code.Conditional(test, then, otherwise):
            parts = (show(part, dialect, 1) for part in (test, then, otherwise))
            return dialect.conditional.format(*parts), 0
        case code.Sequenced(_, value, text):
            return (
                (text, _COMPARISON if " " in text else _ATOM) if text else _render(value, dialect)
            )
        case code.Declared(value, _):
            return _render(value, dialect)
        case code.Suspend(kind, value):
            return f"{kind} {show(value, dialect, _UNARY)}", _UNARY
        case code.Const(int() | float() as value) if value < 0:
            return repr(value), _UNARY
    return _atom(expr, dialect), _ATOM


def _atom(expr: code.Expr, dialect: Dialect) -> str:
    def listed(items: tuple[code.Expr, ...]) -> str:
        return ", ".join(show(item, dialect) for item in items)

    match expr:
        case code.Const(str() as text):
            return json.dumps(text, ensure_ascii=not text.isprintable())
        case code.Const(value):
            return "undefined" if value is code.UNDEFINED else dialect.word(repr(value))
        case code.Local(code.RESULT):
            return "result"
        case code.Local(name) | code.Global(name):
            return ELIDED if name.startswith("%") else name.partition("#")[0]
        case code.Attribute(target, name):
            return f"{show(target, dialect, _ATOM)}.{name}"
        case code.Index(target, key):
            return f"{show(target, dialect, _ATOM)}[{show(key, dialect)}]"
        case code.Slice(target, start, stop, step):
            bounds = (start, stop, step) if step else (start, stop)
            inside = ":".join(show(bound, dialect) if bound else "" for bound in bounds)
            return f"{show(target, dialect, _ATOM)}[{inside}]"
        case code.Call(callee, arguments, _, keywords, construct):
            parts = [show(argument, dialect) for argument in arguments]
            parts += [f"{name}={show(value, dialect)}" for name, value in keywords]
            return f"{'new ' * construct}{show(callee, dialect, _ATOM)}({', '.join(parts)})"
        case code.Items("list", items):
            return f"[{listed(items)}]"
        case code.Items("tuple", items):
            return f"({listed(items)}{',' * (len(items) == 1)})"
        case code.Entries(()):
            return "{}"
        case code.Spread(value):
            return dialect.words.get("spread", "*") + show(value, dialect, _ATOM)
        case code.Regex(pattern, flags):
            return f"/{pattern}/{flags}"
        case code.Super():
            return dialect.word("super()")
    return ELIDED


def outline(block: code.Block, dialect: Dialect, indent: str = "") -> str:
    """One line a statement, with nested blocks indented below it."""
    lines = []
    for statement in block:
        words, nested = [indent + type(statement).__name__.lower()], []
        for field in fields(statement):
            value = getattr(statement, field.name)
            if isinstance(value, code.Expr):
                words.append(show(value, dialect))
            elif isinstance(value, tuple) and value and not isinstance(value[0], str):
                nested += [f"{indent}  {field.name}:", outline(value, dialect, indent + "    ")]
            elif value and field.name != "site":
                words.append(str(value))
        lines += [" ".join(words), *nested]
    return "\n".join(lines)
