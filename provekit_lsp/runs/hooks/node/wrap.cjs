// Rewrites a module so that its top-level functions and classes report their calls. No line moves.
"use strict";

const path = require("node:path");
const { fileURLToPath } = require("node:url");

const DECLARED = /^(?:export\s+(?:default\s+)?)?(?:async\s+)?function\b[\s*]*([\w$]+)/gm;
const ASSIGNED =
  /^((?:export\s+)?)const(\s+([\w$]+)\s*=\s*(?:async\s*)?(?:function\b|(?:\([^()]*\)|[\w$]+)\s*=>))/gm;
const CLASS = /^(?:export\s+(?:default\s+)?)?class\s+([\w$]+)/gm;
/** The function that a test runner puts around a module, on the module's first and last lines. */
const AROUND = /^(.*?(?:\)\s*=>\s*\{\{?|function\s*\([^()]*\)\s*\{))([^]*?)(\n\}+\)?;?\s*)$/;
const PRELUDE = /^(?:#!.*\n)?(?:(?:\s|\/\/.*\n|\/\*[^]*?\*\/)*(["'])use strict\1;?)?/;

/** A file's path from the project's root, if it is the project's own. */
function ownPath(file) {
  const absolute = file.startsWith("file:") ? fileURLToPath(file) : file;
  const parts = path.relative(process.env.PROVEKIT_OBSERVE_ROOT, absolute).split(path.sep);
  const isOwn = path.isAbsolute(absolute) && parts[0] !== ".." && !parts.includes("node_modules");
  return isOwn ? parts.join("/") : "";
}

function wrapFunctions(source, file) {
  if (!ownPath(file)) return source;
  // A match may lie in a comment or a string, so each assignment is allowed to fail.
  const wrap = (name) =>
    `try { if (typeof ${name} === "function") ` +
    `{ const $$plain = ${name}; ${name} = provekitWrap(${JSON.stringify(file)}, "${name}", ${name});` +
    // Compiled code has already copied it to its exports.
    `if (exports.${name} === $$plain) exports.${name} = ${name}; } } catch {}`;
  const hoisted = Array.from(source.matchAll(DECLARED), (found) => wrap(found[1]));
  const later = Array.from(source.matchAll(CLASS), (found) => wrap(found[1]));
  const rebindable = source.replace(ASSIGNED, (whole, exported, rest, name, at) => {
    const isInTemplate = source.slice(0, at).split("`").length % 2 === 0;
    return isInTemplate ? whole : later.push(wrap(name)) && `${exported}let  ${rest}`;
  });
  const started = rebindable.replace(PRELUDE, (prelude) => `${prelude};${hoisted.join("")}`);
  return `${started}\n;${later.join("")}`;
}

function wrapInside(source, file) {
  const [, head, body, tail] = (ownPath(file) && AROUND.exec(source)) || [];
  return head ? head + wrapFunctions(body, file) + tail : source;
}

async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!loaded.format?.startsWith("module") || !loaded.source) return loaded;
  return { ...loaded, source: wrapFunctions(Buffer.from(loaded.source).toString(), url) };
}

module.exports = { load, ownPath, wrapFunctions, wrapInside };
