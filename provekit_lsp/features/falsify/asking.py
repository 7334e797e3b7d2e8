"""A model as a generator: it writes programs that make inputs, and hears how each one fared."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from provekit_lsp.features.falsify.results import Attempt, Generator, Verdict
from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.faults import ModelFault
from provekit_lsp.llm.roles import generator

_ATTEMPTS = 3
_LONGEST_SUMMARY = 200


def model_attempts(
    client: ModelClient,
    brief: generator.GeneratorBrief,
    try_program: Callable[[int, str], Attempt],
    on_fault: Callable[[ModelFault], None],
) -> Iterator[Attempt]:
    """Up to three, whatever their verdicts. A kill or a fault of the model ends them."""
    for number in range(1, _ATTEMPTS + 1):
        try:
            program = generator.write_generator(client, brief)
        except ModelFault as fault:
            on_fault(fault)
            counts = Counter([Verdict.GEN_FAILED])
            yield Attempt(Generator.MODEL, number, 0, Verdict.GEN_FAILED, counts, str(fault))
            return
        attempt = try_program(number, program)
        yield attempt
        if attempt.verdict is Verdict.KILL:
            return
        # Any other detail could tell what a reference did.
        summary = attempt.detail if attempt.verdict is Verdict.GEN_FAILED else attempt.call
        feedback = generator.Attempt(attempt.verdict.value, summary[:_LONGEST_SUMMARY])
        brief = replace(brief, attempts=(*brief.attempts, feedback))
