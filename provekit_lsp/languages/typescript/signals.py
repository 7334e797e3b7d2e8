"""Signals of intent in TypeScript and JavaScript."""

from provekit_lsp.languages.signals import TELLING_NAME, Phrasing

_QUERY = f"""
((comment) @documentation (#match? @documentation "^/[*][*]"))
((comment) @comment (#not-match? @comment "^/[*][*]"))
(throw_statement (new_expression arguments: (arguments . (_) @error)))
(call_expression
  function: (member_expression) @callee
  arguments: (arguments . (_) @log)
  (#match? @callee "(?i)(console|log|logger)[.][a-z]+$"))
([(identifier) (property_identifier)] @name (#match? @name "{TELLING_NAME}"))
"""

_PURE = """
    Array Boolean Math Number Object String undefined MAX_SAFE_INTEGER MIN_SAFE_INTEGER
    abs ceil floor max min round sign sqrt trunc isArray isFinite isInteger isNaN isSafeInteger
    at endsWith every get has includes indexOf keys slice some startsWith toLowerCase toUpperCase
    trim values reduce filter map
"""


def create() -> Phrasing:
    return Phrasing(
        query=_QUERY,
        result="result",
        both="{} && {}",
        either="{} || {}",
        negation="!({})",
        length="{}.length",
        present="{} != null",
        pure=frozenset(_PURE.split()),
    )
