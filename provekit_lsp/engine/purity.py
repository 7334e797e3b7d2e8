"""Whether a claim can be evaluated without changing anything."""

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.signals import phrasing_of


def has_effects(language: Language, claim: code.Expr) -> bool:
    """A call counts as an effect unless it is one of the language's few known harmless ones."""
    pure = phrasing_of(language).pure
    own = {node.name for node in walk(claim) if isinstance(node, code.Comprehension | code.ForEach)}
    for node in walk(claim):
        match node:
            case code.Assign(target=code.Local(name)) if name.startswith("%") or name in own:
                continue
            case code.Call(callee=code.Global(name) | code.Attribute(name=name)) if name in pure:
                continue
            case code.Call() | code.Assign() | code.Delete() | code.Suspend() | code.Havoc():
                return True
            case code.Unknown(pure=False):
                return True
    return False
