"""What decorators mean for a function's role, and which of them leave its calls as they are."""

import re
from collections.abc import Sequence

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.types import Basic, Exactly, Type, options

_HARMLESS = re.compile(
    r"builtins\.(staticmethod|classmethod|property)|abc\.abstract\w+|functools\.wraps"
    r"|typing\.(overload|override|final|no_type_check|deprecated)|warnings\.deprecated"
    r"|(?!deal\.dispatch)(icontract|deal|pytest\.mark|beartype|typeguard)\.[\w.]+|unittest\.skip\w*|enum\.property"
)
_CACHES = ("functools.cache", "functools.lru_cache")
_GETTERS = (
    "builtins.property",
    "abc.abstractproperty",
    "enum.property",
    "functools.cached_property",
)
_ACCESSOR = re.compile(r"[\w.]+\.(getter|setter|deleter)")
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")
_SCALARS = (Basic.NONE, Basic.BOOL, Basic.INT, Basic.FLOAT, Basic.STR)

Decorator = tuple[str, str]
"""A decorator's name as it is written, and its real name if it comes from outside the project."""


def role_of_method(name: str, decorators: Sequence[Decorator]) -> Role:
    for written, real in decorators:
        if real in ("builtins.staticmethod", "abc.abstractstaticmethod"):
            return Role.STATIC
        if real in ("builtins.classmethod", "abc.abstractclassmethod"):
            return Role.CLASS_METHOD
        if real in _GETTERS or written.endswith((".getter", "cached_property")):
            return Role.GETTER
        if written.endswith(".setter"):
            return Role.SETTER
    if name in _IMPLICIT_CLASS_METHODS:
        return Role.CLASS_METHOD
    return Role.CONSTRUCTOR if name == "__init__" else Role.METHOD


def wrapper_among(decorators: Sequence[Decorator], signature: Sequence[Type | None]) -> str:
    """The first decorator that may change what a call does, or ""."""
    # A cache hashes the arguments and shares the result, neither of which shows with scalars.
    immutable = all(
        of is not None
        and all(each in _SCALARS or isinstance(each, Exactly) for each in options(of))
        for of in signature
    )
    for written, real in decorators:
        harmless = _HARMLESS.fullmatch(real) or _ACCESSOR.fullmatch(written)
        if not harmless and not (immutable and real in _CACHES):
            return written or "a decorator"
    return ""


def is_abstract(decorators: Sequence[Decorator]) -> bool:
    return any(real.startswith("abc.abstract") for _, real in decorators)


def is_overload(decorators: Sequence[Decorator]) -> bool:
    return any(real == "typing.overload" for _, real in decorators)
