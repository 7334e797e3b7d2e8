"""One Z3 context, asked in SMT-LIB text within a budget that does not depend on the clock."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from types import TracebackType

from z3 import Z3Exception, z3core

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import FALSE, Term
from provekit_lsp.prover import lemmas, smtlib
from provekit_lsp.prover.smtlib import Concrete, Script, UnreadableReply

_QUERY_LIMIT = 150_000
_UNIT_LIMIT = 12
"""How many queries of one unit may use up their limit, before the rest get a tenth of it."""
_SAFETY_NET_MS = 2000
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
    values: dict[Term, Concrete]
    core: tuple[Term, ...] = ()
    error: str = ""


class _Context:
    def __init__(self) -> None:
        config = z3core.Z3_mk_config()
        self._handle = z3core.Z3_mk_context_rc(config)
        z3core.Z3_del_config(config)
        # Without a handler, Z3 ends the process on an error instead of reporting it.
        self._handler = z3core.Z3_set_error_handler(self._handle, lambda *_: None)
        # Z3 builds its solver at the first push, so that is part of getting ready.
        self.send(f"(set-option :produce-unsat-cores true){smtlib.PRELUDE}(push)(check-sat)(pop)")

    def send(self, text: str) -> str:
        return str(z3core.Z3_eval_smtlib2_string(self._handle, text))

    def close(self) -> None:
        z3core.Z3_del_context(self._handle)


_spare: list[_Context] = []


def prepare() -> None:
    """Make the next context ahead of time."""
    if not _spare:
        _spare.append(_Context())


class Solver:
    """Each query holds its own premises, and the facts and lemmas that bear on them.

    `facts` is shared with the procedure, and may grow between queries.
    """

    def __init__(self, facts: dict[Term, list[Term]], effort: float = 1.0) -> None:
        self.facts = facts
        self.script = Script()
        self._limit = int(_QUERY_LIMIT * effort)
        self._overruns = 0
        self._lemmas: dict[Term, list[Term]] = {}
        self._context: _Context | None = None

    def __enter__(self) -> Solver:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._context is not None:
            self._context.close()

    @contextmanager
    def using(self, facts: dict[Term, list[Term]]) -> Iterator[None]:
        """Ask about another procedure for a while."""
        own, self.facts = self.facts, facts
        yield
        self.facts = own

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
            if term.op != "matches":
                pending += term.args
            else:
                pending.append(term.args[0])
            if term.free or term.sort is t.Sort.STR:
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

        By default the deep lemmas are added only if the shallow ones leave it satisfiable.
        """
        if FALSE in premises or FALSE in tracked:
            return Answer(Status.UNSAT, {}, (FALSE,))
        terms, known = self.cone([*premises, *tracked, *wanted])
        answer = Answer(Status.UNKNOWN, {})
        extra = lemmas.deep(list(terms)) if deep else []
        if not extra:
            answer = self._run([*known, *premises], tracked, wanted, _PLAIN)
            extra = (
                []
                if deep is not None or answer.status is Status.UNSAT
                else lemmas.deep(list(terms))
            )
        if extra:
            answer = self._run([*known, *extra, *premises], tracked, wanted, _PLAIN)
        if answer.status is Status.UNKNOWN and self._overruns < _UNIT_LIMIT:
            answer = self._run([*known, *extra, *premises], tracked, wanted, _OTHER_STRATEGY)
        return answer

    def standalone(self, premises: Sequence[Term]) -> str:
        """A query as a file that any SMT-LIB solver can run."""
        terms, known = self.cone(premises)
        script = Script()
        sections = {
            "What is known": [*known, *lemmas.deep(list(terms))],
            "A run that fails the check": list(premises),
        }
        body = "".join(
            f"; {title}\n"
            + "".join(
                f"(assert {name})\n" for name in script.names(dict.fromkeys(part)) if name != "true"
            )
            for title, part in sections.items()
        )
        return f"{smtlib.PRELUDE}{script.take_definitions()}{body}(check-sat)\n"

    def _run(
        self, asserted: list[Term], tracked: Sequence[Term], wanted: Sequence[Term], strategy: str
    ) -> Answer:
        script = self.script
        plain = "".join(f"(assert {name})" for name in script.names(dict.fromkeys(asserted)))
        named = "".join(
            f"(assert (! {name} :named g{at}))" for at, name in enumerate(script.names(tracked))
        )
        asked = " ".join(script.names(wanted))
        limit = self._limit if self._overruns < _UNIT_LIMIT else self._limit // 10
        options = f"(set-option :rlimit {limit})(set-option :timeout {_SAFETY_NET_MS})"
        try:
            reply = self._tell(
                f"{script.take_definitions()}(push){plain}{named}{options}{strategy}(set-option :rlimit 0)"
            ).strip()
            answer = self._read(Status(reply), tracked, wanted, asked)
        except (ValueError, UnreadableReply, Z3Exception) as error:
            answer = Answer(Status.UNKNOWN, {}, error=str(error)[:200])
        self._tell("(pop)")
        self._overruns += answer.status is Status.UNKNOWN
        return answer

    def _read(
        self, status: Status, tracked: Sequence[Term], wanted: Sequence[Term], asked: str
    ) -> Answer:
        if status is Status.SAT and wanted:
            values = smtlib.read_values(self._tell(f"(get-value ({asked}))"), len(wanted))
            return Answer(status, dict(zip(wanted, values, strict=True)))
        if status is Status.UNSAT and tracked:
            names = set(self._tell("(get-unsat-core)").strip("() \n").split())
            return Answer(
                status, {}, tuple(each for at, each in enumerate(tracked) if f"g{at}" in names)
            )
        return Answer(status, {})

    def _tell(self, text: str) -> str:
        if self._context is None:
            self._context = _spare.pop() if _spare else _Context()
        return self._context.send(text)
