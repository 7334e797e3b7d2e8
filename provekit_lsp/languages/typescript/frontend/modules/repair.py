"""Keep a syntax error in one method from costing the rest of its class."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.trees import syntax_errors
from provekit_lsp.languages.typescript.frontend.modules.declarations import (
    Contents,
    Definition,
    Kind,
)
from provekit_lsp.languages.typescript.frontend.modules.reading import read_contents
from provekit_lsp.languages.typescript.frontend.nodes import SYNTAX_ERROR
from provekit_lsp.languages.typescript.frontend.parsing import Dialect, parse_as

_HEADER = re.compile(rb"(?m)^(?:export\s+(?:default\s+)?)?(?:abstract\s+)?class\b.*\{[ \t]*\n+")
_INDENT = re.compile(rb"[ \t]+")
_MEMBER_NAME = re.compile(
    rb"\s*(?:(?:public|private|protected|static|readonly|override|async|get|set)\s+|\*\s*)*"
    rb"(#?[\w$]+)"
)
_PROBE = b"class A {\n"


@dataclass(frozen=True, slots=True)
class Repair:
    root: Node
    errors: tuple[Span, ...]
    contents: Contents


def without_broken_members(dialect: Dialect, text: bytes) -> Repair | None:
    """Find a class's members by their indentation, and blank out those that do not parse alone."""
    errors, broken = [], []
    repaired = bytearray(text)
    for start, end in pairwise(_member_starts(text)):
        root = parse_as(dialect, _PROBE + text[start:end] + b"\n}")[0].root_node
        name = _MEMBER_NAME.match(text, start)
        if root.has_error and name is not None:
            fault = next(syntax_errors(root))
            place = [min(max(at - len(_PROBE), 0) + start, end) for at in fault.byte_range]
            errors.append(Span(*place))
            broken.append((name, Span(start, start + len(text[start:end].rstrip()))))
            repaired[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
    root = parse_as(dialect, bytes(repaired))[0].root_node
    contents = read_contents(root)
    owner = next((each.name for each in contents.declarations if each.kind is Kind.CLASS), None)
    if root.has_error or owner is None:
        return None
    for name, span in broken:
        word = name[1].decode()
        role = Role.CONSTRUCTOR if word == "constructor" else Role.METHOD
        stub = Definition(f"{owner}.{word}", None, span, Span(*name.span(1)), owner, role)
        contents.definitions[:] = [each for each in contents.definitions if each.name != stub.name]
        contents.definitions.append(replace(stub, owner=owner, broken=SYNTAX_ERROR))
    contents.definitions.sort(key=lambda each: each.span)
    return Repair(root, tuple(errors), contents)


def _member_starts(text: bytes) -> list[int]:
    """Where each member starts, and then where the class's closing brace does."""
    header = _HEADER.search(text)
    indent = header and _INDENT.match(text, header.end())
    closing = text.rfind(b"\n}") + 1
    if not header or not indent or closing < header.end():
        return []
    starter = re.compile(rb"(?m)^" + indent[0] + rb"(?:[\w$#@*\[]|/\*\*)")
    return [*(found.start() for found in starter.finditer(text, header.end(), closing)), closing]
