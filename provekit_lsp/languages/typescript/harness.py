"""Harnesses in TypeScript and JavaScript."""

from provekit_lsp.languages.harness import HarnessSyntax

_QUERY = """
(call_expression function: (identifier) @used)
(new_expression constructor: (identifier) @used)
(member_expression property: (_) @used)

(function_declaration name: (_) @bound)
(class_declaration name: (_) @bound)
(variable_declarator name: (identifier) @bound)
(assignment_expression left: (identifier) @bound)
(augmented_assignment_expression left: (identifier) @bound)
(shorthand_property_identifier_pattern) @bound

(call_expression function: (_) @asserts (#match? @asserts "^assert([.][A-Za-z]+)?$")) @assertion
(call_expression
  function: (_) @asserts (#match? @asserts "^assert([.]ok)?$")
  arguments: (arguments . [(true) (false) (null) (number) (string)] @constant))
(call_expression
  function: (_) @asserts (#match? @asserts "^assert([.]ok)?$")
  arguments: (arguments . (binary_expression left: (_) @left right: (_) @right) @constant)
  (#eq? @left @right))

[(try_statement) (throw_statement)] @forbidden
(assignment_expression left: (member_expression) @forbidden)
(augmented_assignment_expression left: (member_expression) @forbidden)
([(identifier) (property_identifier)] @forbidden
 (#match? @forbidden "^(eval|globalThis|prototype|defineProperty|setPrototypeOf|assign|Reflect)$"))
"""

_WATCHER = """
function {name}(_, result) {{
  if (!({condition})) throw new Error("{name}");
  return result;
}}
"""


def create() -> HarnessSyntax:
    return HarnessSyntax(_QUERY, _WATCHER)
