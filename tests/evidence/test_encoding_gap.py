"""A proof that rests on a wrong model of a library must expose itself when it is run."""

from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.runs.evidence.gather import gather
from provekit_lsp.runs.opening import open_runner
from provekit_lsp.triage.decide import Examined, decide
from provekit_lsp.verifier.api import prove_unit
from provekit_lsp.verifier.execution.library import Library
from tests.evidence.proving import NothingDerived
from tests.support.running import TextSources

SOURCE = """
    def first_line(text: str) -> str:
        return text.splitlines()[0]
"""

# An empty string has no lines at all.
WRONG_MODEL = """
def splitlines(self):
    lines: list[str] = unknown(self)
    assume(len(lines) > 0)
    return lines
"""


def test_a_wrong_library_model_is_an_encoding_gap(tmp_path, monkeypatch):
    (tmp_path / "str.model").write_text(WRONG_MODEL)
    monkeypatch.setattr(
        PYTHON.semantics(), "library", Library(PYTHON.front_end().open, ".py", tmp_path, (), ())
    )
    sources = TextSources({"a.py": SOURCE})
    project = PYTHON.front_end().open(sources)
    outline = project.outline("a.py").units[1]
    proof = prove_unit(project, PYTHON.semantics(), outline.ref, NothingDerived())
    (index,) = [each for each in proof.checks if each.id.rule is Rule.INDEX_OUT_OF_RANGE]
    assert index.verdict is Verdict.PROVEN

    evidence = gather(project, PYTHON, proof, open_runner(PYTHON, sources, project), public=True)
    findings = decide(project, PYTHON, [Examined(outline, proof, evidence)])[outline.ref]

    withdrawn, gap = [each for each in findings if each.id == index.id]
    assert (withdrawn.verdict, withdrawn.severity) == (Verdict.VIOLATED, "warning")
    assert (gap.rule, gap.severity, gap.confidence) == (Rule.ENCODING_GAP, "information", "low")
    assert "first_line('') raised IndexError" in gap.message
