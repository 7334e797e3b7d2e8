"""Varies what the outside answers, and tells when a failure comes of an answer."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Failed, Run
from provekit_lsp.ir.values import Given, Witness

_MOST_TRIES = 2
_MOST_GIVEN = 3
_MOST_SHOWN = 12
_OF_MISSING_DATA = (
    Rule.NULL_DEREFERENCE,
    Rule.EMPTY_SEQUENCE,
    Rule.INDEX_OUT_OF_RANGE,
    Rule.MISSING_KEY,
    Rule.DIVISION_BY_ZERO,
    Rule.UNBOUND_VARIABLE,
    Rule.DOMAIN_ERROR,
)


class Answers:
    """Each other answer to a question is tried where the question first comes up, and once more."""

    def __init__(self) -> None:
        self._waiting: dict[bool, deque[Witness]] = {True: deque(), False: deque()}
        self._tried: Counter[Given] = Counter()
        self._ways: set[tuple[Given, frozenset[int]]] = set()

    def learn(self, witness: Witness, run: Run) -> None:
        answered = {each.call for each in witness.given}
        for question in run.asked if len(answered) < _MOST_GIVEN else ():
            for answer in () if question.call in answered else question.answers[1:]:
                given = Given(question.call, answer)
                if self._tried[given] < _MOST_TRIES and (given, run.coverage) not in self._ways:
                    is_first = not self._tried[given]
                    self._tried[given] += 1
                    self._ways.add((given, run.coverage))
                    changed = replace(witness, given=(*witness.given, given))
                    self._waiting[is_first].append(changed)

    def take(self, count: int) -> Iterator[Witness]:
        for waiting in self._waiting.values():
            while waiting and count:
                count -= 1
                yield waiting.popleft()


def with_usual_answers(witness: Witness, run: Run) -> Witness | None:
    """The witness without the ordinary answers that it gives, if those could explain its run."""
    ordinary = {each.call for each in run.asked if each.ordinary}
    others = tuple(each for each in witness.given if each.call not in ordinary)
    could = isinstance(run.outcome, Failed) and run.outcome.rule in _OF_MISSING_DATA
    return replace(witness, given=others) if could and others != witness.given else None


def with_all_answers(witness: Witness, run: Run) -> Witness:
    """The witness as it is reported: with what its run asked, and nothing that it did not."""
    questions = {each.call: each for each in run.asked}
    own = [each for each in witness.given if each.call in questions]
    # An answer that only steered the run is not what the failure comes of.
    given = {it.call: replace(it, usual=not questions[it.call].ordinary) for it in own}
    for each in run.asked[: max(_MOST_SHOWN - len(given), 0)]:
        for answer in each.answers[:1]:
            given.setdefault(each.call, Given(each.call, answer, usual=True))
    return replace(witness, given=tuple(given.values()))
