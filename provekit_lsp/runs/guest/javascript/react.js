// React, as one component meets it: hooks, effects, and the events of its own elements.

const MOST_RENDERS = 4;
const REACT = "it needs React to render it";

const newView = () => ({ slots: [], at: 0, effects: [], handlers: [], isStale: false });

/** The state of the next hook, which `make` gives on the first render. */
function slot(make) {
  const { view } = run;
  const at = view.at++;
  return (view.slots[at] ??= make());
}

function useReducer(reduce, initial, start) {
  const { view } = run;
  const state = slot(() => ({ value: start ? start(initial) : initial }));
  state.dispatch ??= (action) => {
    const next = reduce(state.value, action);
    view.isStale ||= !Object.is(next, state.value);
    state.value = next;
  };
  return [state.value, state.dispatch];
}

const isUpdater = (value) => typeof value === "function" && !outside.has(value);

function hasChanged(state, needs) {
  const isSame = needs && state.needs?.every((each, at) => Object.is(each, needs[at]));
  state.needs = needs;
  return !isSame;
}

function useMemo(make, needs) {
  const state = slot(() => ({}));
  if (hasChanged(state, needs)) state.value = make();
  return state.value;
}

function useEffect(effect, needs) {
  if (hasChanged(slot(() => ({})), needs)) run.view.effects.push(effect);
}

const unchanged = (value) => value;

const OWN_REACT = {
  useReducer,
  useMemo,
  useEffect,
  useLayoutEffect: useEffect,
  useState: (initial) =>
    useReducer((old, next) => (isUpdater(next) ? next(old) : next), initial, (it) => (isUpdater(it) ? it() : it)),
  useCallback: (callback, needs) => useMemo(() => callback, needs),
  useRef: (current) => slot(() => ({ isRef: true, ref: { current } })).ref,
  useId: () => "a",
  useDeferredValue: unchanged,
  useTransition: () => [false, (action) => void action()],
  memo: unchanged,
  forwardRef: unchanged,
  cache: unchanged,
  Component: class {
    constructor(props) {
      this.props = props;
    }
    setState(change) {
      this.state = { ...this.state, ...(isUpdater(change) ? change(this.state, this.props) : change) };
    }
  },
};

const react = new Proxy(OWN_REACT, {
  get(own, name) {
    if (name === "default") return react;
    if (name === "PureComponent") return own.Component;
    return name in own || typeof name === "symbol" ? own[name] : standIn(name, REACT);
  },
});

/** Other components are checked by themselves, so an element only stands for what it holds. */
function element(tag, props, ...children) {
  if (/^[a-z][^.]*$/.test(tag) && !props.disabled) {
    const handlers = Object.entries(props).filter(([name, it]) => /^on[A-Z]/.test(name) && isUpdater(it));
    run.view.handlers.push(...handlers.map(([name, handler]) => [`<${tag}>.${name}`, handler]));
  }
  return Object.freeze({ tag, props, children });
}

/** Goes on from a first render to its effects, and to the one event that the witness names. */
function* mount(render) {
  const { view } = run;
  if (!run.standIns || !(view.slots.length || view.handlers.length)) return;
  yield* settle(render);
  const counts = new Map();
  for (const [name, handler] of view.handlers) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const call = counts.get(name) > 1 ? `${name} (${counts.get(name)})` : name;
    touch(REACT);
    if (choose(call, ["not called", "called"])) {
      run.depth = 0;
      yield* finish(handler(standIn("event", BROWSER_NEEDED, { event: true, isArgument: true })), []);
      return yield* settle(render);
    }
  }
}

function* settle(render) {
  const { view } = run;
  for (let renders = 0; renders < MOST_RENDERS; renders++) {
    // Whatever element a reference is for may be inside another component.
    for (const { isRef, ref } of view.slots)
      if (isRef) ref.current ??= standIn("ref.current", BROWSER_NEEDED, { isArgument: true });
    for (const effect of view.effects.splice(0)) {
      run.depth = 0;
      effect();
    }
    yield new Promise((resolve) => setTimeout(resolve));
    if (!view.isStale) return;
    Object.assign(view, { at: 0, handlers: [], isStale: false });
    run.depth = 0;
    yield* finish(render(), []);
  }
}
