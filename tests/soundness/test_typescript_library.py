"""Every JavaScript library model, against the runtime.

Each call is run on sample arguments, and the prover must not rule out what the runtime did. In a
call, `$i` stands for a parameter of that kind, as in the generated programs.
"""

import random
import re
from pathlib import Path

import pytest

from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments
from provekit_lsp.languages import typescript
from tests.soundness import driver
from tests.soundness import typescript_programs as programs
from tests.soundness.javascript import Thrown, equals, evaluate

TYPES = {
    **programs.TYPES,
    "w": "any",
    "t": "string[]",
    "e": "Set<number>",
    "m": "Record<string, number>",
}
SAMPLES = {
    **programs.LITERALS,
    "i": ["0", "1", "2", "(-1)", "(-2)", "5", "1.5", "(-0.5)", "101"],
    "w": ["undefined", "null", '"2"', '"a"', '""', "true", "0", "(-1)", "2.5"],
    "t": ["[]", '[""]', '["a"]', '["", ""]', '["a", "b", "c"]'],
    "m": ["({})", "({ a: 0 })", "({ a: 1, b: 2 })"],
    "e": ["new Set()", "new Set([0])", "new Set([1, 2])"],
}
PRELUDE = f"""{programs.PRELUDE}
function odd(k) {{ return k > 1 ? Infinity : k < 0 ? -Infinity : NaN; }}
"""
RUNS_OF_A_CALL = 6

CALLS = r"""
$l.push($i); $l.push($i, ...$l); $l.unshift($i); $l.pop(); $l.shift(); $l.splice($i);
$l.splice($i, $i, 7); $l.fill($i); $l.fill(7, $i, $i); $l.reverse(); $l.toReversed(); $l.sort();
$l.sort((a, b) => a - b); $l.toSorted(); $l.at($i); $l.at(odd($i)); $l.slice($i, $w);
$l.slice(odd($i)); $l.concat($l); $l.concat($i); $l.concat($l, $l); $l.concat($w); [$l].flat();
$t.join($s); $l.join(); [...$l.keys()]; [...$l.entries()]; $l.includes($i);
[NaN].includes(odd($i));
$l.indexOf($i); $l.lastIndexOf($i); $l.find((k) => k > $i); $l.findIndex((k) => k > $i);
$l.findLast((k) => k < $i); $l.findLastIndex((k) => k < $i); $l.some((k) => k > $i);
$l.every((k) => k > $i); $l.forEach((k, at, all) => all.length < 9 && all.push(k));
$l.map((k, at, all) => all.pop()); $l.map((k, at, all) => all.push(k)); $l.map(String);
$l.filter((k, at, all) => all.push(k)); $l.filter(Boolean); $l.flatMap((k) => [k, k]);
$l.findIndex((k, at, all) => (all.pop(), k === undefined)); $l.reduce((t, k) => t * 2 + k, $i);
$l.reduce((t, k) => t - k); $l.reduceRight((t, k) => t * 2 + k, $i);
$l.reduceRight((t, k) => t - k);
new Array($i); new Array(odd($i)); Array($i).map(() => 1); Array($i).reduce((t) => t + 1, 0);
new Array(); Array.of($i); Array.from($s); Array.from($l, (k, at) => k + at); Array.from($e);
Array.from({ length: $i }, (_, at) => at); Array.from({ length: $i });
Math.abs($w); Math.abs(odd($i)); Math.sign($w); Math.floor($x); Math.ceil($x); Math.trunc($x);
Math.round($x); Math.round($i); Math.round(odd($i)); Math.max($i, $w); Math.max($i, odd($i), $x);
Math.max(...$l); Math.max(...$t); Math.min($i, odd($i)); Math.min($i, $i, $x); Math.min(...$l);
Math.min(...$t); Math.sqrt($x); Math.sqrt($w); Math.sqrt(odd($i)); Math.cbrt($x);
Math.hypot($x, $x);
Math.pow($i, $i); Math.exp($i); Math.log($x); Math.log2($i); Math.log10(odd($i)); Math.log1p($x);
Math.sin($x); Math.cos($x); Math.tan($x); Math.asin($x); Math.acos($x); Math.atan($x);
Math.atan2($x, $x); Math.random() < 1; [Math.E, Math.LN2, Math.LN10, Math.PI, Math.SQRT2];
Number.isInteger($w); Number.isSafeInteger($x); Number.isFinite($w); Number.isNaN(odd($i));
Number.parseInt($s, $i); Number.parseFloat($s); Number.parseFloat(odd($i)); Number($w); String($w);
[Number.EPSILON, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER, Number.MAX_VALUE];
[Number.MIN_VALUE, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]; Boolean($w); isNaN($w);
isFinite($w); parseInt($w); parseFloat($x); encodeURIComponent($s); decodeURIComponent($s);
$x.toFixed($i); $x.toPrecision($i); $x.toString(); $i.toString($i);
$s.at($i); $s.charAt($i); $s.charCodeAt($i); $s.codePointAt($i); $s.slice($i, $w); $s.concat($s);
$s.substring($i, $i); $s.substr($i, $i); $s.split($s); $s.split(/,*/); $s.split(/(x)?,/);
$s.split(",", $i); $s.includes($s); $s.startsWith($s); $s.startsWith($s, $i); $s.endsWith($s);
$s.indexOf($s); $s.indexOf($s, $i); $s.lastIndexOf($s); $s.search(/a/); $s.match(/(a)(b)?/);
$s.match(/a*/g); $s.localeCompare($s); $s.toString(); $s.trim(); $s.trimStart(); $s.trimEnd();
$s.toLowerCase(); $s.toUpperCase(); $s.normalize(); $s.repeat($i); $s.repeat(odd($i));
$s.padStart($i, $s); $s.padEnd($i); $s.replace($s, $s); $s.replace(/a/g, $s);
$s.replace(/a/, (k) => k + k); $s.replaceAll($s, $s); $s.replaceAll(/a/g, "$&$&");
String.fromCharCode($i); String.fromCodePoint($i); new RegExp("^a", "i").test($s); /a/.test($w);
/a/y.test($s); /(,)|b/.exec($s); /a/g.exec($s);
new Map(); new Map($d); new Map($l.map((k) => [k, k])); $d.get($i); $d.set($i, $i); $d.has($i);
$d.delete($i); $d.clear(); [...$d.keys()]; [...$d.values()]; [...$d.entries()];
$d.forEach((k, key, all) => all.delete(k)); new Set(); new Set($e); new Set($l); $e.add($i);
$e.has($i); $e.delete($i); $e.clear(); [...$e.values()]; $e.forEach((k, _, all) => all.add(7));
Object.is($w, $w); Object.is($i * 0, 0); Object.keys($l); Object.keys($r); Object.keys($w);
Object.keys($m); Object.values($m); Object.entries($m); Object.hasOwn($m, $s);
Object.values($r); Object.entries($r); Object.hasOwn($r, "tag"); JSON.stringify($l);
Date.now() > -1;
new Date($i).getTime(); new Date(odd($i)).getFullYear(); new Date($i).getMonth() > 99;
new Date($i).getDate() > 0; new Date($i).getDay() < 7; new Date($i).getHours() < 24;
new Date($i).getMinutes() < 60; new Date($i).getSeconds() < 60; new Date($i).toISOString();
$m.hasOwnProperty($s); Object.assign($r, $r, null); Object.assign({ a: 5 }, $m); new Array($w);
Array.from($s.matchAll(/(a)(b)?/g)); $s.match(/(?<k>b)?,/)?.groups.k; $s.match(/b/)?.index
"""

PROVEN = r"""
$l.push($i) > 0; $l.map((k) => k).length === l0.length; $l.filter((k) => k).length <= l0.length;
$l.concat($l).length >= l0.length; $l.indexOf($i) < l0.length; $l.toSorted().length === l0.length;
$l.slice(0, 2).length <= 2; $l.length === 0 || Math.max(...l0) >= l0[0];
Array.from({ length: 3 }, () => 1)[2] === 1; new Array(2).fill(7)[1] === 7;
$s.split(",").length > 0; $s.split(/\s+/).length > 0; $s.trim().length <= s0.length;
$s.padStart(2, "0").length >= 2; $s.lastIndexOf(".") < s0.length; $s.charAt($i).length < 2;
!/^\d+$/.test($s) || s0.length > 0; Math.abs($x) >= 0; Math.min($x, 1) <= 1; Math.ceil($x) >= x0;
Number.isInteger(Math.round($x)); Math.floor(Math.random() * 3) <= 3; Math.sqrt($x * x0) >= 0;
$d.set($i, 1).get(i1) === 1; $e.add($i).has(i1); new Set([1, 1, 2]).size === 2;
Object.keys($m).every((name) => m0[name] !== undefined);
Object.entries($m).every(([name, n]) => n !== undefined); Object.assign({}, $r).n === r0.n;
/(?<k>a)/.exec($s)?.groups.k !== ""; $s.replace(/a/, (k) => k[0].trim()).length >= 0
"""


def listed(calls):
    return [each.strip() for each in calls.split(";")]


def with_parameters(call):
    """The call with a name in each hole, and the kind of each name."""
    kinds = {}

    def named(hole):
        kinds[f"{hole[1]}{len(kinds)}"] = hole[1]
        return f"{hole[1]}{len(kinds) - 1}"

    return re.sub(r"\$([a-z])\b", named, call), kinds


def function(name, kinds, lines):
    taken = ", ".join(f"{each}: {TYPES[kind]}" for each, kind in kinds.items())
    return f"export function {name}({taken}) {{\n  " + "\n  ".join(lines) + "\n}\n"


def probes(name, call):
    """A function that denies, for each sample, what the runtime gave and left in the arguments."""
    call, kinds = with_parameters(call)
    chance = random.Random(call)
    rows = {tuple(chance.choice(SAMPLES[k]) for k in kinds.values()) for _ in range(RUNS_OF_A_CALL)}
    before, after, inputs = [], [], []
    for number, row in enumerate(sorted(rows)):
        given = [programs.literal(each) for each in row]
        inputs.append(Arguments(tuple(given)))
        script = f"(({', '.join(kinds)}) => [{call}, {', '.join(kinds)}])({', '.join(row)})"
        try:
            found = evaluate(script, programs.untyped(PRELUDE)).items
        except Thrown as error:
            assert re.match("TypeError|RangeError|InternalError", str(error)), error
            continue
        before.append(f"const is{number} = {all_of(kinds, given) or 'true'};")
        after.append(f"if (is{number}) assert(!({all_of(['result', *kinds], found)}));")
    lines = [*before, f"const result = {call};", *after, "return result;"]
    return driver.Program(name, function(name, kinds, lines), inputs)


def all_of(names, found):
    return " && ".join(test for pair in zip(names, found, strict=True) for test in equals(*pair))


@pytest.mark.parametrize("part", range(8))
def test_no_model_rules_out_what_the_runtime_does(part):
    made = [probes(f"m{at}", call) for at, call in enumerate(listed(CALLS)[part::8])]
    tally = driver.examine(programs.PATH, PRELUDE, made, driver.Tally())
    assert tally.faults == []
    assert tally.counts["gave up"] == 0
    assert tally.counts["failing runs"] > len(made)


@pytest.mark.parametrize("claim", listed(PROVEN))
def test_models_say_enough_to_prove(claim):
    claim, kinds = with_parameters(claim)
    source = PRELUDE + function("f", kinds, [f"const holds = {claim};", "assert(holds);"])
    checks = driver.File(programs.PATH, source).prove(Ref(programs.PATH, "f")).checks
    assert [each.verdict for each in checks if each.id.rule is Rule.ASSERTION] == [Verdict.PROVEN]


def test_every_model_is_called_above():
    called = set(re.findall(r"\w+", CALLS))
    for file in (Path(typescript.__file__).parent / "library").glob("*.model"):
        text = file.read_text(encoding="utf-8")
        names = re.findall(r"(?m)^(?:function|const) ([A-Z0-9_]+\b|[A-Za-z0-9]+)", text)
        helpers = {
            name
            for name in names
            if re.search(rf"[ (!]{name}\(", text.replace(f"function {name}", ""))
        }
        assert set(names) - helpers <= called or file.stem == "helpers", file.name
