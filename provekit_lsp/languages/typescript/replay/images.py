"""Cut a file into its imports, its exports, and statements that can each run alone."""

import json
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.replaying import Contract
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import child_of_type, field, has_token, parts
from provekit_lsp.languages.typescript.frontend.parsing import dialect_of, parse_as
from provekit_lsp.languages.typescript.frontend.wrappers import unwrap
from provekit_lsp.languages.typescript.replay import eraser
from provekit_lsp.languages.typescript.replay.plan import needs_by_name
from provekit_lsp.languages.typescript.replay.probes import Prober

DEFAULT = "$$default"
"""The variable that holds a default export which has no name."""


def module_image(path: str, text: bytes, contracts: Sequence[Contract]) -> dict[str, object]:
    tree, text = parse_as(dialect_of(path), text)
    root = tree.root_node
    wrapper = unwrap(root)
    module = _Module(Prober(path, text, contracts))
    for statement in parts(field(wrapper, "body") if wrapper else root):
        try:
            module.add(statement)
        except Refused:
            continue
    is_es = module.is_es or dialect_of(path) != "javascript"
    return {
        "es": module.is_es,
        "strict": is_es or b"use strict" in text[:2000],
        "imports": module.imports,
        "exports": module.exports,
        "stars": module.stars,
        "statements": module.statements,
        "needs": needs_by_name(module.nodes),
        "sites": module.prober.sites,
    }


def script_image(text: str) -> dict[str, object]:
    """A script's statements, without its imports: it sees its module's names, and `assert`."""
    tree, source = parse_as("typescript", text.encode(errors="replace"))
    prober = Prober("", source)
    root = tree.root_node
    statements = [each for each in parts(root) if each.type != "import_statement"]
    try:
        code = "\n;".join(
            prober.emit(each.child_by_field_name("declaration") or each) for each in statements
        )
    except (Refused, RecursionError):
        code = '$$decline("it has a syntax error")'
    return {"code": code, "sites": prober.sites}


class _Module:
    """An import is a specifier and a name, with "*" for all. An export is that, or a variable."""

    def __init__(self, prober: Prober) -> None:
        self.prober = prober
        self.is_es = False
        self.imports: dict[str, list[str]] = {}
        self.exports: dict[str, str | list[str]] = {}
        self.stars: list[str] = []
        self.statements: list[dict[str, object]] = []
        self.nodes: list[tuple[Node, list[str]]] = []

    def add(self, statement: Node) -> None:
        if statement.type == "import_statement":
            self.imports.update(_imports(statement))
        elif statement.type == "export_statement":
            self._export(statement)
        elif statement.type == "return_statement":
            for value in parts(statement):
                self._statement(statement, [], value, "module.exports = ")
        elif statement.type in nodes.VARIABLES:
            keyword = statement.children[0].type
            for each in parts(statement):
                self._statement(each, eraser.bound_names(field(each, "name")), each, f"{keyword} ")
        elif statement.type not in (*eraser.DECLARATIONS_OF_TYPES, "hash_bang_line"):
            names = [*eraser.declared_names(statement), *_hoisted(statement)]
            self._statement(statement, names, statement)

    def _export(self, statement: Node) -> None:
        declaration, value = map(statement.child_by_field_name, ("declaration", "value"))
        source = statement.child_by_field_name("source")
        if has_token(statement, "="):
            self.nodes.append((statement, ["exports"]))
            self.statements.append(
                self._compiled(statement, [], parts(statement)[-1], "module.exports = ")
            )
            return
        self.is_es = True
        if declaration:
            self.add(declaration)
            for name in eraser.declared_names(declaration):
                self.exports["default" if has_token(statement, "default") else name] = name
        elif value:
            self._statement(statement, [DEFAULT], value, f"const {DEFAULT} = ")
            self.exports["default"] = DEFAULT
        elif clause := child_of_type(statement, "export_clause"):
            for name, alias in map(_renaming, parts(clause)):
                self.exports[alias] = [_spelt(source), name] if source else name
        elif source and (namespace := child_of_type(statement, "namespace_export")):
            self.exports[_spelt(parts(namespace)[0])] = [_spelt(source), "*"]
        elif source:
            self.stars.append(_spelt(source))

    def _statement(self, whole: Node, names: list[str], node: Node, prefix: str = "") -> None:
        self.nodes.append((whole, names))
        self.statements.append(self._compiled(whole, names, node, prefix))

    def _compiled(
        self, whole: Node, names: list[str], node: Node, prefix: str
    ) -> dict[str, object]:
        try:
            code = prefix + self.prober.emit(node)
        except Refused as refusal:
            code = f"$$decline({json.dumps(str(refusal))})"
        except RecursionError:
            code = '$$decline("it nests too deeply")'
        # These declarations add to an earlier one of the same name, which is in another statement.
        merges = code.startswith("var ") or (not prefix and any(_hoisted(node)))
        return {
            "code": code,
            "binds": list(dict.fromkeys(names)),
            "merges": merges,
            "exported": _exported_property(whole),
            "span": [whole.start_byte, whole.end_byte],
        }


def _imports(statement: Node) -> Iterator[tuple[str, list[str]]]:
    if required := child_of_type(statement, "import_require_clause"):
        yield text_of(parts(required)[0]), [_spelt(field(required, "source")), "="]
        return
    specifier = _spelt(field(statement, "source"))
    for part in parts(child_of_type(statement, "import_clause")):
        if part.type == "identifier":
            yield text_of(part), [specifier, "default"]
        elif part.type == "namespace_import":
            yield text_of(parts(part)[0]), [specifier, "*"]
        else:
            yield from ((alias, [specifier, name]) for name, alias in map(_renaming, parts(part)))


def _renaming(specifier: Node) -> tuple[str, str]:
    name = field(specifier, "name")
    return _spelt(name), _spelt(specifier.child_by_field_name("alias") or name)


def _spelt(node: Node) -> str:
    return nodes.key_name(node) or ""


def _hoisted(statement: Node) -> Iterator[str]:
    """The `var` names inside a block or a loop, which belong to the module."""
    if statement.type not in (*nodes.FUNCTIONS, *nodes.NAMESPACES):
        for node in nodes.descendants(statement, skip=nodes.FUNCTIONS | nodes.NAMESPACES):
            if node.type == "variable_declaration":
                yield from eraser.declared_names(node)


def _exported_property(statement: Node) -> str:
    """The name in `exports.name = ...`."""
    inner = parts(statement)[:1] if statement.type == "expression_statement" else []
    target = inner[0].child_by_field_name("left") if inner else None
    owner, _, name = nodes.dotted(target).rpartition(".") if target else ("", "", "")
    return name if owner in ("exports", "module.exports") else ""
