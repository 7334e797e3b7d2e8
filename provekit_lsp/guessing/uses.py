"""Follows untyped values through lowered code, and notes what is done with each.

A language adds its idioms in a subclass of `Guesser`, and says which type the uses call for.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from provekit_lsp.ir import code
from provekit_lsp.ir.types import Type
from provekit_lsp.ir.walk import walk


@dataclass(slots=True, eq=False)
class Uses:
    """`kinds` are words for what its uses show, and `tested` the types that it is checked for.

    `passed_to` pairs a callee with a position or a keyword.
    """

    kinds: set[str] = field(default_factory=set)
    tested: dict[Type, None] = field(default_factory=dict)
    members: dict[str, Uses] = field(default_factory=dict)
    keys: dict[str, Uses] = field(default_factory=dict)
    item: Uses | None = None
    passed_to: list[tuple[code.Expr, int | str]] = field(default_factory=list)
    called_with: int | None = None

    def items(self) -> Uses:
        self.item = self.item or Uses()
        return self.item


class Guesser:
    follows_first_of_many = True
    """Whether a variable that is set several times stands for the first value that it gets."""

    def __init__(self, names: Iterable[str]) -> None:
        self.given = {name: Uses() for name in names}
        self.tracked = dict(self.given)
        self._assignments: Counter[str] = Counter()
        self._last_uses: dict[int, str] = {}

    def read(self, body: code.Block) -> dict[str, Uses]:
        everything = list(walk(body))
        for node in everything:
            match node:
                case code.Assign(code.Local(name), value) if value != code.Const(code.UNDEFINED):
                    self._assignments[name] += 1
        for node in everything:
            self._follow(node)
            self.see(node)
            if id(node) in self._last_uses:
                self.tracked.pop(self._last_uses.pop(id(node)), None)
        return self.given

    def see(self, node: object) -> None:
        """Note what a node shows by the language's idioms."""

    def reassigned(self, name: str, value: code.Expr) -> None:
        """A tracked variable is given another value."""

    def stop_tracking(self, name: str, after: code.Expr) -> None:
        """After `x = int(x)`, the uses of `x` say nothing of what was passed."""
        *_, last = walk(after)
        self._last_uses[id(last)] = name

    def uses(self, value: object) -> Uses | None:
        match value:
            case code.Local(name):
                return self.tracked.get(name)
            case code.Sequenced(_, inner) | code.Declared(inner) | code.Slice(inner):
                return self.uses(inner)
            case code.Attribute(target, name) if holder := self.uses(target):
                return holder.members.setdefault(name, Uses())
            case code.Index(target, code.Const(str(key))) if holder := self.uses(target):
                return holder.keys.setdefault(key, Uses())
            case code.Index(target) if holder := self.uses(target):
                return holder.items()
            case code.Conditional(
                code.Operator("===", (held, code.Const(code.UNDEFINED))), _, kept
            ):
                return self.uses(kept) if held == kept else None
        return None

    def note(self, value: object, kind: str) -> Uses:
        """Gives a throwaway for a value that is not tracked."""
        found = self.uses(value) or Uses()
        found.kinds.update(filter(None, [kind]))
        return found

    def _follow(self, node: object) -> None:
        match node:
            case code.Call(callee, arguments, _, keywords):
                self.note(callee, "").called_with = len(arguments)
                plain = takewhile(lambda each: not isinstance(each, code.Spread), arguments)
                slots: list[tuple[int | str, code.Expr]] = [*enumerate(plain), *keywords]
                for slot, argument in slots:
                    self.note(argument, "").passed_to.append((callee, slot))
            case code.Assign(code.Local(name), value) if name in self.tracked:
                self.reassigned(name, value)
            case code.Assign(code.Local(name), value) if found := self.uses(value):
                if self._assignments[name] == 1 or self.follows_first_of_many:
                    self.tracked[name] = found
            case code.ForEach() | code.Comprehension() if self.uses(node.iterable):
                self.tracked[node.name] = self.note(node.iterable, "iterable").items()
            case code.Attribute() | code.Index():
                self.uses(node)
