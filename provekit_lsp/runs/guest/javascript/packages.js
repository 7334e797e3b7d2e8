// What an import from outside the project gives: the real package or built-in, or a stand-in.

/** These only work inside a running application, or only talk to the outside. */
const NEVER_LOADED = new RegExp(
  `^(${[
    "@(angular|nestjs|prisma|trpc|tanstack|radix-ui|aws-sdk|sentry|mui|ionic)/.*",
    "(next|react|express|vue|svelte)([-/].*)?",
    "axios|got|node-fetch|ky|pg|mysql2?|mongoose|mongodb|ioredis|redis|typeorm|sequelize|knex",
    "fastify|koa|electron|openai|stripe|nodemailer|server-only|client-only|dotenv(/.*)?|jquery",
  ].join("|")})$`,
);
const BUILT_IN_REASONS = [
  [/^fs\b/, FILES],
  [/^(child_process|cluster|worker_threads|module|vm|inspector|test)\b/, "it tried to start a process"],
  [/^(net|tls|dgram|dns|http2?|https)\b/, "it tried to open a socket"],
  [/^(readline|tty|repl)\b/, "it tried to read input"],
  [/^sqlite$/, "it tried to open a database"],
];

/** Packages stay loaded from one version of the project to the next. */
const loadedPackages = new Map();
const membranes = new WeakMap();
const thrownByPackages = new WeakSet();

function packageOf(importer, specifier) {
  const folders = nodeModules.filter(([owner]) => importer.startsWith(owner)).map(([, it]) => it);
  const key = `${folders[0]}\n${specifier}`;
  if (!loadedPackages.has(key)) loadedPackages.set(key, loading(() => openPackage(specifier, folders)));
  return loadedPackages.get(key);
}

function openPackage(specifier, folders) {
  const lasting = (reason, traits) => standIn(specifier, reason, { lasting: true, ...traits });
  if (specifier === "react") return react;
  if (isBuiltin(specifier)) {
    const name = specifier.replace(/^node:/, "");
    const [, reason] = BUILT_IN_REASONS.find(([names]) => names.test(name)) ?? [];
    if (reason) return lasting(reason, { files: reason === FILES, later: name === "fs/promises" });
    if (name === "timers/promises") return { setTimeout: (delay) => new Promise((go) => setTimeout(go, delay)) };
    return name === "process" ? ownProcess : guarded(builtIn(name), specifier);
  }
  if (NEVER_LOADED.test(specifier)) return lasting(`it needs \`${specifier}\` to be running`);
  let reason = `it needs \`${specifier}\`, which is not installed`;
  for (const folder of /^\.|\.(css|scss|less|svg|png)$/.test(specifier) ? [] : folders) {
    try {
      return guarded(keepingChanges(() => createRequire(`${folder}/a.js`)(specifier)), specifier);
    } catch (error) {
      if (!String(error?.message).startsWith(`Cannot find module '${specifier}'`))
        reason = `\`${specifier}\` could not be loaded (${String(error?.message).split("\n")[0]})`;
    }
  }
  return lasting(reason, { absent: true });
}

/** A package's exports, whose functions give a stand-in where they are given one or are refused. */
function guarded(value, name) {
  const isPlain = typeof value === "function" || /Object|Module/.test(Object.prototype.toString.call(value));
  if (!isPlain) return value;
  if (!membranes.has(value)) {
    const get = (_, key) => {
      const member = value[key];
      const own = Object.getOwnPropertyDescriptor(value, key);
      const isFixed = own && !own.configurable && own.writable === false;
      const isOpen = typeof member === "function" || key === "default";
      if (typeof key === "symbol" || isFixed || !isOpen || key in Function.prototype) return member;
      // Another package's hook would ask the real React for its state.
      return /^use[A-Z]/.test(key) ? standIn(key, REACT) : guarded(member, key);
    };
    const apply = (_, receiver, given) => enterPackage(given, () => Reflect.apply(value, receiver, given));
    const construct = (_, given, made) =>
      enterPackage(given, () => Reflect.construct(value, given, made === membranes.get(value) ? value : made));
    membranes.set(value, new Proxy(value, { get, apply, construct }));
  }
  return membranes.get(value);
}

function enterPackage(given, call) {
  const name = here();
  const held = given.find((each) => outside.has(each));
  if (held) return part(name, outside.get(held).reason);
  run.gaveEmpty ||= given.some((each) => isArray(each) && !each.length);
  try {
    return call();
  } catch (error) {
    if (Object(error) !== error || error instanceof Halt || origins.has(error)) throw error;
    if (refusalOf(error)) return part(name, refusalOf(error));
    thrownByPackages.add(error);
    throw error;
  }
}

// A package that finds no configuration may try to end the process.
process.exit = process.abort = process.reallyExit = Deno.exit = () => {
  throw new Error("Requires exit access");
};

function refusalOf(error) {
  const wanted = /^Requires (\w+) access/.exec(error.message)?.[1];
  const operations = { read: "read a file", write: "write a file", net: "open a socket", run: "start a process" };
  return wanted && `it tried to ${operations[wanted] ?? "reach the system"}`;
}

const sharedObjects = [globalThis, Math, JSON, Reflect];
for (const type of [Object, Array, String, Number, Boolean, Function, Date, RegExp, Map, Set, Promise, Error])
  sharedObjects.push(type, type.prototype);

const describeShared = () => sharedObjects.map(Object.getOwnPropertyDescriptors);
let pristine;

/** Undoes what the project has done to the global objects, so that each batch starts alike. */
function restoreShared() {
  pristine ??= describeShared();
  for (const [at, object] of sharedObjects.entries()) {
    const own = pristine[at];
    for (const key of Reflect.ownKeys(object)) if (!Object.hasOwn(own, key)) Reflect.deleteProperty(object, key);
    for (const key of Reflect.ownKeys(own)) {
      const { value, writable } = own[key];
      if (writable && !Object.is(object[key], value)) Reflect.defineProperty(object, key, own[key]);
    }
  }
}

/** What a package does to them stays, as the package does. */
function keepingChanges(action) {
  const before = describeShared();
  try {
    return action();
  } finally {
    describeShared().forEach((now, at) => {
      for (const key of Reflect.ownKeys(now)) {
        const isSame = Object.hasOwn(before[at], key) && Object.is(before[at][key].value, now[key].value);
        if (!isSame) Object.defineProperty(pristine[at], key, { value: now[key], configurable: true });
      }
    });
  }
}
