// Records the arguments of a project's functions, for `provekit observe`. NODE_OPTIONS loads it.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { ownPath, wrapFunctions } = require("./wrap.cjs");

const MOST_LOOKS = 60;
const MOST_CALLS = 8;
const MOST_FUNCTIONS = 5000;
const MOST_NODES = 120;
const LONGEST_TEXT = 400;
const UNRECORDABLE = Symbol("unrecordable");

const functions = new Map();

function encode(value, budget) {
  const each = (item) => encode(item, budget);
  if (--budget.left < 0) throw UNRECORDABLE;
  if (value === undefined) return ["undefined"];
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (typeof value === "string" && value.length <= LONGEST_TEXT) return value;
  if (Array.isArray(value)) return ["list", Array.from(value, each)];
  if (value instanceof Set) return ["set", Array.from(value, each)];
  if (value instanceof Map) return ["dict", Array.from(value, (entry) => entry.map(each))];
  if (typeof value !== "object" || Object.getPrototypeOf(value) !== Object.prototype) {
    throw UNRECORDABLE;
  }
  const properties = Object.entries(Object.getOwnPropertyDescriptors(value));
  return ["object", properties.map(([name, property]) => [name, each(property.value)])];
}

/** Notes a call's arguments as they are now, and returns a function that writes them down. */
function prepare(file, name, given) {
  try {
    const own = ownPath(file);
    const key = `${own} ${name}`;
    if (!functions.has(key) && functions.size < MOST_FUNCTIONS) {
      functions.set(key, { looks: 0, written: new Set() });
    }
    const seen = functions.get(key);
    if (!own || seen.looks++ >= MOST_LOOKS) return undefined;
    const values = Array.from(given, (value) => encode(value, { left: MOST_NODES }));
    const line = JSON.stringify({ path: own, name, arguments: values });
    return () => write(seen.written, line);
  } catch {
    // Whatever goes wrong here, the user's program must behave as it would have.
    return undefined;
  }
}

function write(written, line) {
  if (written.has(line) || written.size >= MOST_CALLS) return;
  written.add(line);
  const spool = path.join(process.env.PROVEKIT_OBSERVE_SPOOL, `${process.pid}.jsonl`);
  try {
    fs.appendFileSync(spool, `${line}\n`);
  } catch {
    // The process has outlived `provekit observe`, and nobody is listening.
  }
}

/** A call is written down only once it has returned: tests also pass bad input on purpose. */
globalThis.provekitWrap = (file, name, original) =>
  new Proxy(original, {
    apply(target, receiver, given) {
      const record = prepare(file, name, given);
      const result = Reflect.apply(target, receiver, given);
      record?.();
      return result;
    },
  });

/** For code that a bundler or a test runner loads by itself. */
globalThis.provekitObserve = (file, name, given) => prepare(file, name, given)?.();

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  return compile.call(this, wrapFunctions(source, file), file, ...rest);
};

// Hooks for ES modules run on a thread of their own, which loads this file too.
if (isMainThread) Module.register?.(pathToFileURL(path.join(__dirname, "wrap.cjs")));
