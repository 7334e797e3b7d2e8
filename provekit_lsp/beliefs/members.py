"""What a read of a member or an item gives, and what a model says of it."""

import builtins
import re
import sys
from dataclasses import replace
from pathlib import PurePosixPath

from provekit_lsp.beliefs import clients
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, Fact, Lack, as_of_holders
from provekit_lsp.beliefs.models import Model
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import (
    Binding,
    Class,
    ClassBinding,
    ClassKind,
    ConstantBinding,
    ExternalBinding,
    FunctionBinding,
    ModuleBinding,
    Use,
    VariableBinding,
)
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Opaque, Type
from provekit_lsp.ir.walk import walk

JSON = Opaque("json")
CAUGHT = Opaque("caught")
"""What a handler gets. Its arguments are the classes that it takes, unless it takes all."""
_LOADING = Opaque("loading")
_OF_EVERY_ERROR = ("message", "name", "stack", "constructor")
_OF_PROGRESS = ("status", "isLoading", "isPending", "isSuccess", "isFetching", "isFetched")
_OF_A_PROMISE = ("then", "catch", "finally", "close", "send", "throw")
_ASKS_WHICH_PYTHON = re.compile(r"(?i)hasattr|getattr|version|py_?[23]|python|platform|frozen")
_NAMES = (code.Local, code.Global)
_OF_EVERY_OBJECT = ("constructor", "toString", "valueOf", "hasOwnProperty", "toLocaleString")
_MISSING = (Basic.NONE, Basic.UNDEFINED)


def typed(r: Reader, of: Type | None, sign: Sign, expr: code.Expr, about: object) -> Fact:
    """A value of a declared type, which may admit that it is missing."""
    options = types.options(of or Basic.ANY)
    present = [each for each in options if each not in _MISSING]
    if not present or Basic.ANY in present:
        return NOTHING_KNOWN
    answer = r.none if Basic.NONE in options else "undefined"
    lack = r.lack(sign, expr, answer, about) if len(present) < len(options) else None
    return Fact(types.union(present), lack)


def of_type(of: Type) -> Fact:
    """A parameter or a field that is declared optional is no evidence: most are there when used."""
    present = [each for each in types.options(of) if each not in _MISSING]
    return Fact(types.union(present)) if present and Basic.ANY not in present else NOTHING_KNOWN


def of_binding(binding: Binding) -> Fact:
    match binding:
        case ClassBinding(ref):
            return Fact(Opaque("type", (types.Instance(ref),)), binding=binding)
        case ConstantBinding(value=code.Call(code.Attribute(code.Global("re"), "compile"))):
            return Fact(Opaque("re.Pattern", (Basic.STR,)))
        case ConstantBinding(type=of) | VariableBinding(type=of):
            return of_type(of)
    return Fact(binding=binding)


def class_of(holder: Fact) -> Ref | None:
    """The project's class that the value is, or is an instance of."""
    match holder.type:
        case types.Instance(owner) | Opaque("type", (types.Instance(owner),)):
            return owner
    return None


def note_promise(r: Reader, node: code.Attribute, holder: Fact) -> None:
    if holder.pending and node.name not in _OF_A_PROMISE and not node.name.startswith("__"):
        failure = f"reads .{node.name} of {r.text(node.target)} without awaiting it"
        r.doubt(Rule.MISSING_AWAIT, node.site, Sign.PROMISE, failure)


def is_absent_export(r: Reader, binding: Binding) -> bool:
    """A package's own members may be compiled or generated files, which cannot be seen."""
    if r.is_javascript or not (isinstance(binding, VariableBinding) and binding.is_never_set):
        return False
    path, name = binding.ref.path, binding.ref.name
    is_plain = not (name.startswith("__") or path.endswith("__init__.py") or r.handlers)
    # A sibling hides the standard module only from a script, which this file may not be.
    is_plain &= PurePosixPath(path).stem not in sys.stdlib_module_names
    return is_plain and not isinstance(r.program.export(path, "__getattr__"), FunctionBinding)


def attribute(r: Reader, node: code.Attribute, holder: Fact) -> Fact:
    name = node.name
    note_promise(r, node, holder)
    if sent := clients.member(r, node, holder):
        return sent
    match holder.binding, holder.type:
        case ModuleBinding(path), _:
            binding = r.program.export(path, name)
            if is_absent_export(r, binding):
                r.stray(Rule.TYPE_ERROR, node, f"reads {r.text(node)}, which nothing defines")
            return of_binding(binding)
        case ExternalBinding("process.env"), _ if name != "NODE_ENV":
            return Fact(missing=r.lack(Sign.DOCUMENTED, node, r.nothing, ()))
        case ExternalBinding(outer), _:
            if _is_not_in_the_standard_library(r, f"{outer}.{name}"):
                r.stray(Rule.TYPE_ERROR, node, f"reads {r.text(node)}, which nothing defines")
            model = r.setting.models.find([f"{outer}.{name}"], None)
            fact = modelled(r, model, node, holder, NOTHING_KNOWN, ()) if model else NOTHING_KNOWN
            return replace(fact, binding=ExternalBinding(f"{outer}.{name}"))
        case ClassBinding(ref), _ if cls := r.program.class_(ref):
            return Fact(dict(cls.columns).get(name, Basic.ANY) if name == "objects" else Basic.ANY)
        case _, types.Instance(ref) if cls := r.program.class_(ref):
            return _of_instance(r, node, cls)
        case _, types.Record(members):
            of = next((each.type for each in members if each.name == name), Basic.ANY)
            return of_type(of)
    if name == "length" and r.is_javascript:
        return Fact(Basic.FLOAT, empty=size_of(r, holder, node.target))
    if holder.type == JSON:
        return Fact(JSON)
    if isinstance(holder.type, Opaque) and holder.type.name == CAUGHT.name:
        return _of_an_error(r, node, holder.type)
    if r.is_javascript and holder.empty and holder.empty.answer == "{}":
        return Fact(missing=counted(r, holder, node.target))
    if holder.type == _LOADING and name == "data":
        flags = (f"{r.key(node.target)}.{each}" for each in _OF_PROGRESS)
        return Fact(missing=r.lack(Sign.DOCUMENTED, node, r.nothing, ()).also_about(flags))
    if model := r.setting.models.find(names_of(r, node, holder), None):
        return modelled(r, model, node, holder, NOTHING_KNOWN, node.target)
    if isinstance(holder.type, Opaque):
        declared = r.program.declared(Use(r.unit.ref.path, holder.type, name))
        return typed(r, declared, Sign.DECLARED, node, node.target)
    cls = _model_by_name(r, node.target) if holder.type is Basic.ANY else None
    return _of_instance(r, node, cls) if cls and name in dict(cls.columns) else NOTHING_KNOWN


def _is_not_in_the_standard_library(r: Reader, name: str) -> bool:
    if r.is_javascript or r.depth or name.partition(".")[0] not in sys.stdlib_module_names:
        return False
    return r.program.declared(Use(r.unit.ref.path, None, name)) is None and not any(
        _ASKS_WHICH_PYTHON.search(getattr(each, "name", "") or "")
        for each in walk(r.unit.function.body)
    )


def _of_an_error(r: Reader, node: code.Attribute, caught: Opaque) -> Fact:
    lack = r.lack(Sign.CAUGHT, node, r.nothing, node.target)
    if r.is_javascript:
        return Fact(missing=None if node.name in _OF_EVERY_ERROR else lack)
    names = [getattr(each, "name", "") for each in caught.arguments] or ["Exception"]
    classes = [getattr(builtins, each, None) for each in names]
    may_have = node.name == "winerror" or any(not it or hasattr(it, node.name) for it in classes)
    if not may_have and r.state.standing(lack):
        failure = f"reads .{node.name} of any {' or '.join(names)}"
        r.doubt(Rule.TYPE_ERROR, node.site, Sign.CAUGHT, failure)
    return NOTHING_KNOWN


def _model_by_name(r: Reader, holder: code.Expr) -> Class | None:
    """A variable that is named after a Django model is taken to hold one of its rows."""
    if r.is_javascript or not isinstance(holder, code.Local | code.Attribute):
        return None
    name = holder.name.partition("#")[0].title().replace("_", "")
    ref = r.program.model_named(name) if name.isalnum() else None
    return r.program.class_(ref) if ref else None


def _of_instance(r: Reader, node: code.Attribute, cls: Class) -> Fact:
    if (column := dict(cls.columns).get(node.name)) is not None:
        fact = typed(r, column, Sign.COLUMN, node, node.target)
        return replace(fact, missing=None) if _is_named_in_a_query(r, node.name) else fact
    if field := cls.field(node.name):
        fact = of_type(field.type)
        return fact if not field.guessed or isinstance(fact.type, types.Instance) else NOTHING_KNOWN
    if not is_stray(r, cls, node.name):
        return NOTHING_KNOWN
    if r.is_javascript:
        return Fact(missing=r.lack(Sign.NEVER_SET, node, "undefined", ()))
    r.stray(Rule.TYPE_ERROR, node, f"reads {r.text(node)}, which nothing defines")
    return NOTHING_KNOWN


def is_stray(r: Reader, cls: Class, name: str) -> bool:
    """A class without a constructor may be a mixin, whose members come from a library's base."""
    is_whole = cls.constructor and not (cls.foreign or cls.abstract) and cls.kind is ClassKind.PLAIN
    if not is_whole or name.startswith("_") or hasattr(object, name) or name in _OF_EVERY_OBJECT:
        return False
    is_known = cls.field(name) or cls.method(name) or name in dict(cls.constants)
    return not is_known and r.program.is_never_stored(cls.ref, name)


def _is_named_in_a_query(r: Reader, column: str) -> bool:
    """A filter on a column nearly always leaves out the rows that lack it."""
    calls = (each for each in walk(r.unit.function.body) if isinstance(each, code.Call))
    queries = (
        it for it in calls if getattr(it.callee, "name", "") in ("filter", "exclude", "get", "Q")
    )
    return any(column in name.split("__") for each in queries for name, _ in each.keywords)


def counted(r: Reader, items: Fact, expr: code.Expr) -> Lack | None:
    lack = r.state.standing(items.empty, r.key(expr))
    return lack and lack.also_about([r.key(expr)])


def size_of(r: Reader, items: Fact, expr: code.Expr) -> Lack | None:
    """Why the length or the sum may be 0.

    In JavaScript that raises nothing, so no test of the author's shows it. A class may see to it
    that its own fields have items.
    """
    if items.empty or not r.is_javascript:
        return counted(r, items, expr)
    is_held = isinstance(expr, code.Local | code.Attribute) and not expr.name.isupper()
    is_held &= class_of(r.state.values.get(r.key(expr).partition(".")[0], NOTHING_KNOWN)) is None
    if not is_held or items.parts or r.depth or items.type == types.Sequence(Basic.STR):
        return None
    return r.state.standing(r.lack(Sign.EMPTY, expr, "[]", expr), r.key(expr))


def item_of(of: Type) -> Type:
    match of:
        case types.Sequence(item) | types.Set(item) | Opaque(_, (item,)):
            return types.union(it for it in types.options(item) if it not in _MISSING)
    return JSON if of == JSON else Basic.ANY


def first_item(r: Reader, holder: Fact, expr: code.Expr) -> Lack | None:
    """Why there may be none. A list from a server is as likely to be empty as a query's."""
    if holder.type == JSON and not holder.empty:
        whole = frozenset([re.split(r"[.\[]", r.key(expr))[0]] if "(" not in r.key(expr) else ())
        lack = replace(r.lack(Sign.DOCUMENTED, expr, "[]", ()), about=whole)
        return r.state.standing(lack, r.key(expr))
    return counted(r, holder, expr)


def names_of(r: Reader, node: code.Attribute, holder: Fact) -> list[str]:
    """The names that a model may have for a member, the most exact first."""
    if isinstance(holder.binding, ExternalBinding):
        *outer, owner = holder.binding.name.split(".")
        # A package's own `find` is no array's, but what hangs off one of its objects may be.
        loose = [f"*.{owner}", "*"] if outer or owner.endswith("Storage") else []
        return [f"{each}.{node.name}" for each in (holder.binding.name, *loose)]
    target = r.plain(node.target)
    owner = getattr(getattr(target, "callee", target), "name", "").partition("#")[0]
    exact = [holder.type.name] if isinstance(holder.type, Opaque) else []
    return [f"{each}.{node.name}" for each in (*exact, f"*.{owner}", "*")]


def modelled(
    r: Reader, model: Model, node: code.Expr, holder: Fact, argument: Fact, about: object
) -> Fact:
    source = argument if model.of_argument or model.gives == "argument" else holder
    item = item_of(source.type)
    of: Type = Basic.ANY
    match model.gives:
        case "same":
            return Fact(holder.type, empty=holder.empty)
        case "item" | "argument":
            of = types.Sequence(item) if model.quality == "rows" else item
        case "json":
            of = JSON
        case name if name:
            of = Opaque(name, (item,) if "." in name else ())
    # JavaScript's own searches give undefined, and its databases and browsers null.
    absent = r.nothing if model.gives == "item" else r.none
    answer = {"optional": absent, "rows": "[]", "count": "0"}.get(model.quality)
    if answer is None:
        return Fact(of)
    lack = r.lack(Sign.DOCUMENTED, node, answer, about)
    if isinstance(holder.binding, ExternalBinding):
        # `os.getenv` reads what a test of `os.environ` has looked at.
        lack = lack.also_about([r.key(node).partition(".")[0]])
    if isinstance(node, code.Call) and any(isinstance(it, code.Closure) for it in node.arguments):
        # A table of the program's own is meant to hold whatever is looked up in it.
        if all(isinstance(it, code.Global) for it in walk(about) if isinstance(it, _NAMES)):
            return Fact(of)
        # That a list has items says nothing of whether one passes a test.
        lack = as_of_holders(lack)
    return Fact(of, lack) if model.quality == "optional" else Fact(of, empty=lack)
