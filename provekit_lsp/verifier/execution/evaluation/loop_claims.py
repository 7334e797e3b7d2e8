"""Guesses a loop's invariants from its function's contracts. The prover keeps those that hold.

A postcondition is tried as it is, and with the loop's progress in the place of its end. So is an
`assert` at the top of the loop.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from functools import partial
from itertools import islice, takewhile
from typing import Any, cast

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import LoopCut, Quantity
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import FALSE, ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import children, walk
from provekit_lsp.verifier.execution.evaluation import claims, names, skolemization
from provekit_lsp.verifier.execution.evaluation.skolemization import Skolemizer
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import AS_PROGRAM, FOR_VALUE
from provekit_lsp.verifier.execution.operations import folds, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.paths import State, Variable
from provekit_lsp.verifier.execution.state.values import Value

_MOST_CLAIMS = 24
_MOST_COUNTERS = 3
_SHARE_FOR_GUESSES = 0.5
_MOST_SUMS = 3
_MOST_WITNESSES = 5
_PROGRESS = code.Local("%progress")

Moments = tuple[State, State, State]
"""Before a loop, at the head of a round, and after that round."""
Syntax = code.Loop | code.ForEach


class _Reach(Enum):
    """Which items "every item" means."""

    ALL = auto()
    PASSED = auto()
    PASSED_BY_THE_OUTER_LOOP = auto()
    PASSED_BY_BOTH = auto()


@dataclass(frozen=True, slots=True)
class _Guess:
    """A postcondition reads the parameters as they came, and a hint as they are now."""

    claim: code.Expr
    reach: _Reach = _Reach.ALL
    is_hint: bool = False


@contextmanager
def entered(
    m: Machine, syntax: Syntax | None, counter: Variable | None, head: State, invariant: Term
) -> Iterator[None]:
    """While a round runs, the loops inside it may speak of how far this one has come."""
    is_wanted = syntax and m.frame is m.entry and folds.stated_claims(m)
    position = syntax and is_wanted and _Progress(m, syntax, counter, head).at(head)
    outer = m.out.outer_loop
    m.out.outer_loop = (invariant, position) if isinstance(position, Term) else outer
    yield
    m.out.outer_loop = outer


def with_claims(
    m: Machine, cut: LoopCut, moments: Moments, counter: Variable | None, syntax: Syntax | None
) -> LoopCut:
    is_own = m.frame is m.entry and m.purpose is AS_PROGRAM
    if not is_own or moments[2].dead or not folds.stated_claims(m):
        return cut
    guessed = []
    if syntax is not None:
        progress = _Progress(m, syntax, counter, moments[0])
        numbers = [each.head for each in cut.quantities if each.head.sort is Sort.INT]
        outer = m.out.outer_loop[1:] if m.out.outer_loop else ()
        here = list(dict.fromkeys(filter(None, (progress.at(moments[1]), *outer, *numbers))))
        for guess in islice(dict.fromkeys(_guesses(m, progress, moments)), _MOST_CLAIMS):
            if not m.is_thrifty(_SHARE_FOR_GUESSES):
                break
            count = len(m.out.loops)
            found = _at_each_moment(m, cut, guess, progress, moments, here)
            # A guess with a loop in it would assume that loop's invariants before they are sifted.
            guessed += [found] * (len(m.out.loops) == count)
            del m.out.loops[count:]
        m.out.counters[:0] = here
    sums = list(_sums(m, moments, counter))[:_MOST_SUMS] if folds.speaks_of_sums(m) else []
    return replace(cut, quantities=(*sums, *cut.quantities), claims=tuple(guessed), thorough=True)


def implying(m: Machine, claim: code.Expr) -> Term:
    """A term for a postcondition that speaks of the same items as the loops' invariants do."""
    if m.unroll or m.frame is not m.entry or not skolemization.is_quantified(m, claim):
        return FALSE
    formula = Skolemizer(m, partial(_likely, m, _conjuncts(claim), m.out.counters))
    return t.and_(formula.is_defined(claim), formula.holds(claim))


def _witness(m: Machine, loop: Term, guess: _Guess, depth: int, number: int = 0) -> Term:
    """The item that an invariant says there is. An inner loop asks for it before its own does."""
    known = m.out.witnesses.setdefault((guess.claim, depth), {})
    if (key := (loop, (guess, number))) not in known:
        known[key] = m.symbol(Sort.INT, "")
    return known[key]


def _likely(
    m: Machine, parts: list[code.Expr], counters: list[Term], depth: int, size: Term
) -> list[Term]:
    loops = {*(each.invariant for each in m.out.loops), *(m.out.outer_loop or ())[:1]}
    known = (it for each in parts for it in m.out.witnesses.get((each, depth), {}).items())
    said = [index for (loop, _), index in known if loop in loops]
    latest = [*said[::-1][:_MOST_WITNESSES], *counters[:_MOST_COUNTERS]]
    return list(dict.fromkeys((*latest, t.sub(size, ONE), ZERO)))


class _Progress:
    """How far a loop has come, on the scale of the `end` that it runs up to."""

    def __init__(self, m: Machine, syntax: Syntax, counter: Variable | None, entry: State) -> None:
        self._m, self._counter = m, counter
        self.syntax = syntax
        self.end: code.Expr | None = None
        self._name, self._start, self._offset = "", ZERO, ZERO
        match syntax:
            case code.Loop(test=test):
                match _conjuncts(test)[0]:
                    case code.Operator("<" | "<=" | "!=" as name, (code.Local(variable), end)):
                        self._name, self.end = variable, end
                        self._offset = ONE if name == "<=" else ZERO
            case code.ForEach(iterable=code.Call(code.Global("range"), (*first, end))):
                self.end = first[-1] if len(first) > 1 else end
                with m.aside(entry, FOR_VALUE):
                    start = m.evaluate(first[0]) if first and _is_plain(first[0]) else ()
                self._start = v.sole(start, Basic.INT) or ZERO
            case code.ForEach(iterable=code.Call(code.Global("enumerate"), (items,)) | items):
                self.end = m.semantics.length(items)

    def stand_ins(self) -> Iterator[tuple[code.Expr, code.Expr]]:
        """What a claim may call the loop's end, each with what is to stand in its place."""
        if self.end:
            yield self.end, _PROGRESS
        match self.end:
            case code.Operator("+" | "-" as name, (inner, code.Const(int()) as step)):
                yield inner, code.Operator("-" if name == "+" else "+", (_PROGRESS, step), NO_SITE)

    def at(self, state: State) -> Term | None:
        variable = self._counter or self._m.frame.variable(self._name)
        found = v.sole(state.variables.get(variable, ()), Basic.INT)
        return found and t.add(found, self._start)

    def in_place_of_end(self, state: State) -> Value:
        found = self.at(state)
        return v.integer(t.sub(found, self._offset)) if found else ()


def _guesses(m: Machine, progress: _Progress, moments: Moments) -> Iterator[_Guess]:
    hints = takewhile(lambda each: isinstance(each, code.Check), progress.syntax.body)
    yield from (_Guess(each.test, is_hint=True) for each in hints if isinstance(each, code.Check))
    suggested = (m.program.claim(m.entry.unit.ref, it) for it in m.options.suggestions.ensures)
    stated = (*m.entry.function.ensures, *filter(None, suggested))
    reaches = list(_Reach)[1:] if m.out.outer_loop else [_Reach.PASSED]
    for claim in (part for each in stated for part in _conjuncts(each.test)):
        yield _Guess(claim)
        if not _ranges(m, claim):
            yield _Guess(claim, _Reach.PASSED)
            yield from map(_Guess, _over_the_rest(m, claim, moments))
            yield from (_Guess(_substituted(m, claim, *each)) for each in progress.stand_ins())
            continue
        # A search that returns early leaves no result to speak of until it ends.
        parts = list(_quantified_parts(m, claim))
        denied = (code.Operator("not", (each,), NO_SITE) for each in parts)
        yield from (_Guess(each, reach) for each in (claim, *parts, *denied) for reach in reaches)


def _ranges(m: Machine, expr: object) -> bool:
    """Whether it has a quantifier. This looks only at its form, as the result has no value yet."""
    return any(
        (isinstance(it, code.Call) and skolemization.predicate_of(m, it))
        or getattr(it, "name", "") in ("all", "any", "every", "some", "includes", "in", "not in")
        for it in walk(expr)
    )


def _quantified_parts(m: Machine, claim: code.Expr) -> Iterator[code.Expr]:
    for part in children(claim) if isinstance(claim, code.Logical | code.Operator) else ():
        for each in part if isinstance(part, tuple) else (part,):
            if isinstance(each, code.Expr) and _ranges(m, each):
                is_whole = isinstance(each, code.Call) or getattr(each, "name", "").endswith("in")
                reads_result = any(it == code.Local(code.RESULT) for it in walk(each))
                yield from [each] * (not reads_result) if is_whole else _quantified_parts(m, each)


def _over_the_rest(m: Machine, claim: code.Expr, moments: Moments) -> Iterator[code.Expr]:
    """For `result == f(n)`, where a variable counts down from `n`: what is left makes up for it."""
    match claim, m.on_entry:
        case code.Operator("==" | "===" as name, (result, code.Call() as call)), State() as start:
            for parameter in (it for it in call.arguments if isinstance(it, code.Local)):
                given = start.variables.get(m.frame.variable(parameter.name))
                for (frame, local), first in moments[0].variables.items():
                    changes = moments[1].variables.get((frame, local)) is not first
                    if (
                        frame == m.frame.number
                        and changes
                        and given
                        and v.term_of(given) is v.sole(first, Basic.INT)
                    ):
                        rest = _substituted(m, call, parameter, code.Local(f"%now {local}"))
                        for operator in ("+", "*"):
                            whole = code.Operator(operator, (result, rest), NO_SITE)
                            yield code.Operator(name, (whole, call), NO_SITE)


def _at_each_moment(
    m: Machine, cut: LoopCut, guess: _Guess, progress: _Progress, moments: Moments, here: list[Term]
) -> Quantity:
    """At the head, "some item" is one that nothing else is known of."""
    assumed: dict[int, list[Term]] = {}

    def any_one(depth: int, _: Term) -> list[Term]:
        found = assumed.setdefault(depth, [])
        found.append(_witness(m, cut.invariant, guess, depth, len(found)))
        if m.out.outer_loop and len(found) == 1:
            _witness(m, m.out.outer_loop[0], _Guess(guess.claim, _Reach.PASSED), depth)
        return found[-1:]

    def kept(depth: int, size: Term) -> list[Term]:
        return list(
            dict.fromkeys((*assumed.get(depth, ()), *_likely(m, [guess.claim], here, depth, size)))
        )

    head = _holds(m, guess, progress, moments[1], any_one)
    earlier = partial(_likely, m, [guess.claim], m.out.counters)
    before = _holds(m, guess, progress, moments[0], earlier)
    return Quantity(before, head, _holds(m, guess, progress, moments[2], kept))


def _holds(
    m: Machine,
    guess: _Guess,
    progress: _Progress,
    state: State,
    witnesses: Callable[[int, Term], list[Term]],
) -> Term:
    assert m.on_entry is not None
    limit, last = progress.at(state), m.frame.function.body[-1]
    outer = m.out.outer_loop[1] if m.out.outer_loop else None
    limits = {
        _Reach.ALL: (),
        _Reach.PASSED: (limit,),
        _Reach.PASSED_BY_THE_OUTER_LOOP: (outer,),
        _Reach.PASSED_BY_BOTH: (outer, limit),
    }[guess.reach]
    if None in limits:
        return FALSE
    with m.aside(state, FOR_VALUE), claims.remembering(m, m.on_entry):
        read = {each.name for each in walk(guess.claim) if isinstance(each, code.Local)}
        bound = {
            f"%now {name}": it
            for (frame, name), it in state.variables.items()
            if frame == m.frame.number
        }
        bound[_PROGRESS.name] = progress.in_place_of_end(state)
        if (
            isinstance(last, code.Return)
            and last.value
            and _is_plain(last.value)
            and code.RESULT in read
        ):
            bound[code.RESULT] = m.evaluate(last.value)
        if not guess.is_hint:
            m.state.variables.update(m.on_entry.variables)
        elif isinstance(progress.syntax, code.ForEach) and limit and _is_range(progress.syntax):
            bound[progress.syntax.name] = v.integer(limit)
        needed = read & {*bound, code.RESULT}
        if m.state.dead or not all(bound.get(name) for name in needed):
            return FALSE
        is_there = t.and_(*m.state.path[len(state.path) :])
        for name in needed:
            names.assign_local(m, name, bound[name])
        formula = Skolemizer(m, witnesses, tuple(filter(None, limits)))
        return t.and_(is_there, formula.holds(guess.claim))


def _is_range(loop: code.ForEach) -> bool:
    call = loop.iterable
    return isinstance(call, code.Call) and getattr(call.callee, "name", "") == "range"


def _is_plain(expr: code.Expr) -> bool:
    """Whether it can be evaluated anywhere: it calls nothing, and changes nothing."""
    plain = (code.Local, code.Const, code.Items, code.Operator, code.Entries)
    return all(isinstance(each, plain) for each in walk(expr))


def _conjuncts(claim: code.Expr) -> list[code.Expr]:
    if isinstance(claim, code.Logical) and claim.name == "and":
        return [*_conjuncts(claim.left), *_conjuncts(claim.right)]
    return [claim]


def _substituted(m: Machine, claim: code.Expr, old: code.Expr, new: code.Expr) -> code.Expr:
    """A claim has no sites, so its parts are compared with the code's as text."""
    text = m.show(old)

    def rewritten(node: Any) -> Any:
        if isinstance(node, tuple):
            return tuple(map(rewritten, node))
        if type(node) is type(old) and m.show(node) == text:
            return new
        if isinstance(
            node, code.Call | code.Operator | code.Logical | code.Index | code.Conditional
        ):
            return replace(
                node, **{it.name: rewritten(getattr(node, it.name)) for it in fields(node)}
            )
        return node

    return cast(code.Expr, rewritten(claim))


def _sums(m: Machine, moments: Moments, counter: Variable | None) -> Iterator[Quantity]:
    """The sum of each list that the loop changes, and of the part of any other that it has seen."""
    lists = (value[0] for value in moments[1].variables.values() if len(value) == 1)
    for case in {it.term: it for it in lists if sequences.is_sequence(it)}.values():
        totals = [folds.total(m, case, None, each.heap) for each in moments]
        if totals[0] is totals[1] and counter:
            counts = (v.term_of(each.variables[counter]) for each in moments)
            totals = [folds.total(m, case, count, moments[1].heap) for count in counts]
        before, head, after = totals
        if before and head and after and before is not head:
            yield Quantity(before, head, after)
