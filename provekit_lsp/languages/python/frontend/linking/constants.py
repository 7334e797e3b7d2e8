"""Which names are constants: bound once, to a plain value that is never changed or handed out."""

import ast
import re
from collections.abc import Iterator

from provekit_lsp.ir.program import ExternalBinding, ModuleBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.frontend.limits import MAX_CONSTANT_NODES
from provekit_lsp.languages.python.frontend.linking.hierarchy import Hierarchy, plain_name
from provekit_lsp.languages.python.frontend.linking.names import Defined, Resolver
from provekit_lsp.languages.python.frontend.linking.outlines import is_test_path
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import dotted
from provekit_lsp.languages.python.frontend.reading.scopes import imported_names
from provekit_lsp.languages.python.frontend.reading.symbols import Assigned, ClassSymbol
from provekit_lsp.languages.python.frontend.reading.uses import ANY_ATTRIBUTE

IMMUTABLE = -1

_GIVE_SCALARS = frozenset(
    [
        f"builtins.{name}"
        for name in [
            "len",
            "int",
            "float",
            "str",
            "bool",
            "abs",
            "round",
            "ord",
            "chr",
            "range",
            "bytes",
        ]
    ]
    + [
        f"math.{name}"
        for name in ["sqrt", "log", "log2", "log10", "exp", "floor", "ceil", "radians"]
    ]
    + ["re.compile", "re.escape"]
)
_GIVE_FROZEN = frozenset(f"builtins.{name}" for name in ("tuple", "frozenset", "min", "max", "sum"))
_GIVE_MUTABLE = frozenset(f"builtins.{name}" for name in ("list", "set", "dict", "sorted"))
_TEXT_METHODS = ("join", "format", "strip", "lower", "upper", "replace", "encode")
_FIXED_MODULES = (
    "builtins.",
    "math.",
    "re.",
    "string.",
    "operator.",
    "errno.",
    "stat.",
    "logging.",
)
_BY_NAME = re.compile(rb"setattr|__dict__|vars\(")
_MAX_DEPTH = 25


class _NotConstant(Exception):
    pass


class Constants:
    """A value's height is the deepest level at which it holds something mutable, or `IMMUTABLE`.

    It stays constant for as long as all code goes deeper than that before it hands a part out.
    """

    def __init__(self, resolver: Resolver, hierarchy: Hierarchy) -> None:
        self._resolver = resolver
        self._hierarchy = hierarchy
        self._modules = resolver.modules
        self._heights: dict[Ref, int | None] = {}

    def is_constant(self, meaning: Defined) -> bool:
        return self._height_of_name(meaning, 0) is not None

    def is_rebound_elsewhere(self, ref: Ref) -> bool:
        """Through `globals()`, or as an attribute of its module."""
        home = self._modules.file(ref.path)
        if home is None or "*" in home.rebound:
            return True
        store = store_pattern(ref.name)
        paths = [] if ref.name.startswith("_") else self._modules.mentioning(ref.name)
        files = (self._modules.file(path) for path in paths if self._modules.search(store, path))
        return any(file and "." + ref.name in file.uses_of(ref.name).stored for file in files)

    def is_constant_member(self, cls: Ref, name: str, value: ast.expr) -> bool:
        """For a class attribute, which any code that knows the class can reach."""
        height = self.height(cls.path, value)
        symbol = self._hierarchy.symbol(cls)
        own = {each.id for each in ast.walk(value) if isinstance(each, ast.Name)}
        if height is None or symbol is None or own & symbol.members.symbols.keys():
            return False
        written = "__" + name.partition("__")[2] if "__" in name[1:-2] else name
        if self._is_set_by_name(cls) or self._is_stored_elsewhere(written):
            return False
        for file in self._files_that_may_use(cls.path, written, plain_name(cls)):
            uses = file.uses_of(written)
            exposure = uses.exposure("." + written, *([written] if file.path == cls.path else []))
            if "." + written in uses.stored or written in uses.fields or exposure <= height:
                return False
        return True

    def _is_set_by_name(self, cls: Ref) -> bool:
        """Whether a file that knows the class sets attributes whose names it computes."""
        knowing = set(self._modules.mentioning(plain_name(cls)))
        for path in (each for each in knowing if each == cls.path or not is_test_path(each)):
            file = self._modules.file(path) if self._modules.search(_BY_NAME, path) else None
            uses = file and file.uses_of("setattr", "delattr", "vars", "__dict__")
            if uses and (ANY_ATTRIBUTE in uses.stored or uses.mentions(".__dict__")):
                return True
        return False

    def _is_stored_elsewhere(self, name: str) -> bool:
        """A file can get hold of an instance without naming its class."""
        store = store_pattern(name)
        paths = (path for path in self._modules.mentioning(name) if not is_test_path(path))
        files = (self._modules.file(path) for path in paths if self._modules.search(store, path))
        return any(file and "." + name in file.uses_of(name).stored for file in files)

    def height(self, path: str, value: ast.expr) -> int | None:
        """None if evaluating the expression again might not give an equal value."""
        try:
            return self._checked_height(path, value, 0)
        except _NotConstant:
            return None

    def _height_of_name(self, meaning: Defined, depth: int) -> int | None:
        ref = meaning.ref
        if ref in self._heights:
            return self._heights[ref]
        value = meaning.symbol.value if isinstance(meaning.symbol, Assigned) else None
        try:
            height = None if value is None else self._checked_height(ref.path, value, depth)
        except _NotConstant:
            height = None
        if height is not None and self._may_change(ref, height):
            height = None
        # A failure deep in a chain may be due to the limit on depth, and so to where it began.
        if height is not None or depth == 0:
            self._heights[ref] = height
        return height

    def _may_change(self, ref: Ref, height: int) -> bool:
        if self.is_rebound_elsewhere(ref):
            return True
        for file in self._files_that_may_use(ref.path, ref.name) if height > IMMUTABLE else ():
            names = _local_names(file, ref.name)
            if file.uses_of(*names).exposure("." + ref.name, *names) <= height:
                return True
        return False

    def _files_that_may_use(self, home: str, name: str, holder: str = "") -> Iterator[File]:
        others = [] if name.startswith("_") else self._modules.mentioning(name)
        if holder and others:
            others = sorted({*others} & {*self._modules.mentioning(holder)})
        yield from filter(None, map(self._modules.file, dict.fromkeys([home, *others])))

    def _checked_height(self, path: str, value: ast.expr, depth: int) -> int:
        if sum(isinstance(each, ast.expr) for each in ast.walk(value)) > MAX_CONSTANT_NODES:
            raise _NotConstant
        return self._height(path, value, depth)

    def _height(self, path: str, node: ast.expr | None, depth: int) -> int:
        def highest(*parts: ast.expr | None) -> int:
            return max((self._height(path, each, depth + 1) for each in parts), default=IMMUTABLE)

        match node:
            case _ if depth > _MAX_DEPTH:
                raise _NotConstant
            case None | ast.Constant():
                return IMMUTABLE
            case ast.List(items) | ast.Set(items):
                return highest(*items) + 1
            case ast.Dict(keys, values):
                return highest(*keys, *values) + 1
            case ast.Tuple(items):
                return inner + 1 if (inner := highest(*items)) > IMMUTABLE else IMMUTABLE
            case ast.JoinedStr(items):
                return min(highest(*items), IMMUTABLE)
            case ast.UnaryOp(_, operand) | ast.FormattedValue(operand) | ast.Starred(operand):
                return highest(operand)
            case ast.BinOp(left, _, right):
                return highest(left, right)
            case ast.Name() | ast.Attribute() if dotted(node):
                return self._height_of_reference(path, node, depth)
            case ast.Call(callee, arguments, keywords):
                inner = highest(*arguments, *(each.value for each in keywords))
                return self._height_of_call(path, callee, inner)
        raise _NotConstant

    def _height_of_call(self, path: str, callee: ast.expr, arguments: int) -> int:
        match callee:
            case ast.Attribute(ast.Constant(str()), "split"):
                return 0
            case ast.Attribute(ast.Constant(str()), method) if method in _TEXT_METHODS:
                return IMMUTABLE
        real = self._resolver.external(path, dotted(callee))
        if real in _GIVE_SCALARS:
            return IMMUTABLE
        if real in _GIVE_FROZEN:
            return arguments if arguments > 0 else IMMUTABLE
        if real in _GIVE_MUTABLE:
            return arguments + 1 if real == "builtins.dict" else max(arguments, 0)
        raise _NotConstant

    def _height_of_reference(self, path: str, node: ast.expr, depth: int) -> int:
        match self._resolver.resolve(path, dotted(node)):
            case ExternalBinding(name) if name.startswith(_FIXED_MODULES) or name == "sys.maxsize":
                return IMMUTABLE
            case ModuleBinding():
                return IMMUTABLE
            case Defined(_, Assigned()) as meaning:
                if (height := self._height_of_name(meaning, depth + 1)) is not None:
                    return height
            case Defined(_, symbol) if symbol is not None or self._is_enum_member(path, node):
                return IMMUTABLE
        raise _NotConstant

    def _is_enum_member(self, path: str, node: ast.expr) -> bool:
        holder = self._resolver.resolve(path, dotted(node).rpartition(".")[0] or "?")
        if not isinstance(holder, Defined) or not isinstance(holder.symbol, ClassSymbol):
            return False
        return any(base.startswith("enum.") for base in self._hierarchy.foreign_bases(holder.ref))


def store_pattern(name: str) -> re.Pattern[bytes]:
    """Finds every text that may assign to the attribute, and some that do not."""
    word = name.encode()
    as_target = rb"(?<=\.%b)\s*(?:[-+*/%%|&^<>]*=(?!=)|[,:])" % word
    # A pattern that starts with a literal is found many times faster.
    return re.compile(rb"""%b(?:%b|(?<=["']%b)["']\s*,)""" % (word, as_target, word))


def _local_names(file: File, name: str) -> set[str]:
    """What a file may call another module's name, after any kind of import."""
    pairs = (pair for node in file.uses_of(name).imports for pair in imported_names(node))
    return {name, *(local for local, target in pairs if target.endswith(":" + name))}
