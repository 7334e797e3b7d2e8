"""Small, well-typed Python programs, made at random.

Random assertions are rarely provable, so they would test little. Each program therefore also ends
in a probe: it is run on one input, and asserts that this input does not give the values that it
gave. A prover whose model of any step excludes what CPython really does will prove that.
"""

import math
import re
import sys
from collections import deque
from copy import deepcopy
from textwrap import indent

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Collection, Constructed, Mapping, Shared
from tests.soundness.driver import Program
from tests.soundness.forms import Filler

PATH = "generated.py"
PRELUDE = """
import math

TABLE = {0: 3, 1: 0, 2: -1}
STEPS = (1, 0, 5)


class Box:
    def __init__(self, n: int) -> None:
        self.n = n

    def add(self, k: int) -> int:
        self.n += k
        return self.n
"""
INT, FLOAT, BOOL, STR, LIST, OPTIONAL, DICT, BOX = KINDS = "ixbslodc"
ANNOTATIONS = {
    INT: "int", FLOAT: "float", BOOL: "bool", STR: "str", LIST: "list[int]",
    OPTIONAL: "int | None", DICT: "dict[int, int]", BOX: "Box",
}  # fmt: skip
SAMPLES = {
    INT: [0, 0, 1, 1, -1, 2, 3, -2, 5, 7, -7, 100],
    FLOAT: [0.0, 1.0, -1.0, 0.5, 0.1, -2.5, 3.0, 1e-9, 1e16, 0.30000000000000004],
    BOOL: [True, False],
    STR: ["", "a", " ", "ab", "a,b", ",", " a ", "A", "ß", "ba,"],
    LIST: [[], [0], [1], [1, 2], [2, 0], [-1, 3, 3], [0, 1, 2, 5]],
    OPTIONAL: [None, None, 0, 1, -2],
    DICT: [{}, {0: 0}, {1: 2}, {0: 1, 2: 0}],
    BOX: [0, 1, -1, 4],
}
LITERALS = {
    kind: [
        f"Box({v})" if kind == BOX else f"({v})" if repr(v)[0] == "-" else repr(v) for v in values
    ]
    for kind, values in SAMPLES.items()
}
EXPRESSIONS = {
    INT: "($i + $i); ($i - $i); ($i * #i); (@i * @i); ($i // $i); ($i % $i); ($i // #i); ($i % #i);"
    " (-$i); abs($i); min($i, $i); max($i, $i); len($l); len($s); len(@d); @l[$i]; @l[0]; @l[-1];"
    " @d[$i]; @d.get($i, $i); ($i if $b else $i); (@o or $i); (@o + 1); int($x); round($x); @c.n;"
    " @c.add($i); @l.pop(); sum($l); max($l); min($l); $s.find($s); $s.count('a'); TABLE[$i];"
    " STEPS[$i]; ($b + $b); ($i & 3); ($i >> 1); ($i | 1); (@i ** 2); math.floor($x); ($i and $i);"
    " @l.index($i); divmod($i, $i)[1]; len($s.split(',')); (lambda k: k + @i)($i)",
    FLOAT: "($x + $x); ($x - $x); ($x * #x); ($x / $x); ($i / $i); ($x + $i); float($i); abs($x);"
    " (-$x); min($x, $x); math.sqrt($x); ($x % #x); ($x // #x); ($x if $b else $x); (@x * @x)",
    BOOL: "($i < $i); ($i <= $i); ($i == $i); ($i != $i); (@i > #i); (@i != 0); ($x < $x);"
    " ($x == $x); ($x >= $i); (0 <= @i < len(@l)); (len(@l) > #i); bool(@l); bool(@s);"
    " (not $b); ($b and $b); ($b or $b); (@o is None); (@o is not None); (@o == $i);"
    " ($i in @l); ($i in @d); ($s == $s); ($s in $s); $s.startswith($s); $s.endswith($s);"
    " (@l is @l); (@l == $l); (@c is @c); any(k > $i for k in @l);"
    " all(k != $i for k in @l); ($i in TABLE); ($s < $s)",
    STR: "($s + $s); $s[$i:]; $s[:$i]; @s[$i]; $s.strip(); $s.upper(); $s.replace(',', #s);"
    " $s.split(',')[$i]; $s.split()[0]; f'{@i}{@s}'; ($s or $s); ($s * #i);"
    " str($i); $s.partition(',')[2]; $s[::-1]",
    LIST: "[$i]; [$i, $i]; ($l + $l); $l[$i:]; $l[:$i]; $l[$i:$i]; @l[::2]; list($l); sorted($l);"
    " [k + $i for k in @l]; [k for k in @l if k > $i]; list(range(#i)); ([$i] * #i); ($l or $l);"
    " ($l if $b else $l); list(@d); [*@l, $i]; list(reversed(@l))",
    OPTIONAL: "$i; None; @d.get($i); ($i if $b else None); (@o and $i)",
    DICT: "{$i: $i}; {$i: $i, $i: $i}; dict(@d); {k: $i for k in @l}; (@d if $b else @d)",
    BOX: "Box($i); (@c if $b else @c)",
}
ACTIONS = (
    "@i += $i; @i -= 1; @x += $x; @s += $s; @l += $l; @l.append($i); @l.pop(); @l.clear();"
    " @l[$i] = $i; @l[$i] += 1; @l.insert($i, $i); @l.extend([$i]); @l.remove($i); @l.sort();"
    " @l.reverse(); del @l[$i]; @d[$i] = $i; del @d[$i]; @d.pop($i, None); @d.setdefault($i, $i);"
    " @d.clear(); @d.update(@d); @c.n = $i; @c.add($i); @i, @i = $i, $i; @i, @i = $l;"
    " @i, *@l = $l; assert $b; assert $b or $b; assert $i >= 0; [@l][0].append($i)"
)
LOOPS = (
    "for {k} in list(@l):; for {k} in range(min($i, 9)):; for {k} in range(len(@l)):;"
    " for {k} in range(#i, #i, -1):; for {k}, @i in enumerate(@l[:]):; for {k} in @l:;"
    " for {k}, @i in zip(@l[:], $l[:]):; for {k} in sorted(@d):"
)
CAUGHT = ["ZeroDivisionError", "IndexError", "LookupError", "(KeyError, ValueError)", "Exception"]
MAX_ROUNDS = 2_000


def generate(random, name):
    kinds = [
        random.choice([INT, INT, INT, LIST, LIST, *KINDS]) for _ in range(random.randint(1, 3))
    ]
    helper = Writer(random, [INT, random.choice([INT, LIST, BOX])])
    uses_helper = random.random() < 0.3
    before = helper.function(f"{name}_helper", helper.block(1, 2)) + "\n" if uses_helper else ""
    writer = Writer(random, kinds)
    if uses_helper:
        holes = ", ".join("$" + kind for kind in helper.parameters.values())
        writer.forms[INT] += [f"{name}_helper({holes})"] * 6
    body = writer.block(2, random.randint(2, 4))
    rows = [writer.sample() for _ in range(12)]
    first, last = writer.probe(name, before, body, rows)
    source = before + writer.function(name, [*first, *body, *last])
    return Program(name, source, [as_arguments(row) for row in rows])


class Writer(Filler):
    def __init__(self, random, kinds):
        forms = {kind: listed.split("; ") for kind, listed in EXPRESSIONS.items()}
        super().__init__(random, forms, LITERALS)
        self.parameters = {self.declare(kind): kind for kind in kinds}
        self.loops = 0

    def function(self, name, body, result=None):
        parameters = ", ".join(
            f"{each}: {ANNOTATIONS[kind]}" for each, kind in self.parameters.items()
        )
        result = result or self.variable(INT) or "0"
        return f"def {name}({parameters}):\n" + indent(
            "\n".join([*body, f"return {result}\n"]), "    "
        )

    def block(self, depth, length):
        return [line for _ in range(length) for line in self.statement(depth)]

    def inner(self, depth, *, in_loop=False):
        """Most names of a nested block end with it. Those that stay may be unbound."""
        outer = dict(self.variables)
        self.loops += in_loop
        lines = self.block(depth - 1, self.random.randint(1, 2))
        self.loops -= in_loop
        if self.random.random() < 0.9:
            self.variables = outer
        return ["    " + line for line in lines]

    def statement(self, depth):
        roll = self.random.random() * (1 if depth else 0.68)
        if roll < 0.34:
            kind = self.random.choice([INT, INT, *self.variables.values(), *KINDS])
            value = self.expression(kind, 2)
            return [f"{(roll < 0.14 and self.variable(kind)) or self.declare(kind)} = {value}"]
        if roll < 0.58:
            return [self.fill(ACTIONS.split("; "), 1)]
        if roll < 0.68:
            exits = ["return 0", "raise ValueError", *["break", "continue"] * 2 * bool(self.loops)]
            return [f"if {self.expression(BOOL, 1)}:", "    " + self.random.choice(exits)]
        if roll < 0.8:
            lines = [f"if {self.expression(BOOL, 2)}:", *self.inner(depth)]
            return [*lines, "else:", *self.inner(depth)] if roll < 0.74 else lines
        if roll < 0.92:
            return self.loop(depth)
        lines = [
            "try:",
            *self.inner(depth),
            f"except {self.random.choice(CAUGHT)}:",
            *self.inner(depth),
        ]
        return (
            [*lines, f"{self.random.choice(['else', 'finally'])}:", *self.inner(depth)]
            if roll < 0.95
            else lines
        )

    def loop(self, depth):
        outer = dict(self.variables)
        if self.random.random() < 0.3:
            bound, counter = self.fill(["len(@l)", "@i", "#i"], 0), self.declare(INT)
            step = self.random.choice([1, 1, 2])
            header = [
                f"{counter} = 0",
                f"while {counter} < {bound} < 20:",
                f"    {counter} += {step}",
            ]
        else:
            header = [self.fill(LOOPS.split("; "), 1).replace("{k}", self.declare(INT))]
        lines = [*header, *self.inner(depth, in_loop=True)]
        if self.random.random() < 0.9:
            self.variables = outer
        return [*lines, "else:", *self.inner(depth)] if self.random.random() < 0.1 else lines

    def sample(self):
        """Two parameters of one type are sometimes the same object."""
        row = []
        for kind in self.parameters.values():
            same = [
                value for value, k in zip(row, self.parameters.values(), strict=False) if k == kind
            ]
            value = deepcopy(self.random.choice(SAMPLES[kind]))
            aliased = same and self.random.random() < 0.4
            row.append(same[0] if aliased else Box(value) if kind == BOX else value)
        return row

    def probe(self, name, before, body, rows):
        module = {}
        exec(PRELUDE + before + self.function(name, body, "locals()"), module)
        for row in rows:
            given = {
                id(each): module["Box"](each.n) if type(each) is Box else deepcopy(each)
                for each in row
            }
            found = bounded(module[name], [given[id(each)] for each in row])
            if isinstance(found, dict):
                start = [equals(*pair) for pair in zip(self.parameters, row, strict=True)]
                seen = " and ".join(equals(n, found[n]) for n in self.variables if n in found)
                claim = f"not ({seen})" if self.random.random() < 0.8 else seen
                return [f"probed = {' and '.join(start)}"], ["if probed:", f"    assert {claim}"]
        return [], []


class Box:
    def __init__(self, n):
        self.n = n


def bounded(function, arguments):
    """The result, or None if the call fails or runs for long."""
    rounds = iter(range(MAX_ROUNDS))

    def count(frame, *_):
        sizes = (
            each.bit_length() if type(each) is int else len(each)
            for each in frame.f_locals.values()
            if type(each) in (int, str, list)
        )
        if next(rounds, None) is None or max(sizes, default=0) > 500:
            raise KeyboardInterrupt
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        return function(*arguments)
    except (Exception, KeyboardInterrupt):
        return None
    finally:
        sys.settrace(earlier)


def equals(name, value):
    """A test that holds of this value, in terms that the prover models closely."""
    match value:
        case list() | tuple() | bytes() | deque():
            parts = [equals(f"{name}[{index}]", item) for index, item in enumerate([*value][:4])]
        case dict():
            parts = [f"{k!r} in {name} and {equals(f'{name}[{k!r}]', v)}" for k, v in value.items()]
        case set() | frozenset():
            parts = [f"{item!r} in {name}" for item in sorted(value, key=repr)]
        case float() if not math.isfinite(value):
            return f"{name} != {name}" if math.isnan(value) else f"{name} == float('{value}')"
        case int() | float() | str():
            return f"{name} == {value!r}"
        case re.Match():
            return f"{name} is not None and {equals(f'{name}.group()', value.group())}"
        case _ if hasattr(value, "n"):
            return f"{name}.n == {value.n}"
        case _:
            return f"{name} is None" if value is None else f"{name} is not None"
    return " and ".join([f"len({name}) == {len(value)}", *parts])


def as_arguments(row):
    def value(each):
        if isinstance(each, list | tuple | set | deque):
            made = Collection(type(each).__name__, tuple(map(value, each)))
        elif isinstance(each, dict):
            made = Mapping("dict", tuple(each.items()))
        elif isinstance(each, Box):
            made = Constructed(Ref(PATH, "Box"), Arguments((each.n,)))
        else:
            return each
        places = [index for index, other in enumerate(row) if other is each]
        return Shared(f"v{places[0]}", made) if len(places) > 1 else made

    return Arguments(tuple(map(value, row)))
