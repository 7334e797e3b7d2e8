"""Whether a handler deals with an exception, or only passes it on."""

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk

_EVERYTHING = ("Exception", "BaseException")


def lets_failure_out(handler: code.Handler) -> bool:
    """To turn one named class into another is to deal with it. To wrap them all is not."""
    takes_all = not handler.catches or any(name in _EVERYTHING for name in handler.catches)
    nodes = walk(handler.body, into_closures=False)
    raised = [node.value for node in nodes if isinstance(node, code.Raise)]
    is_same = any(
        value is None or (isinstance(value, code.Local) and value.name == handler.name)
        for value in raised
    )
    return is_same or (takes_all and always_raises(handler))


def always_raises(handler: code.Handler) -> bool:
    body = handler.body
    if len(body) == 1 and isinstance(body[0], code.Try):
        body = body[0].body
    jumps = (code.Return, code.Break, code.Continue)
    leaves = any(isinstance(node, jumps) for node in walk(body, into_closures=False))
    return bool(body) and isinstance(body[-1], code.Raise) and not leaves
