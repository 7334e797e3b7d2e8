// Builds a witness's values, makes its call, and says what came of it.

const MOST_ITEMS = 200;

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
    yield* mount(() => invoke(receiver, values));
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
    if (name.includes(" ")) {
      moduleAt(path).runAt(place[1]);
      const handler = handlers.get(String(place));
      if (!handler) throw halt(stopped("not-loaded", `loading ${path} does not define ${name}`));
      return (_, values) => handler(...values);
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
    for (const item of items) values.push(isArray(item) ? yield* this.#value(item) : item);
    return values;
  }

  *#value(value, isReceiver = false) {
    if (!isArray(value)) return value;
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
      case "outside":
        return outsideValue(first, second);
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
  if (outside.has(found)) throw halt(stopped("not-loaded", outside.get(found).reason));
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
  let value = !outside.has(made) && made instanceof Promise ? yield made : made;
  const tag = value?.[Symbol.toStringTag];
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
  report.data = (yield moduleAt(path).compile(`async (assert) => ${body}`)(builtIn("assert").strict)) ?? "";
  return { kind: "returned", result: snapshot(undefined), arguments: snapshot([]) };
}

/** The run that is waiting for a promise. */
let current = null;

function start(job, options) {
  run = newRun(options.steps);
  Object.assign(run, { contracts: options.contracts, standIns: options.stand_ins });
  Object.assign(run.given, job.given);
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

function runJob(job, options) {
  runSeconds = options.seconds;
  arm(runSeconds);
  start(job, options);
  for (runMicrotasks(); !current.outcome; runMicrotasks()) {
    try {
      if (fireTimer()) continue;
      current.outcome =
        run.halted?.outcome ?? stopped("time", "it waits for something that never happens");
    } catch (error) {
      current.outcome = describe(error);
    }
  }
  const missing = /^it needs `([\w$]+)`, which the runner lacks/.exec(current.outcome.detail)?.[1];
  if (!options.stand_ins || !missing || missing in projectGlobals) return conclude();
  // A page or a bundler defines it.
  projectGlobals[missing] = standIn(missing, current.outcome.detail, { lasting: true, absent: true });
  try {
    return runJob(job, options);
  } finally {
    delete projectGlobals[missing];
  }
}

function conclude() {
  const { call, report } = current;
  const isRefused = run.touched && !run.standIns && current.outcome.kind !== "stopped";
  let outcome = { ...(isRefused ? stopped("declined", run.touched) : current.outcome), step: call.step };
  if (call.stage === "entry" && outcome.kind === "stopped") {
    outcome.cause = "not-loaded";
  } else if (call.stage === "arguments" && outcome.kind === "failed") {
    outcome = { kind: "rejected", reason: "an argument could not be built" };
  }
  return {
    ...report,
    outcome,
    asked: [...run.asked.values()].slice(0, MOST_QUESTIONS),
    guessed: run.guessed,
    coverage: [...run.coverage],
    operands: [...run.operands],
    falsy: [...run.falsy].map(placeOf),
    absorbed: [...run.absorbed, ...run.faults].map((each) => each.outcome.place),
    unsteady: run.unsteady,
  };
}

function files(paths) {
  const found = new Set(paths);
  for (const path of found) modules.get(path)?.questions.forEach((question) => found.add(question));
  return [...found];
}

/** There is no fork here, so each batch loads the project's modules anew. */
function runBatch({ jobs, options, paths }) {
  for (const job of jobs) send({ run: runJob(job, options) });
  send({ done: [], files: files(paths), entered: [...everEntered].map(placeOf) });
  [modules, handlers, everEntered, compiledInvariants].forEach((each) => each.clear());
  // What the batch has left waiting must take no more steps.
  halt(stopped("time", "it has ended"));
}

function serve() {
  try {
    restoreShared();
    restoreStandIns();
    const request = receive();
    if (request.forget) {
      [answers, sites, compiled].forEach((each) => each.clear());
      send({ libraries: [] });
    } else runBatch(request);
    afterEvents(serve);
  } catch (error) {
    send({ fault: String(error?.stack).split("\n").slice(0, 2).join(" ") });
    quit();
  }
}
