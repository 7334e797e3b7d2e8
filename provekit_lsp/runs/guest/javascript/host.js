// The world that a run sees: a pinned clock and random numbers, timers, a console and assertions.

const EPOCH = 1700000000000;
const MOST_OUTPUT = 1 << 20;
const assertionErrors = new WeakSet();

function resetWorld(seed) {
  run.now = EPOCH + seed * 40000003250;
  run.random = 20240229 + seed * 7919;
}

/** Each reading is later than the last, so that a loop which waits for the clock ends. */
function readClock() {
  run.unsteady = true;
  return ++run.now;
}

Date.now = readClock;
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (target, given, made) =>
    Reflect.construct(target, given.length ? given : [readClock()], made),
  apply: (target) => String(new target(readClock())),
});
Object.defineProperty(globalThis, "performance", { value: { now: () => readClock() - EPOCH } });

Math.random = () => {
  run.unsteady = true;
  run.random = (run.random * 48271) % 2147483647;
  return run.random / 2147483647;
};

function schedule(callback, delay, given, repeats) {
  const wait = Math.max(1, Number(delay) || 0);
  return run.timers.push({ due: run.now + wait, wait, repeats, fire: () => callback(...given) });
}

/** Jumps to the next timer and fires it, if there is one. */
function fireTimer() {
  const waiting = run.timers.filter((timer) => timer.due);
  if (!waiting.length) return false;
  const timer = waiting.reduce((first, other) => (other.due < first.due ? other : first));
  hooks.tick();
  run.now = Math.max(run.now, timer.due);
  timer.due = timer.repeats && run.now + timer.wait;
  timer.fire();
  return true;
}

function cancel(handle) {
  if (run.timers[handle - 1]) Object.assign(run.timers[handle - 1], { due: 0, repeats: false });
}

function print(...values) {
  for (const value of values) run.written += typeof value === "string" ? value.length + 1 : 8;
  if (run.written > MOST_OUTPUT)
    throw halt(stopped("blocked", "it wrote more than 1 MB of output"));
}

Object.assign(globalThis, {
  setTimeout: (callback, delay, ...given) => schedule(callback, delay, given, false),
  setInterval: (callback, delay, ...given) => schedule(callback, delay, given, true),
  clearTimeout: cancel,
  clearInterval: cancel,
  structuredClone: (value) => deepCopy(value),
  console: new Proxy({ assert: hooks.assertion }, { get: (known, name) => known[name] ?? print }),
});

// These give other answers here than under Node or in a browser.
for (const type of [String, Number, BigInt, Date, Array]) {
  for (const name of Object.getOwnPropertyNames(type.prototype)) {
    if (/^(localeCompare|toLocale\w*String)$/.test(name)) {
      type.prototype[name] = () => hooks.decline(`it needs \`Intl\`, for \`${name}\``);
    }
  }
}

function watchMath(name, isFault, rule) {
  const original = Math[name];
  Math[name] = (...given) => {
    const made = original(...given);
    const site = run.calls[run.depth - 1];
    if (isNonFinite(made) && sites.has(site) && isFault(given, made)) {
      fault(rule, site, run.depth - 1, made, `Math.${name}(${given.join(", ")}) is ${made}`);
    }
    return made;
  };
}

for (const name of ["sqrt", "log", "log2", "log10", "log1p", "asin", "acos", "acosh", "atanh"]) {
  watchMath(name, (given) => Number.isFinite(given[0]), "domain-error");
}
watchMath(
  "pow",
  (given, made) => given.every(Number.isFinite) && (made !== made || !given[0]),
  "domain-error",
);
watchMath("max", (given) => !given.length, "empty-sequence");
watchMath("min", (given) => !given.length, "empty-sequence");

for (const [owner, name] of [
  [globalThis, "isNaN"],
  [globalThis, "isFinite"],
  [Number, "isNaN"],
  [Number, "isFinite"],
]) {
  const original = owner[name];
  owner[name] = (value) => {
    if (value !== value || (name === "isFinite" && isNonFinite(value))) forgiveFaults();
    return original(value);
  };
}

function assertionError(message) {
  const error = new Error(typeof message === "string" ? message : "the assertion is false");
  Object.assign(error, { name: "AssertionError", code: "ERR_ASSERTION" });
  assertionErrors.add(error);
  return error;
}

function ok(holds, message) {
  if (!holds) throw message instanceof Error ? message : assertionError(message);
}

function throwsIn(action) {
  const { depth } = run;
  try {
    action();
    return false;
  } catch (error) {
    hooks.caught(0, depth, error);
    return true;
  }
}

/** The module `node:assert`, or with `Object.is` for `same`, its strict form. */
function assertModule(same) {
  const made = (holds, message) => ok(holds, message);
  const relations = {
    equal: same,
    strictEqual: Object.is,
    deepEqual: (left, right) => deepEqual(left, right, same),
    deepStrictEqual: (left, right) => deepEqual(left, right, Object.is),
  };
  for (const [name, related] of Object.entries(relations)) {
    const negated = `not${name[0].toUpperCase()}${name.slice(1)}`;
    made[name] = (left, right, message) => ok(related(left, right), message);
    made[negated] = (left, right, message) => ok(!related(left, right), message);
  }
  return Object.assign(made, {
    ok,
    default: made,
    fail: (message) => ok(false, message),
    match: (text, pattern, message) => ok(pattern.test(text), message),
    throws: (action) => ok(throwsIn(action), "nothing was thrown"),
    doesNotThrow: (action) => void action(),
  });
}

const strictAssert = assertModule(Object.is);
const looseAssert = assertModule((left, right) => left == right || Object.is(left, right));
looseAssert.strict = strictAssert.strict = strictAssert;

const PROVIDED_MODULES = new Map([
  ["assert", looseAssert],
  ["assert/strict", strictAssert],
]);
