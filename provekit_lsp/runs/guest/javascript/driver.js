// Builds a witness's values, makes its call, and says what came of it.

const MOST_ITEMS = 200;
const OUT_OF_STACK = "it ran out of stack";

/** The outcome for an error that says nothing about the code, or else null. */
function stopOf(error) {
  if (error instanceof Halt) return error.outcome;
  if (error === null && run.lastThrow?.error !== null)
    return stopped("memory", "it ran out of memory");
  if (!(error instanceof Error) || origins.has(error)) return null;
  const { message } = error;
  if (/out of memory|string too long|invalid string length/i.test(message)) {
    return stopped("memory", "it ran out of memory");
  }
  if (/call stack size|stack overflow/.test(message)) return stopped("memory", OUT_OF_STACK);
  const missing = error instanceof ReferenceError && /^'?(.*?)'? is not defined/.exec(message);
  return missing ? stopped("declined", `it needs \`${missing[1]}\`, which the runner lacks`) : null;
}

function ruleOf(error) {
  if (assertionErrors.has(error)) return "assertion";
  if (error instanceof RangeError)
    return /division by zero/i.test(error.message) ? "division-by-zero" : "domain-error";
  if (error instanceof ReferenceError) return "unbound-variable";
  if (!(error instanceof TypeError)) return null;
  if (/empty array/i.test(error.message)) return "empty-sequence";
  if (/\b(null|undefined)\b|convert to object/i.test(error.message)) return "null-dereference";
  // With the declared types in hand, a missing function is one that this engine lacks.
  return /not a (function|constructor)/.test(error.message) ? null : "type-error";
}

function describe(error) {
  const stop = run.halted?.outcome ?? stopOf(error);
  if (stop) return stop;
  const names = [];
  for (let type = Object.getPrototypeOf(Object(error)); type; type = Object.getPrototypeOf(type)) {
    names.push(type.constructor?.name);
  }
  const isError = error instanceof Error;
  const exception = isError && assertionErrors.has(error) ? error.name : names[0];
  const message = isError ? String(error.message).slice(0, 300) : brief(error);
  return { ...originOf(error), exception, bases: names.slice(1, -1), message };
}

function originOf(error) {
  if (origins.has(error)) return origins.get(error);
  if (run.lastThrow && Object.is(run.lastThrow.error, error)) return run.lastThrow.origin;
  const link = brokenLink(error);
  if (link) return link;
  // The engine threw it, within the latest call, or else in the entry's own code.
  const site = run.depth ? run.calls[run.depth - 1] : run.entered[0];
  if (!sites.has(site)) return { kind: "rejected", reason: brief(error) };
  const { place, claim, composed } = sites.get(site);
  // A pattern that the code put together is its own to get right, unlike one that it was handed.
  const rule = composed && error instanceof SyntaxError ? "domain-error" : ruleOf(error);
  // Outside any call, this may just as well come from looking at the result, such as a proxy.
  if (rule === "type-error" && !run.depth) return failure(null, place, 0);
  if (claim && rule === "assertion") return brokenPrecondition(claim, run.depth - 1, []);
  return failure(rule, place, Math.max(0, run.depth - 1));
}

/** The failure of the latest read in an optional chain, if that is what the engine threw. */
function brokenLink(error) {
  const read = error instanceof TypeError && /^cannot read property '(.*)' of (\w+)$/s.exec(error.message);
  if (!read || !run.lastLink) return null;
  const { site, depth, key } = run.lastLink;
  if (Object(key) === key || String(key) !== read[1]) return null;
  const { place, subject } = sites.get(site);
  return failure("null-dereference", place, depth, { values: [[subject, read[2]]] });
}

/** One run of a witness. It is a generator, which yields each promise that it has to wait for. */
class Call {
  stage = "entry";
  step = null;
  #shared = new Map();

  *make({ entry, invariants, receiver: recipe, arguments: [given], then }, showsReceiver) {
    const invoke = this.#entry(entry);
    this.stage = "receiver";
    const receiver = yield* this.#value(recipe, true);
    Object.assign(this, { stage: "arguments", step: null });
    const values = yield* this.#values(given);
    const later = [];
    for (const [name, [each]] of then) later.push([name, yield* this.#values(each)]);
    const inputs = receiver === null ? values : [receiver, ...values];
    this.stage = "call";
    run.coverage = new Set(Array.from(run.coverage, (site) => ~site));
    const first = yield* finish(invoke(receiver, values), inputs);
    const subject = entry.role === "constructor" ? first : receiver;
    if (subject && entry.public) checkInvariants(invariants, subject, entry.place);
    const results = [];
    for (const [name, each] of later) {
      const method = name ? first?.[name] : first;
      if (typeof method !== "function") return { kind: "rejected", reason: "it gave no function" };
      results.push(yield* finish(method.apply(name ? first : undefined, each), inputs));
    }
    const shown = {
      result: snapshot(later.length ? results : first),
      arguments: snapshot(showsReceiver ? inputs : values),
    };
    failOnEscape([shown.result, shown.arguments]);
    return { kind: "returned", ...shown };
  }

  #entry({ path, name, place, role, owner }) {
    if (role === "constructor") {
      const cls = reach(...owner, place[1]);
      return (_, values) => new cls(...values);
    }
    const plain = name.replace(/(?<!\.)#\d+$/, "");
    const at = plain.lastIndexOf(".");
    const member = plain.slice(at + 1);
    if (at < 0 || plain === "module.exports") {
      const target = reach(path, plain, place[1]);
      return (_, values) => target(...values);
    }
    const holder = reach(path, plain.slice(0, at), place[1]);
    const access = { getter: "get", setter: "set" }[role] ?? "call";
    if (member.startsWith("#")) {
      const use = { get: "", set: "= values[0]", call: "(...values)" }[access];
      const target = lent.get(holder)(`(self, values) => self.${member} ${use}`);
      return (receiver, values) => target(receiver ?? holder, values);
    }
    return (receiver, values) => {
      // The method that stands at this place is wanted, even if the receiver overrides it.
      const own = receiver && Object.getOwnPropertyDescriptor(holder.prototype ?? {}, member);
      const target = own?.[access] ?? own?.value;
      return target
        ? target.apply(receiver, values)
        : takeStep(receiver ?? holder, member, access, values);
    };
  }

  *#construct({ class: cls, arguments: given, steps, invariants, place }, isReceiver) {
    const made = new (reach(...cls))(...(yield* this.#prepare(0, given, isReceiver)));
    checkInvariants(invariants, made, place);
    for (const [index, step] of steps.entries()) {
      if (run.faults.length) failOnEscape([snapshot(made)]);
      const values = yield* this.#prepare(index + 1, step.arguments, isReceiver);
      yield* finish(takeStep(made, step.name, step.access, values), values);
      checkInvariants(invariants, made, step.place);
    }
    if (run.faults.length) failOnEscape([snapshot(made)]);
    run.faults = [];
    return made;
  }

  *#prepare(step, [given], isReceiver) {
    const { stage } = this;
    this.stage = "arguments";
    const values = yield* this.#values(given);
    Object.assign(this, { stage, step: isReceiver ? step : this.step });
    return values;
  }

  *#values(items) {
    const values = [];
    for (const item of items) values.push(Array.isArray(item) ? yield* this.#value(item) : item);
    return values;
  }

  *#value(value, isReceiver = false) {
    if (!Array.isArray(value)) return value;
    const [tag, first, second] = value;
    switch (tag) {
      case "list":
      case "tuple":
      case "deque":
        return yield* this.#values(first);
      case "set":
        return new Set(yield* this.#values(first));
      case "iterator":
        return (yield* this.#values(first)).values();
      case "dict":
      case "object": {
        const entries = [];
        for (const entry of first) entries.push(yield* this.#values(entry));
        return tag === "dict" ? new Map(entries) : Object.fromEntries(entries);
      }
      case "shared":
        if (!this.#shared.has(first))
          this.#shared.set(first, yield* this.#value(second, isReceiver));
        return this.#shared.get(first);
      case "new":
        return yield* this.#construct(first, isReceiver);
      case "enum":
        return reach(...first)[second];
      case "callback":
      case "async callback": {
        const result = yield* this.#value(first);
        const give = (...given) => (second === null || second >= given.length ? result : given[second]);
        return tag === "callback" ? give : async (...given) => give(...given);
      }
      case "source":
        return new Function(`return (${first})`)();
      case "bytes":
        return Uint8Array.from(first.match(/../g) ?? [], (pair) => parseInt(pair, 16));
      case "int":
        return first.startsWith("-") ? -Number(first.slice(1)) : Number(first);
      case "float":
        return Number(first);
      default:
        return undefined;
    }
  }
}

/** What a dotted name means in a module. */
function reach(path, name, offset = -1) {
  const [first, ...rest] = name.replace(/#\d+/g, "").split(".");
  const root = moduleAt(path).definition(first === "default" ? "$$default" : first, offset);
  const found = rest.reduce((holder, member) => holder?.[member], root);
  if (Object(found) === found) return found;
  throw halt(stopped("not-loaded", `loading ${path} does not define ${name}`));
}

function takeStep(subject, name, access, values) {
  run.depth = 0;
  if (access === "get") return subject[name];
  return access === "set" ? void (subject[name] = values[0]) : subject[name](...values);
}

/** Awaits a promise, and drains a generator. */
function* finish(made, inputs) {
  let value = made instanceof Promise ? yield made : made;
  const tag = outside.has(value) ? "" : value?.[Symbol.toStringTag];
  if (/Generator$|Iterator/.test(tag) && !inputs.includes(value)) {
    const iterator = value;
    for (value = []; value.length < MOST_ITEMS;) {
      run.depth = 0;
      const next = tag === "AsyncGenerator" ? yield iterator.next() : iterator.next();
      if (next.done) break;
      value.push(next.value);
    }
  }
  run.depth = 0;
  return value;
}

const compiledInvariants = new Map();

function checkInvariants(invariants, subject, place) {
  for (const [path, text] of run.contracts ? invariants : []) {
    const key = `${path}\n${text}`;
    const compile = () => {
      const source = `function () { return (${text}\n); }`;
      const evaluate = text.includes(".#") && lent.get(subject.constructor);
      compiledInvariants.set(
        key,
        evaluate ? evaluate(`(${source})`) : moduleAt(path).compile(source),
      );
      return compiledInvariants.get(key);
    };
    const holds = () => (compiledInvariants.get(key) ?? compile()).call(subject);
    const fields = fieldsOf(subject).filter(([name]) => new RegExp(`this\\.${name}\\b`).test(text));
    const shown = Object.fromEntries(fields.map(([name, value]) => [`this.${name}`, value]));
    checkClaim({ rule: "invariant", text, place }, 0, holds, shown);
  }
}

/** Fails on the first NaN or infinity that the code made, if one shows in these snapshots. */
function failOnEscape(snapshots) {
  if (!run.faults.length) return;
  const text = snapshots.flat(2).join(" ");
  const escapes = ({ made }) =>
    text.includes("NaN") || (made === made && text.includes("Infinity"));
  const found = run.faults.find(escapes);
  if (found) throw halt(found.outcome);
}

function* runScript({ script, path, result, counted }, report) {
  addSites(script.sites);
  const [countedPath, , end] = counted ?? [];
  run.onEnter = (site) => {
    const { place, function: heading } = sites.get(site);
    if (place[0] === countedPath && heading[0] <= end && end <= heading[1]) report.calls++;
  };
  const body = `{ ${script.code}\n; return JSON.stringify(${result || "undefined"}); }`;
  report.data = (yield moduleAt(path).compile(`async (assert) => ${body}`)(strictAssert)) ?? "";
  return { kind: "returned", result: snapshot(undefined), arguments: snapshot([]) };
}

/** The run that is waiting for a promise. */
let current = null;

function start(job, options) {
  run = newRun(options.steps);
  run.contracts = options.contracts;
  resetWorld(options.seed);
  const call = new Call();
  if (job.script) call.stage = "call";
  const report = { calls: 0 };
  if (options.absent) {
    const wanted = String(options.absent);
    run.absent = { has: (site) => String(placeOf(site)) === wanted };
  }
  current = {
    call,
    report,
    steps: job.script ? runScript(job, report) : call.make(job, options.shows_receiver),
    outcome: null,
  };
  resume("next");
  return current.outcome && conclude();
}

function resume(method, value) {
  const active = current;
  try {
    const next = active.steps[method](value);
    if (next.done) active.outcome = run.halted?.outcome ?? next.value;
    else
      next.value.then(
        (v) => active === current && resume("next", v),
        (e) => active === current && resume("throw", e),
      );
  } catch (error) {
    active.outcome = describe(error);
  }
}

/** Called whenever the engine has no more jobs to run. */
function advance() {
  try {
    if (!current.outcome && fireTimer()) return null;
    current.outcome ??=
      run.halted?.outcome ?? stopped("time", "it waits for something that never happens");
  } catch (error) {
    current.outcome = describe(error);
  }
  return conclude();
}

function conclude() {
  const { call, report } = current;
  let outcome = { ...current.outcome, step: call.step };
  if (call.stage === "entry" && outcome.kind === "stopped") {
    outcome.cause = "not-loaded";
  } else if (call.stage === "arguments" && outcome.kind === "failed") {
    outcome = { kind: "rejected", reason: "an argument could not be built" };
  }
  return {
    ...report,
    outcome,
    spoilt: outcome.cause === "memory",
    coverage: [...run.coverage],
    operands: [...run.operands],
    falsy: [...run.falsy].map(placeOf),
    absorbed: [...run.absorbed, ...run.faults].map((each) => each.outcome.place),
    unsteady: run.unsteady,
  };
}

function load(needs) {
  for (const [path, name] of needs) {
    try {
      const module = moduleAt(path);
      if (name.startsWith("\n")) module.resolve(name.slice(1));
      else module.demand(name);
    } catch {
      // The child that needs it will meet the same failure, and report it.
    }
  }
  loadedNeeds.length = 0;
}

function files(paths) {
  const found = new Set(paths);
  for (const path of found) modules.get(path)?.questions.forEach((question) => found.add(question));
  return [...found];
}

const loaded = () => loadedNeeds;
const entered = () => [...everEntered].map(placeOf);
const COMMANDS = { start, advance, load, files, loaded, entered };

function command(text) {
  const [name, ...given] = JSON.parse(text);
  return JSON.stringify(COMMANDS[name](...given) ?? null);
}
