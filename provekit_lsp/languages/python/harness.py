"""Harnesses in Python."""

from provekit_lsp.languages.harness import HarnessSyntax

_QUERY = """
(call function: (identifier) @used)
(attribute attribute: (identifier) @used)

(function_definition name: (identifier) @bound)
(class_definition name: (identifier) @bound)
(pattern/identifier) @bound
(named_expression name: (identifier) @bound)
(aliased_import alias: (identifier) @bound)

(assert_statement . (_) @assertion)
(assert_statement . [(true) (false) (none) (integer) (string) (tuple)] @constant)
(assert_statement . (comparison_operator . (_) @left . (_) @right . (#eq? @left @right)) @constant)

[(try_statement) (raise_statement) (global_statement) (delete_statement)] @forbidden
(assignment left: (attribute) @forbidden)
(augmented_assignment left: (attribute) @forbidden)
((identifier) @forbidden
 (#match? @forbidden "^(setattr|globals|vars|exec|eval|patch|suppress|__dict__|__code__|__new__)$"))
"""

_WATCHER = """
def {name}(_, __return__):
    if not ({condition}):
        raise RuntimeError("{name}")
    return __return__
"""


def create() -> HarnessSyntax:
    return HarnessSyntax(_QUERY, _WATCHER)
