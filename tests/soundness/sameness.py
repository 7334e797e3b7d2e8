"""A generated function and a mutant of it: if they are proven the same, no run tells them apart."""

import random
from collections import Counter

from provekit_lsp.features.falsify.mutants import mutants
from provekit_lsp.features.falsify.versions import Version
from provekit_lsp.ir.runs import Failed, Returned
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.runs.opening import open_runner
from provekit_lsp.verifier import api as verifier
from tests.soundness import driver

MUTANTS = 4


def examine_seeds(generator, seeds):
    tally = driver.Tally(Counter())
    for seed in seeds:
        program = generator.generate(random.Random(seed), f"p{seed}")
        file = driver.File(generator.PATH, f"{generator.PRELUDE}\n\n{program.source}")
        ref = Ref(file.path, program.name)
        original = Version("original", file.language, file.sources, file.project, ref, open_runner)
        for mutant in mutants(original, MUTANTS, seed):
            tally.counts["pairs"] += 1
            sides = ((each.project, ref) for each in (original, mutant))
            if verifier.compare(file.language.semantics(), *sides).equal:
                tally.counts["proven the same"] += 1
                calls = [Witness(ref, each) for each in program.inputs]
                other = open_runner(file.language, mutant.sources, mutant.project)
                runs = (each.run(calls, driver.OPTIONS) for each in (file.runner, other))
                for call, first, second in zip(calls, *runs, strict=True):
                    if _differ(first.outcome, second.outcome):
                        fault = f"False proof of sameness with {mutant.label}, at {call.arguments}"
                        tally.faults.append(f"{fault}\n{program.source}")
    return tally


def _differ(first, second):
    if isinstance(first, Returned) and isinstance(second, Returned):
        return not (
            first.result.matches(second.result) and first.arguments.matches(second.arguments)
        )
    return {type(first), type(second)} == {Returned, Failed}
