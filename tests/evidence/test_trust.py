"""Which failing runs had arguments of the right types."""

from provekit_lsp.ir.runs import Failed, Returned
from provekit_lsp.languages.language import TYPESCRIPT
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.explore import Search
from tests.support.running import typescript


def test_an_object_made_up_for_a_type_that_is_too_deep_is_no_evidence():
    code = typescript("""
        interface Plan { a: { b: { c: { d: { tags: string[] } } } } }
        export const count = (plan: Plan, wanted: number) => [1, 2].slice(0, wanted).map(
          () => plan.a.b.c.d.tags.length,
        );
    """)
    project = TYPESCRIPT.front_end().open(code.sources)
    calls = [code.witness("count", {"a": {"b": {"c": {"d": d}}}}, 1) for d in ({"tags": []}, {})]
    signatures = signatures_for(project, TYPESCRIPT, code.path)
    search = Search(project.unit(calls[0].function), signatures, code.runner, bold=False)
    whole, lacking = search.attempt(calls)
    assert isinstance(whole.run.outcome, Returned)
    assert isinstance(lacking.run.outcome, Failed)
    assert not search.is_trusted(lacking)
