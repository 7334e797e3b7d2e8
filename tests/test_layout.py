"""The properties of the layout that import-linter cannot state."""

import ast
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parents[1] / "provekit_lsp"


def test_no_import_cycle_has_more_than_four_files():
    graph = grimp.build_graph(PACKAGE.name, cache_dir=None)
    reached = {module: graph.find_upstream_modules(module) for module in graph.modules}
    cycles = (
        {other for other in found if module in reached[other]} | {module}
        for module, found in reached.items()
    )
    assert [sorted(each) for each in cycles if len(each) > 4] == []


def test_no_folder_has_more_than_25_modules():
    folders = {file.parent for file in PACKAGE.rglob("*.py")}
    assert [each for each in folders if len(list(each.glob("*.py"))) > 25] == []


def test_only_the_verifier_makes_a_proof():
    """Elsewhere `Verdict.PROVEN` may be compared with, listed or counted, but given to nothing."""

    def gives_it(file):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            given = [getattr(node, name, None) for name in ("body", "orelse")]
            if isinstance(node, ast.keyword | ast.Assign | ast.Return):
                given.append(node.value)
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") != "count":
                given += node.args
            if isinstance(node, ast.Dict):
                given += node.values
            if any(
                isinstance(it, ast.Attribute) and ast.unparse(it) == "Verdict.PROVEN"
                for it in given
            ):
                return True
        return False

    makers = {
        file.relative_to(PACKAGE).parts[0] for file in PACKAGE.rglob("*.py") if gives_it(file)
    }
    assert makers == {"verifier"}
