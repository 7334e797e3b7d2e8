"""The state of one reading of a function, and what its parts share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from provekit_lsp.beliefs.facts import Fact, Key, Lack, State
from provekit_lsp.beliefs.late_tests import tested_members
from provekit_lsp.beliefs.models import Models
from provekit_lsp.ir import code, printer
from provekit_lsp.ir.doubts import Doubt, Sign
from provekit_lsp.ir.program import Program, Unit, Use
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import NO_SITE, Node, Ref, Site
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.values import Given
from provekit_lsp.ir.walk import children, walk
from provekit_lsp.verifier.execution.semantics import Semantics

ABSENT = (code.Const(None), code.Const(code.UNDEFINED))
_CATCH_ALL = ("Exception", "BaseException")
_EXCEPTIONS = {
    Rule.NULL_DEREFERENCE: ("AttributeError", "TypeError"),
    Rule.INDEX_OUT_OF_RANGE: ("IndexError", "LookupError"),
    Rule.DIVISION_BY_ZERO: ("ZeroDivisionError", "ArithmeticError"),
    Rule.UNBOUND_VARIABLE: ("NameError", "UnboundLocalError"),
    Rule.TYPE_ERROR: ("AttributeError", "TypeError"),
    Rule.EMPTY_SEQUENCE: ("ValueError", "StopIteration"),
    Rule.MISSING_KEY: ("KeyError", "LookupError", "MultiValueDictKeyError"),
    Rule.UNPACK_MISMATCH: ("ValueError",),
}


class Declaring(Program, Protocol):
    def declared(self, use: Use) -> Type | None: ...

    def is_never_stored(self, cls: Ref, name: str) -> bool: ...

    def model_named(self, name: str) -> Ref | None: ...


@dataclass(frozen=True, slots=True)
class Callee:
    """What a function may return, which parameters it uses untested, and which it may return."""

    result: Fact
    needs: dict[str, Doubt]
    echoes: frozenset[str]


@dataclass(frozen=True, slots=True)
class Setting:
    program: Declaring
    semantics: Semantics
    models: Models
    callees: dict[tuple[Ref, int], Callee] = field(default_factory=dict)


class Reader(ABC):
    """At a `depth` above 0, the function is read for what it tells a caller."""

    def __init__(self, setting: Setting, unit: Unit, depth: int) -> None:
        self.setting = setting
        self.program = setting.program
        self.unit = unit
        self.depth = depth
        self.is_javascript = setting.semantics.traits.has_undefined
        self.none = setting.semantics.dialect.word("None")
        self.nothing = "undefined" if self.is_javascript else self.none
        self.state = State()
        self.doubts: dict[Node, Doubt] = {}
        self.handlers: list[code.Handler] = []
        self.temporaries: dict[str, code.Expr] = {}
        self.attempted: list[code.Block] = []
        """The bodies of the `try` statements in whose handlers the reading is."""
        self.time = 0
        self.function = unit.function
        """The unit's own, or the closure that is being read."""
        self.loops = 0
        self.shared = {"this"}
        """The variables that a closure sets."""
        self._reported: set[Node] = set()

    @cached_property
    def assignments(self) -> Counter[str]:
        targets = (it.target for it in walk(self.unit.function) if isinstance(it, code.Assign))
        return Counter(each.name for each in targets if isinstance(each, code.Local))

    @cached_property
    def cleared_fields(self) -> dict[Key, tuple[Node, str]]:
        """The receiver's fields that another method sets to nothing, with where and to what."""
        cls = self.program.class_(self.unit.owner) if self.unit.owner else None
        refs = {*cls.methods.values()} - {cls.constructor, self.unit.ref} if cls else ()
        receiver, found = self.setting.semantics.traits.receiver, {}
        for unit in filter(None, map(self.program.unit, sorted(refs))):
            for node in walk(unit.function.body):
                match node:
                    case code.Assign(code.Attribute(code.Local(owner), name, site), value) if (
                        owner == receiver and value in ABSENT
                    ):
                        found[f"{owner}.{name}"] = Node(unit.ref, site), self.text(value)
        return found

    @abstractmethod
    def evaluate(self, expr: code.Expr) -> Fact: ...

    @abstractmethod
    def callback(self, function: code.Function, given: Fact) -> Fact:
        """Read a closure whose first parameter gets a value, and give what it returns."""

    @abstractmethod
    def callee(self, ref: Ref) -> Callee | None: ...

    def tick(self) -> int:
        self.time += 1
        return self.time

    def node(self, site: Site) -> Node:
        return Node(self.unit.ref, site)

    def plain(self, expr: code.Expr) -> code.Expr:
        """The expression without what does not change its value."""
        match expr:
            case code.Declared(inner) | code.Suspend("await", inner) | code.Sequenced(_, inner):
                return self.plain(inner)
            case code.Conditional(_, code.Const(code.UNDEFINED), inner, site) if site == NO_SITE:
                return self.plain(inner)
            case code.Local(name) if name in self.temporaries:
                return self.plain(self.temporaries[name])
        return expr

    def key(self, expr: code.Expr) -> Key:
        match self.plain(expr):
            case code.Local(name) | code.Global(name):
                return name
            case code.Attribute(target, name) if holder := self.key(target):
                return f"{holder}.{name}"
            case code.Index(target, key) if holder := self.key(target):
                return f"{holder}[{self.text(key)}]"
            case code.Call(callee, arguments) if holder := self.key(callee):
                return f"{holder}({', '.join(map(self.text, arguments))})"
        return ""

    def keys_in(self, part: object) -> Iterator[Key]:
        """The variables and fields that an expression reads. A method's call reads its holder."""
        match part:
            case code.Call(callee, arguments, _, keywords):
                inner = self.plain(callee)
                holder = inner.target if isinstance(inner, code.Attribute) else ()
                yield from self.keys_in((holder, arguments, keywords))
            case code.Local(name) if name in self.temporaries:
                yield from self.keys_in(self.temporaries[name])
            case code.Local() | code.Global() | code.Attribute() | code.Index() if (
                key := self.key(part)
            ) and "(" not in key:
                yield key
            case _:
                yield from (key for each in children(part) for key in self.keys_in(each))

    def text(self, expr: code.Expr) -> str:
        match expr:
            case code.Local(name) if name in self.temporaries:
                return self.text(self.temporaries[name])
            case code.Suspend("await", inner):
                return self.text(inner)
        return printer.show(expr, self.setting.semantics.dialect)

    def examine(self, part: object) -> None:
        """From here on, something may be known of these values that is not followed."""
        pending, time, state = list(self.keys_in(part)), self.tick(), self.state
        while pending:
            if state.examined.get(key := pending.pop()) != time:
                state.examined[key] = time
                pending += state.values[key].sources if key in state.values else ()

    def lack(self, sign: Sign, expr: code.Expr, answer: str, about: object) -> Lack:
        origin = self.node(getattr(self.plain(expr), "site", NO_SITE))
        return Lack(sign, self.text(expr), answer, origin, frozenset(self.keys_in(about)))

    def lack_from_here(self, sign: Sign, source: str, answer: str, about: Iterable[Key]) -> Lack:
        """For a value that no one expression gives. Only later tests can rule it out."""
        origin = Node(Ref(str(self.tick()), source), NO_SITE)
        return Lack(sign, source.partition("#")[0], answer, origin, frozenset(about), self.time)

    def use(self, expr: code.Expr, site: Site, how: str) -> Fact:
        """Evaluate what must be there. `how` says what is done with it, as in "reads .a of"."""
        fact = self.evaluate(expr)
        lack = fact.missing or (self._allowed_elsewhere(expr) if fact.type is Basic.ANY else None)
        self.need(lack, expr, site, Rule.NULL_DEREFERENCE, f"{how} {{}}")
        if fact.absent and self.is_sure(expr):
            failure = f"{how} {self.text(expr)}, which is still {fact.absent}"
            self.doubt(Rule.NULL_DEREFERENCE, site, Sign.UNSET, failure)
        return fact

    def is_sure(self, expr: code.Expr) -> bool:
        """Whether it is a variable that nothing unseen can have set, and no test has doubted."""
        if not isinstance(expr, code.Local) or expr.name[0] == "%":
            return False
        is_tested = expr.name in self.state.asked or expr.name in self.state.examined
        return not (is_tested or expr.name in self.shared or self.loops)

    def _allowed_elsewhere(self, expr: code.Expr) -> Lack | None:
        """In JavaScript, a test of a member's truth is nearly always one for its presence."""
        if self.depth or not self.is_javascript or not isinstance(expr, code.Attribute):
            return None
        key = self.key(expr)
        if key in self.state.asked or key in self.state.values or key not in self._allowed_missing:
            return None
        origin = self.node(self._allowed_missing[key])
        return replace(self.lack(Sign.TESTED_ELSEWHERE, expr, self.nothing, expr), origin=origin)

    @cached_property
    def _allowed_missing(self) -> dict[Key, Site]:
        """Not a ref's value nor the receiver's fields, which come and go as time passes."""
        found = ((self.key(each), each.site) for each in tested_members(self.unit.function))
        return {
            key: site
            for key, site in found
            if not key.startswith("this.") and not key.endswith(".current") and key
        }

    def need(
        self, lack: Lack | None, expr: code.Expr, site: Site, rule: Rule, failure: str
    ) -> None:
        if lack is None or not self.state.standing(lack, self.key(expr)):
            return
        self.state.settled.add(lack.origin)
        if lack.sign is Sign.ONE_BRANCH and lack.origin in self._reported:
            return  # One assignment would mend the reads on all the branches.
        self._reported.add(lack.origin)
        text = self.text(expr)
        source = lack.source or text
        is_source = self.plain(expr) is not expr or text == source or printer.ELIDED in text
        subject = "it" if is_source else text
        is_test = lack.sign is Sign.TESTED_ELSEWHERE
        remark = "it is tested here" if is_test else "the value comes from here"
        trail = ((lack.origin, remark),) * (lack.origin.site != NO_SITE)
        given = Given(source, lack.answer)
        self.doubt(rule, site, lack.sign, failure.replace("{}", subject), given, trail)

    def stray(self, rule: Rule, node: code.Global | code.Attribute, failure: str) -> None:
        """One alarm for each undefined name is enough."""
        if all(each.failure != failure for each in self.doubts.values()):
            self.doubt(rule, node.site, Sign.NEVER_SET, failure)

    def doubt(
        self,
        rule: Rule,
        site: Site,
        sign: Sign,
        failure: str,
        given: Given | None = None,
        trail: tuple[tuple[Node, str], ...] = (),
    ) -> None:
        node = self.node(site)
        if site != NO_SITE and not self.state.dead and not self._is_expected(rule):
            others = tuple(each for each in trail if each[0] != node)
            self.doubts.setdefault(node, Doubt(CheckId(rule, node), sign, failure, given, others))

    def _is_expected(self, rule: Rule) -> bool:
        """A handler that takes everything and reports it is no plan for this failure."""
        documented = self.unit.function.raises
        named = {*documented, *(name for each in self.handlers for name in each.catches)}
        return rule in _EXCEPTIONS and (
            not named.isdisjoint(_EXCEPTIONS[rule]) or any(map(_hides_all, self.handlers))
        )


def takes_all(handler: code.Handler) -> bool:
    return not handler.catches or any(name in _CATCH_ALL for name in handler.catches)


def _hides_all(handler: code.Handler) -> bool:
    return takes_all(handler) and not any(
        isinstance(each, code.Raise) or (isinstance(each, code.Local) and each.name == handler.name)
        for each in walk(handler.body)
    )
