"""Which fields a constructor is sure to have set when it ends."""

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk


def surely_set_fields(constructor: code.Function) -> set[str]:
    """By plain assignments and branches only, so it may leave some out."""
    receiver = constructor.parameters[0].name if constructor.parameters else ""
    return _set_by(constructor.body, receiver) or set()


def _set_by(block: code.Block, receiver: str) -> set[str] | None:
    """None if the block always raises, and so need set nothing."""
    found: set[str] = set()
    for statement in block:
        match statement:
            case code.Raise():
                return None
            case code.Assign(code.Attribute(code.Local(owner), name), value) if owner == receiver:
                found |= {name, *_set_within(value, receiver)}
            case code.Assign(_, value) | code.Evaluate(value):
                found |= _set_within(value, receiver)
            case code.Branch(_, then, otherwise):
                arms = (_set_by(arm, receiver) for arm in (then, otherwise))
                ending = [each for each in arms if each is not None]
                if not ending:
                    return None
                found |= set.intersection(*ending)
        if any(isinstance(node, code.Return) for node in walk(statement, into_closures=False)):
            break
    return found


def _set_within(value: code.Expr, receiver: str) -> set[str]:
    """As by `a = this.b = c`, or by the fields that are set after `super()`."""
    return (_set_by(value.steps, receiver) or set()) if isinstance(value, code.Sequenced) else set()
