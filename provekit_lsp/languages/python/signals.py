"""Signals of intent in Python."""

from provekit_lsp.languages.signals import TELLING_NAME, Phrasing

_QUERY = f"""
(comment) @comment
(function_definition body: (block . (expression_statement (string) @documentation)))
(raise_statement (call arguments: (argument_list . (_) @error)))
(assert_statement (_) (string) @error)
(call
  function: (_) @callee
  arguments: (argument_list . (_) @log)
  (#match? @callee "(?i)^print$|^warnings[.]warn$|log(ger|ging)?[.][a-z]+$"))
((identifier) @name (#match? @name "{TELLING_NAME}"))
"""

_PURE = """
    abs all any bool float int isinstance len max min range round set sorted str sum tuple list
    dict frozenset bytes zip enumerate ceil floor isclose isfinite isnan sqrt
    count endswith find isalnum isalpha isdigit islower isspace isupper items keys lower lstrip
    rstrip split startswith strip upper values get is_integer
"""


def create() -> Phrasing:
    return Phrasing(
        query=_QUERY,
        result="__return__",
        both="{} and {}",
        either="{} or {}",
        negation="not ({})",
        length="len({})",
        present="{} is not None",
        pure=frozenset(_PURE.split()),
    )
