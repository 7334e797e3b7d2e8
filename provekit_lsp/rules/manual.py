"""docs/rules.md, which `make docs` writes from the catalogue."""

import re

from provekit_lsp.rules.catalogue import entries

_INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from provekit_lsp/rules/pages/. Edit those pages. -->

Every rule is on by default. A finding's severity comes from its [evidence](verdicts.md);
`suggested-claim`, `vacuous-proof` and `encoding-gap` are information. `provekit rules RULE` prints
a rule's section of this page, and [principles](principles.md) add further checks.

To change a rule's severity or turn it off, use the project's [settings](settings.md). To silence
one finding, put `# provekit: ignore[rule] reason` (or `// provekit: ...`) on its line or on the
line above.

| Rule | Reported when |
|---|---|
"""


def manual_page() -> str:
    rows = "".join(f"| [`{each.rule}`](#{each.rule}) | {each.summary} |\n" for each in entries())
    sections = (re.sub(r"(?m)^(#+ )", r"#\1", each.markdown) for each in entries())
    return "\n".join([_INTRODUCTION + rows, *sections])
