"""The expressions and statements that every front end lowers to.

Code is a tree without positions. Operands are evaluated left to right. An operator keeps its
language's spelling, and that language's `Semantics` says what it means and when it fails, so a
front end emits a `Check` only for what the user asserts.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Literal, TypeAlias

from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.types import Basic, Type

RESULT = "%result"
"""The local that a postcondition reads the result from."""


class Undefined(Enum):
    UNDEFINED = "undefined"


UNDEFINED = Undefined.UNDEFINED

Scalar: TypeAlias = Undefined | bool | int | float | str | bytes | None


@dataclass(frozen=True, slots=True)
class Const:
    """A JavaScript number is an int here when it is whole and at most 2**53 in size."""

    value: Scalar


@dataclass(frozen=True, slots=True)
class Local:
    """A variable of this function or of one around it, by a name that is unique in the unit.

    A shadowing variable is `name#2`, and a temporary starts with `%`. JavaScript's receiver is
    the local `this`.
    """

    name: str
    site: Site = NO_SITE


@dataclass(frozen=True, slots=True)
class Global:
    """A name of the module, an import or a built-in, resolved by `Program.binding`."""

    name: str
    site: Site = NO_SITE


@dataclass(frozen=True, slots=True)
class Attribute:
    target: Expr
    name: str
    site: Site


@dataclass(frozen=True, slots=True)
class Index:
    target: Expr
    key: Expr
    site: Site


@dataclass(frozen=True, slots=True)
class Slice:
    target: Expr
    start: Expr | None
    stop: Expr | None
    step: Expr | None
    site: Site


@dataclass(frozen=True, slots=True)
class Operator:
    """A strict operator, spelt as in the source: `//`, `===`, `not in`, `typeof`, `-`.

    Logical negation is `not` in every language. Python's in-place forms keep their `=`, as in
    `+=`, since they may change their left operand. JavaScript's `x++` is `x = +x + 1`.
    """

    name: str
    operands: tuple[Expr, ...]
    site: Site


@dataclass(frozen=True, slots=True)
class Logical:
    """A short-circuiting operator that gives one of its operands."""

    name: Literal["and", "or", "??"]
    left: Expr
    right: Expr
    site: Site


@dataclass(frozen=True, slots=True)
class Conditional:
    """`site` is the test's."""

    test: Expr
    then: Expr
    otherwise: Expr
    site: Site = NO_SITE


@dataclass(frozen=True, slots=True)
class Spread:
    """`*items`, `**fields` or `...items`, within a call or a literal."""

    value: Expr


@dataclass(frozen=True, slots=True)
class Call:
    """A keyword without a name holds a `Spread`. `construct` is JavaScript's `new`."""

    callee: Expr
    arguments: tuple[Expr, ...]
    site: Site
    keywords: tuple[tuple[str, Expr], ...] = ()
    construct: bool = False


@dataclass(frozen=True, slots=True)
class Super:
    """The receiver, seen as its base class. Calling it runs the base's constructor."""

    receiver: Expr


@dataclass(frozen=True, slots=True)
class Items:
    """A list, array, tuple or set display."""

    kind: Literal["list", "tuple", "set"]
    items: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Entries:
    """A dict or object display. An entry without a key holds a `Spread`."""

    entries: tuple[tuple[Expr | None, Expr], ...]


@dataclass(frozen=True, slots=True)
class Template:
    """The parts as text, joined. A part with a format is a call of `format`."""

    parts: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Regex:
    pattern: str
    flags: str


@dataclass(frozen=True, slots=True)
class Comprehension:
    """Run `body` with `name` bound to each item, and gather what its `Emit` statements give.

    Filters are branches and further clauses are `ForEach` loops. A `dict` emits pairs.
    """

    kind: Literal["list", "set", "dict", "generator"]
    name: str
    iterable: Expr
    body: Block
    site: Site


@dataclass(frozen=True, slots=True)
class Closure:
    function: Function


@dataclass(frozen=True, slots=True)
class Sequenced:
    """Run statements, then give a value: for `:=`, `a?.b`, `a < b < c`, `x++` and the like.

    `text` is the source without its layout, for messages.
    """

    steps: Block
    value: Expr
    text: str = ""


@dataclass(frozen=True, slots=True)
class Declared:
    """A value under an annotation, which is trusted for as much as the value leaves unknown."""

    value: Expr
    type: Type


@dataclass(frozen=True, slots=True)
class Suspend:
    """Other code may run here. `yield from` and `yield*` hold a `Spread`."""

    kind: Literal["await", "yield"]
    value: Expr
    site: Site


@dataclass(frozen=True, slots=True)
class Old:
    """In a postcondition, a value as it was on entry."""

    value: Expr


@dataclass(frozen=True, slots=True)
class Unknown:
    """What is not modelled. Its operands are still checked; unless `pure`, it is an unknown call.

    `reason` is a noun phrase such as "a JSX element".
    """

    reason: str
    operands: tuple[Expr, ...] = ()
    type: Type = Basic.ANY
    pure: bool = False


Expr: TypeAlias = (
    Const
    | Local
    | Global
    | Attribute
    | Index
    | Slice
    | Operator
    | Logical
    | Conditional
    | Spread
    | Call
    | Super
    | Items
    | Entries
    | Template
    | Regex
    | Comprehension
    | Closure
    | Sequenced
    | Declared
    | Suspend
    | Old
    | Unknown
)

Target: TypeAlias = Local | Global | Attribute | Index | Slice


@dataclass(frozen=True, slots=True)
class Assign:
    """Python evaluates the value first and JavaScript the target's operands; `Semantics` knows."""

    target: Target
    value: Expr


@dataclass(frozen=True, slots=True)
class Unpack:
    """Bind locals to the items of an iterable. The one at index `rest` takes what is left over."""

    names: tuple[str, ...]
    value: Expr
    site: Site
    rest: int | None = None


@dataclass(frozen=True, slots=True)
class Delete:
    target: Target


@dataclass(frozen=True, slots=True)
class Evaluate:
    value: Expr


@dataclass(frozen=True, slots=True)
class Emit:
    value: Expr


@dataclass(frozen=True, slots=True)
class Check:
    """An assertion. The run goes on after one that is not `fatal`, such as `console.assert`."""

    test: Expr
    site: Site
    fatal: bool = True


@dataclass(frozen=True, slots=True)
class Havoc:
    """These locals, and every object that has escaped, may now hold anything."""

    names: tuple[str, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class Branch:
    """`site` is the test's."""

    test: Expr
    then: Block
    otherwise: Block = ()
    site: Site = NO_SITE


@dataclass(frozen=True, slots=True)
class Loop:
    """While `test` holds, run `body` and then `step`, where `Continue` also goes.

    `otherwise` runs when the test fails. `site` covers the loop's header. A loop whose test is a
    true constant is taken to be endless on purpose.
    """

    label: str
    test: Expr
    body: Block
    site: Site
    step: Block = ()
    otherwise: Block = ()


@dataclass(frozen=True, slots=True)
class ForEach:
    """`site` is the iterable's. JavaScript's `for...in` runs over an `Unknown` list of strings."""

    label: str
    name: str
    iterable: Expr
    body: Block
    site: Site
    otherwise: Block = ()


@dataclass(frozen=True, slots=True)
class Labelled:
    """A block that `Break` can leave: a `switch`, a `match` or a labelled statement."""

    label: str
    body: Block


@dataclass(frozen=True, slots=True)
class Break:
    label: str


@dataclass(frozen=True, slots=True)
class Continue:
    label: str


@dataclass(frozen=True, slots=True)
class Raise:
    """`exception` is the class's name where the source shows it, and empty otherwise."""

    value: Expr | None
    exception: str
    site: Site


@dataclass(frozen=True, slots=True)
class Handler:
    """`catches` holds class names, and is empty for a handler that takes everything.

    The name "?" stands for a class that cannot be told from the source.
    """

    catches: tuple[str, ...]
    name: str | None
    body: Block


@dataclass(frozen=True, slots=True)
class Try:
    body: Block
    handlers: tuple[Handler, ...] = ()
    otherwise: Block = ()
    final: Block = ()


@dataclass(frozen=True, slots=True)
class Return:
    value: Expr | None
    site: Site


Stmt: TypeAlias = (
    Assign
    | Unpack
    | Delete
    | Evaluate
    | Emit
    | Check
    | Havoc
    | Branch
    | Loop
    | ForEach
    | Labelled
    | Break
    | Continue
    | Raise
    | Try
    | Return
)

Block: TypeAlias = tuple[Stmt, ...]


@dataclass(frozen=True, slots=True)
class Claim:
    """A condition in the user's language. `site` is where it is written.

    Breaking it raises `exception`. An invariant may have to hold after `each_write` of a field.
    """

    text: str
    test: Expr
    site: Site = NO_SITE
    exception: str = "AssertionError"
    each_write: bool = False


class Passing(StrEnum):
    EITHER = "either"
    POSITION = "position"
    KEYWORD = "keyword"
    REST = "rest"
    KEYWORD_REST = "keyword-rest"


@dataclass(frozen=True, slots=True)
class Parameter:
    """`type` is what a caller may pass, so it has None or undefined if the default is that.

    `guessed` marks a type inferred from the default, the documentation or the uses. A destructured
    parameter is a temporary that the body takes apart. The type of a rest parameter is that of
    the whole collection.
    """

    name: str
    type: Type = Basic.ANY
    guessed: bool = False
    default: Expr | None = None
    passing: Passing = Passing.EITHER


class Role(StrEnum):
    """Every role from `METHOD` on takes its receiver as the first parameter, in any language."""

    FUNCTION = "function"
    MODULE = "module"
    STATIC = "static"
    METHOD = "method"
    CLASS_METHOD = "class-method"
    CONSTRUCTOR = "constructor"
    GETTER = "getter"
    SETTER = "setter"


@dataclass(frozen=True, slots=True)
class Function:
    """One function. Those nested in it are `Closure` expressions and share its table of sites.

    `site` is its name's. `variables` lists the locals that it owns, parameters and temporaries
    included. `result` is the declared type, after `await` for an async function, and None when
    there is none. Leading asserts on parameters alone are in `requires`, and not in `body`.
    `raises` names the documented exceptions, with "*" for any. `wrapped` names a decorator that
    may change what a call does. A `stub` has no body of its own: it is abstract, an overload or
    a declaration. A `private` method may run while its class's invariants are broken.
    """

    name: str
    parameters: tuple[Parameter, ...]
    body: Block
    variables: tuple[str, ...]
    site: Site
    result: Type | None = None
    role: Role = Role.FUNCTION
    requires: tuple[Claim, ...] = ()
    ensures: tuple[Claim, ...] = ()
    raises: tuple[str, ...] = ()
    is_async: bool = False
    is_generator: bool = False
    wrapped: str = ""
    stub: bool = False
    private: bool = False


def own_parameters(function: Function) -> tuple[Parameter, ...]:
    """Those after the receiver, if it has one."""
    return function.parameters[function.role not in (Role.FUNCTION, Role.MODULE, Role.STATIC) :]
