"""Run the lines of a JSDoc `@example` that state a result, confined.

There is no standard for these, so only what can be read in one way is judged: an expression, and
then a comment that is a literal, perhaps after an arrow or "returns".
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tree_sitter import Node

from provekit_lsp.ir.runs import BrokenExample, Options, Runner, Script
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.examples import literal_of
from provekit_lsp.languages.typescript.frontend import jsdoc, nodes
from provekit_lsp.languages.typescript.frontend.parsing import parse

_LEAD = re.compile(r"//\s*(?:=>|->|→|(?:returns?|outputs?|prints?|result)\b:?)?\s*", re.IGNORECASE)
_PRINTING = "console.log"
_KEPT = ("lexical_declaration", "variable_declaration", "function_declaration")
_SHOWN = """
const provekitSeen = [];
const provekitShown = (value, depth = 0) => {
  if (value === undefined || typeof value === "number") return { is: String(value) };
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  if (!isPlain || depth > 8) throw new ReferenceError("no literal could state it");
  const inner = (each) => provekitShown(each, depth + 1);
  if (Array.isArray(value)) return value.map(inner);
  return { fields: Object.fromEntries(Object.entries(value).map(([k, v]) => [k, inner(v)])) };
};
"""


def broken_examples(source: bytes, path: str, runner: Runner) -> tuple[BrokenExample, ...]:
    """The first that fails. One that throws may be a sketch, so it says nothing."""
    comments = parse(path, source).root_node.children[:1] if b"@example" in source else []
    tags = [tag for each in comments if each.type == "comment" for tag in jsdoc.tags_of(each)]
    for tag in (each for each in tags if each.name == "example"):
        steps = list(_steps(tag.text))
        broken = any(stated for _, stated in steps) and _broken(steps, path, runner, 0)
        # What changes with the clock or with chance is not meant to be compared.
        if broken and all(_broken(steps, path, runner, seed) == broken for seed in (1, 2, 3)):
            return (broken,)
    return ()


_Step = tuple[str, Node | None]
"""Source text, and the literal that it is said to give."""


def _steps(example: str) -> Iterator[_Step]:
    text = re.sub(r"(?m)^\s*```.*$|<caption>.*</caption>", "", example)
    root = parse("example.js", text.encode("utf-8", "replace")).root_node
    for node in () if root.has_error else root.children:
        if node.type in _KEPT:
            yield text_of(node), None
        elif node.type == "expression_statement":
            value, stated = nodes.first_part(node), _stated(node)
            callee = value.child_by_field_name("function")
            if callee and text_of(callee) == _PRINTING and len(nodes.arguments_of(value)) == 1:
                value = nodes.arguments_of(value)[0]
            yield text_of(value), stated if value.type == "call_expression" else None


def _stated(statement: Node) -> Node | None:
    last = statement.children[-1]
    comment = last if last.type == "comment" else statement.next_sibling
    if comment is None or comment.type != "comment" or not (lead := _LEAD.match(text_of(comment))):
        return None
    is_beside = comment.start_point.row <= statement.end_point.row
    is_below = comment.start_point.row == statement.end_point.row + 1 and lead[0].strip() != "//"
    written = text_of(comment)[lead.end() :].rstrip("; ")
    root = parse("example.js", f"({written})".encode()).root_node
    if root.has_error or root.child_count != 1 or not (is_beside or is_below):
        return None
    found = nodes.bare(nodes.first_part(root.children[0]))
    try:
        literal_of(found, {})
    except (Refused, RecursionError):
        return None
    return found


def _broken(steps: list[_Step], path: str, runner: Runner, seed: int) -> BrokenExample | None:
    lines = (
        f"provekitSeen.push([provekitShown({text}), provekitShown({text_of(stated)})]);"
        if stated
        else f"{text};"
        for text, stated in steps
    )
    body = "\n".join([_SHOWN, "try {", *lines, "} catch {}"])
    run = runner.script(Script(path, body, result="provekitSeen"), Options(seed=seed))
    stating = [(text, text_of(stated)) for text, stated in steps if stated]
    # The code that ran could have written anything here.
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        for (text, written), (actual, stated) in zip(stating, json.loads(run.data), strict=False):
            if not _agrees(actual, stated):
                return BrokenExample(text, written, f"gives {_spelt(actual)}")
    return None


def _agrees(actual: Any, stated: Any) -> bool:
    """People round the numbers that they state, leave out quotes, and show only some fields."""
    match actual, stated:
        case {"is": str(number)}, {"is": str(written)} if "undefined" not in (number, written):
            digits = len(written.partition(".")[2])
            error = abs(float(number) - float(written))
            return error <= max(10.0**-digits * bool(digits), 1e-9 * max(abs(float(written)), 1))
        case str(), {"is": str(written)} if (
            re.fullmatch(r"-?[\d.]+", actual) and written != "undefined"
        ):
            return float(actual) == float(written)
        case {"fields": fields}, {"fields": written}:
            missing = {"is": "undefined"}
            return all(_agrees(fields.get(key, missing), each) for key, each in written.items())
        case list(), list():
            return len(actual) == len(stated) and all(map(_agrees, actual, stated))
    return bool(actual == stated)


def _spelt(value: Any) -> str:
    match value:
        case {"is": text}:
            return str(text)
        case {"fields": fields}:
            return f"{{ {', '.join(f'{key}: {_spelt(each)}' for key, each in fields.items())} }}"
        case list():
            return f"[{', '.join(map(_spelt, value))}]"
    return json.dumps(value, ensure_ascii=False)
