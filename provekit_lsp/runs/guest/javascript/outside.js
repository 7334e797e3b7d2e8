// What is ordinary of the outside: a row that is not there, an empty list, a header left out.

const MAY_BE_NULL = /^(findUnique|findFirst|findOne|findOneBy|findById|findByPk|getItem)$/;
const LISTS = /^(findMany|findAll|groupBy|querySelectorAll|getAll)$/;
const QUERIES = /^find[A-Z]/;
const LOOKS_UP = /(^|\.)(headers|searchParams|cookies|useSearchParams\(\)|formData\(\))$/;
const FILES = "it tried to read a file";

function traitsOf(owner, key) {
  if (owner.document) return { document: true };
  if (owner.request && key === "body") return { document: true, client: true };
  if (owner.request && key === "params") return { client: true };
  if (owner.request && /^(query|headers|cookies)$/.test(key)) return { sparse: true, client: true };
  if (owner.event && /^(target|currentTarget|dataTransfer)$/.test(key)) return { event: true };
  return { list: owner.event && key === "files", files: owner.files, later: owner.later || key === "promises" };
}

const isAsync = (state) => QUERIES.test(state.method) || (state.files && state.later);

/** A function that makes what a call of a stand-in gives, if more is known than that it is one. */
function answerOf(state, name, given) {
  const { method = "", owner, reason } = state;
  const isLookup = method === "get" && (owner.sparse || LOOKS_UP.test(owner.name));
  // With this option Sequelize throws, where it would give null.
  const rejects = (it) => !outside.has(it) && it?.rejectOnEmpty;
  if ((MAY_BE_NULL.test(method) && !given.some(rejects)) || isLookup)
    return (traits) => (choose(name, ["...", "null"]) ? null : part(name, reason, traits));
  if (LISTS.test(method)) return (traits) => part(name, reason, { ...traits, list: true });
  if (method === "json" && !given.length) return () => part(name, reason, { document: true });
  if (/^(subscribe|\$transaction)$/.test(method) && typeof given[0] === "function") {
    const result = given[0](standIn(`${owner.name}.${method}`, reason));
    return method === "subscribe" ? undefined : () => result;
  }
  if (!state.files || typeof given.at(-1) === "function") return undefined;
  if (/^readdir/.test(method)) {
    const entry = given[1]?.withFileTypes ? directoryEntry() : "a.txt";
    return () => (choose(name, ['["a.txt"]', "[]"]) ? [] : [entry]);
  }
  if (!/^readFile/.test(method)) return undefined;
  guess(reason);
  const text = choose(name, [stringify(TEXT), '""']) ? "" : TEXT;
  return () => (given.length > 1 ? text : Buffer.from(text));
}

const directoryEntry = () => ({ name: "a.txt", isFile: () => true, isDirectory: () => false });

/** An argument of a type from outside the project, or of none. */
function outsideValue(name, type) {
  choose(name, [type ? `${type}(...)` : "..."], false);
  const reason = `it needs a value for \`${name}\``;
  touch(reason);
  const request = /^(req|request)$/.test(name) || /\b(Request|IncomingMessage)$/.test(type);
  return standIn(name, reason, { request, event: /Event$/.test(type), isArgument: true });
}

const environment = new Proxy(
  { NODE_ENV: "development" },
  {
    get(known, name) {
      if (name in known || typeof name === "symbol") return known[name];
      const call = `process.env.${name}`;
      const reason = `it reads the environment variable ${name}`;
      touch(reason);
      return choose(call, ["...", "undefined"]) ? undefined : standIn(call, reason);
    },
  },
);

const ownProcess = new Proxy(process, {
  get(real, name) {
    if (name === "env") return environment;
    if (name === "exit") return () => hooks.stop("exit", "it exited the program");
    if (name === "stdout" || name === "stderr") return { write: print };
    if (/^(nextTick|platform|arch|versions?|hrtime)$/.test(String(name))) return real[name];
    return part(`process.${String(name)}`, "it needs its process");
  },
});

const BROWSER = `window document navigator location history localStorage sessionStorage alert confirm
  prompt matchMedia getComputedStyle requestAnimationFrame cancelAnimationFrame indexedDB FileReader
  Image Audio Element HTMLElement HTMLInputElement DOMParser IntersectionObserver MutationObserver
  ResizeObserver XMLHttpRequest WebSocket EventSource Notification Worker`.split(/\s+/);

/** Only the project sees these, so that a package does not take itself to be in a browser. */
const projectGlobals = Object.assign(Object.create(null), {
  ...Object.fromEntries(BROWSER.map((it) => [it, standIn(it, BROWSER_NEEDED, { lasting: true })])),
  fetch: standIn("fetch", "it tried to open a socket", { lasting: true }),
  process: ownProcess,
  Deno: undefined,
  __dirname: "/project",
  __filename: "/project/a.js",
});

JSON.parse = (text, reviver) => {
  const isMadeUp = outside.has(text) || (run.touched && String(text) === TEXT);
  return isMadeUp ? part(here(), run.touched || FILES, { document: true }) : parseJson(text, reviver);
};

const { isArray } = Array;
Array.isArray = (value) => (outside.has(value) ? decide(outside.get(value), here()) : isArray(value));
