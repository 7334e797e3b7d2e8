// Samples the loops and recursions of a run that has gone on too long. See endless.py.

const CHECKPOINTS = [7, 19, 49];
const HEAD = 48;
const MOST_NODES = 3000;
const GROWING_ROUNDS = 40;
const OPAQUE = Symbol("the state is too large, or part of it is hidden");

class Watch {
  decisions = [];
  #samples = new Map();
  #marks = new Map();
  #rounds = new Map();

  /** A loop that starts under watch is not the one that used up the steps. */
  skip(site, depth) {
    this.#samples.set(`${site} ${depth}`, null);
  }

  loop(site, depth, readers) {
    const endless = this.#sample(`${site} ${depth}`, site, depth, readers);
    if (endless) throw halt(failure("non-termination", placeOf(site), depth, endless));
    return true;
  }

  /** Samples each call that runs within the last one sampled. */
  recur(site, depth, readers) {
    const samples = this.#samples.get(site);
    while (samples?.length && samples.at(-1).depth >= depth) samples.pop();
    const endless = this.#sample(site, site, depth, readers);
    if (!endless) return;
    const call = run.calls[run.entered.lastIndexOf(site, depth - 1)];
    throw halt(failure("non-termination", placeOf(call), run.entered.indexOf(site), endless));
  }

  /** A `for...of` never ends if every round, deciding alike, adds to the array it runs over. */
  round(site, { items, depth }) {
    if (!this.#rounds.has(site)) this.#rounds.set(site, []);
    const rounds = this.#rounds.get(site);
    if (rounds.length > GROWING_ROUNDS) return;
    rounds.push([items.length, JSON.stringify(this.#decisionsSince(`round ${site}`))]);
    const grows = ([length, decisions], index) =>
      index < 2 || (length > rounds[index - 1][0] && decisions === rounds[index - 1][1]);
    if (rounds.length === GROWING_ROUNDS && rounds.every(grows)) {
      throw halt(failure("non-termination", placeOf(site), depth));
    }
  }

  #decisionsSince(key) {
    const start = this.#marks.get(key) ?? this.decisions.length;
    this.#marks.set(key, this.decisions.length);
    return this.decisions.slice(start);
  }

  #sample(key, site, depth, readers) {
    if (!this.#samples.has(key)) this.#samples.set(key, []);
    const samples = this.#samples.get(key);
    if (!samples || samples.length >= CHECKPOINTS.at(-1)) return null;
    const { feeding, exposed, linear } = sites.get(site);
    const variables = readAll(readers);
    try {
      samples.push({
        depth,
        state: stateOf(variables, feeding),
        decisions: this.#decisionsSince(key),
      });
    } catch (error) {
      if (error !== OPAQUE) throw error;
      this.#samples.set(key, null);
    }
    if (!CHECKPOINTS.includes(samples.length)) return null;
    const growable = [...variables.keys()].filter((name) => !exposed.includes(name));
    const pairs = samples.map(({ state, decisions }) => [state, decisions]);
    const verdict = judge([pairs, growable, linear]);
    const isShown = (name) =>
      name !== "this" && variables.has(name) && typeof variables.get(name) !== "function";
    const values = feeding.filter(isShown).map((name) => [name, brief(variables.get(name))]);
    return verdict ? { drifts: verdict === "drifts", values: values.slice(0, 4) } : null;
  }
}

/** A name may be declared inside the loop, or be a module's that has not been loaded. */
function readAll(readers) {
  const variables = new Map();
  peeking = true;
  for (const [name, read] of Object.entries(readers)) {
    try {
      const value = read();
      if (value === undefined || value !== globalThis[name]) variables.set(name, value);
    } catch {
      continue;
    }
  }
  peeking = false;
  return variables;
}

function operandOf(value) {
  if (typeof value === "number") return isNonFinite(value) ? String(value) : value;
  if (typeof value === "string")
    return value.length > 200 ? `${value.length} ${digestOf(value)}` : value;
  return isArray(value) ? `${value.length} items` : typeof value;
}

const isIterator = (value) =>
  !outside.has(value) && typeof value?.next === "function" && Symbol.iterator in value;

function stateOf(variables, feeding) {
  let left = MOST_NODES;
  const seen = new Set();

  function sequence(items) {
    const isFlat = items.length > HEAD && items.every((item) => Object(item) !== item);
    return [items.length, items.slice(0, HEAD).map(tree), isFlat ? digestOf(items.join()) : null];
  }

  function tree(value) {
    if (--left < 0) throw OPAQUE;
    if (typeof value === "number") return operandOf(value);
    if (typeof value === "string")
      return [value.length, value.slice(0, HEAD).split(""), digestOf(value)];
    if (Object(value) !== value) return String(value);
    if (outside.has(value)) throw OPAQUE;
    if (seen.has(value)) return "shared";
    seen.add(value);
    if (Array.isArray(value)) return sequence(value);
    if (ArrayBuffer.isView(value) || value instanceof Map || value instanceof Set) {
      return sequence(Array.from(value));
    }
    if (value instanceof Date || value instanceof RegExp)
      return `${value.valueOf()} ${value.lastIndex}`;
    if (isIterator(value) || value instanceof WeakMap || hasPrivateState(value)) throw OPAQUE;
    return Object.fromEntries(fieldsOf(value).map(([name, field]) => [name, tree(field)]));
  }

  const state = {};
  for (const [name, value] of variables) {
    if (feeding.includes(name) || isIterator(value)) state[name] = tree(value);
    // It decides nothing, but emptying it or reading past it could end the loop.
    else if (Array.isArray(value)) state[name] = [value.length, [], null];
  }
  return state;
}

const hasPrivateState = (value) => lent.has(Object.getPrototypeOf(value)?.constructor);
