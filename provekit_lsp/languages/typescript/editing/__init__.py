"""Source edits for TypeScript and JavaScript: repairs, contracts, ignore comments and tests."""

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
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.mending import Spelling, mends, sizes_something
from provekit_lsp.languages.typescript.editing.comments import contract_edits, ignore_edits
from provekit_lsp.languages.typescript.editing.document import Document
from provekit_lsp.languages.typescript.editing.guards import entry_guards, local_guards
from provekit_lsp.languages.typescript.editing.rewrites import rewrites
from provekit_lsp.languages.typescript.editing.testing import rehearsal, test_file

_SPELLING = Spelling(
    "{}.length",
    "Math.min({}, {})",
    (
        (r"([\w.]+) <= ([\w.#]+\.length)\b", r"\1 < \2"),
        (r"([\w.]+) > ([\w.#]+\.length)\b", r"\1 >= \2"),
        (r"([\w.]+ < [\w.#]+\.length)(?=[;)])", r"\1 - 1"),
        (r"(\w+ = [\w.#]+\.length)(?=;)", r"\1 - 1"),
        (r"\bwhile \(([\w.#]+)\[([\w.]+)\]", r"while (\2 < \1.length && \1[\2]"),
        (r"(?<![\w.])([\w.]+ [-+] [\w.]+) % ([\w.]+(?:\([\w.]+\))?)", r"(\1) % \2"),
        (r"([\w.#]+)\[-(\d+)\]", r"\1[\1.length - \2]"),
    ),
    (
        (r"^([\w.#]+\[[\w.]+\])\.push\(", r"(\1 ??= []).push("),
        (r"^([\w.#]+\[[\w.]+\])\.(\w+) ([-+]=)", r"(\1 ??= { \2: 0 }).\2 \3"),
        (r"^([\w.#]+\[[\w.]+\]) ([-+])= ([\w.]+)(?=;|$)", r"\1 = (\1 ?? 0) \2 \3"),
        (
            r"^([\w.#]+)\.get\(([\w.]+)\)!?\.push\(([\w.]+)\)(?=;|$)",
            r"\1.set(\2, [...(\1.get(\2) ?? []), \3])",
        ),
    ),
    ((r"\.repeat\(([\w. ]+ - [\w. -]+)\)", r".repeat(Math.max(0, \1))"),),
)


def create() -> Editing:
    return TypeScriptEditing()


class TypeScriptEditing:
    result_is_present = "result != null"

    def repairs(self, subject: Subject, failure: Failure) -> Iterator[Repair]:
        if failure.rule is Rule.FALSY_DEFAULT and sizes_something(subject, failure.span):
            return
        yield from mends(subject, failure, _SPELLING)
        document = Document(subject)
        node, entry = document.node_at(failure.span), document.function()
        try:
            at_entry = list(entry_guards(document, failure))
            in_place = [*rewrites(document, node, failure), *local_guards(document, node, failure)]
        except Refused:
            return
        # A guard at the operation refuses only what would fail. But a helper has other callers.
        is_own = entry is not None and entry.start_byte <= node.start_byte < entry.end_byte
        yield from [*in_place, *at_entry] if is_own else [*at_entry, *in_place]

    def contract(
        self, subject: Subject, requires: Sequence[str], ensures: Sequence[str]
    ) -> tuple[Edit, ...]:
        return contract_edits(Document(subject), requires, ensures)

    def ignore(self, subject: Subject, span: Span, rule: str, reason: str) -> tuple[Edit, ...]:
        return ignore_edits(Document(subject), span, rule, reason)

    def tests(self, subject: Subject, cases: Sequence[TestCase]) -> TestFile | None:
        return test_file(Document(subject), cases)

    def rehearsal(self, subject: Subject, witness: Witness) -> Rehearsal:
        return rehearsal(subject, witness)
