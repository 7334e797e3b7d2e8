"""Runs a finding's witness again, when the user asks."""

from provekit_lsp.ir.program import Program
from provekit_lsp.ir.runs import Options, Runner
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.results.reports import Finding
from provekit_lsp.runs.evidence.endings import ending


def rerun(program: Program, language: Language, runner: Runner, finding: Finding) -> str:
    if finding.witness is None:
        return "This check has no witness to run."
    run = runner.run([finding.witness], Options(fresh=True, stand_ins=True))[0]
    return f"{printer_of(language).witness(program, finding.witness)} {ending(run.outcome)}."
