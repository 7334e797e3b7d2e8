"""Reads branches, loops and handlers, and joins what their ways through leave behind."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

from provekit_lsp.beliefs import members
from provekit_lsp.beliefs.expressions import Expressions
from provekit_lsp.beliefs.facts import NOTHING_KNOWN, UNSET, Fact, Key, State, merged
from provekit_lsp.beliefs.reader import Setting, takes_all
from provekit_lsp.ir import code
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.types import Opaque
from provekit_lsp.ir.walk import walk

OF_LOGS = re.compile(r"(?i)^(self\.|this\.)?_?(log|console)|^print$")
_MAY_NOT_RETURN = re.compile(r"(?i)exit|abort|fail|die$|raise|throw|notfound|redirect|usage")


class Flow(Expressions):
    def __init__(self, setting: Setting, unit: Unit, depth: int) -> None:
        super().__init__(setting, unit, depth)
        self._jumps: dict[str, list[State]] = {}
        self._chained: set[int] = set()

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
        self._join(ends[0], ends[1], node, is_telling=not is_chain)

    def _unless_it_may_exit(self, block: code.Block) -> State:
        match block[-1:]:
            case [code.Evaluate(value)] if isinstance(call := self.plain(value), code.Call):
                name = self.key(call.callee)
                is_helper = "." not in name.removeprefix("self.").removeprefix("this.")
                may_exit = is_helper or _MAY_NOT_RETURN.search(name) or name.endswith(".error")
                self.state.dead |= bool(may_exit) and not OF_LOGS.search(name) and not self.depth
        return self.state

    def _join(
        self, first: State, second: State, node: code.Branch | code.Try, *, is_telling: bool
    ) -> None:
        """What one side leaves without a value lacks one, unless the cause is tested again."""
        self.state = state = merged(first, second)
        if first.dead or second.dead:
            return
        test = node.test if isinstance(node, code.Branch) else ()
        flags = (each for each in self._assigned(node) if "[" not in each)
        about = {*self.keys_in(test), *flags}
        # A test of a counter or a flag in a loop often picks out the round that sets a variable.
        is_of_rounds = self.loops and not any(isinstance(it, code.Call) for it in walk(test))
        for key, fact in list(state.values.items()):
            if "." in key and fact.missing and fact.missing.sign is Sign.TESTED_BEFORE:
                state.values[key] = Fact(
                    fact.type
                )  # Any call in the branch may have set the field.
            sides = [each.values.get(key, NOTHING_KNOWN).absent for each in (first, second)]
            is_one_sided = sides.count("") == 1 and key.replace("#", "").isidentifier()
            is_one_sided &= not (is_of_rounds and UNSET.absent in sides)
            if is_one_sided and is_telling and key not in self.keys_in(test):
                lack = self.lack_from_here(Sign.ONE_BRANCH, key, max(sides), about - {key})
                state.values[key] = replace(fact, missing=lack)

    def _loop(self, node: code.Loop | code.ForEach) -> None:
        item = NOTHING_KNOWN
        if isinstance(node, code.ForEach):
            item = Fact(members.item_of(self.use(node.iterable, node.site, "loops over").type))
        changed = list(self._assigned(node))
        counters = [key for key in changed if self.state.values.get(key, UNSET).zero == "0"]
        self._forget(each for each in changed if self.state.values.get(each) is not UNSET)
        after = self.state.fork()
        if isinstance(node, code.Loop):
            self.state, after = self.test(node.test)
        else:
            self.state.rebind(node.name, item)
            self.state.last_test = self.tick()
            # Inside the loop there are items.
            self.state.examined.update(dict.fromkeys(self.keys_in(node.iterable), self.time))
        self.loops += 1
        self.execute(node.body)
        self.loops -= 1
        inside = reduce(merged, self._jumps.pop(node.label, []), self.state)
        # To loop over a collection says nothing of whether it is empty.
        looped = set(self.keys_in(node.iterable) if isinstance(node, code.ForEach) else ())
        learnt = {key: time for key, time in inside.examined.items() if key not in looped}
        is_endless = after.dead and not any(isinstance(it, code.Break) for it in walk(node.body))
        self.state = replace(after, dead=is_endless, examined=after.examined | learnt)
        self._forget(changed)
        is_over_items = isinstance(node, code.ForEach) and "range(" not in self.text(node.iterable)
        is_tested = not looped.isdisjoint((*after.asked, *after.examined))
        for key in counters if is_over_items and not (self.loops or is_tested) else ():
            lack = self.lack_from_here(Sign.EMPTY, key, "0", looped)
            self.state.rebind(key, Fact(empty=lack))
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
        # A `with` statement has a handler too, for a manager that swallows errors. Few do.
        for handler in (each for each in node.handlers if each.body or "?" not in each.catches):
            ended, self.state = self.state, before.fork()
            # Only the `try`'s very last step is sure not to have happened.
            is_plain = any(isinstance(it, code.Assign) for it in node.body[-1:])
            last = list(self._assigned(node.body[-1:]))[:is_plain]
            self._forget(each for each in self._assigned(node.body) if each not in last)
            self._forget(each for each in last if not self.state.values.get(each, UNSET).absent)
            if takes_all(handler):
                self._leave_unset(node, before)
            if handler.name:
                classes = tuple(map(Opaque, () if takes_all(handler) else handler.catches))
                self.state.rebind(handler.name, Fact(replace(members.CAUGHT, arguments=classes)))
            self.attempted.append(node.body)
            self.execute(handler.body)
            self.attempted.pop()
            for key, fact in list(self.state.values.items()):
                if fact.missing and fact.missing.sign is Sign.ATTEMPTED and key in before.values:
                    self.state.values[key] = before.values[key]  # The join tells of it from here.
            is_telling = len(node.handlers) == 1
            self._join(ended, self._unless_it_may_exit(handler.body), node, is_telling=is_telling)
        ended, self.state = self.state, before.fork()
        self._forget(self._assigned(node))
        self._leave_unset(node, before)
        self.execute(node.final)
        self.state = ended
        self._forget(self._assigned(node.final))

    def _leave_unset(self, node: code.Try, before: State) -> None:
        """What a `try` sets at or after its first call is as before, if that call raises."""
        has_call = [any(isinstance(it, code.Call) for it in walk(each)) for each in node.body]
        first = has_call.index(True) if any(has_call) and not self.loops else len(node.body)
        early = {*self._assigned(node.body[:first])}
        for key in (each for each in self._assigned(node.body[first:]) if each not in early):
            if absent := before.values.get(key, NOTHING_KNOWN).absent:
                lack = self.lack_from_here(Sign.ATTEMPTED, key, absent, ())
                self.state.values[key] = Fact(missing=replace(lack, is_fragile=True))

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
