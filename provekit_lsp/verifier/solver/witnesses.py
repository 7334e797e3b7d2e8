"""Find a small input that fails a check, and find out whether it is sure to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory
from provekit_lsp.ir.procedure import Obligation, Procedure
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.proofs import Counterexample
from provekit_lsp.ir.terms import FALSE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.values import Witness
from provekit_lsp.verifier.solver import inputs, lemmas
from provekit_lsp.verifier.solver.inputs import Reader, Unbuildable
from provekit_lsp.verifier.solver.smtlib import Concrete
from provekit_lsp.verifier.solver.solver import Solver, Status

_MOST_TRIMMED = 5
_MOST_ROUNDINGS = 5
_MOST_SHOWN = 8
_LARGEST_SAMPLED = 300


@dataclass(frozen=True, slots=True)
class _Scale:
    """Limits on the inputs. Floats are multiples of `grain`, if there is one."""

    number: int | None
    items: int
    characters: int
    grain: Fraction | None = None


_ORDINARY = (
    _Scale(100, 3, 12, Fraction(1)),
    _Scale(1_000_000, 12, 200, Fraction(1, 4)),
    _Scale(theory.SAFE, 100, 1000),
)
_EXTREME = _Scale(None, 100, 1000)


class WitnessFinder:
    def __init__(self, solver: Solver, procedure: Procedure, program: Program) -> None:
        self._program = program
        self.solver, self.procedure = solver, procedure

    def counterexamples(self, paths: Sequence[Obligation]) -> Iterator[Counterexample]:
        """Distinct inputs that fail the check, starting with a sure one if there is one."""
        failures = [t.and_(*obligation.path, t.not_(obligation.goal)) for obligation in paths]
        sure = t.or_(
            *(
                t.and_(each, obligation.certain)
                for each, obligation in zip(failures, paths, strict=True)
            )
        )
        blocked: list[Term] = []
        for failure in dict.fromkeys((sure, t.or_(*failures))):
            while found := self._small_model([failure, *blocked], trim=failure is sure):
                model, extreme = found
                read = self._confirm(model, failure, sure, paths, extreme)
                if read is None:
                    break
                yield read[0]
                blocked.append(t.not_(t.and_(*read[1])))

    def sample(self, path: Sequence[Term]) -> Witness | None:
        """An ordinary input that takes this path."""
        terms, _ = self.solver.cone(path)
        if len(terms) > _LARGEST_SAMPLED:
            return None
        limits = self._limits(list(terms), _ORDINARY[0])
        limits += [t.eq(each, each.args[0]) for each in terms if _is_rounding(each)]
        answer = self.solver.ask([*path, *limits], wanted=inputs.questions(terms), deep=True)
        reader = Reader(
            self._program, self.procedure, answer.values, self.solver.script.strings, share=False
        )
        try:
            witness = reader.witness() if answer.status is Status.SAT else None
        except Unbuildable:
            return None
        return witness if reader.faithful else None

    def _small_model(
        self, premises: list[Term], trim: bool
    ) -> tuple[dict[Term, Concrete], bool] | None:
        if FALSE in premises:
            return None
        terms = list(self.solver.cone(premises)[0])
        wanted = inputs.questions(terms)
        # Most failures owe nothing to rounding, and the solver is far quicker without it.
        unrounded = [t.eq(each, each.args[0]) for each in terms if _is_rounding(each)]
        for extra in [unrounded, []] if unrounded else [[]]:
            for scale in (*_ORDINARY, _EXTREME)[: 3 if extra else None]:
                limited = [*premises, *extra, *self._limits(terms, scale)]
                answer = self.solver.ask(limited, wanted=wanted, deep=True)
                if answer.status is Status.SAT:
                    model = self._trimmed(limited, wanted, answer.values) if trim else answer.values
                    return model, scale is _EXTREME
                if answer.status is Status.UNKNOWN:
                    break
        return None

    def _limits(self, terms: list[Term], scale: _Scale) -> list[Term]:
        found = []
        for term in filter(_is_amount, terms):
            if term.op == "length" or term.op == Slot.SIZE.at(0):
                found.append(
                    t.le(term, t.integer(scale.characters if term.op == "length" else scale.items))
                )
            elif scale.number is not None:
                found += [t.le(t.integer(-scale.number), term), t.le(term, t.integer(scale.number))]
                if term.sort is Sort.REAL and scale.grain:
                    found.append(t.is_whole(t.scale(1 / scale.grain, term)))
                elif term.sort is Sort.REAL:
                    found.append(t.or_(t.eq(term, ZERO), t.le(t.real(1e-12), t.abs_(term))))
        if scale is not _EXTREME:
            present = set(terms)
            found += [each for each in self.procedure.ordinary if each in present]
        return found

    def _trimmed(
        self, premises: list[Term], wanted: list[Term], model: dict[Term, Concrete]
    ) -> dict[Term, Concrete]:
        """Bring each amount in turn down to 0, or else to a small number."""
        amounts = sorted(
            filter(_is_amount, wanted), key=lambda term: term.op in ("int_of", "float_of")
        )
        for term in amounts[:_MOST_TRIMMED]:
            for least, most in ((0, 0), (0, 1), (-1, 10)):
                small = t.and_(t.le(t.integer(least), term), t.le(term, t.integer(most)))
                value = model[term]
                if not (isinstance(value, int | Fraction) and least <= value <= most):
                    answer = self.solver.ask([*premises, small], wanted=wanted, deep=True)
                    if answer.status is not Status.SAT:
                        continue
                    model = answer.values
                premises = [*premises, small]
                break
        return model

    def _confirm(
        self,
        model: dict[Term, Concrete],
        failure: Term,
        sure: Term,
        paths: Sequence[Obligation],
        extreme: bool,
    ) -> tuple[Counterexample, list[Term]] | None:
        """Objects are kept apart unless the failure needs two of them to be one."""
        fallback = None
        for share in (False, True):
            reader = Reader(self._program, self.procedure, model, self.solver.script.strings, share)
            try:
                witness = reader.witness()
            except Unbuildable:
                return fallback
            inexact = Counterexample(witness, exact=False, extreme=extreme), reader.pins
            fallback = fallback or inexact
            if failure is not sure or not reader.faithful:
                return inexact
            settled = self._settle(reader.pins, sure, paths)
            if settled is not None:
                premises, shown = settled
                exact = self.solver.ask([*premises, t.not_(sure)], deep=True).status is Status.UNSAT
                return Counterexample(witness, exact, extreme, shown), reader.pins
        return fallback

    def _settle(
        self, pins: list[Term], failure: Term, paths: Sequence[Obligation]
    ) -> tuple[list[Term], tuple[tuple[str, str], ...]] | None:
        """Work out each rounding for this input. None if the input does not fail after all."""
        terms = self.solver.cone([failure])[0]
        roundings = list(filter(_is_rounding, terms))
        reached = [t.and_(*obligation.path, t.not_(obligation.goal)) for obligation in paths]
        shown = [each.term for obligation in paths for each in obligation.shown[:_MOST_SHOWN]]
        wanted = [*roundings, *(each.args[0] for each in roundings), *reached, *shown]
        premises = list(pins)
        for _ in range(_MOST_ROUNDINGS):
            answer = self.solver.ask(
                [*premises, failure], wanted=list(dict.fromkeys(wanted)), deep=True
            )
            if answer.status is not Status.SAT:
                return None
            known = [fact for each in roundings for fact in _true_rounding(each, answer.values)]
            if all(fact in premises for fact in known):
                break
            premises += known
        obligation = next(
            (w for w, each in zip(paths, reached, strict=True) if answer.values.get(each)), paths[0]
        )
        values = ((each.text, answer.values[each.term]) for each in obligation.shown[:_MOST_SHOWN])
        return premises, tuple((text, self._spell(value)) for text, value in values)

    def _spell(self, value: Concrete) -> str:
        if isinstance(value, Fraction) and abs(value) < 2**1023:
            value_text = repr(float(value))
            return value_text.removesuffix(".0") if self.procedure.utf16 else value_text
        return str(value).lower() if self.procedure.utf16 else str(value)


def _is_rounding(term: Term) -> bool:
    return term.free and term.op in lemmas.ROUNDINGS


def _is_amount(term: Term) -> bool:
    if term.op == "length":
        return term.args[0].op == "str_of"
    return term.op in ("int_of", "float_of", Slot.SIZE.at(0)) and inputs.is_input(term.args[0])


def _true_rounding(rounding: Term, model: dict[Term, Concrete]) -> Iterator[Term]:
    exact = model[rounding.args[0]]
    if isinstance(exact, int | Fraction) and abs(Fraction(exact)) < 2**1023:
        at = t.eq(rounding.args[0], t.number(exact, rounding))
        yield t.implies(at, t.eq(rounding, t.number(Fraction(float(exact)), rounding)))
