"""What the functions of installed packages, and zod's schemas, are declared to give."""

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir.program import Use
from provekit_lsp.ir.types import Basic, Opaque, Type
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.typescript.frontend.front_end import TypeScriptProject
from provekit_lsp.languages.typescript.frontend.types import algebra, zod


def create() -> "TypeScriptDeclarations":
    return TypeScriptDeclarations()


class TypeScriptDeclarations:
    def type_of(self, use: Use, project: Project, installed: RunConditions) -> Type | None:
        if use.arguments is None or use.is_spread or not isinstance(project, TypeScriptProject):
            return Basic.ANY
        if use.holder is not None:
            is_parsed = use.name == "parse" or (use.name == "parseAsync" and use.is_awaited)
            return zod.output(use.holder) if is_parsed else Basic.ANY
        found = project.package_result(use.path, use.name, len(use.arguments))
        if isinstance(found, Opaque) and found.name == "Promise":
            found = algebra.awaited(found) if use.is_awaited else Basic.ANY
        return found if algebra.is_data(found) else Basic.ANY
