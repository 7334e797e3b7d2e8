"""Programs whose contracts speak of sums, order and every item. About half of them are wrong."""

from types import SimpleNamespace

from provekit_lsp.ir.values import Arguments, Collection
from tests.soundness.driver import Program


def _inputs(random):
    def items():
        return tuple(random.randint(-3, 6) for _ in range(random.choice((0, 1, 2, 3, 4, 7))))

    return [
        Arguments((Collection("list", items()), random.randint(0, 9), random.randint(1, 5)))
        for _ in range(60)
    ]


def _python(random, name):
    pick = random.choice
    item = pick(("x", "x", "x + 1", "n", "max(x, 0)", "-x", "x if x > 0 else 0"))
    test = pick(("True", "True", "x > 0", "x >= 0", "x != n", "len(out) != 3"))
    at = pick(("0", "1", "k", "n"))
    body = pick(
        (
            f"for x in xs:\n        if {test}: out.append({item})",
            f"for x in xs:\n        if {test}: out.append({item})\n        else: break",
            f"for x in xs:\n        out.append({item})\n        if {test}: out[0] += 1",
            f"for x in xs:\n        out.insert({at}, {item})",
            f"for _ in range(k - {pick('011')}):\n        out.append(n // k)\n"
            "        left -= n // k\n    out.append(left)",
            f"out = [{item} for x in xs if {test}]",
            f"out = xs[{at}:] + xs[:{pick((at, at, 'k'))}]",
            f"out = [n // k + (1 if i {pick(('<', '<', '<='))} n % k else 0) for i in range(k)]",
            f"out = [n // k] * (k - {pick('011')}) + [n - n // k * (k - 1)]",
            f"out = sorted(xs, reverse={pick(('True', 'False', 'n > 3'))})[{at}:]",
            f"out = sorted(xs)\n    if out: out[{pick(('0', '-1'))}] {pick('+-')}= 1",
            f"out = list(xs)\n    if len(out) > k: out[k] {pick('+-')}= n\n    out.append(n)",
            f"out = list(xs)\n    if out: out.append(out.pop({pick(('', '0'))}))",
            f"i = {pick('001')}\n    while i < len(xs):\n        x = xs[i]\n"
            f"        if {test}: out = out + [{item}]\n        i += {pick('112')}",
            f"out = [0] * len(xs)\n    for i in range({pick('001')}, len(xs)):\n"
            f"        x = xs[i]\n        out[i] = {item}",
            f"for x in xs:\n        if x not in {pick(('out', 'out', 'xs'))}: out.append({item})",
            f"for x in xs:\n        if {test}: return [{item}]",
            f"left = {pick('001')}\n    for x in xs:\n        left += {item}\n    out = [left]",
        )
    )
    claims = (
        "sum(__return__) == sum(xs)",
        "sum(__return__) == n",
        "sum(__return__) >= sum(xs)",
        "sum(__return__) == sum(xs) + len(xs)",
        "all(y >= 0 for y in __return__)",
        "all(y > 0 for y in __return__)",
        "all(__return__[i] <= __return__[i + 1] for i in range(len(__return__) - 1))",
        "all(__return__[i] >= __return__[i + 1] for i in range(len(__return__) - 1))",
        "all(y in xs for y in __return__)",
        "all(x in __return__ for x in xs if x > 0)",
        "all(y > 0 for y in __return__) or all(y <= 0 for y in __return__)",
        "any(x > 0 for x in xs) == (len(__return__) > 0)",
        "len(__return__) > 0 or not any(x > 0 for x in xs)",
        "all(i < len(__return__) and __return__[i] == xs[i] for i in range(len(xs)))",
        "len(set(__return__)) == len(__return__)",
        "__return__ == xs",
        "len(__return__) == 1 and __return__[0] == total(xs, len(xs))",
    )
    posts = "".join(f"    post: {each}\n" for each in random.sample(claims, 1))
    source = (
        f'def {name}(xs: list[int], n: int, k: int) -> list[int]:\n    """\n'
        f'    pre: n >= 0 and k > 0\n{posts}    """\n'
        f"    out: list[int] = []\n    left = n\n    {body}\n    return out\n"
    )
    return Program(name, source, _inputs(random))


def _typescript(random, name):
    pick = random.choice
    item, test = pick(("x", "x", "x + 1", "Math.abs(x)")), pick(("true", "x > 0", "x >= 0"))
    each = f"Math.{pick(('floor', 'floor', 'ceil'))}(n / k)"
    body = pick(
        (
            f"for (const x of xs) if ({test}) out.push({item});",
            f"for (const x of xs) {{ out.push({item}); if (out.length === 3) out[0] = -1; }}",
            f"out = [...xs].sort((a, b) => {pick(('a - b', 'b - a', 'a + b'))});",
            f"out = new Array(k).fill({each}); out[0] += n - {each} * {pick(('k', 'k', '2'))};",
            f"out = new Array(k).fill({pick((each, 'n / k'))});",
            f"out = xs.filter((x) => {test}).map((x) => {item});",
        )
    )
    claim = pick(
        (
            "result.reduce((a, b) => a + b, 0) === n",
            "result.reduce((a, b) => a + b, 0) <= n",
            "result.every((y) => y >= 0)",
            "result.every((y, i) => i === 0 || result[i - 1] <= y)",
            "result.every((y, i) => i === 0 || result[i - 1] >= y)",
            "result.every((y) => xs.some((x) => x === y))",
            "result.length > 0 || !xs.some((x) => x > 0)",
        )
    )
    source = (
        "/**\n * @requires Number.isInteger(n) && n >= 0 && n <= 1000\n"
        f" * @requires Number.isInteger(k) && k > 0 && k <= 1000\n * @ensures {claim}\n */\n"
        f"export function {name}(xs: number[], n: number, k: number): number[] {{\n"
        f"  let out: number[] = [];\n  {body}\n  return out;\n}}\n"
    )
    return Program(name, source, _inputs(random))


TOTAL = '''
def total(xs: list[int], count: int) -> int:
    """
    pre: 0 <= count <= len(xs)
    """
    return 0 if count == 0 else total(xs, count - 1) + xs[count - 1]
'''
PYTHON = SimpleNamespace(PATH="generated.py", PRELUDE=TOTAL, generate=_python)
TYPESCRIPT = SimpleNamespace(PATH="generated.ts", PRELUDE="", generate=_typescript)
