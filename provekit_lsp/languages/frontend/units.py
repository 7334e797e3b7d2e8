"""The bookkeeping of one unit while it is lowered."""

from collections import Counter
from collections.abc import Iterable

from provekit_lsp.ir.code import Function, Role
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.program import Problem, Unit
from provekit_lsp.ir.source import Ref, Site, Span
from provekit_lsp.languages.frontend.limits import Nesting


class Names:
    """Tells equal names apart as `name`, `name#2`, `name#3`: locals in a unit, or a file's refs."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def unique(self, name: str) -> str:
        self._seen[name] += 1
        count = self._seen[name]
        return name if count == 1 else f"{name}#{count}"


class UnitDraft:
    """Hands out a unit's sites, names and labels, and gathers its problems.

    Offsets count from the same point as `origin`, the start of the unit's `Outline.span`.
    """

    def __init__(self, origin: int = 0) -> None:
        self.names = Names()
        self.nesting = Nesting()
        self._origin = origin
        self._sites: list[Span] = []
        self._problems: list[Problem] = []
        self._made_up = 0

    def site(self, start: int, end: int) -> Site:
        self._sites.append(Span(start - self._origin, end - self._origin))
        return len(self._sites) - 1

    def temporary(self) -> str:
        self._made_up += 1
        return f"%{self._made_up}"

    def reserve(self, variables: Iterable[str]) -> None:
        """Keep clear of the variables of a function that was lowered earlier."""
        for name in variables:
            if name[1:].isdigit() and name.startswith("%"):
                self._made_up = max(self._made_up, int(name[1:]))
            else:
                self.names.unique(name.partition("#")[0])

    def label(self) -> str:
        self._made_up += 1
        return f"L{self._made_up}"

    def problem(self, site: Site, message: str) -> None:
        self._problems.append(Problem(site, message))

    def finish(
        self, ref: Ref, function: Function, owner: Ref | None = None, broken: str = ""
    ) -> Unit:
        problems = tuple(self._problems)
        hashed = digest(ref, function, owner, problems, broken)
        return Unit(ref, function, tuple(self._sites), hashed, owner, problems, broken)


def broken_unit(
    ref: Ref, name: Span, reason: str, owner: Ref | None = None, role: Role = Role.FUNCTION
) -> Unit:
    """A stub for what could not be lowered. `name` is relative to the unit's start."""
    draft = UnitDraft()
    site = draft.site(name.start, name.end)
    plain_name = ref.name.rpartition(".")[2].partition("#")[0]
    function = Function(plain_name, (), (), (), site, role=role, stub=True)
    return draft.finish(ref, function, owner, reason)
