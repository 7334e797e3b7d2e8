// Turns an error into an outcome: which rule it breaks, and at which operation.

const OUT_OF_STACK = "it ran out of stack";
const OUT_OF_MEMORY = /^Invalid string length|allocation failed|maximum size exceeded/i;
/** How a parser refuses text. Any text may have been handed in, so this alone is no evidence. */
const REFUSED_TEXT = /^(Invalid (URL|time zone|currency|language|locale|unit)|Incorrect locale)|for Intl\./;
const HOOK_OUT_OF_RENDER = /of null \(reading 'use[A-Z]\w+'\)/;

/** The outcome for an error that says nothing about the code, or else null. */
function stopOf(error) {
  if (outside.has(error)) return null;
  if (error instanceof Halt) return error.outcome;
  if (!(error instanceof Error) || origins.has(error)) return null;
  const { message } = error;
  if (OUT_OF_MEMORY.test(message)) return stopped("memory", "it ran out of memory");
  if (/call stack size/.test(message)) return stopped("memory", OUT_OF_STACK);
  if (refusalOf(error)) return stopped("blocked", refusalOf(error));
  if (HOOK_OUT_OF_RENDER.test(message)) return stopped("declined", "a package needs a real React");
  const missing = error instanceof ReferenceError && /^(.*) is not defined/.exec(message);
  return missing ? stopped("declined", `it needs \`${missing[1]}\`, which the runner lacks`) : null;
}

function ruleOf(error) {
  if (error?.code === "ERR_ASSERTION") return "assertion";
  if (error instanceof RangeError)
    return /division by zero/i.test(error.message) ? "division-by-zero" : "domain-error";
  if (error instanceof ReferenceError) return "unbound-variable";
  if (!(error instanceof TypeError)) return null;
  if (/empty array/i.test(error.message)) return "empty-sequence";
  if (/\b(null|undefined)\b/.test(withoutProbes(error.message))) return "null-dereference";
  // With the declared types in hand, a missing function is one that this engine lacks.
  const isRefusal = thrownByPackages.has(error) || /not a (function|constructor)/.test(error.message);
  return isRefusal ? null : "type-error";
}

/** V8 quotes the code that it ran. */
const withoutProbes = (message) => String(message).replace(/\$\$\w+\(\.\.\.\)/g, "(...)");

function describe(error) {
  const stop = run.halted?.outcome ?? stopOf(error);
  if (stop) return stop;
  // A handler that only wraps an error and throws it on does not make a crash intended.
  if (run.rethrown && run.rethrown !== error && originOf(error).explicit) return describe(run.rethrown);
  if (outside.has(error)) return { ...originOf(error), exception: "Error", bases: [], message: "" };
  const names = [];
  for (let type = Object.getPrototypeOf(Object(error)); type; type = Object.getPrototypeOf(type)) {
    names.push(type.constructor?.name);
  }
  const isError = error instanceof Error;
  const exception = isError && error.code === "ERR_ASSERTION" ? error.name : names[0];
  const message = isError ? withoutProbes(error.message).slice(0, 300) : brief(error);
  return { ...originOf(error), exception, bases: names.slice(1, -1), message };
}

function originOf(error) {
  if (origins.has(error)) return origins.get(error);
  if (run.lastThrow && Object.is(run.lastThrow.error, error)) return run.lastThrow.origin;
  const link = brokenLink(error);
  if (link) return link;
  // The engine or a package threw it, within the latest call, or else in the entry's own code.
  const site = run.depth ? run.calls[run.depth - 1] : run.entered[0];
  if (!sites.has(site)) return { kind: "rejected", reason: brief(error) };
  const { place, claim, composed } = sites.get(site);
  // A pattern that the code put together is its own to get right, unlike one that it was handed.
  const rule = composed && error instanceof SyntaxError ? "domain-error" : ruleOf(error);
  const isPackagesRefusal = thrownByPackages.has(error) && rule === "domain-error" && !run.gaveEmpty;
  run.guessed ||= Boolean(run.touched) || isPackagesRefusal || REFUSED_TEXT.test(error?.message);
  // Outside any call, this may just as well come from looking at the result, such as a proxy.
  if (rule === "type-error" && !run.depth) return failure(null, place, 0);
  if (claim && rule === "assertion") return brokenPrecondition(claim, run.depth - 1, []);
  return failure(rule, place, Math.max(0, run.depth - 1));
}

/** The failure of the latest read in an optional chain, if that is what the engine threw. */
function brokenLink(error) {
  const pattern = /^Cannot read properties of (\w+) \(reading '(.*)'\)$/s;
  const read = error instanceof TypeError && pattern.exec(error.message);
  if (!read || !run.lastLink) return null;
  const { site, depth, key } = run.lastLink;
  if (Object(key) === key || String(key) !== read[2]) return null;
  const { place, subject } = sites.get(site);
  return failure("null-dereference", place, depth, { values: [[subject, read[1]]] });
}
