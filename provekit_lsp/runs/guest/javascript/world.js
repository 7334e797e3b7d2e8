// The world that a run sees: a pinned clock and random numbers, timers and a console.

const EPOCH = 1700000000000;
const MOST_OUTPUT = 1 << 20;
const requireBuiltIn = createRequire(process.platform === "win32" ? "C:\\a.js" : "/a.js");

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
performance.now = () => readClock() - EPOCH;
process.hrtime = Object.assign(() => [0, readClock() - EPOCH], { bigint: () => BigInt(readClock()) });

Math.random = () => {
  run.unsteady = true;
  run.random = (run.random * 48271) % 2147483647;
  return run.random / 2147483647;
};

const randomBytes = (size) => Buffer.from(Array.from({ length: size }, () => Math.random() * 256));
const randomUUID = () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(Math.random() * 16).toString(16));
const getRandomValues = (array) => (array.set(randomBytes(array.length)), array);
Object.assign(crypto, { randomUUID, getRandomValues });

function builtIn(name) {
  const real = requireBuiltIn(`node:${name}`);
  const randomInt = (low, high) => (high === undefined ? randomInt(0, low) : low + Math.floor(Math.random() * (high - low)));
  return name === "crypto" ? { ...real, randomBytes, randomUUID, getRandomValues, randomInt } : real;
}

function schedule(callback, delay, given, repeats) {
  const wait = Math.max(1, Number(delay) || 0);
  const number = run.timers.push({ due: run.now + wait, wait, repeats, fire: () => callback(...given) });
  const handle = { ref: () => handle, unref: () => handle, [Symbol.toPrimitive]: () => number };
  return handle;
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
  setImmediate: (callback, ...given) => schedule(callback, 0, given, false),
  clearImmediate: cancel,
  console: new Proxy({ assert: hooks.assertion }, { get: (known, name) => known[name] ?? print }),
});

process.nextTick = (callback, ...given) => queueMicrotask(() => callback(...given));

// Node has none of these, and some of them store data without a permission.
for (const name of ["caches", "CacheStorage", "Worker", "close", "postMessage", "name", "location"])
  Reflect.deleteProperty(globalThis, name) || Reflect.set(globalThis, name, undefined);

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
