"""Reads a function from its first statement to its last, once."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from provekit_lsp.beliefs import calls, clients, members
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, UNSET, Fact, Lack, merged
from provekit_lsp.beliefs.flow import OF_LOGS, Flow
from provekit_lsp.beliefs.reader import Callee, Setting
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE, Node, Ref
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk

_DEEPEST = 2
_NOT_HANDED_ON = (Sign.ARGUMENT, Sign.POLITE, Sign.CHAINED, Sign.TESTED_BEFORE)
"""These tell of the function's own arguments, of which its caller may know more."""


class Statements(Flow):
    def __init__(self, setting: Setting, unit: Unit, depth: int = 0) -> None:
        super().__init__(setting, unit, depth)
        self._results: list[Fact] = []
        self._echoes: set[str] = set()
        self._parameters = {each.name for each in own_parameters(unit.function)}

    def read(self) -> Callee:
        function, owner = self.unit.function, self.unit.owner
        for each in function.parameters:
            self.state.values[each.name] = self._parameter(each)
        if owner and own_parameters(function) != function.parameters:
            own = types.Instance(owner)
            is_class = function.role is code.Role.CLASS_METHOD
            self.state.values[function.parameters[0].name] = Fact(
                types.Opaque("type", (own,)) if is_class else own
            )
        for claim in function.requires:
            self.state = self.test(claim.test)[0]
        result = self._run(function)
        given = (each for each in self.doubts.values() if each.sign is Sign.ARGUMENT)
        needs = {each.given.call: each for each in given if each.given}
        return Callee(result, needs, frozenset(self._echoes))

    def _parameter(self, parameter: code.Parameter) -> Fact:
        fact = NOTHING_KNOWN if parameter.guessed else members.of_type(parameter.type)
        origin = Node(Ref(self.unit.ref.path, parameter.name), NO_SITE)
        lack = Lack(Sign.ARGUMENT, parameter.name, self.none, origin, is_fragile=True)
        if self.depth:
            return replace(fact, missing=lack)
        return clients.of_parameter(self.function, parameter) or fact

    def callee(self, ref: Ref) -> Callee | None:
        known, key = self.setting.callees, (ref, self.depth + 1)
        if key not in known and self.depth < _DEEPEST and (unit := self.program.unit(ref)):
            known[key] = Statements(self.setting, unit, self.depth + 1).read()
        return known.get(key)

    def callback(self, function: code.Function, given: Fact) -> Fact:
        """It may run at any later time, when only what is set once is as it was."""
        outer = self.state, self._results, self._jumps, self.handlers
        self.state, self._results, self._jumps, self.handlers = self.state.fork(), [], {}, []
        self.state.last_test = self.tick()
        if self.unit.function.role is code.Role.MODULE:
            self.state.examined.clear()
        for key, fact in list(self.state.values.items()):
            if (
                (
                    fact.absent
                    or fact.zero
                    or (fact.missing and fact.missing.sign is Sign.ONE_BRANCH)
                )
                or self.assignments.get(key, 0) > 1
                or not key.replace("#", "").isidentifier()
            ):
                self.state.values[key] = Fact(fact.type) if key[0] != "%" else fact
        for at, each in enumerate(function.parameters):
            is_given = at == 0 and given.type is not Basic.ANY
            own = Basic.ANY if each.guessed else members.of_type(each.type).type
            self.state.rebind(each.name, Fact(given.type if is_given else own))
        result = self._run(function)
        self.state, self._results, self._jumps, self.handlers = outer
        return result

    def _run(self, function: code.Function) -> Fact:
        closures = tuple(each for each in walk(function.body) if isinstance(each, code.Closure))
        self.shared.update(self._assigned(closures))
        own = (each for each in function.variables if each not in self.shared)
        self.state.values = dict.fromkeys(own, UNSET) | self.state.values
        outer, self.function = self.function, function
        self.execute(function.body)
        if _may_fall_off(function.body) and not self.state.dead:
            self._return(code.Return(None, function.site))
        self.function = outer
        present = [each for each in self._results if not each.absent]
        kinds, lengths = {each.type for each in present}, [each.lengths for each in present]
        return Fact(
            kinds.pop() if len(kinds) == 1 else Basic.ANY,
            next((it.missing for it in self._results if it.missing and present), None),
            next((it.empty for it in present if it.empty), None),
            lengths=frozenset().union(*lengths) if all(lengths) else frozenset(),
        )

    def execute(self, block: code.Block) -> None:
        for statement in block:
            if not self.state.dead:
                self._execute(statement)

    def _execute(self, node: code.Stmt) -> None:
        match node:
            case code.Assign(target, value):
                self._assign(target, self.evaluate(value), value)
            case code.Unpack():
                self._unpack(node)
            case code.Evaluate(value):
                self.evaluate(value)
                self._after_effect(self.plain(value))
            case code.Emit(value) | code.Delete(value):
                self.evaluate(value)
            case code.Check(test):
                self.state = self.test(test)[0]
            case code.Havoc(names):
                self._forget(names)
            case code.Branch():
                self._branch(node)
            case code.Loop() | code.ForEach():
                self._loop(node)
            case code.Labelled(label, body):
                self.execute(body)
                self.state = reduce(merged, self._jumps.pop(label, []), self.state)
            case code.Try():
                self._try(node)
            case code.Break(label) | code.Continue(label):
                self._jumps.setdefault(label, []).append(self.state.fork())
                self.state.dead = True
            case code.Raise(value):
                self.evaluate(value or code.Const(None))
                self.state.dead = True
            case code.Return():
                self._return(node)

    def _return(self, node: code.Return) -> None:
        value = node.value or code.Const(code.UNDEFINED if self.is_javascript else None)
        fact, key = self.evaluate(value), self.key(value)
        missing, empty = (self.state.standing(it, key) for it in (fact.missing, fact.empty))
        may_await = self.is_javascript and self.function.is_async
        if may_await and self.handlers and fact.pending and isinstance(value, code.Call):
            failure = "returns a promise without awaiting it, so its catch cannot see a rejection"
            self.doubt(Rule.MISSING_AWAIT, value.site, Sign.UNCAUGHT, failure)
        if not self.is_javascript and isinstance(value, code.Const) and value.value is False:
            fact = Fact(absent="False")  # If the caller reads it as an object, it stands for none.
        if isinstance(value, code.Const) and fact.absent and node.site != NO_SITE:
            missing = Lack(Sign.RETURNED, "", fact.absent, self.node(node.site))
        # Nothing in, nothing out: that is up to the caller's argument.
        causes = missing.about if missing and missing.sign is Sign.ONE_BRANCH else frozenset()
        is_passed_on = not self._parameters.isdisjoint(self.state.falsy | causes)
        if is_passed_on or (missing and missing.sign in _NOT_HANDED_ON):
            missing = None
        is_as_it_came = key in self._parameters and not self.assignments[key]
        if is_as_it_came and self.function is self.unit.function and key not in self.state.asked:
            self._echoes.add(key)
        empty = None if empty and empty.sign is Sign.EMPTY else empty
        self._results.append(replace(fact, missing=missing, empty=empty))
        self.state.dead = True

    def _assign(self, target: code.Target, fact: Fact, value: code.Expr) -> None:
        if isinstance(target, code.Attribute | code.Index):
            self.use(target.target, target.site, "stores into")
        key, source = self.key(target), self.key(value)
        if isinstance(target, code.Local) and target.name[0] == "%":
            key = target.name
            if self.assignments.get(key) == 1:
                self.temporaries[key] = value
        missing, empty = (self.state.standing(it, source) for it in (fact.missing, fact.empty))
        is_derived = isinstance(self.plain(value), code.Operator | code.Logical | code.Call)
        sources = frozenset(self.keys_in(value) if is_derived else [source] * bool(source))
        if key:
            fact = replace(fact, missing=missing, empty=empty, sources=sources - {key})
            is_own = isinstance(target, code.Local)
            self.state.rebind(key, fact if is_own else replace(fact, zero="", pending=False))
        if isinstance(target, code.Index):
            self.examine(target.target)

    def _unpack(self, node: code.Unpack) -> None:
        fact = self.use(node.value, node.site, "unpacks")
        self._forget(node.names)
        if self.is_javascript and node.names and node.rest != 0:
            lack = members.first_item(self, fact, node.value)
            self.state.values[node.names[0]] = Fact(members.item_of(fact.type), lack)
        # A function that gives tuples of several lengths is told which by its arguments.
        if node.rest is None and fact.lengths and len(node.names) not in fact.lengths:
            failure = f"unpacks {max(fact.lengths)} values into {len(node.names)} names"
            self.doubt(Rule.UNPACK_MISMATCH, node.site, Sign.MISFIT, failure)
        if node.rest is None and isinstance(node.value, code.Suspend):
            self.state.values.update(zip(node.names, fact.parts, strict=False))
        match node.value:
            case code.Call(code.Attribute(text, "split"), (code.Const(str(separator)),), _, ()) if (
                not self.is_javascript and len(node.names) == 2 and node.rest is None
            ) and self._is_looked_for(separator, text):
                failure = (
                    f"unpacks two parts of {self.text(text)}, which may hold {separator!r} twice"
                )
                self.doubt(Rule.UNPACK_MISMATCH, node.site, Sign.SEPARATOR, failure)

    def _is_looked_for(self, separator: str, text: code.Expr) -> bool:
        """A test for the separator shows that the text is free, and does not count them."""
        nodes = list(walk(self.unit.function.body))
        return not any(getattr(it, "name", "") == "count" for it in nodes) and any(
            isinstance(it, code.Operator)
            and it.name in ("in", "not in")
            and (it.operands[0], self.key(it.operands[1]))
            == (code.Const(separator), self.key(text))
            for it in nodes
        )

    def _after_effect(self, call: code.Expr) -> None:
        """A call that is made for its effect may check its arguments, or fill them."""
        if isinstance(call, code.Call) and not OF_LOGS.search(self.key(call.callee)):
            is_reading = getattr(call.callee, "name", "") in calls.OVER_ITEMS
            plain = tuple(it for it in call.arguments if not isinstance(it, code.Closure))
            self.examine(() if is_reading else replace(call, arguments=plain))


def _may_fall_off(body: code.Block) -> bool:
    """A chain of `elif` is taken to cover its cases, and `while` to end by returning."""
    match body[-1:]:
        case [code.Try() | code.ForEach() | code.Branch(otherwise=())]:
            return True
    return False
