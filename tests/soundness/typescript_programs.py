"""Small, well-typed TypeScript programs, made at random.

Each ends in a probe: it is run on one input, and asserts that this input does not give the values
that it gave. A prover whose model of any step excludes what JavaScript really does will prove that.
"""

import re
from functools import cache

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Constructed, Shared
from tests.soundness.driver import Program
from tests.soundness.forms import Filler
from tests.soundness.javascript import Thrown, equals, evaluate

PATH = "generated.ts"
PRELUDE = """
import assert from "node:assert";

const STEPS = [1, 0, 5];
const RATES = { a: 2, b: 0 };

export class Box {
  n: number;
  constructor(n: number) { this.n = n; }
  add(k: number) { this.n += k; return this.n; }
}
"""
TYPES = {
    "i": "number",
    "x": "number",
    "b": "boolean",
    "s": "string",
    "l": "number[]",
    "o": "number | null | undefined",
    "d": "Map<number, number>",
    "r": "{ n: number; tag?: string }",
    "c": "Box",
}
"""Both `i` and `x` are numbers, but the first are mostly whole."""

LITERALS = {
    "i": ["0", "0", "1", "1", "(-1)", "2", "3", "(-2)", "5", "(-7)", "31", "255", "2147483648"],
    "x": ["0", "1", "(-1)", "0.5", "0.1", "(-2.5)", "1.5", "1e-9", "1e16", "0.30000000000000004"],
    "b": ["true", "false"],
    "s": ['""', '"a"', '" "', '"ab"', '"a,b"', '","', '" a "', '"1"', '"ß"', '"😀"', '"-2.5"'],
    "l": ["[]", "[0]", "[1]", "[1, 2]", "[2, 0]", "[-1, 3, 3]", "[10, 9, 0, 5]"],
    "o": ["null", "undefined", "0", "1", "(-2)"],
    "d": ["new Map()", "new Map([[0, 0]])", "new Map([[1, 2]])", "new Map([[0, 1], [2, 0]])"],
    "r": ["({ n: 0 })", '({ n: 1, tag: "" })', '({ n: -2, tag: "a" })'],
    "c": ["new Box(0)", "new Box(1)", "new Box(-1)"],
}
FORMS = {
    "i": """($i + $i); ($i - $i); ($i * #i); ($i % $i); ($i % #i); (-$i); Math.abs($i); $l.length;
        Math.min($i, $i); Math.max($i, $i); $s.length; @d.size; (@l[$i] ?? $i); (@l[0] + 1); @r.n;
        ($b ? $i : $i); ($o ?? $i); ($o || $i); ($i && $i); ($i | 0); ($x | 0); ($i & $i); (~$i);
        ($i ^ $i); ($i << $i); ($i >> $i); ($i >>> 0); ($x >>> #i); Math.floor($x); Math.ceil($x);
        Math.round($x); Math.trunc($x); Math.sign($x); @c.n; @c.add($i); (@i++); (--@i); (+$b);
        (STEPS[$i] * 2); (RATES[$s] ?? 1); @l.push($i); @l.indexOf($i); $s.indexOf($s); (@i ** 2);
        $l.reduce((t, k) => t + k, $i); $l.reduce((t, k) => t - k); $l.findIndex((k) => k > $i);
        Math.max(...$l, $i); $s.split(",").length; ((k) => k + @i)($i); (() => (@i += 1))();
        (@r.tag?.length ?? 0); @r.tag.length; (@i = $i); ($b + $b); (@o + 1); $s.charCodeAt($i)""",
    "x": """($x + $x); ($x - $x); ($x * #x); ($x / $x); ($i / $i); ($x + $i); Math.abs($x); (-$x);
        Math.min($x, $x); Math.max($x, $i); Math.sqrt($x); ($x % #x); ($b ? $x : $x); (@x * @x);
        Number($s); (+$s); ($s * 1); parseInt($s, 10); ($x || $x); Number($o); Math.log($x); $i""",
    "b": """($i > $i); ($i <= $i); ($i === $i); ($i !== $i); (@i > #i); (@i !== 0); ($x > $x);
        ($x === $x); ($x >= $i); (@i >= 0 && @i < @l.length); (@l.length > #i); (!$s); (!$i); (!$b);
        (!$o); (!$x); ($b && $b); ($b || $b); ($o == null); ($o === undefined); ($o == $i);
        ($i > $o); ($o >= 0); ($s == $i); ($b == $i); ($s < $s); ($s === $s); $l.includes($i);
        @d.has($i); $s.includes($s); $s.startsWith($s); $s.endsWith($s); (@l === @l); (@c === @c);
        $l.some((k) => k > $i); $l.every((k) => k !== $i); Number.isInteger($x); Number.isNaN($x);
        Number.isFinite($x); (typeof $o === "number"); ("tag" in @r); /^a+$/.test($s)""",
    "s": """($s + $s); ($s + $i); $s.slice($i); $s.slice($i, $i); $s.substring($i); $s.trim();
        @s[$i].toUpperCase(); $s.charAt($i); $s.toUpperCase(); $s.replace(",", #s); String($o);
        ($s.split(",")[$i] ?? ""); `${@i}${@s}`; ($s || $s); $s.repeat($i % 4); $l.join(",");
        (typeof $o); (@r.tag ?? $s); $s.padStart($i % 5, #s)""",
    "l": """[$i]; [$i, $x]; $l.concat($l); $l.slice($i); $l.slice($i, $i); [...$l, $i];
        $l.reverse();
        $l.map((k) => k + $i); $l.map((k, at) => k * at); $l.filter((k) => k > $i); $l.sort();
        ($b ? $l : $l); [...@d.keys()]; Array.from($l); new Array($i % 4).fill($i);
        @l.splice($i, $i); [...new Set($l)]; $l.map((k) => (@i += k))""",
    "o": """$i; @d.get($i); ($b ? $i : null); ($o && $i); @l[$i]; @l.pop(); @l.shift(); $l.at($i);
        $l.find((k) => k > $i); STEPS[$i]; @r.tag?.length""",
    "d": "new Map([[$i, $i]]); new Map(@d); ($b ? @d : @d); @d.set($i, $i)",
    "r": "({ n: $i }); ({ ...@r, n: $i }); ({ n: $i, tag: $s }); ($b ? @r : @r)",
    "c": "new Box($i); ($b ? @c : @c)",
}
ACTIONS = """@i += $i; @i--; @i |= $i; @i >>= 1; @x += $x; @x /= $x; @s += $s; @o ??= $i; @o ||= $i;
    @l.push($i); @l.pop(); @l.shift(); @l.unshift($i); @l.length = 0; @l[0] = $i; @l.reverse();
    @l[@l.length] = $i; @l.splice($i, 1); @l.fill($i); @d.set($i, $i); @d.delete($i); @d.clear();
    @r.n = $i; @r.tag = $s; delete @r.tag; @c.n = $i; @c.add($i); [@i, @i] = [$i, $i];
    [@o, @i = 1] = $l; ({ n: @i } = @r); assert($b); assert($b || $b); assert($i >= 0);
    [@l][0].push($i); @l.forEach((k) => { @i += k });
    $l.forEach((k) => @l.length < 9 && @l.push(k))"""
LOOPS = """for (const K of [...@l]); for (const K of $l.slice()); for (const K of [...@d.values()]);
    for (let K = 0, n = $i % 6⁏ K < n⁏ K++); for (let K = @l.length - 1⁏ K >= 0⁏ K--);
    for (let K = 0⁏ K < @l.length && K < 9⁏ K += 2); for (const [, K] of [...@l].entries())"""


def generate(random, name):
    helper = Writer(random, ["i", random.choice("ilcr")])
    writer = Writer(random, random.choices([*"iiill", *TYPES], k=random.randint(1, 3)))
    before = ""
    if random.random() < 0.3:
        before = helper.function(f"{name}_helper", helper.block(1, 2))
        call = f"{name}_helper({', '.join('$' + kind for kind in helper.parameters.values())})"
        writer.forms["i"] = [*writer.forms["i"], *[call] * 8]
    body = writer.block(2, random.randint(2, 4))
    rows = [writer.sample() for _ in range(12)]
    first, last = writer.probe(name, before, body, rows)
    source = f"{before}export {writer.function(name, [*first, *body, *last])}"
    return Program(name, source, [writer.arguments(row) for row in rows])


@cache
def listed(forms):
    """Forms are set apart by semicolons, so one within a form is written in reverse."""
    return [form.strip().replace("⁏", ";") for form in forms.split(";")]


class Writer(Filler):
    def __init__(self, random, kinds):
        super().__init__(random, {kind: listed(FORMS[kind]) for kind in TYPES}, LITERALS)
        self.parameters = {self.declare(kind): kind for kind in kinds}
        self.loops = 0

    def function(self, name, body):
        taken = ", ".join(f"{each}: {TYPES[kind]}" for each, kind in self.parameters.items())
        result = self.variable("i") if name.endswith("helper") else f"[{', '.join(self.variables)}]"
        lines = [*body, f"return {result};"]
        return f"function {name}({taken}) {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def block(self, depth, length):
        return [line for _ in range(length) for line in self.statement(depth)]

    def inner(self, depth, *, in_loop=False):
        outer = dict(self.variables)
        self.loops += in_loop
        lines = self.block(depth - 1, self.random.randint(1, 2))
        self.loops -= in_loop
        self.variables = outer
        return [f"  {line}" for line in lines]

    def statement(self, depth):
        roll = self.random.random() * (1 if depth else 0.66)
        if roll < 0.34:
            kind = self.random.choice([*"ii", *self.variables.values(), *TYPES])
            value = self.expression(kind, 2)
            target = roll < 0.14 and self.variable(kind)
            return [f"{target or 'let ' + self.declare(kind)} = {value};"]
        if roll < 0.58:
            return [self.fill(listed(ACTIONS), 1) + ";"]
        if roll < 0.66:
            exits = ["return 0", "throw new Error()", *["break", "continue"] * 2 * bool(self.loops)]
            return [f"if ({self.expression('b', 1)}) {self.random.choice(exits)};"]
        if roll < 0.77:
            lines = [f"if ({self.expression('b', 2)}) {{", *self.inner(depth)]
            return [*lines, *(["} else {", *self.inner(depth)] if roll < 0.72 else []), "}"]
        if roll < 0.8:
            return self.switch(depth)
        if roll < 0.93:
            return self.loop(depth)
        lines = ["try {", *self.inner(depth), "} catch {", *self.inner(depth)]
        return [*lines, *(["} finally {", *self.inner(depth)] if roll < 0.95 else []), "}"]

    def switch(self, depth):
        lines = [f"switch ({self.expression('i', 1)}) {{"]
        for label in self.random.sample(["case 0", "case 1", "case 2", "default"], 2):
            ending = ["break;"] * (self.random.random() < 0.6)
            lines += [f"{label}: {{", *self.inner(depth), "}", *ending]
        return [*lines, "}"]

    def loop(self, depth):
        """The body reads a copy of the counter, so that it cannot keep the loop from ending."""
        outer, counter = dict(self.variables), f"k{self.loops}"
        if self.random.random() < 0.2:
            first = f"{{ let {counter} = 0; do {{"
            last = f"}} while (++{counter} < 4 && {self.expression('b', 1)}); }}"
        else:
            first, last = self.fill(listed(LOOPS), 1).replace("K", counter) + " {", "}"
        lines = [first, f"  let {self.declare('i')} = {counter};", *self.inner(depth, in_loop=True)]
        self.variables = outer
        return [*lines, last]

    def sample(self):
        """The source of each argument, or the position of an earlier one that is the same."""
        kinds, row = list(self.parameters.values()), []
        for position, kind in enumerate(kinds):
            is_alias = kinds.index(kind) < position and self.random.random() < 0.4
            row.append(kinds.index(kind) if is_alias else self.random.choice(LITERALS[kind]))
        return row

    def arguments(self, row):
        def value(position):
            source = row[position]
            if isinstance(source, int):
                return value(source)
            made = literal(source)
            if source.startswith("new Box"):
                made = Constructed(Ref(PATH, "Box"), Arguments((made.entries[0][1],)))
            is_shared = position in row and source.startswith(("[", "({", "new"))
            return Shared(f"v{position}", made) if is_shared else made

        return Arguments(tuple(map(value, range(len(row)))))

    def probe(self, name, before, body, rows):
        script = untyped(PRELUDE + before + self.function(name, body))
        for row in rows:
            given = (f"v{each}" if isinstance(each, int) else each for each in row)
            call = f"{name}({', '.join(f'v{at} = {each}' for at, each in enumerate(given))})"
            try:
                found = evaluate(call, script)
            except Thrown as error:
                assert "SyntaxError" not in str(error), script
                continue
            if found != 0:
                inputs = (literal(row[each] if isinstance(each, int) else each) for each in row)
                start, seen = _all_of(self.parameters, inputs), _all_of(self.variables, found.items)
                claim = f"!({seen})" if self.random.random() < 0.8 else seen
                return [f"const probed = {start};"], [f"if (probed) assert({claim});"]
        return [], []


@cache
def literal(source):
    return evaluate(source, untyped(PRELUDE))


def untyped(source):
    """Types stand only where this module writes them, so a replacement can erase them."""
    written = "|".join(map(re.escape, sorted(TYPES.values(), key=len, reverse=True)))
    source = re.sub(rf"(?<=[\dnk]): (?:{written})(?=[,);])|import .*|export ", "", source)
    return "const assert = (x) => { if (!x) throw x };" + source


def _all_of(names, found):
    return " && ".join(test for pair in zip(names, found, strict=True) for test in equals(*pair))
