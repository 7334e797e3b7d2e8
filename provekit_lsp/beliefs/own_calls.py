"""What a call of one of the project's own functions needs of its arguments, and what it gives."""

import re
from dataclasses import replace

from provekit_lsp.beliefs import members, signatures
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, Fact
from provekit_lsp.beliefs.reader import ABSENT, Callee, Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Role, own_parameters
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Class, Unit
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic

_GUARDS = re.compile(r"(?i)auth|login|require|only|permission")

_Passed = dict[str, tuple[code.Expr, Fact]]


def constructed(r: Reader, node: code.Call, ref: Ref, given: list[Fact]) -> Fact:
    cls = r.program.class_(ref)
    if cls and cls.constructor and _is_first(cls, cls.constructor) and not cls.method("__new__"):
        called(r, node, cls.constructor, NOTHING_KNOWN, given)
    return Fact(types.Instance(ref))


def called(r: Reader, node: code.Call, ref: Ref, holder: Fact, given: list[Fact]) -> Fact:
    """What an async function gives is `pending`."""
    unit = r.program.unit(ref)
    if unit is None or unit.function.wrapped or unit.function.role is Role.GETTER:
        return NOTHING_KNOWN
    function, is_on_class = unit.function, isinstance(holder.type, types.Opaque)
    if is_on_class and function.role in (Role.METHOD, Role.CONSTRUCTOR):
        return NOTHING_KNOWN
    if not (r.is_javascript or function.stub or unit.broken):
        _note_misfit(r, node, unit, holder)
    if function.is_generator:
        return NOTHING_KNOWN
    callee, passed = r.callee(ref), _passed(r, node, function, given)
    if callee and not function.stub:
        _note_needs(r, node, function, callee, passed)
    found = replace(_result(r, node, function, callee), pending=function.is_async)
    if not given and _GUARDS.search(r.unit.function.wrapped):
        # With no argument it tells of the request, as of who is logged in, which the guard saw to.
        return replace(found, missing=None)
    echoed = (passed[name][1].absent for name in callee.echoes & passed.keys()) if callee else ()
    absent = max(echoed, default="")
    return replace(found, missing=r.lack(Sign.RETURNED, node, absent, node)) if absent else found


def computed(r: Reader, node: code.Attribute, holder: Fact) -> Fact | None:
    """What a getter gives. A test of any other member may tell whether that is there."""
    cls = r.program.class_(holder.type.cls) if isinstance(holder.type, types.Instance) else None
    ref = cls.method(node.name) if cls else None
    unit = r.program.unit(ref) if ref else None
    if unit is None or unit.function.role is not Role.GETTER:
        return None
    found = _result(r, node, unit.function, r.callee(unit.ref))
    return replace(
        found, missing=found.missing and found.missing.also_about(r.keys_in(node.target))
    )


def _result(r: Reader, node: code.Expr, function: code.Function, callee: Callee | None) -> Fact:
    declared = members.typed(r, function.result, Sign.DECLARED, node, node)
    if callee is None or function.stub:
        return declared
    # What the body shows counts for more than its declaration, which may be wider or narrower.
    found = callee.result
    return Fact(
        found.type if declared.type is Basic.ANY else declared.type,
        found.missing and r.lack(Sign.RETURNED, node, found.missing.answer, node),
        found.empty and r.lack(Sign.RETURNED, node, found.empty.answer, node),
        lengths=found.lengths,
    )


def _is_first(cls: Class, method: Ref) -> bool:
    """A library's base may come before the one of the project that has the method."""
    return not cls.foreign or method.name.startswith(cls.ref.name + ".")


def _note_misfit(r: Reader, node: code.Call, unit: Unit, holder: Fact) -> None:
    why = signatures.misfit(node, own_parameters(unit.function))
    if why and (ref := members.class_of(holder)) and isinstance(node.callee, code.Attribute):
        cls = r.program.class_(ref)
        if (
            not (cls and _is_first(cls, unit.ref))
            or r.program.overrides(ref, node.callee.name) != ()
        ):
            return
    if why:
        r.doubt(Rule.TYPE_ERROR, node.site, Sign.MISFIT, f"calls {r.text(node.callee)}() {why}")


def _passed(r: Reader, node: code.Call, function: code.Function, given: list[Fact]) -> _Passed:
    parameters, count = own_parameters(function), len(node.arguments)
    names = [] if signatures.is_spread(node) else signatures.positional(parameters)
    passed = dict(zip(names, zip(node.arguments, given, strict=False), strict=False))
    for (name, value), fact in zip(node.keywords, given[count:], strict=True):
        passed[name] = value, fact
    for each in signatures.omitted(node, parameters):
        default = each.default or (code.Const(code.UNDEFINED) if r.is_javascript else None)
        if default and default in ABSENT:
            passed[each.name] = default, r.evaluate(default)
    for each in parameters:
        fact = passed[each.name][1] if each.name in passed else NOTHING_KNOWN
        answer = fact.missing.answer if fact.missing else fact.absent
        if answer == "undefined" and each.default and each.default not in ABSENT:
            del passed[each.name]
    return passed


def _note_needs(
    r: Reader, node: code.Call, function: code.Function, callee: Callee, passed: _Passed
) -> None:
    for name, (expr, fact) in passed.items():
        if need := callee.needs.get(name):
            where = f"to {function.name}, which {need.failure}"
            if expr in ABSENT:
                r.doubt(
                    Rule.NULL_DEREFERENCE, node.site, Sign.PASSED, f"passes {fact.absent} {where}"
                )
            elif fact.missing and fact.missing.sign is not Sign.CHAINED:
                r.need(fact.missing, expr, node.site, Rule.NULL_DEREFERENCE, f"passes {{}} {where}")
            if doubt := r.doubts.get(r.node(node.site)):
                trail = (*doubt.trail, (need.check.node, "fails here"))
                r.doubts[doubt.check.node] = replace(doubt, trail=tuple(dict.fromkeys(trail)))
