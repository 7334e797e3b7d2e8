"""Source edits for Python: repairs, contracts, ignore comments and tests."""

from collections.abc import Iterator, Sequence

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.editing import (
    Editing,
    Failure,
    Rehearsal,
    Repair,
    Subject,
    TestCase,
    TestFile,
)
from provekit_lsp.languages.mending import Spelling, mends, sizes_something
from provekit_lsp.languages.python.editing.comments import contract_edits, ignore_edits
from provekit_lsp.languages.python.editing.document import Document
from provekit_lsp.languages.python.editing.guards import entry_guards, local_guards
from provekit_lsp.languages.python.editing.rewrites import rewrites
from provekit_lsp.languages.python.editing.testing import rehearsal, test_file

_SPELLING = Spelling(
    "len({})",
    "min({}, {})",
    (
        (r"(len\([\w.]+\)) \+ 1\b", r"\1"),
        (r"([\w.]+) <= (len\([\w.]+\))", r"\1 < \2"),
        (r"([\w.]+) > (len\([\w.]+\))", r"\1 >= \2"),
        (r"range\(((?:\w+, )?len\([\w.]+\))\)", r"range(\1 - 1)"),
        (r"([\w.]+ < len\([\w.]+\))(?=:| and)", r"\1 - 1"),
        (r"\bwhile ([\w.]+)\[([\w.]+)\]", r"while \2 < len(\1) and \1[\2]"),
        (r"(?<![\w.])([\w.]+ [-+] [\w.]+) % ([\w.]+(?:\([\w.]+\))?)", r"(\1) % \2"),
    ),
    counts=(
        (r"([\w.]+)\.year, \1\.month \+ 1,", r"\1.year + \1.month // 12, \1.month % 12 + 1,"),
        (r"\b(\w+, \w+ = .*\.split\()(\"[^\"]+\"|'[^']+')\)$", r"\1\2, 1)"),
    ),
)


def create() -> Editing:
    return PythonEditing()


class PythonEditing:
    result_is_present = "__return__ is not None"

    def repairs(self, subject: Subject, failure: Failure) -> Iterator[Repair]:
        if failure.rule is Rule.FALSY_DEFAULT and sizes_something(subject, failure.span):
            return
        yield from mends(subject, failure, _SPELLING)
        entry = Document.of_function(subject)
        place = Document.around(subject, failure.span)
        at_entry = list(entry_guards(entry, failure)) if entry else []
        in_place = [*local_guards(place, failure), *rewrites(place, failure)] if place else []
        # A guard at the operation refuses only what would fail. But a helper has other callers.
        is_own = entry is not None and place is not None and entry.ref == place.ref
        yield from [*in_place, *at_entry] if is_own else [*at_entry, *in_place]

    def contract(
        self, subject: Subject, requires: Sequence[str], ensures: Sequence[str]
    ) -> tuple[Edit, ...]:
        document = Document.of_function(subject)
        return contract_edits(document, requires, ensures) if document else ()

    def ignore(self, subject: Subject, span: Span, rule: str, reason: str) -> tuple[Edit, ...]:
        return ignore_edits(subject, span, rule, reason)

    def tests(self, subject: Subject, cases: Sequence[TestCase]) -> TestFile | None:
        return test_file(subject, cases)

    def rehearsal(self, subject: Subject, witness: Witness) -> Rehearsal:
        return rehearsal(subject, witness)
