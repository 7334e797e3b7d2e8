"""The fields of pydantic's and SQLAlchemy's models, whose constructors take them by keyword."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

from provekit_lsp.languages.python.frontend.reading.parsing import callee_of, keyword_of

BASES = ("pydantic.BaseModel", "sqlalchemy.orm.DeclarativeBase")
SETTINGS = frozenset(["model_config", "Config", "model_post_init"])
_RELATIONS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_LENGTHS = {"min_length": ">=", "max_length": "<="}
_INERT = ("default", "title", "description", "examples", "repr", "deprecated")
_NARROWER = re.compile(r"Annotated|\bcon[a-z]+\(|Strict|Positive|Negative|Email|Url")


@dataclass(frozen=True, slots=True)
class Column:
    """`limits` are conditions on `self`. Unless it `is_understood`, more may be asked of it."""

    default: ast.expr | None
    limits: tuple[str, ...] = ()
    is_understood: bool = True


def read(
    name: str, annotation: ast.expr, value: ast.expr | None, real: Callable[[ast.expr], str]
) -> Column:
    written = ast.unparse(annotation)
    maker = real(callee_of(value)) if isinstance(value, ast.Call) else ""
    if maker.startswith("sqlalchemy.") or "Mapped[" in written:
        return Column(None)
    if not isinstance(value, ast.Call) or maker != "pydantic.Field":
        return Column(value, is_understood=not _NARROWER.search(written))
    default = keyword_of(value, "default") or next(iter(value.args), None)
    default = None if default is None or ast.unparse(default) == "..." else default
    limits = [_limit(name, each) for each in value.keywords if each.arg not in _INERT]
    # pydantic does not validate a default, nor None where that is allowed.
    is_sure = default is None or _meets(default, value.keywords)
    may_be_none = "None" in written or "Optional" in written or ast.unparse(value).count("=None")
    prefix = f"self.{name} is None or " if may_be_none else ""
    known = tuple(prefix + each for each in limits if each and is_sure)
    is_whole = len(known) == len(limits) and not _NARROWER.search(written)
    return Column(default, known, is_whole)


def is_hook(decorator: str) -> bool:
    return decorator.startswith(("pydantic.", "sqlalchemy."))


def _limit(name: str, keyword: ast.keyword) -> str:
    bound = _number(keyword.value)
    if bound is not None and keyword.arg in _RELATIONS:
        return f"self.{name} {_RELATIONS[keyword.arg]} {bound}"
    if bound is not None and keyword.arg in _LENGTHS:
        return f"len(self.{name}) {_LENGTHS[keyword.arg]} {bound}"
    return ""


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -number
    return None


def _meets(default: ast.expr, keywords: list[ast.keyword]) -> bool:
    if isinstance(default, ast.Constant) and default.value is None:
        return True
    is_text = isinstance(default, ast.Constant) and isinstance(default.value, str)
    amount = len(ast.literal_eval(default)) if is_text else _number(default)
    for each in (each for each in keywords if each.arg in _RELATIONS | _LENGTHS):
        relation, bound = (_RELATIONS | _LENGTHS)[each.arg or ""], _number(each.value)
        if amount is None or bound is None:
            return False
        is_beyond = amount > bound if ">" in relation else amount < bound
        if not (is_beyond or ("=" in relation and amount == bound)):
            return False
    return True
