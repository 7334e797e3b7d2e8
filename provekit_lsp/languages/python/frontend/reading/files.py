"""One version of one file."""

from functools import cached_property

from provekit_lsp.languages.frontend.memo import VERSIONS_KEPT, Recent
from provekit_lsp.languages.python.frontend.reading.layout import Layout, Piece, after_edit, lay_out
from provekit_lsp.languages.python.frontend.reading.pieces import Facts, facts_of, forget
from provekit_lsp.languages.python.frontend.reading.symbols import FunctionSymbol, Symbols
from provekit_lsp.languages.python.frontend.reading.uses import Uses, merged


class File:
    """Everything here follows from the text, so projects and their versions can share it."""

    def __init__(self, path: str, text: bytes, earlier: "File | None" = None) -> None:
        self.path = path
        self.text = text
        self._uses_of: dict[tuple[str, ...], Uses] = {}
        patched = earlier and after_edit(earlier.layout, earlier.text, text)
        self.layout: Layout = patched or lay_out(path, text)
        self.symbols = _symbols_of(path, self.layout.skeleton)
        if self.symbols.faults:
            # Tree-sitter accepts some bad indentation, and then ends a function too early.
            self.layout = lay_out(path, text, by_indentation=True)
            self.symbols = _symbols_of(path, self.layout.skeleton)

    def piece(self, function: FunctionSymbol) -> Piece:
        return self.layout.pieces[function.index]

    def facts(self, function: FunctionSymbol) -> Facts:
        return facts_of(self.piece(function).text)

    @cached_property
    def function_uses(self) -> Uses:
        return merged(facts_of(piece.text).uses for piece in self.layout.pieces)

    @cached_property
    def uses(self) -> Uses:
        return merged([self.symbols.uses, self.function_uses])

    def uses_of(self, *names: str) -> Uses:
        """As `uses` for these names. Only the functions that spell one of them are parsed."""
        if names not in self._uses_of:
            # A private name may be mangled, and is spelt without its class.
            words = [name.strip("_").rpartition("__")[2].encode() for name in names]
            texts = (it.text for it in self.layout.pieces if any(word in it.text for word in words))
            self._uses_of[names] = merged([self.symbols.uses, *(facts_of(t).uses for t in texts)])
        return self._uses_of[names]

    @cached_property
    def rebound(self) -> frozenset[str]:
        """The module's names that other code may assign to, with "*" for any."""
        pieces = [piece.text for piece in self.layout.pieces if b"global" in piece.text]
        return frozenset(self.symbols.uses.stored.union(*(facts_of(t).uses.stored for t in pieces)))


_SYMBOLS: Recent[bytes, Symbols] = Recent(600_000)
_FILES: Recent[str, list[File]] = Recent(3_000_000)


def file_of(path: str, text: bytes) -> File:
    versions = _FILES.get(path) or []
    known = next((each for each in versions if each.text == text), None)
    file = known or File(path, text, versions[0] if versions else None)
    versions = [file, *(each for each in versions if each is not file)]
    if len(versions) > VERSIONS_KEPT:
        _forget_replaced(versions.pop(), versions[-1])
    _FILES.put(path, versions, sum(len(each.text) + 100 for each in versions))
    return file


def _forget_replaced(old: File, newer: File) -> None:
    kept = {piece.text for piece in newer.layout.pieces}
    for piece in old.layout.pieces:
        if piece.text not in kept:
            forget(piece.text)


def _symbols_of(path: str, skeleton: bytes) -> Symbols:
    known = _SYMBOLS.get(skeleton)
    return known or _SYMBOLS.put(skeleton, Symbols(skeleton), len(skeleton) + 100, path)
