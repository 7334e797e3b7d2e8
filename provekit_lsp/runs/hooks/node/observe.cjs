// Records the arguments of a project's functions, for `provekit observe`. NODE_OPTIONS loads it.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { types } = require("node:util");
const vm = require("node:vm");
const { isMainThread } = require("node:worker_threads");
const { ownPath, wrapFunctions, wrapInside } = require("./wrap.cjs");

const MOST_LOOKS = 60;
const MOST_CALLS = 8;
const MOST_FUNCTIONS = 5000;
const MOST_NODES = 120;
const LONGEST_TEXT = 400;
const UNRECORDABLE = Symbol("unrecordable");

const functions = new Map();
const wrappers = new WeakMap();
/** How each instance of the project's classes was made. */
const recipes = new WeakMap();

function encode(value, budget) {
  const each = (item) => encode(item, budget);
  if (--budget.left < 0) throw UNRECORDABLE;
  if (value === undefined) return ["undefined"];
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (typeof value === "string" && value.length <= LONGEST_TEXT) return value;
  if (Array.isArray(value)) return ["list", Array.from(value, each)];
  if (recipes.has(value)) return recipes.get(value);
  // jest runs tests in a realm of their own, where `instanceof` fails.
  if (types.isSet(value)) return ["set", Array.from(value, each)];
  if (types.isMap(value)) return ["dict", Array.from(value, (entry) => entry.map(each))];
  const prototype = typeof value === "object" && Object.getPrototypeOf(value);
  if (!prototype || Object.getPrototypeOf(prototype)) throw UNRECORDABLE;
  const properties = Object.entries(Object.getOwnPropertyDescriptors(value));
  return ["object", properties.map(([name, property]) => [name, each(property.value)])];
}

/** Notes a call's arguments as they are now, and returns a function that writes them down. */
function prepare(file, name, given, instance) {
  try {
    const own = ownPath(file);
    const key = `${own} ${name}`;
    if (!functions.has(key) && functions.size < MOST_FUNCTIONS) {
      functions.set(key, { looks: 0, written: new Set() });
    }
    const seen = functions.get(key);
    if (!own || seen.looks++ >= MOST_LOOKS) return undefined;
    const receiver = recipes.get(instance);
    const line = JSON.stringify({ path: own, name, arguments: encodeAll(given), receiver });
    return () => write(seen.written, line);
  } catch {
    // Whatever goes wrong here, the user's program must behave as it would have.
    return undefined;
  }
}

const encodeAll = (given) => Array.from(given, (value) => encode(value, { left: MOST_NODES }));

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
function provekitWrap(file, name, original) {
  if (wrappers.has(original)) return wrappers.get(original);
  const wrapper = new Proxy(original, {
    apply(target, receiver, given) {
      const record = prepare(file, name, given, receiver);
      const result = Reflect.apply(target, receiver, given);
      record?.();
      return result;
    },
    construct(target, given, made) {
      const recipe = recipeOf(file, name, given);
      const instance = Reflect.construct(target, given, made === wrapper ? target : made);
      if (recipe && made === wrapper) recipes.set(instance, recipe);
      return instance;
    },
  });
  wrappers.set(original, wrapper).set(wrapper, wrapper);
  if (/^class\b/.test(Function.prototype.toString.call(original))) {
    for (const holder of [original, original.prototype]) wrapMethods(file, name, holder);
    original.prototype.constructor = wrapper;
  }
  return wrapper;
}

function recipeOf(file, name, given) {
  try {
    return ["new", [ownPath(file), name], encodeAll(given)];
  } catch {
    return undefined;
  }
}

function wrapMethods(file, owner, holder) {
  for (const [name, { value, writable }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
    if (writable && typeof value === "function" && name !== "constructor")
      holder[name] = provekitWrap(file, `${owner}.${name}`, value);
  }
}

globalThis.provekitWrap = provekitWrap;

/** For code that a bundler or a test runner loads by itself. */
globalThis.provekitObserve = (file, name, given) => prepare(file, name, given)?.();

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  return compile.call(this, wrapFunctions(source, file), file, ...rest);
};

// jest and vitest compile a module themselves, and hand the result to `vm`.
const { compileFunction, createContext, runInThisContext, Script } = vm;
const fileOf = (options) => options?.filename ?? "";
vm.createContext = (...given) => Object.assign(createContext(...given), { provekitWrap });
vm.compileFunction = (source, names, options) =>
  compileFunction(wrapFunctions(source, fileOf(options)), names, options);
vm.runInThisContext = (source, options) =>
  runInThisContext(wrapInside(source, fileOf(options)), options);
vm.Script = class extends Script {
  constructor(source, options) {
    super(wrapInside(source, fileOf(options)), options);
  }
};
Module.syncBuiltinESMExports();

// Hooks for ES modules run on a thread of their own, which loads this file too.
if (isMainThread) Module.register?.(pathToFileURL(path.join(__dirname, "wrap.cjs")));
