"""One Z3 context, asked in SMT-LIB text within a budget that does not depend on the clock."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from provekit_lsp.ir.terms import FALSE, Sort, Term
from provekit_lsp.verifier.solver import lemmas, smtlib
from provekit_lsp.verifier.solver.context import Context, SolverError, take_context
from provekit_lsp.verifier.solver.smtlib import Concrete, Script, UnreadableReply

_QUERY_LIMIT = 100_000
"""In Z3's `rlimit` units."""
_UNIT_BUDGET = 50_000
"""For all queries of one unit, in terms sent. A query that reaches its limit costs `_OVERRUN`."""
_OVERRUN, _OVERHEAD = 6000, 60
_SAFETY_NET_MS = 1500
"""Z3 does not count all of its work on text and on products."""
_PLAIN = "(check-sat)"
_OTHER_STRATEGY = "(check-sat-using (then simplify propagate-values solve-eqs default))"


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Answer:
    """`core` holds those of the tracked premises that an unsatisfiable query needed."""

    status: Status
    values: dict[Term, Concrete] = field(default_factory=dict)
    core: tuple[Term, ...] = ()
    error: str = ""


class Solver:
    """Each query holds its own premises, and the facts and lemmas that bear on them.

    `facts` starts as the procedure's, and may grow between queries. `timed_out` says that the
    clock cut a query short, so that another run might answer differently.
    """

    def __init__(self, facts: Mapping[Term, Sequence[Term]], effort: float = 1.0) -> None:
        self.facts = dict(facts)
        self.script = Script()
        self.budget = int(_UNIT_BUDGET * effort)
        self.timed_out = False
        self._limit = int(_QUERY_LIMIT * effort)
        self._lemmas: dict[Term, list[Term]] = {}
        self._context: Context | None = None

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        if self._context is not None:
            self._context.close()

    @contextmanager
    def using(self, facts: Mapping[Term, Sequence[Term]]) -> Iterator[None]:
        """Ask about another procedure for a while."""
        own, self.facts = self.facts, dict(facts)
        yield
        self.facts = own

    @contextmanager
    def spending(self, share: float) -> Iterator[None]:
        """Keep the rest of the remaining budget for later."""
        reserve = max(0, int(self.budget * (1 - share)))
        self.budget -= reserve
        yield
        self.budget = max(0, self.budget) + reserve

    def cone(self, roots: Iterable[Term]) -> tuple[dict[Term, None], list[Term]]:
        """Every term that the roots depend on, and what is known about those."""
        seen: dict[Term, None] = {}
        known: list[Term] = []
        pending, facts, remembered = list(roots), self.facts, self._lemmas
        while pending:
            term = pending.pop()
            if term in seen:
                continue
            seen[term] = None
            pending += term.args[:1] if term.op == "matches" else term.args
            if term.free or term.sort is Sort.STR or term.op == "is_int":
                if term not in remembered:
                    remembered[term] = lemmas.shallow(term)
                known += remembered[term]
                pending += remembered[term]
            if term in facts:
                known += facts[term]
                pending += facts[term]
        return seen, known

    def ask(
        self,
        premises: Sequence[Term],
        *,
        wanted: Sequence[Term] = (),
        tracked: Sequence[Term] = (),
        deep: bool | None = None,
    ) -> Answer:
        """Whether the premises can all hold, with the values of `wanted` if they can.

        By default the deep lemmas are added only if the shallow ones leave it satisfiable, and an
        unknown gets one retry with another strategy.
        """
        if FALSE in premises or FALSE in tracked:
            return Answer(Status.UNSAT)
        if self.budget <= 0:
            return Answer(Status.UNKNOWN)
        terms, known = self.cone([*premises, *tracked, *wanted])

        def run(extra: list[Term], strategy: str = _PLAIN) -> Answer:
            self.budget -= len(terms) + 4 * len(extra)
            with self._scope([*known, *extra, *premises], tracked, wanted):
                return self._check(strategy, tracked, wanted)

        extra = lemmas.deep(list(terms), premises) if deep else []
        answer = run(extra)
        if deep is None and answer.status is not Status.UNSAT:
            extra = lemmas.deep(list(terms))
            answer = run(extra) if extra else answer
        if deep is None and answer.status is Status.UNKNOWN:
            answer = run(extra, _OTHER_STRATEGY)
        return answer

    @contextmanager
    def session(
        self, premises: Sequence[Term], about: Sequence[Term]
    ) -> Iterator[Callable[[Term, Sequence[Term]], Answer]]:
        """Send premises once, for many shallow queries that are built from the terms `about`."""
        terms, known = self.cone([*premises, *about])
        self.budget -= len(terms)

        def ask(question: Term, wanted: Sequence[Term]) -> Answer:
            if self.budget <= 0:
                return Answer(Status.UNKNOWN)
            self.budget -= len(terms) // 4
            # The name of a term is lost with the scope that defined it, so nothing new is named.
            self._send(f"(push)(assert {self.script.inline(question)})")
            answer = self._check(_PLAIN, (), wanted)
            self._send("(pop)")
            return answer

        with self._scope([*known, *premises], (), about):
            yield ask

    def standalone(self, premises: Sequence[Term]) -> str:
        """A query as a file that any SMT-LIB solver can run."""
        terms, known = self.cone(premises)
        script, lines = Script(), []
        sections = (
            ("What is known", [*known, *lemmas.deep(list(terms))]),
            ("A run that fails the check", premises),
        )
        for title, part in sections:
            names = (name for name in script.names(dict.fromkeys(part)) if name != "true")
            lines += [f"; {title}", *(f"(assert {name})" for name in names)]
        return smtlib.PRELUDE + script.take_definitions() + "\n".join([*lines, "(check-sat)\n"])

    @contextmanager
    def _scope(
        self, asserted: list[Term], tracked: Sequence[Term], named: Sequence[Term]
    ) -> Iterator[None]:
        script = self.script
        text = [f"(assert {name})" for name in script.names(dict.fromkeys(asserted))]
        text += [
            f"(assert (! {name} :named g{at}))" for at, name in enumerate(script.names(tracked))
        ]
        script.names(named)
        self._send(f"{script.take_definitions()}(push){''.join(text)}")
        yield
        self._send("(pop)")

    def _check(self, strategy: str, tracked: Sequence[Term], wanted: Sequence[Term]) -> Answer:
        assert self._context is not None
        self.budget -= _OVERHEAD
        try:
            status = Status(self._context.check(strategy, self._limit, _SAFETY_NET_MS))
            if status is Status.SAT and wanted:
                reply = self._context.ask(f"(get-value ({' '.join(self.script.names(wanted))}))")
                values = smtlib.read_values(reply, len(wanted))
                return Answer(status, dict(zip(wanted, values, strict=True)))
            if status is Status.UNSAT and tracked:
                names = set(self._context.ask("(get-unsat-core)").strip("() \n").split())
                core = tuple(each for at, each in enumerate(tracked) if f"g{at}" in names)
                return Answer(status, core=core)
        except UnreadableReply:
            # An irrational number, say. The query is satisfiable, but there is no model to show.
            return Answer(Status.UNKNOWN)
        except (ValueError, SolverError) as error:
            return Answer(Status.UNKNOWN, error=str(error)[:200])
        if status is Status.UNKNOWN:
            self.budget -= _OVERRUN
            self.timed_out |= self._context.ran_out_of_time
        return Answer(status)

    def _send(self, text: str) -> None:
        if self._context is None:
            self._context = take_context()
        self._context.tell(text)
