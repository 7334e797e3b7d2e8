// Values that stand for what a run cannot have. They allow any use, and note what they made up.

const MOST_QUESTIONS = 48;
const MOST_TRUE = 3;
const BROWSER_NEEDED = "it needs a browser";
/** What a file or a request's body holds. A parser gives a document for it. */
const TEXT = "a,b\n1,2\n";

/** The index of the answer that the witness gives. See `Question` in the host. */
function choose(call, options, ordinary = true) {
  const key = call.replace(/\s+/g, " ").slice(0, 160);
  if (ordinary || !run.asked.has(key)) run.asked.set(key, [key, options, ordinary]);
  return Math.max(0, options.indexOf(run.given[key]));
}

function touch(reason) {
  run.touched ||= reason;
}

function guess(reason) {
  touch(reason);
  run.guessed = true;
}

/** The source of the call that is under way. */
const here = () => sites.get(run.calls[run.depth - 1])?.text ?? "the framework";

/** The members of the stand-ins that outlive a batch, where a module or a mock has assigned any. */
const overwritten = new Set();

function restoreStandIns() {
  for (const members of overwritten) members.clear();
  overwritten.clear();
}

/**
 * `name` is source text for the value. Of `traits`, a `list` or a `document` may well be empty, the
 * members of a `sparse` one may well be missing, and what is `pending` gives `settle()` in the end.
 */
function standIn(name, reason, traits = {}) {
  const state = { name, reason, members: new Map(), ...traits };
  // Only a function can be the target of a proxy that is called. A bound one has no fixed members.
  const proxy = new Proxy(function () {}.bind(), {
    get: (_, key) => memberOf(proxy, state, key),
    set(_, key, value) {
      if (state.lasting) overwritten.add(state.members);
      return Boolean(state.members.set(key, value));
    },
    defineProperty: () => true,
    deleteProperty: () => true,
    has: () => decide(state),
    ownKeys: () => (guess(reason), run.listed.push(proxy), []),
    getPrototypeOf: () => (guess(reason), Object.prototype),
    apply: (_, __, given) => called(state, given),
    construct: (_, __, made) =>
      made === proxy ? standIn(here(), reason) : Object.create(made.prototype),
  });
  outside.set(proxy, state);
  return proxy;
}

/** A stand-in, unless the code tests for it to be missing and the witness says that it is. */
function part(name, reason, traits) {
  touch(reason);
  if (!(name in run.given) || run.given[name] !== "undefined") return standIn(name, reason, traits);
  choose(name, ["...", "undefined"]);
  return undefined;
}

function memberOf(proxy, state, key) {
  const { name, reason, members } = state;
  if (members.has(key)) return members.get(key);
  if (typeof key === "symbol") return protocolOf(proxy, state, key);
  if (key === "then" && !state.settle) return undefined;
  if (state.settle && /^(then|catch|finally)$/.test(key))
    return (...given) => Promise.resolve(state.settle())[key](...given);
  if (key === "length") return itemsOf(proxy).length;
  if (key === "toJSON" || key === "toString") return () => (guess(reason), "a");
  if (key === "prototype") return prototypeOf(proxy);
  if (LIST_METHODS.test(key)) return listMethod(proxy, key);
  const isIndex = /^\d+$/.test(key);
  if (isIndex && (state.list || state.isEmpty) && isEmpty(state)) return undefined;
  const path = isIndex ? `${name}[${key}]` : `${name}.${key}`;
  const isLeftOut = state.sparse && key !== "get" && choose(path, ["...", "undefined"]);
  const traits = { method: key, owner: state, ...inherited(state), ...traitsOf(state, key) };
  const made = isLeftOut ? undefined : part(path, reason, traits);
  if (!isLoading && !state.lasting) members.set(key, made);
  return made;
}

const inherited = ({ absent, client }) => ({ absent, client });

const LIST_METHODS = /^(map|flatMap|forEach|filter|reduce|some|every|sort|toSorted)$/;

/** A stand-in's `filter` may be no list's, so it takes a function to be one. */
function listMethod(proxy, key) {
  return (...given) => {
    if (typeof given[0] === "function" && !outside.has(given[0]))
      return itemsOf(proxy)[key](...given);
    return part(here(), outside.get(proxy).reason);
  };
}

function protocolOf(proxy, state, key) {
  if (key === Symbol.toPrimitive) return (hint) => (guess(state.reason), hint === "string" ? "a" : 1);
  if (key === Symbol.hasInstance) return () => decide(state);
  if (key !== Symbol.iterator) return undefined;
  // What is not known to be a list is more often taken apart, as a hook's result is.
  return () => (state.list || state.document ? itemsOf(proxy) : [0, 1, 2].map((at) => proxy[at])).values();
}

/** A class that extends a stand-in inherits any member. */
function prototypeOf(proxy) {
  const get = (plain, key, receiver) =>
    key in plain || typeof key === "symbol" || key === "then"
      ? Reflect.get(plain, key, receiver)
      : proxy[key];
  return new Proxy({}, { get });
}

function isEmpty(state) {
  guess(state.reason);
  const ordinary = Boolean(state.list || state.document);
  const answer = state.isEmpty ?? Boolean(choose(`${state.name}.length`, ["1", "0"], ordinary));
  if (!state.lasting) state.isEmpty = answer;
  return answer;
}

const itemsOf = (proxy) => (isEmpty(outside.get(proxy)) ? [] : [proxy[0]]);

/** Either answer is ordinary where a client chooses the value. */
function decide({ name, reason, client }, test = name) {
  guess(reason);
  const rounds = (run.rounds.get(test) ?? 0) + 1;
  run.rounds.set(test, rounds);
  // A loop that waits for a stand-in to turn false has to end.
  return !choose(test, ["true", "false"], Boolean(client) && test.includes("===")) && (rounds <= MOST_TRUE || rounds % 2 === 1);
}

/**
 * A value that is used, and only then tested, is one that the author expects to be missing. A test
 * that comes first is too often a habit, or is tied to another value, to count as evidence.
 */
function believeMissing(value) {
  const state = outside.get(value);
  if (!state || isLoading || state.lasting) return value;
  // A falsy value may be "" or 0, unless the code has read it as an object.
  const isOfScalar = (key) => key in Object("") || key in Object(0) || /^\d+$/.test(String(key));
  const isUsed = ![...state.members.keys()].every(isOfScalar);
  const isOpen = !state.isTested && !state.isArgument && !/^\d+$/.test(state.method);
  if (isUsed && isOpen) choose(state.name, ["...", "undefined"]);
  state.isTested = true;
  return value;
}

/** What a test of a stand-in's truth gives. One that `cleans` up asks only how far the code got. */
function truthOf(value, cleans = false) {
  const state = outside.get(value);
  if (!cleans) believeMissing(value);
  return decide(state, `Boolean(${state.name})`);
}

/** What `typeof` gives. Modules load as they do in Node, without a browser. */
function typeOf(value) {
  const state = outside.get(value);
  if (!state) return typeof value;
  if (state.reason === BROWSER_NEEDED && state.lasting) return isLoading ? "undefined" : "object";
  guess(state.reason);
  const kinds = ["object", "string", "number", "function"];
  return kinds[choose(`typeof ${state.name}`, kinds.map((each) => stringify(each)), false)];
}

/** What a comparison gives of which one side is a stand-in. */
function comparedTo(name, left, right) {
  const [value, other] = outside.has(left) ? [left, right] : [right, left];
  const isEquality = !/[<>]/.test(name);
  if (isEquality && (other === null || other === undefined || other === value)) {
    if (other !== value && (other === undefined || name.length === 2)) believeMissing(value);
    return (other === value) === name.startsWith("=");
  }
  const state = outside.get(value);
  if (isEquality) return decide(state, `${state.name} === ${brief(other)}`) === name.startsWith("=");
  return decide(state, `${state.name} ${name} ${brief(other)}`);
}

function called(state, given) {
  const { reason } = state;
  const isOwn = (each) => typeof each === "function" && !outside.has(each);
  // A wrapper from a framework is taken to register a function and leave it alone.
  if (isLoading && isOwn(given[0])) return given[0];
  // Code that is not here may check its arguments, or fill them.
  const isLiteral = sites.get(run.calls[run.depth - 1])?.literal;
  if (state.absent && !isLoading && !isLiteral && given.some((it) => !outside.has(it))) guess(reason);
  const name = here();
  touch(reason);
  const answer = answerOf(state, name, given) ?? ((traits) => part(name, reason, traits));
  const made = answer(inherited(state));
  if (outside.has(made)) outside.get(made).settle = () => answer(inherited(state));
  return isAsync(state) && !outside.has(made) ? Promise.resolve(made) : made;
}
