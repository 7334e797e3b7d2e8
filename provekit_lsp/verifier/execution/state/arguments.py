"""The arguments of a call, and how they meet a function's parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Passing
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.verifier.execution.state.values import Value

_UNNAMED = code.Unknown("an argument")


@dataclass(frozen=True, slots=True)
class Argument:
    value: Value
    expr: code.Expr = _UNNAMED


@dataclass(frozen=True, slots=True)
class Arguments:
    """`spread` is an iterable that gives the last positional ones. `untracked` holds the
    mappings that give keywords. `this` is what a called attribute was read from."""

    positional: tuple[Argument, ...] = ()
    keywords: dict[str, Argument] = field(default_factory=dict)
    spread: Argument | None = None
    untracked: tuple[Value, ...] = ()
    this: Argument | None = None
    site: Site = NO_SITE
    callee: code.Expr = _UNNAMED
    construct: bool = False
    awaited: bool = False

    def __getitem__(self, index: int) -> Value:
        return self.positional[index].value

    def values(self) -> Iterator[Value]:
        for argument in (*self.positional, *self.keywords.values(), self.spread, self.this):
            if argument is not None:
                yield argument.value
        yield from self.untracked

    def are_plain(self, count: int) -> bool:
        """Whether there are this many, all by position."""
        others = self.keywords or self.spread or self.untracked
        return len(self.positional) == count and not others

    def after(self, receiver: Value) -> Arguments:
        first = Argument(receiver, self.this.expr if self.this else _UNNAMED)
        return replace(self, positional=(first, *self.positional), this=None)


@dataclass(frozen=True, slots=True)
class Matched:
    """A parameter that is missing from `named` takes its default."""

    named: dict[str, Argument]
    rest: tuple[Argument, ...]
    keyword_rest: dict[str, Argument]
    spread: Argument | None


def match(
    parameters: tuple[code.Parameter, ...], arguments: Arguments, strict: bool
) -> Matched | None:
    """None if the call is not understood, or if a `strict` one would be refused."""
    passings = [parameter.passing for parameter in parameters]
    by_position = [p.name for p in parameters if p.passing in (Passing.EITHER, Passing.POSITION)]
    by_keyword = [p.name for p in parameters if p.passing in (Passing.EITHER, Passing.KEYWORD)]
    named = dict(zip(by_position, arguments.positional, strict=False))
    rest = arguments.positional[len(by_position) :]
    spread_fits = Passing.REST in passings and len(named) == len(by_position)
    if arguments.untracked or (arguments.spread and not spread_fits):
        return None
    keyword_rest = {}
    for name, argument in arguments.keywords.items():
        if name in by_keyword and name not in named:
            named[name] = argument
        elif name not in by_keyword and Passing.KEYWORD_REST in passings:
            keyword_rest[name] = argument
        else:
            return None
    if strict:
        needed = (p for p in parameters if p.name in by_position or p.name in by_keyword)
        if any(p.name not in named and p.default is None for p in needed):
            return None
        if rest and Passing.REST not in passings:
            return None
    return Matched(named, rest, keyword_rest, arguments.spread)
