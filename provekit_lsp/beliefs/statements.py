"""Reads a function from its first statement to its last, once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

from provekit_lsp.beliefs import calls, members
from provekit_lsp.beliefs.expressions import Expressions
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, PROMISE, UNSET, Fact, Key, Lack, State, merged
from provekit_lsp.beliefs.reader import ABSENT, Callee, Setting
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE, Node, Ref
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk

_MAY_NOT_RETURN = re.compile(r"(?i)exit|abort|fail|die$|raise|throw|notfound|redirect|usage")
_OF_LOGS = re.compile(r"(?i)^(self\.|this\.)?_?(log|console)|^print$")


class Statements(Expressions):
    def __init__(self, setting: Setting, unit: Unit, *, is_callee: bool = False) -> None:
        super().__init__(setting, unit, is_callee=is_callee)
        self._results: list[Fact] = []
        self._jumps: dict[str, list[State]] = {}
        self._loops = 0
        self._function = unit.function
        self._chained: set[int] = set()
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
        return Callee(result, {each.given.call: each for each in given if each.given})

    def _parameter(self, parameter: code.Parameter) -> Fact:
        fact = NOTHING_KNOWN if parameter.guessed else members.of_type(parameter.type)
        origin = Node(Ref(self.unit.ref.path, parameter.name), NO_SITE)
        lack = Lack(Sign.ARGUMENT, parameter.name, self.none, origin, is_fragile=True)
        return replace(fact, missing=lack) if self.is_callee else fact

    def callee(self, ref: Ref) -> Callee | None:
        known = self.setting.callees
        if ref not in known and not self.is_callee and (unit := self.program.unit(ref)):
            known[ref] = Statements(self.setting, unit, is_callee=True).read()
        return None if self.is_callee else known.get(ref)

    def callback(self, function: code.Function, given: Fact) -> Fact:
        """It may run at any later time, when only what is set once is as it was."""
        outer = self.state, self._results, self._jumps, self.handlers
        self.state, self._results, self._jumps, self.handlers = self.state.fork(), [], {}, []
        self.state.last_test = self.tick()
        if self.unit.function.role is code.Role.MODULE:
            self.state.examined.clear()
        for key, fact in list(self.state.values.items()):
            if (
                (fact.absent or (fact.missing and fact.missing.sign is Sign.ONE_BRANCH))
                or self.assignments.get(key, 0) > 1
                or not key.replace("#", "").isidentifier()
            ):
                self.state.values[key] = Fact(fact.type) if key[0] != "%" else fact
        for at, each in enumerate(function.parameters):
            is_given = at == 0 and given.type is not Basic.ANY
            own = Basic.ANY if each.guessed else members.of_type(each.type).type
            self.state.values[each.name] = Fact(given.type if is_given else own)
        result = self._run(function)
        self.state, self._results, self._jumps, self.handlers = outer
        return result

    def _run(self, function: code.Function) -> Fact:
        if not self.is_javascript:
            self.state.values = dict.fromkeys(function.variables, UNSET) | self.state.values
        outer, self._function = self._function, function
        self.execute(function.body)
        self._function = outer
        present = [each for each in self._results if not each.absent]
        kinds = {each.type for each in present}
        return Fact(
            kinds.pop() if len(kinds) == 1 else Basic.ANY,
            next((it.missing for it in self._results if it.missing and present), None),
            next((it.empty for it in present if it.empty), None),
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
        may_await = self.is_javascript and self._function.is_async
        if may_await and self.handlers and fact is PROMISE and isinstance(value, code.Call):
            failure = "returns a promise without awaiting it, so its catch cannot see a rejection"
            self.doubt(Rule.MISSING_AWAIT, value.site, Sign.UNCAUGHT, failure)
        if value in ABSENT and node.site != NO_SITE:
            missing = Lack(Sign.RETURNED, "", fact.absent, self.node(node.site))
        # Nothing in, nothing out: that is up to the caller's argument.
        is_passed_on = not self._parameters.isdisjoint(self.state.falsy)
        if is_passed_on or (missing and missing.sign in (Sign.ARGUMENT, Sign.POLITE)):
            missing = None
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
            self.state.rebind(
                key, replace(fact, missing=missing, empty=empty, sources=sources - {key})
            )
        if isinstance(target, code.Index):
            self.examine(target.target)

    def _unpack(self, node: code.Unpack) -> None:
        fact = self.use(node.value, node.site, "unpacks")
        self._forget(node.names)
        if self.is_javascript and node.names and node.rest != 0:
            lack = members.first_item(self, fact, node.value)
            self.state.values[node.names[0]] = Fact(members.item_of(fact.type), lack)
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
        if isinstance(call, code.Call) and not _OF_LOGS.search(self.key(call.callee)):
            is_reading = getattr(call.callee, "name", "") in calls.OVER_ITEMS
            plain = tuple(it for it in call.arguments if not isinstance(it, code.Closure))
            self.examine(() if is_reading else replace(call, arguments=plain))

    def _branch(self, node: code.Branch) -> None:
        """A chain of `elif` without an `else` is taken to cover its cases."""
        ends = []
        chained = [each for each in node.otherwise if isinstance(each, code.Branch)]
        self._chained.update(map(id, chained))
        states = self.test(node.test, is_stated=node.site != NO_SITE)
        for state, block in zip(states, (node.then, node.otherwise), strict=True):
            self.state = state
            self.execute(block)
            ends.append(self._unless_it_may_exit(block))
        is_chain = bool(chained) or id(node) in self._chained
        # A test of a counter or a flag in a loop often picks out the round that sets a variable.
        is_of_rounds = self._loops and not any(isinstance(it, code.Call) for it in walk(node.test))
        self._join(ends[0], ends[1], node, is_telling=not (is_chain or is_of_rounds))

    def _unless_it_may_exit(self, block: code.Block) -> State:
        match block[-1:]:
            case [code.Evaluate(value)] if isinstance(call := self.plain(value), code.Call):
                name = self.key(call.callee)
                is_helper = "." not in name.removeprefix("self.").removeprefix("this.")
                may_exit = is_helper or _MAY_NOT_RETURN.search(name) or name.endswith(".error")
                self.state.dead |= (
                    bool(may_exit) and not _OF_LOGS.search(name) and not self.is_callee
                )
        return self.state

    def _join(
        self, first: State, second: State, node: code.Branch | code.Try, *, is_telling: bool
    ) -> None:
        """What one side leaves without a value lacks one, unless the cause is tested again."""
        self.state = state = merged(first, second)
        if first.dead or second.dead:
            return
        test = node.test if isinstance(node, code.Branch) else ()
        about, time = frozenset((*self.keys_in(test), *self._assigned(node))), self.tick()
        for key, fact in list(state.values.items()):
            sides = [each.values.get(key, NOTHING_KNOWN).absent for each in (first, second)]
            is_one_sided = sides.count("") == 1 and key.replace("#", "").isidentifier()
            if is_one_sided and is_telling and key not in self.keys_in(test):
                name, origin = key.partition("#")[0], Node(Ref(str(time), key), NO_SITE)
                lack = Lack(Sign.ONE_BRANCH, name, max(sides), origin, about - {key}, time)
                state.values[key] = replace(fact, missing=lack)

    def _loop(self, node: code.Loop | code.ForEach) -> None:
        item = NOTHING_KNOWN
        if isinstance(node, code.ForEach):
            item = Fact(members.item_of(self.use(node.iterable, node.site, "loops over").type))
        changed = list(self._assigned(node))
        self._forget(each for each in changed if self.state.values.get(each) is not UNSET)
        after = self.state.fork()
        if isinstance(node, code.Loop):
            self.state, after = self.test(node.test)
        else:
            self.state.rebind(node.name, item)
            self.state.last_test = self.tick()
            # Inside the loop there are items.
            self.state.examined.update(dict.fromkeys(self.keys_in(node.iterable), self.time))
        self._loops += 1
        self.execute(node.body)
        self._loops -= 1
        inside = reduce(merged, self._jumps.pop(node.label, []), self.state)
        # To loop over a collection says nothing of whether it is empty.
        looped = set(self.keys_in(node.iterable) if isinstance(node, code.ForEach) else ())
        learnt = {key: time for key, time in inside.examined.items() if key not in looped}
        self.state = replace(after, dead=False, examined=after.examined | learnt)
        self._forget(changed)
        if node.otherwise:
            after = self.state.fork()
            self.execute(node.otherwise)
            self.state = after
            self._forget(self._assigned(node.otherwise))

    def _try(self, node: code.Try) -> None:
        before, outer = self.state.fork(), self.handlers
        self.handlers = [*outer, *node.handlers]
        self.execute(node.body)
        self.handlers = outer
        self.execute(node.otherwise)
        for handler in node.handlers:
            ended, self.state = self.state, before.fork()
            last = list(self._assigned(node.body[-1:]))
            self._forget(each for each in self._assigned(node.body) if each not in last)
            self._forget(each for each in last if not self.state.values.get(each, UNSET).absent)
            self._forget([handler.name or ""])
            self.attempted.append(node.body)
            self.execute(handler.body)
            self.attempted.pop()
            # A `with` statement has a handler too, which is not the author's.
            is_written = "?" not in handler.catches
            is_telling = is_written and len(node.handlers) == 1 and not self._loops
            self._join(ended, self._unless_it_may_exit(handler.body), node, is_telling=is_telling)
        ended, self.state = self.state, before
        self._forget(self._assigned(node))
        self.execute(node.final)
        self.state = ended
        self._forget(self._assigned(node.final))

    def _assigned(self, part: object) -> Iterator[Key]:
        for node in walk(part):
            match node:
                case code.Assign(target):
                    yield target.name if isinstance(target, code.Local) else self.key(target)
                case code.Unpack(names):
                    yield from names
                case code.ForEach(name=name):
                    yield name

    def _forget(self, keys: Iterable[Key]) -> None:
        for key in filter(None, list(keys)):
            of = self.state.values.get(key, NOTHING_KNOWN).type
            self.state.forget(key)
            self.state.values[key] = Fact(of)
