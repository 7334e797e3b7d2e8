"""Reads expressions, and what their tests tell of the values in them."""

from abc import abstractmethod
from dataclasses import replace

from provekit_lsp.beliefs import calls, clients, items, members, operators, own_calls
from provekit_lsp.beliefs.facts import (
    NOTHING_KNOWN,
    UNSET,
    Fact,
    Lack,
    State,
    merged,
)
from provekit_lsp.beliefs.reader import ABSENT, Reader
from provekit_lsp.ir import code, types
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Binding, ExternalBinding, VariableBinding
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE, Ref
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import children, walk

_SAME = {"is": True, "==": True, "===": True, "is not": False, "!=": False, "!==": False}
_OF_OTHER_PYTHONS = (
    *("WindowsError", "basestring", "buffer", "cmp", "execfile", "file", "long", "raw_input"),
    *("reload", "unichr", "unicode", "xrange", "display", "get_ipython", "gettext", "ngettext"),
)
"""The built-ins of another system or version, of a notebook, or of `gettext.install`."""
_OF_BROWSERS = ("window", "document", "navigator")
_KEEP_EMPTY = ("toLowerCase", "toUpperCase", "lower", "upper")
"""What these give is empty only if the text was, so a default after them was meant for the text."""


class Expressions(Reader):
    _last_tested = NOTHING_KNOWN

    @abstractmethod
    def execute(self, block: code.Block) -> None: ...

    def evaluate(self, expr: code.Expr) -> Fact:
        match expr:
            case code.Const(value) if expr in ABSENT:
                return Fact(absent=self.none if value is None else "undefined")
            case code.Const(str(value) | bool(value)):
                return Fact(types.exactly(value), zero='""' * (value == ""))
            case code.Const(0):
                return Fact(zero="0")
            case code.Local():
                return self._local(expr)
            case code.Global(name):
                return self._global(expr, self.program.binding(self.unit.ref.path, name))
            case code.Attribute(target, name, site):
                holder = self.use(target, site, f"reads .{name} of")
                return (
                    self.state.values.get(self.key(expr))
                    or own_calls.computed(self, expr, holder)
                    or members.attribute(self, expr, holder)
                )
            case code.Index():
                return items.read(self, expr)
            case code.Call():
                return calls.call(self, expr, is_awaited=False)
            case code.Suspend("await", code.Call() as inner):
                return self._awaited(calls.call(self, inner, is_awaited=True))
            case code.Suspend("await", inner):
                return self._awaited(self.evaluate(inner))
            case code.Declared(inner, declared):
                fact = self.evaluate(inner)
                of = members.of_type(declared).type
                return replace(fact, type=of) if fact.type is Basic.ANY else fact
            case code.Sequenced(steps, inner):
                self.execute(steps)
                return self.evaluate(inner)
            case code.Logical():
                return self._either(expr)
            case code.Conditional():
                return self._chosen(expr)
            case code.Operator():
                return operators.apply(self, expr)
            case code.Comprehension(_, name, iterable, body, site):
                self.execute((code.ForEach("", name, iterable, body, site),))
            case code.Entries(entries):
                self._evaluate_all(entries)
                of = Basic.ANY if self.is_javascript else types.Map(Basic.ANY, Basic.ANY)
                return Fact(of, zero="{}" * (not entries))
            case code.Closure(function):
                self.callback(function, NOTHING_KNOWN)
            case code.Items(_, written):
                parts = tuple(map(self.evaluate, written))
                is_spread = any(isinstance(each, code.Spread) for each in written)
                lengths = frozenset([len(parts)] if expr.kind == "tuple" else ())
                return (
                    Fact()
                    if is_spread
                    else Fact(parts=parts, zero="[]" * (not parts), lengths=lengths)
                )
            case code.Slice(target, site=site):
                return Fact(self.use(target, site, "slices").type)
            case _:
                self._evaluate_all(children(expr))
        return NOTHING_KNOWN

    def _evaluate_all(self, parts: tuple[object, ...]) -> None:
        for part in parts:
            if isinstance(part, tuple):
                self._evaluate_all(part)
            elif isinstance(part, code.Expr):
                self.evaluate(part)

    def _local(self, node: code.Local) -> Fact:
        fact = self.state.values.get(node.name, NOTHING_KNOWN)
        if fact.missing and fact.missing.answer == UNSET.absent:
            self.need(fact.missing, node, node.site, Rule.UNBOUND_VARIABLE, "reads {}")
            return replace(fact, missing=None)
        if fact.absent != UNSET.absent:
            return fact
        # A later round of a loop, or a closure that is called later, may find it set.
        if not self.loops and self.function is self.unit.function and node.name[0] != "%":
            failure = f"reads {node.name.partition('#')[0]} before it is set"
            self.doubt(Rule.UNBOUND_VARIABLE, node.site, Sign.UNSET, failure)
            self.state.values[node.name] = NOTHING_KNOWN
        return NOTHING_KNOWN

    def _global(self, node: code.Global, binding: Binding) -> Fact:
        is_never_defined = _is_never_defined(binding, Ref(self.unit.ref.path, node.name))
        is_global = is_never_defined or binding == ExternalBinding(node.name)
        if self.is_javascript and is_global and self._is_hidden(node):
            failure = f"reads {node.name} outside the block that declares it"
            self.doubt(Rule.UNBOUND_VARIABLE, node.site, Sign.OUT_OF_SCOPE, failure)
        elif is_never_defined and (self.is_javascript or node.name not in _OF_OTHER_PYTHONS):
            self.stray(Rule.UNBOUND_VARIABLE, node, f"reads {node.name}, which nothing defines")
        elif members.is_absent_export(self, binding) and _home(binding) != self.unit.ref.path:
            self.stray(Rule.UNBOUND_VARIABLE, node, f"imports {node.name}, which nothing defines")
        is_own = self.unit.function.role is code.Role.MODULE and not self.is_javascript
        assigned = self.state.values.get(node.name, NOTHING_KNOWN)
        if is_own and assigned.missing and assigned.missing.sign is not Sign.ONE_BRANCH:
            return assigned
        return members.of_binding(getattr(binding, "likely", None) or binding)

    def _is_hidden(self, node: code.Global) -> bool:
        """Whether it stands in a handler, and the `try` declares a variable of its name."""
        return any(
            isinstance(it, code.Assign)
            and getattr(it.target, "name", "").partition("#")[0] == node.name
            for body in self.attempted
            for it in walk(body, into_closures=False)
            if isinstance(getattr(it, "target", None), code.Local)
        )

    def _either(self, node: code.Logical) -> Fact:
        self._note_late_default(node)
        if node.name == "and":
            self.state, other = self.test(node.left)
            self.evaluate(node.right)
            self.state = merged(self.state, other)
            return NOTHING_KNOWN
        last_test = self.state.last_test
        other, self.state = self.test(node.left)
        # A default tells nothing of other values.
        other.last_test = self.state.last_test = last_test
        left, right = self._last_tested, self.evaluate(node.right)
        self.state = merged(self.state, other)
        empty = self.lack_from_here(Sign.EMPTY, self.text(node), right.zero, self.keys_in(node))
        of = left.type if left.type == clients.SENT else right.type
        return Fact(of, empty=empty if right.zero else None)

    def _chosen(self, node: code.Conditional) -> Fact:
        ends, last_test = [], self.state.last_test
        is_chain = node.site == NO_SITE and node.then in ABSENT
        for state, arm in zip(self.test(node.test), (node.then, node.otherwise), strict=True):
            self.state = replace(state, last_test=last_test) if is_chain else state
            ends.append((self.evaluate(arm), self.state))
        (first, then), (second, otherwise) = ends
        self.state = merged(then, otherwise)
        if bool(first.absent) == bool(second.absent):
            return Fact(first.type if first.type == second.type else Basic.ANY)
        there, about = second if first.absent else first, list(self.keys_in(node.test))
        sign, source = (Sign.CHAINED, about[0]) if is_chain and about else (Sign.ONE_BRANCH, "")
        lack = self.lack_from_here(sign, source, first.absent or second.absent, about)
        return replace(there, missing=there.missing or lack) if is_chain else Fact(there.type, lack)

    def _note_late_default(self, node: code.Logical) -> None:
        match node:
            case code.Logical(
                "or" | "??",
                code.Call(code.Attribute(code.Attribute() as value, method, site), ()),
                code.Const(str(default)),
            ) if method in _KEEP_EMPTY and default:
                lack = self.lack(Sign.DEFAULTED_AFTER, value, self.nothing, ())
                with_type = self.evaluate(value).type is not Basic.ANY
                failure = f"calls .{method}() on {{}}, before its default applies"
                self.need(None if with_type else lack, value, site, Rule.NULL_DEREFERENCE, failure)

    def _awaited(self, fact: Fact) -> Fact:
        """Another method may run meanwhile, and clear a field that was tested."""
        tested = (each for each in self.state.present if each.count(".") == 1)
        for key in [each for each in tested if each in self.cleared_fields]:
            self.state.present.remove(key)
            origin, answer = self.cleared_fields[key]
            lack = Lack(Sign.CLEARED, key, answer, origin, frozenset(), self.tick())
            self.state.values[key] = Fact(missing=lack)
        return replace(fact, pending=False)

    def test(self, expr: code.Expr, *, is_stated: bool = False) -> tuple[State, State]:
        """The states in which it holds and fails. An `if` states a belief that it may fail."""
        match expr:
            case code.Operator("not", (inner,)):
                return _ordered(self.test(inner, is_stated=is_stated), False)
            case code.Logical("and" | "or" as name, left, right):
                self.state, decided = _ordered(self.test(left, is_stated=is_stated), name == "and")
                both, either = _ordered(self.test(right), name == "and")
                falsy = decided.falsy | either.falsy
                return _ordered(
                    (both, replace(merged(decided, either), falsy=falsy)), name == "and"
                )
            case code.Sequenced(steps, inner):
                self.execute(steps)
                return self.test(inner, is_stated=is_stated)
            case code.Conditional(condition, code.Const(code.UNDEFINED), inner):
                absent, self.state = self.test(condition)
                then, otherwise = self.test(inner)
                return then, merged(absent, otherwise)
            case code.Operator(
                name, (code.Operator("typeof", (code.Local() as value,)), code.Const("object"))
            ) if name in _SAME and is_stated:
                return _ordered(self._object_or_null(expr, value), _SAME[name])
            case code.Operator(name, (value, other)) if name in _SAME and other in ABSENT:
                is_whole = name in ("==", "!=") or not self.is_javascript
                states = self._presence(value, is_believed=is_stated and is_whole)
                return _ordered(states, not _SAME[name])
            case code.Const(value):
                never = replace(self.state.fork(), dead=True)
                return _ordered((self.state, never), bool(value) and expr not in ABSENT)
        # In Python it may be a test for emptiness.
        return self._presence(expr, is_believed=is_stated and self.is_javascript)

    def _object_or_null(self, test: code.Expr, value: code.Local) -> tuple[State, State]:
        is_open = value.name not in self.state.asked
        then, otherwise = self._presence(test, is_believed=False)
        if is_open and not self.depth:
            lack = self.lack_from_here(Sign.OBJECT, value.name, self.none, ())
            then.values[value.name] = Fact(missing=replace(lack, is_fragile=True))
        return then, otherwise

    def _note_bare_test(self, node: code.Global, fact: Fact) -> None:
        """Only `typeof` can ask whether a global exists."""
        is_asked = any(
            isinstance(it, code.Operator) and it.name == "typeof" for it in walk(self.unit.function)
        )
        if fact.binding == ExternalBinding(node.name) and self.is_javascript and not is_asked:
            failure = f"tests for {node.name} without typeof, which throws where it is missing"
            self.stray(Rule.UNBOUND_VARIABLE, node, failure)

    def _presence(self, expr: code.Expr, *, is_believed: bool) -> tuple[State, State]:
        fact, key, time = self.evaluate(expr), self.key(expr), self.tick()
        plain, self._last_tested = self.plain(expr), fact
        if fact.pending and isinstance(plain, code.Call):
            failure = f"tests {self.text(plain)} without awaiting it, so the test always holds"
            self.doubt(Rule.MISSING_AWAIT, plain.site, Sign.PROMISE, failure)
        if isinstance(plain, code.Global) and plain.name in _OF_BROWSERS:
            self._note_bare_test(plain, fact)
        is_path = key and isinstance(plain, code.Local | code.Attribute | code.Index | code.Call)
        if (
            not is_path
            or isinstance(plain, code.Call)
            or (plain is not expr and "?." in self.text(expr))
        ):
            self.examine(expr)
        for source in fact.sources:
            self.state.examined[source] = time
        self.state.last_test = self.state.asked[key] = time
        then, otherwise = self.state, self.state.fork()
        then.present.update(filter(None, [key]))
        then.settled.update(each.origin for each in (fact.missing, fact.empty) if each)
        otherwise.falsy.add(key)
        is_held = isinstance(plain, code.Local | code.Attribute) and key and "(" not in key
        # A text or a number is falsy while it is there.
        is_held = is_held and not (self.is_javascript and fact.type in (Basic.STR, Basic.FLOAT))
        if is_believed and is_held and not fact.missing and not fact.absent:
            lack = self.lack(Sign.TESTED_BEFORE, plain, self.nothing, getattr(plain, "target", ()))
            otherwise.values[key] = replace(
                fact, missing=replace(lack, since=time, is_fragile=True)
            )
        return then, otherwise


def _home(binding: Binding) -> str:
    return binding.ref.path if isinstance(binding, VariableBinding) else ""


def _is_never_defined(binding: Binding, name: Ref) -> bool:
    is_unset = isinstance(binding, VariableBinding) and binding.is_never_set and binding.ref == name
    # An import from a module that cannot be seen has no plain name.
    return is_unset and name.name.replace("$", "a").isidentifier() and name.name[0] != "_"


def _ordered(states: tuple[State, State], as_they_are: bool) -> tuple[State, State]:
    return states if as_they_are else (states[1], states[0])
