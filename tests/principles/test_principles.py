from dataclasses import replace

import pytest

from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.principles.validation import flaw_of
from provekit_lsp.errors import SettingsError
from provekit_lsp.features.principle_statistics import State, Tally, survey
from provekit_lsp.results.reports import Severity
from provekit_lsp.rules.principles.principle import Pattern, Principle, parse, render
from provekit_lsp.rules.principles.registry import shipped
from tests.support.checking import check, check_folder, shared_analysis, write_files

REPEAT = Principle(
    "negative-repeat",
    "{count} can be negative",
    (
        Pattern(
            "python",
            query='(binary_operator left: (string) operator: "*" right: (_) @count) @at',
            claim="{count} >= 0",
            before="def pad(n: int) -> str:\n    return ' ' * n\n",
            after="def pad(n: int) -> str:\n    return ' ' * n if n > 0 else ''\n",
        ),
    ),
)
FILE = ".provekit/principles/repeat.toml"
SAME = "def unit(n: int) -> str:\n    return 'file' if n else 'file'\n"


def altered(**changes):
    return replace(REPEAT, patterns=(replace(REPEAT.patterns[0], **changes),))


def fired(files):
    return [each.rule for each in check(files).findings]


def flaw(principle, tmp_path):
    return shared_analysis(False).run(job(flaw_of, principle), tmp_path / "a.py").result()


@pytest.mark.parametrize("principle", shipped(), ids=lambda principle: principle.id)
def test_a_shipped_principle_passes_its_teaching_example(principle, tmp_path):
    assert flaw(principle, tmp_path) == ""
    assert parse(render(principle)) == principle


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"query": "(binary_operator"}, "a query is wrong"),
        ({"query": "(string) @text"}, "no query captures the place as @at"),
        ({"unless": ("(nonsense)",)}, "a query is wrong"),
        ({"query": "(while_statement) @at"}, "matches nothing in `before`"),
        ({"claim": "{count} >="}, "is no plain expression"),
        ({"claim": "print({count})"}, "is no plain expression"),
        ({"claim": "{count} == {count}"}, "does not fire on `before`"),
        ({"after": "def pad(:"}, "`after` is not a valid program"),
        ({"after": REPEAT.patterns[0].before}, "fires on `after`"),
        ({"language": "cobol"}, "the language must be one of"),
    ],
)
def test_validation_names_the_flaw(changes, message, tmp_path):
    assert message in flaw(altered(**changes), tmp_path)


def test_a_claim_is_checked_in_its_own_scope_and_under_its_conditions():
    source = """
        def rules(n: int, widths: list[int]):
            safe = ["-" * w for w in widths if w > 0], n > 0 and "-" * n
            if n > 5:
                return safe
            elif "-" * (n - 1):
                return None
    """
    (finding,) = check({FILE: render(REPEAT), "a.py": source}).findings
    assert (finding.rule, finding.location.start.line) == ("negative-repeat", 4)
    assert finding.severity is Severity.INFORMATION
    assert finding.message.startswith("(n - 1) can be negative. For example, rules(")


def test_a_principle_changes_no_other_verdict():
    source = "def f(n: int) -> float:\n    pad = ' ' * n\n    return 1 / len(pad)\n"
    assert sorted(fired({FILE: render(REPEAT), "a.py": source})) == [
        "division-by-zero",
        "negative-repeat",
    ]


def test_a_principle_that_fails_its_example_is_not_used_and_says_so():
    checked = check({FILE: render(altered(claim="False")), "a.py": REPEAT.patterns[0].before})
    assert not checked.findings
    assert "negative-repeat is not used: in [python], it fires" in checked.notices[0].message


def test_settings_and_comments_govern_principles():
    assert fired({"a.py": SAME}) == ["equal-branches"]
    assert not fired({"a.py": SAME, "provekit.toml": "principles.disable = ['equal-branches']"})
    assert not fired({"a.py": SAME.rstrip() + "  # provekit: ignore[equal-branches] for now\n"})
    (loud,) = check({"a.py": SAME, "provekit.toml": "rules.equal-branches = 'error'"}).findings
    assert loud.severity is Severity.ERROR
    sorts = {"a.js": "export function ranked(xs) { xs.sort(); }"}
    assert not fired(sorts)
    enabled = {"provekit.toml": "principles.enable = ['parameter-mutation']"}
    assert fired(sorts | enabled) == ["parameter-mutation"]


def test_a_new_principle_applies_to_a_file_whose_report_is_cached(tmp_path):
    write_files(tmp_path, {"provekit.toml": "", "a.py": REPEAT.patterns[0].before})
    assert not check_folder(shared_analysis(False), tmp_path).findings
    write_files(tmp_path, {FILE: render(REPEAT)})
    assert check_folder(shared_analysis(False), tmp_path).findings


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({FILE: "id = ?"}, r"repeat\.toml: it is not valid TOML.*line 1"),
        ({FILE: b"\xff\xfe"}, "it is not UTF-8"),
        ({FILE: ""}, "version is missing"),
        ({FILE: render(REPEAT).replace("version = 1", "version = 2")}, "upgrade ProveKit"),
        ({FILE: render(REPEAT).replace("claim =", "clam =")}, r"in \[python\], claim is missing"),
        ({FILE: "colour = 1\n" + render(REPEAT)}, "colour is not a field"),
        ({FILE: render(REPEAT).replace('"refuted"', '"often"')}, "fires must be one of"),
        ({FILE: render(replace(REPEAT, id="dead-branch"))}, "another principle has the id"),
        ({"provekit.toml": "principles.enable = ['dead-brunch']"}, "Did you mean `dead-branch`"),
    ],
)
def test_a_bad_file_is_named(files, message):
    with pytest.raises(SettingsError, match=message):
        check({"a.py": "", **files})


def standing(root, *counts):
    body = "".join(f"    pad = ' ' * {count}\n" for count in counts)
    source = f"def f(n: int, xs: list[int]):\n{body}"
    write_files(root, {"provekit.toml": "", FILE: render(REPEAT), "a.py": source})
    analysis = shared_analysis(False)
    return survey(analysis, analysis.workspace(root), including_off=False)[-1]


def test_statistics_count_each_place(tmp_path):
    found = standing(tmp_path, "abs(n)", "n", "xs.pop()")
    assert found.tally == Tally(uses=3, proofs=1, violations=1, errors=1)


@pytest.mark.parametrize(
    "counts",
    [["xs.pop()"] * 19, ["abs(n)"] + ["xs.pop()"] * 19, ["n"] * 10 + ["xs.pop()"] * 10],
    ids=["too few uses", "one proof", "only half are errors"],
)
def test_a_principle_with_some_hope_stays(tmp_path, counts):
    assert standing(tmp_path, *counts).state is State.ON


def test_a_hopeless_principle_is_retired_and_its_id_stays_dead(tmp_path):
    assert standing(tmp_path, *["xs.pop()"] * 20).state is State.RETIRED
    assert standing(tmp_path, "n").state is State.RETIRED
    assert not check_folder(shared_analysis(False), tmp_path).findings


def test_a_query_that_never_ends_costs_only_the_principles():
    endless = altered(query='((identifier) @at (#match? @at "^(a+)+b"))')
    source = f"def f({'a' * 60}: int):\n    return 1 // {'a' * 60}\n"
    checked = check({FILE: render(endless), "provekit.toml": "timeout = 3", "a.py": source})
    assert [each.rule for each in checked.findings] == ["division-by-zero"]
    assert checked.notices[0].message.startswith("Principles were not applied: it took more")
