"""The types that Prisma generates from a schema, which is there even where its client is not."""

import re

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Type, union

_COLUMN = re.compile(r"^[ \t]*(\w+)[ \t]+(\w+)(\?|\[\])?", re.MULTILINE)
_SCALARS: dict[str, Type] = {
    "String": Basic.STR,
    "Boolean": Basic.BOOL,
    "Int": Basic.FLOAT,
    "Float": Basic.FLOAT,
    "DateTime": types.Opaque("Date"),
    "BigInt": types.Opaque("bigint"),
}


def generated_type(schema: str, name: str) -> Type:
    """A model's type has its columns, and none of its relations."""
    if (members := _body(schema, "enum", name)) is not None:
        found = re.findall(r"^[ \t]*(\w+)", members, re.MULTILINE)
        return Basic.STR if "@map" in members or not found else union(map(types.exactly, found))
    if (body := _body(schema, "model", name)) is None:
        return Basic.ANY
    columns = []
    for column, of, modifier in _COLUMN.findall(body):
        if _body(schema, "model", of) is None:
            plain = _SCALARS.get(of) or generated_type(schema, of)
            full = {"?": union([plain, Basic.NONE]), "[]": types.Sequence(plain)}.get(
                modifier, plain
            )
            columns.append(types.Member(column, full))
    return types.Record(tuple(columns), name)


def _body(schema: str, kind: str, name: str) -> str | None:
    found = re.search(rf"(?ms)^{kind}\s+{re.escape(name)}\s*\{{(.*?)^\}}", schema)
    return found and found[1]
