"""Puts a bug that every tool reports at the start of a real file's functions."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

import tree_sitter_typescript
from tree_sitter import Language, Parser, Query, QueryCursor

_FIRST_STATEMENTS = """
(export_statement (function_declaration body: (statement_block . (statement) @first)))
(export_statement (lexical_declaration (variable_declarator
  value: (arrow_function body: (statement_block . (statement) @first)))))
(export_statement (class_declaration body: (class_body
  (method_definition name: (_) @name body: (statement_block . (statement) @first))
  (#not-match? @name "^(_|#|constructor$)"))))
"""


@dataclass(frozen=True, order=True)
class Place:
    line: int
    """Counted from 0."""
    column: int


@dataclass(frozen=True)
class Planter:
    text: str
    suffix: str

    def places(self, count: int) -> list[Place]:
        """Spread over the file's public functions, from its middle on."""
        firsts = sorted(self._in_python() if self.suffix == ".py" else self._in_typescript())
        if not firsts:
            raise SystemExit("A file for `real` needs a public function to put a bug in.")
        chosen = [firsts[len(firsts) * at // count] for at in range(count)]
        return chosen[count // 2 :] + chosen[: count // 2]

    def broken(self, place: Place, number: int) -> str:
        script = f"{{ const absent = undefined; absent.at({number}); }}"
        bug = f"()[{number}]" if self.suffix == ".py" else script
        lines = self.text.splitlines(keepends=True)
        lines.insert(place.line, f"{' ' * place.column}{bug}\n")
        return "".join(lines)

    def with_unused_import(self) -> str:
        added = "import zlib" if self.suffix == ".py" else 'import { EOL } from "node:os";'
        return self.text.replace("\nimport ", f"\n{added}\nimport ", 1)

    def _in_python(self) -> Iterator[Place]:
        tree = ast.parse(self.text)
        classes = [it for it in tree.body if isinstance(it, ast.ClassDef) and it.name[0] != "_"]
        for each in (it for scope in (tree, *classes) for it in scope.body):
            if (
                isinstance(each, ast.FunctionDef)
                and each.name[0] != "_"
                and not each.decorator_list
            ):
                for first in each.body[ast.get_docstring(each) is not None :][:1]:
                    yield Place(first.lineno - 1, first.col_offset)

    def _in_typescript(self) -> Iterator[Place]:
        grammars = tree_sitter_typescript
        grammar = (
            grammars.language_tsx() if self.suffix == ".tsx" else grammars.language_typescript()
        )
        language = Language(grammar)
        root = Parser(language).parse(self.text.encode()).root_node
        for first in (
            QueryCursor(Query(language, _FIRST_STATEMENTS)).captures(root).get("first", ())
        ):
            yield Place(*first.start_point)
