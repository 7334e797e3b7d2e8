// The thread that runs the project's code. Its scripts share one scope, out of that code's reach.

import { createRequire, isBuiltin } from "node:module";

const SCRIPTS = [
  ...["link", "probes", "watch", "values", "world", "stand-ins", "outside", "schemas"],
  ...["react", "packages", "modules", "failures", "driver"],
];

self.onmessage = ({ data }) => {
  const read = (name) => Deno.readTextFileSync(new URL(`./${name}.js`, import.meta.url));
  const source = `"use strict";\n${SCRIPTS.map(read).join("\n")}\nreturn serve;`;
  const given = { ...data, createRequire, isBuiltin, Deno };
  const later = setImmediate;
  self.postMessage("ready");
  later(new Function(...Object.keys(given), source)(...Object.values(given)));
};

self.addEventListener("unhandledrejection", (event) => event.preventDefault());
self.addEventListener("error", (event) => event.preventDefault());
