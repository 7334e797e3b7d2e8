// Modules whose names are defined when they are first needed, ES and CommonJS alike.

const LOAD_STEPS = 3000000;
const modules = new Map();
/** Functions by their source, which outlive the batch. */
const compiled = new Map();
let runSeconds = 0;
/** While this is set, reading a module's variable loads nothing. */
let peeking = false;
let isLoading = false;

/** Loading has limits of its own, and leaves no mark on the run that it interrupts. */
function loading(action) {
  if (isLoading) return action();
  const interrupted = run;
  isLoading = true;
  arm(LOAD_SECONDS);
  freshLoad();
  try {
    return action();
  } finally {
    run = interrupted;
    isLoading = false;
    arm(runSeconds);
  }
}

function freshLoad() {
  run = Object.assign(newRun(LOAD_STEPS), { standIns: true });
  resetWorld(0);
}

function moduleAt(path) {
  if (!modules.has(path)) {
    const image = path ? ask(path) : {};
    if (!image) throw halt(stopped("not-loaded", `${path} cannot be read`));
    modules.set(path, new Module(path, image));
  }
  return modules.get(path);
}

function addSites(found) {
  if (addedSites.has(found)) return;
  addedSites.add(found);
  for (const [number, site] of Object.entries(found)) sites.set(Number(number), site);
}

const addedSites = new WeakSet();

/** The variable of a name whose definition failed. */
function inPlaceOf(name, stop) {
  if (!run.standIns) throw halt(stop);
  return { get: () => part(name, stop.detail, { absent: true }), set() {} };
}

class Module {
  questions = new Set();
  /** The variables that the statements have bound so far, each as a getter and a setter. */
  #variables = new Map();
  #failures = new Map();
  #resolved = new Map();
  #started = new Set();
  #wanted = new Set();
  #running = [];
  /** What each statement's variables held when it had run. */
  #results = new Map();
  #scope = Object.create(projectGlobals);
  #namespace;

  constructor(path, { json, imports = {}, needs = {}, sites: found = {}, ...image }) {
    Object.assign(this, { statements: [], exports: {}, stars: [] }, image, { path });
    this.needs = new Map(Object.entries(needs));
    this.common = { exports: json === undefined ? {} : parseJson(json) };
    addSites(found);
    for (const [name, [specifier, imported]] of Object.entries(imports)) {
      let read = () => (read = this.#importer(specifier, imported))();
      this.#variables.set(name, { get: () => (peeking ? undefined : read()) });
    }
    for (const { binds } of this.statements) binds.forEach((name) => this.#declare(name));
    Object.keys(imports).forEach((name) => this.#declare(name));
    if (!this.es) this.#declareCommon();
    this.#scope.$$import = async (specifier) => this.#importer(specifier, "*")();
    this.#declareGlobal();
  }

  /** Statements that add to the global object run before the module reads it. */
  #declareGlobal() {
    for (const name of this.needs.keys()) {
      if (Object.hasOwn(this.#scope, name) || globalThis[name] !== globalThis) continue;
      this.#variables.set(name, { get: () => globalThis });
      this.#declare(name);
    }
  }

  #declareCommon() {
    let { exports } = this.common;
    const provided = {
      module: { get: () => this.common },
      exports: { get: () => exports, set: (value) => (exports = value) },
      require: { get: () => (specifier) => this.#importer(specifier, "=")() },
    };
    for (const [name, variable] of Object.entries(provided)) {
      if (name in this.#scope) continue;
      this.#variables.set(name, variable);
      this.#declare(name, name === "module" ? "exports" : name);
    }
  }

  #declare(name, needed = name) {
    let isReady = false;
    const variable = () => {
      if (!isReady && !peeking) {
        this.demand(needed);
        if (this.#failures.has(needed)) return inPlaceOf(name, this.#failures.get(needed));
        isReady = !isLoading;
      }
      return this.#variables.get(name);
    };
    Object.defineProperty(this.#scope, name, {
      get: () => variable()?.get(),
      set: (value) => variable()?.set(value),
      configurable: true,
    });
  }

  /** Runs what a name needs. Top-level code sees only the statements above it. */
  demand(name) {
    const needs = this.needs.get(name) ?? [];
    if (needs.every((index) => this.#started.has(index))) return;
    loading(() => {
      needs.forEach((index) => this.#wanted.add(index));
      const limit = this.#running.at(-1) ?? Infinity;
      this.#catchUp(limit);
      // A function is hoisted, and a cycle of imports can lead to any name.
      if (!this.#started.has(needs[0]) && this.statements[needs[0]].binds.includes(name)) {
        this.#run(needs[0]);
      }
      this.#catchUp(limit);
    });
  }

  /** Runs the statement at an offset, which no name may need. */
  runAt(offset) {
    const index = this.statements.findIndex(({ span }) => span[0] <= offset && offset < span[1]);
    if (index >= 0 && !this.#started.has(index)) loading(() => this.#run(index));
  }

  #catchUp(limit) {
    for (;;) {
      const waiting = [...this.#wanted].filter(
        (index) => index < limit && !this.#started.has(index),
      );
      if (!waiting.length) return;
      this.#run(Math.min(...waiting));
    }
  }

  #run(index) {
    const { code, binds, merges } = this.statements[index];
    this.#started.add(index);
    this.#running.push(index);
    for (const name of binds) this.needs.get(name)?.forEach((other) => this.#wanted.add(other));
    const earlier = binds.map((name) => (merges ? this.#variables.get(name)?.get() : undefined));
    const lend = (name, at) =>
      `${merges ? `var ${name} = $$earlier[${at}];` : ""}
      $$bind(${JSON.stringify(name)}, { get: () => ${name}, set: ($$value) => { ${name} = $$value; } });`;
    try {
      const statement = this.compile(
        `function ($$bind, $$earlier) { ${binds.map(lend).join("")}${code}\n}`,
      );
      const bind = (name, variable) => this.#variables.set(name, variable);
      const outer = run.guessed;
      run.guessed = false;
      statement.call(this.es ? undefined : this.common.exports, bind, earlier);
      if (run.guessed && !/^(abstract )?class\b/.test(code)) hooks.decline(run.touched);
      run.guessed = outer;
      this.#results.set(
        index,
        new Map(binds.map((name) => [name, this.#variables.get(name).get()])),
      );
    } catch (error) {
      this.#spoil(index, describe(error));
      freshLoad();
    } finally {
      this.#running.pop();
    }
  }

  #spoil(index, outcome) {
    const { exported, binds } = this.statements[index];
    const reason = outcome.detail ?? `${outcome.exception}: ${outcome.message}`;
    const detail = `\`${binds[0] ?? (exported || this.path)}\` could not be defined (${reason})`;
    const stop = outcome.cause === "declined" ? outcome : stopped("declined", detail);
    if (exported) {
      const { get } = { get: () => inPlaceOf(exported, stop).get() };
      Reflect.defineProperty(this.common.exports, exported, { get, configurable: true });
      return;
    }
    for (const [name, needs] of this.needs)
      if (needs.includes(index)) this.#failures.set(name, stop);
  }

  /** The value of an expression in the module's scope. `with` is what makes names load on demand. */
  compile(expression) {
    const mode = this.strict ? '"use strict";' : "";
    const source = `with ($$scope) return (() => { ${mode} const $$d = 0; return (${expression}\n); })();`;
    if (!compiled.has(source)) compiled.set(source, new Function("$$scope", source));
    return compiled.get(source)(this.#scope);
  }

  /** What the statement at an offset bound a name to, even if that has since been bound again. */
  definition(name, offset) {
    const value = Object.hasOwn(this.#scope, name) ? this.#scope[name] : undefined;
    const index = this.statements.findIndex(({ span }) => span[0] <= offset && offset < span[1]);
    return this.#results.get(index)?.get(name) ?? value;
  }

  /** A function that gives the current value of an import. "=" stands for `require`. */
  #importer(specifier, name) {
    if (!this.#resolved.has(specifier)) {
      const question = `${this.path}\n${specifier}`;
      this.questions.add(question);
      const path = ask(question)?.path;
      if (path) this.questions.add(path);
      this.#resolved.set(specifier, path);
    }
    const path = this.#resolved.get(specifier);
    if (path) return () => moduleAt(path).exported(name);
    return () => {
      const whole = packageOf(this.path, specifier);
      if (name === "=" || name === "*") return whole;
      if (name !== "default") return whole[name];
      return outside.has(whole) ? whole : (whole.default ?? whole);
    };
  }

  resolve(specifier) {
    this.#importer(specifier, "*");
    return this.#resolved.get(specifier);
  }

  exported(name) {
    if (!this.es) {
      const { exports } = this.#scope.module ?? this.common;
      const isWhole = name === "*" || name === "=" || (name === "default" && !exports?.__esModule);
      return isWhole ? exports : exports[name];
    }
    if (name === "*" || name === "=") return (this.#namespace ??= this.#makeNamespace());
    const read = this.#exporter(name, new Set());
    return read ? read() : inPlaceOf(name, stopped("declined", `\`${name}\` was not found in ${this.path}`)).get();
  }

  #exporter(name, seen) {
    if (!this.es) return name in this.exported("=") ? () => this.exported(name) : null;
    if (Object.hasOwn(this.exports, name)) {
      const source = this.exports[name];
      return isArray(source) ? this.#importer(...source) : () => this.#scope[source];
    }
    seen.add(this);
    for (const other of this.#starred(name)) {
      const read = !seen.has(other) && other.#exporter(name, seen);
      if (read) return read;
    }
    return null;
  }

  /** An index may export hundreds of files, so those named like what is wanted come first. */
  *#starred(name) {
    const isLikely = (specifier) => specifier.toLowerCase().includes(name.toLowerCase());
    for (const specifier of [...this.stars.filter(isLikely), ...this.stars]) {
      const path = this.resolve(specifier);
      if (path) yield moduleAt(path);
    }
  }

  #names(seen) {
    if (!this.es) return Object.keys(this.exported("="));
    seen.add(this);
    const others = [...this.#starred("")].filter((other) => !seen.has(other));
    return [...Object.keys(this.exports), ...others.flatMap((other) => other.#names(seen))];
  }

  #makeNamespace() {
    const find = (name) => (typeof name === "string" ? this.#exporter(name, new Set()) : null);
    return new Proxy(Object.create(null), {
      get: (_, name) => (name === "__esModule" ? true : find(name)?.()),
      has: (_, name) => Boolean(find(name)),
      ownKeys: () => [...new Set(this.#names(new Set()))].sort(),
      getOwnPropertyDescriptor: (_, name) =>
        find(name) ? { get: find(name), enumerable: true, configurable: true } : undefined,
    });
  }
}
