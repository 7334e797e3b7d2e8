"""Run JavaScript on V8, and turn what it gives into conditions and witnesses."""

import atexit
import json
import math
import subprocess
from functools import cache

from deno import find_deno_bin

from provekit_lsp.ir.code import UNDEFINED
from provekit_lsp.ir.values import Collection, Mapping
from provekit_lsp.languages.typescript.printing import quoted, scalar

_DESCRIBE = """
const describe = (x) =>
  typeof x === "number" || x === undefined ? ["scalar", String(x)]
  : Array.isArray(x) ? ["array", Array.from(x, describe)]
  : x instanceof Set ? ["set", Array.from(x, describe)]
  : x instanceof Map ? ["map", Array.from(x, (pair) => pair.map(describe))]
  : x && typeof x === "object" ? ["object", Object.entries(x).map((pair) => pair.map(describe))]
  : ["plain", x];
"""
_SERVER = """
import { createInterface } from "node:readline";
import { runInNewContext } from "node:vm";
for await (const line of createInterface({ input: process.stdin })) {
  let reply;
  try {
    reply = [true, runInNewContext(JSON.parse(line), {}, { timeout: 2000 })];
  } catch (error) {
    reply = [false, String(error)];
  }
  console.log(JSON.stringify(reply));
}
"""
_ITEMS_TO_COMPARE = 5


class Thrown(Exception):
    pass


def evaluate(expression, prelude=""):
    """The value, as witnesses hold it. Raises `Thrown`, also for a run that takes too long."""
    return _value(json.loads(run(f"{_DESCRIBE}{prelude}; JSON.stringify(describe({expression}))")))


def run(script):
    """The text that a script ends with, in a context of its own."""
    engine = _engine()
    print(json.dumps(script), file=engine.stdin, flush=True)
    worked, text = json.loads(engine.stdout.readline())
    if not worked:
        raise Thrown(text)
    return text


@cache
def _engine():
    command = [find_deno_bin(), "eval", "--no-config", _SERVER]
    engine = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )
    atexit.register(engine.communicate)
    return engine


def equals(path, value):
    """Tests that hold of this value at `path`, in terms that the prover models closely."""
    match value:
        case Collection("list", items):
            kept = enumerate(items[:_ITEMS_TO_COMPARE])
            inner = [test for at, item in kept for test in equals(f"{path}[{at}]", item)]
            return [f"{path}.length === {len(items)}", *inner]
        case Collection(_, items):
            return [f"{path}.size === {len(items)}", *(f"{path}.has({scalar(k)})" for k in items)]
        case Mapping("dict", entries):
            inner = [t for key, item in entries for t in equals(f"{path}.get({scalar(key)})", item)]
            return [f"{path}.size === {len(entries)}", *inner]
        case Mapping(_, entries):
            return [test for key, item in entries for test in equals(_member(path, key), item)]
        case float() if math.isnan(value):
            return [f"{path} !== {path}"]
    return [f"{path} === {scalar(value)}"]


def _member(path, key):
    return f"{path}.{key}" if key.isidentifier() else f"{path}[{quoted(key)}]"


def _value(described):
    kind, content = described
    if kind == "scalar":
        number = math.nan if content == "undefined" else float(content)
        is_small = number.is_integer() and abs(number) <= 2**53
        return UNDEFINED if content == "undefined" else int(number) if is_small else number
    if kind in ("array", "set"):
        return Collection("list" if kind == "array" else kind, tuple(map(_value, content)))
    if kind in ("map", "object"):
        entries = tuple((_value(key), _value(item)) for key, item in content)
        return Mapping("dict" if kind == "map" else kind, entries)
    return content
