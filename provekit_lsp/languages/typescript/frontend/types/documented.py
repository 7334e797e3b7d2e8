"""Read JSDoc's types by rewriting them in TypeScript's notation."""

import re
from dataclasses import replace

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.frontend.limits import MAX_CLAIM_LENGTH
from provekit_lsp.languages.typescript.frontend.jsdoc import DocumentedParameter
from provekit_lsp.languages.typescript.frontend.nodes import first_part
from provekit_lsp.languages.typescript.frontend.parsing import parse
from provekit_lsp.languages.typescript.frontend.types import algebra
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\.<", "<"),
        (r"=$|(?<![\w)\]])!|!$", ""),
        (r"^\*$|(?<=[<(,| ])[*?](?=[>),|\[ ]|$)|^\*(?=\[)", "any"),
        (r"(?<=[<,( ])\?(\w+)", r"(\1 | null)"),
        (r"^\?(.+)|^(.+)\?$", r"(\1\2) | null"),
        (r"^\.\.\.(.+)", r"(\1)[]"),
        (r"^function\s*\(.*|\bfunction\b", "Function"),
        (r"\b(?:Number|[Ii]nt(?:eger)?|[Ff]loat|[Dd]ouble)\b", "number"),
        (r"\bString\b", "string"),
        (r"\b(?:Boolean|[Bb]ool)\b", "boolean"),
        (r"\barray\b", "Array"),
        (r"\b[Oo]bject<", "Record<"),
        (r"\bObject\b", "object"),
    )
]


def documented_type(
    name: str, documented: dict[str, DocumentedParameter], reader: TypeReader
) -> Type:
    """The type of a parameter, with the properties that are documented as `name.property`."""
    entry = documented.get(name)
    if entry is None:
        return Basic.ANY
    members = tuple(
        types.Member(
            key[len(name) + 1 :], documented_type(key, documented, reader), each.is_optional
        )
        for key, each in documented.items()
        if key.rpartition(".")[0] == name
    )
    found = algebra.opened(types.Record(members)) if members else written_type(entry.type, reader)
    return algebra.optional(found) if entry.is_optional else found


def written_type(text: str, reader: TypeReader) -> Type:
    if len(text) > MAX_CLAIM_LENGTH:
        return Basic.ANY
    text = " ".join(text.split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    root = parse("doc.ts", f"type T = {text};".encode("utf-8", "replace")).root_node
    if root.has_error:
        return Basic.ANY
    generic = replace(
        reader, variables={**reader.variables, **dict.fromkeys("TUKV", Basic.GENERIC)}
    )
    return generic.read(first_part(root).child_by_field_name("value"))
