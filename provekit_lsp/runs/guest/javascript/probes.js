// What instrumented code calls as it runs. The scripts of this folder share one scope.

const MOST_OPERANDS = 32;
const MOST_CALLS = 16;
const WATCHED_STEPS = 10000;
const WATCHED_DEPTH = 200;

/** The place of each probe, and what else is known there, by the probe's number. */
const sites = new Map();
/** The functions that have ever been called in this process. */
const everEntered = new Set();
/** Where each thrown object came from. */
const origins = new WeakMap();

function newRun(steps) {
  return {
    steps,
    depth: 0,
    calls: [],
    entered: [],
    coverage: new Set(),
    operands: new Set(),
    falsy: new Set(),
    absent: new Set(),
    lists: new Map(),
    faults: [],
    absorbed: [],
    timers: [],
    now: 0,
    random: 1,
    written: 0,
    unsteady: false,
    contracts: true,
    halted: null,
    watch: null,
    lastThrow: null,
    lastLink: null,
    rethrown: null,
    onEnter: null,
    standIns: false,
    given: Object.create(null),
    asked: new Map(),
    rounds: new Map(),
    listed: [],
    touched: "",
    guessed: false,
    gaveEmpty: false,
    view: newView(),
  };
}

let run;
let kept;

/** Ends a run with an outcome. Every later step throws it again, so that `catch` cannot hold it. */
class Halt {
  constructor(outcome) {
    this.outcome = outcome;
  }
}

function halt(outcome) {
  run.halted ??= new Halt(outcome);
  run.steps = 0;
  return run.halted;
}

const stopped = (cause, detail) => ({ kind: "stopped", cause, detail });
const placeOf = (site) => sites.get(site).place;

function failure(rule, place, depth, more) {
  const calls = run.calls.slice(0, Math.min(depth, MOST_CALLS)).filter((site) => sites.has(site));
  return { kind: "failed", rule, place, calls: calls.map(placeOf), values: [], ...more };
}

/** A broken precondition is the fault of the call that led to the function at `depth`. */
function brokenPrecondition(claim, depth, values) {
  if (depth === 0) return { kind: "rejected", claim };
  return failure("precondition", placeOf(run.calls[depth - 1]), depth - 1, { claim, values });
}

function overrun() {
  if (run.halted || run.watch) throw halt(stopped("time", "it took too many steps"));
  run.watch = new Watch();
  run.steps = WATCHED_STEPS;
}

/** Notes a NaN or an infinity that the code has made. It is a failure only if it escapes. */
function fault(rule, site, depth, made, message, value) {
  if (run.faults.length >= 8) return;
  const { place, subject } = sites.get(site);
  const values = subject && value !== undefined ? [[subject, value]] : [];
  run.faults.push({ made, outcome: failure(rule, place, depth, { message, values }) });
}

/** The code has looked for a NaN or an infinity and found one, so its author expected it. */
function forgiveFaults() {
  run.absorbed.push(...run.faults.splice(0));
}

const isNonFinite = (value) => typeof value === "number" && value - value !== 0;

function note(value) {
  const isSmall = typeof value === "string" ? value.length <= 60 : typeof value === "number";
  if (isSmall && !isNonFinite(value)) run.operands.add(value);
}

function comparison(name, compare) {
  return (left, right) => {
    if (outside.has(left) || outside.has(right)) return comparedTo(name, left, right);
    const answer = compare(left, right);
    if (run.operands.size < MOST_OPERANDS) {
      note(left);
      note(right);
    }
    if (run.watch) run.watch.decisions.push([name, answer, operandOf(left), operandOf(right)]);
    if (run.faults.length && isNonFinite(left) && isNonFinite(right)) forgiveFaults();
    return answer;
  };
}

function test(site, tested) {
  const isStandIn = typeof tested === "function" && outside.has(tested);
  const value = isStandIn ? truthOf(tested, sites.get(site)?.cleans) : tested;
  run.coverage.add(value ? site + 1 : site);
  if (run.watch) {
    run.watch.decisions.push([site, !!value, typeof value === "number" ? operandOf(value) : 0, 0]);
  }
  return !!value;
}

function defined(site, depth, value) {
  if (value !== undefined && value !== null) return value;
  const { place, subject, member } = sites.get(site);
  // Code that catches this may read the message, so it is V8's.
  const reading = `Cannot read properties of ${value} (reading '${member}')`;
  const error = new TypeError(member ? reading : `${subject} is ${value}`);
  const values = [[subject, String(value)]];
  origins.set(error, failure("null-dereference", place, depth, { values }));
  throw error;
}

function checkClaim(about, depth, holds, shown) {
  if (!run.contracts || evaluateClaim(about.text, holds)) return;
  const values = Object.entries(shown).map(([name, value]) => [name, brief(value)]);
  if (about.rule === "precondition") throw halt(brokenPrecondition(about.text, depth, values));
  throw halt(failure(about.rule, about.place, depth, { claim: about.text, values }));
}

/** Claims are off while one is evaluated, since it may call the very function that it is about. */
function evaluateClaim(text, evaluate) {
  const { depth, calls } = run;
  run.contracts = false;
  run.calls = [...calls];
  try {
    return evaluate();
  } catch (error) {
    throw halt(stopped("declined", `the contract \`${text}\` threw ${error?.name}`));
  } finally {
    Object.assign(run, { contracts: true, depth, calls });
  }
}

/** The functions that top-level code has handed to a framework, by the place of their route. */
const handlers = new Map();

/** The evaluators that classes with private names have lent. */
const lent = new WeakMap();

const hooks = {
  enter(site) {
    everEntered.add(site);
    run.coverage.add(site);
    if (--run.steps < 0) overrun();
    if (run.depth > WATCHED_DEPTH) run.watch ??= new Watch();
    run.onEnter?.(site);
    run.entered[run.depth] = site;
    return run.depth;
  },
  at(site, depth, value) {
    run.calls[depth] = site;
    run.depth = depth + 1;
    return value;
  },
  after(depth, value) {
    run.depth = depth;
    return value;
  },
  calm: () => !run.watch,
  tick() {
    if (--run.steps < 0) overrun();
    return !run.watch;
  },
  start: (site, depth) => run.watch?.skip(site, depth),
  loop: (site, depth, readers) => run.watch.loop(site, depth, readers),
  recur: (site, depth, readers) => run.watch.recur(site, depth, readers),
  over(site, depth, items) {
    run.lists.set(site, isArray(items) && !run.watch ? { items, depth } : null);
    return outside.has(items) ? itemsOf(items) : defined(site, depth, items);
  },
  item(site) {
    run.coverage.add(site);
    if (--run.steps < 0) overrun();
    if (run.watch && run.lists.get(site)) run.watch.round(site, run.lists.get(site));
  },
  test,
  /** The truth test of a name, field or index, which may have been meant as a test for absence. */
  present(site, value) {
    if (test(site, value)) return true;
    if (value !== 0 && value !== false) return false;
    run.falsy.add(site);
    return run.absent.has(site);
  },
  nullable: (value) => believeMissing(value),
  isOutside: (value) => outside.has(value),
  typed: (value) => typeOf(value),
  truth: (value) => (outside.has(value) ? truthOf(value) : value),
  listed: () => run.listed.length,
  /** A stand-in has no keys to copy, so an object that it was spread into inherits its members. */
  merged: (since, made) =>
    run.listed.length > since ? Object.setPrototypeOf(made, prototypeOf(run.listed[since])) : made,
  parser: (schema) => parserOf(schema),
  keep: (value) => (kept = value),
  kept: () => kept,
  pass: (value) => value,
  none: Object.freeze([]),
  operand(value) {
    if (outside.has(value)) guess(outside.get(value).reason);
    if (run.operands.size < MOST_OPERANDS) note(value);
    if (run.watch) run.watch.decisions.push(["switch", true, String(operandOf(value)), 0]);
    return value;
  },
  lt: comparison("<", (left, right) => left < right),
  le: comparison("<=", (left, right) => left <= right),
  gt: comparison(">", (left, right) => left > right),
  ge: comparison(">=", (left, right) => left >= right),
  eq: comparison("==", (left, right) => left == right),
  ne: comparison("!=", (left, right) => left != right),
  same: comparison("===", (left, right) => left === right),
  differs: comparison("!==", (left, right) => left !== right),
  defined,
  link(site, depth, key) {
    run.lastLink = { site, depth, key };
    return key;
  },
  number(site, depth, value) {
    if (value === undefined) fault(sites.get(site).undefined, site, depth, NaN, "it is undefined");
    // Text that is no number is refused with a NaN, but arithmetic at once leaves no place to test.
    else if (value !== value && sites.get(site).parses && !run.touched) {
      fault("domain-error", site, depth, NaN, "it gives NaN");
    }
    return value;
  },
  divide: (site, depth, left, right) =>
    quotient(site, depth, left, right, left / usable(site, depth, right)),
  modulo: (site, depth, left, right) =>
    quotient(site, depth, left, right, left % usable(site, depth, right)),
  /** For `/=` and `%=`, which then do the division themselves. */
  divisor(site, depth, left, right) {
    if (isZero(right) && !isNonFinite(left)) {
      fault("division-by-zero", site, depth, Infinity, "division by zero", String(right));
    }
    return usable(site, depth, right);
  },
  power(site, depth, left, right) {
    const made = left ** right;
    if (
      Number.isFinite(left) &&
      Number.isFinite(right) &&
      (made !== made || (left === 0 && right < 0))
    ) {
      fault(left ? "domain-error" : "division-by-zero", site, depth, made, `it gives ${made}`);
    }
    return made;
  },
  thrown(site, depth, error) {
    const origin = failure(null, placeOf(site), depth, { explicit: true });
    if (Object(error) !== error) run.lastThrow = { error, origin };
    else if (!origins.has(error)) origins.set(error, origin);
    return error;
  },
  passing(error) {
    const isOwn = Object(error) === error && !run.halted && !stopOf(error);
    if (isOwn) origins.set(error, originOf(error));
    return error;
  },
  caught(site, depth, error) {
    const stop = stopOf(error);
    if (run.halted || (stop && stop.detail !== OUT_OF_STACK)) throw halt(stop);
    const origin = Object(error) === error && origins.get(error);
    run.rethrown = origin?.rule === "null-dereference" && sites.get(site).rethrows ? error : null;
    run.coverage.add(site);
    run.depth = depth;
  },
  handler(site, handler) {
    handlers.set(String(placeOf(site)), handler);
    return handler;
  },
  optional: (value, absent) =>
    outside.has(value) && choose(outside.get(value).name, ["...", String(absent)]) ? absent : value,
  claim: checkClaim,
  old: (read) => (run.contracts ? evaluateClaim("old()", () => deepCopy(read())) : undefined),
  lend: (cls, evaluate) => lent.set(cls, evaluate),
  element: (...given) => element(...given),
  decorate: (...given) => decorate(...given),
  meta: () => ({ env: environment, url: "file:///project/a.js", dirname: "/project" }),
  assertion(holds, message) {
    if (holds) return;
    const text = typeof message === "string" ? message : "the assertion is false";
    throw halt(describe(new (builtIn("assert").AssertionError)({ message: text })));
  },
  decline: (detail) => hooks.stop("declined", detail),
  stop(cause, detail) {
    throw halt(stopped(cause, detail));
  },
};

/**
 * Applies a decorator, and gives the class. `key` is that of a method, if it decorates one.
 * A framework's is taken to register what it decorates and leave it alone.
 */
function decorate(cls, holder, key, decorator) {
  if (outside.has(decorator)) return cls;
  if (key === undefined) {
    const made = decorator(cls, { kind: "class", name: cls.name });
    return typeof made === "function" && !outside.has(made) ? made : cls;
  }
  const property = Object.getOwnPropertyDescriptor(holder, key);
  // The standard's decorators take two arguments, and TypeScript's earlier ones three.
  if (decorator.length === 2 && property?.value) {
    const context = { kind: "method", name: key, static: holder === cls, addInitializer() {} };
    holder[key] = decorator(property.value, context) ?? property.value;
  } else {
    const made = decorator(holder, key, property) ?? property;
    if (made && !outside.has(made)) Object.defineProperty(holder, key, made);
  }
  return cls;
}

/** Unlike a number, a bigint of zero throws. */
function usable(site, depth, divisor) {
  if (divisor !== 0n) return divisor;
  const error = new RangeError("division by zero");
  origins.set(error, failure("division-by-zero", placeOf(site), depth));
  throw error;
}

const isZero = (value) => value === 0 || value === null || value === false;

function quotient(site, depth, left, right, made) {
  if (isNonFinite(made) && isZero(right) && !isNonFinite(left)) {
    fault("division-by-zero", site, depth, made, `it gives ${made}`, String(right));
  }
  return made;
}

for (const [name, hook] of Object.entries(hooks)) {
  Object.defineProperty(globalThis, `$$${name}`, { value: hook });
}
