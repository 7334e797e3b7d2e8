"""The boundary cases next to a witness: one value at a time made empty, zero or alone."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from provekit_lsp.ir.values import Collection, Mapping, Shared, Witness
from provekit_lsp.runs.search.anatomy import Part, children, rewrite, with_children
from provekit_lsp.runs.search.scalars import WORD

_MOST_WORDS = 6


def edges_of(witness: Witness, marks: Sequence[str]) -> Iterator[Witness]:
    """Outer values come before those inside them. `marks` are tried in the place of strings."""
    yield rewrite(witness, lambda part: next(_edges(part, ()), part))
    yield from (rewrite(witness, partial(_restyled, style)) for style in (str.upper, " {}".format))
    pending: deque[tuple[Part, Callable[[Part], Part]]] = deque([(witness, lambda part: part)])
    while pending:
        part, rebuild = pending.popleft()
        for edge in _edges(part, marks):
            if edge != part and isinstance(changed := rebuild(edge), Witness):
                yield changed
        if not isinstance(part, Shared):
            for index, child in enumerate(children(part)):
                pending.append((child, partial(_replace_child, rebuild, part, index)))


def _restyled(style: Callable[[str], str], part: Part) -> Part:
    """Done to all strings at once, this keeps equal ones equal until the code tidies only some."""
    return style(part) if isinstance(part, str) else part


def _replace_child(rebuild: Callable[[Part], Part], parent: Part, index: int, new: Part) -> Part:
    inner = list(children(parent))
    inner[index] = new
    return rebuild(with_children(parent, inner))


def _edges(part: Part, marks: Sequence[str]) -> Iterator[Part]:
    match part:
        case bool():
            yield not part
        case int():
            yield from (0, 1, -1)
        case float():
            yield from (0.0, 1.0, -1.0, 0.5)
        case str():
            yield from ("", " ", *marks, part[:-1], *(part + mark for mark in marks[:2]))
            yield part.swapcase()
            for word in islice(WORD.finditer(part) if not part.isalnum() else (), _MOST_WORDS):
                yield part[: word.start()] + "0" * word[0].isdigit() + part[word.end() :]
                if word[0].isdigit():
                    yield part[: word.start()] + part[word.end() :]
        case bytes():
            yield b""
        case Collection(kind, items):
            yield from (Collection(kind, ()), Collection(kind, items[:1]))
        case Mapping(kind):
            yield Mapping(kind, ())
