import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { after, test } from "node:test";
import { findServer, type Surroundings } from "../src/findServer";

const home = mkdtempSync(join(tmpdir(), "provekit-find-"));
after(() => rmSync(home, { recursive: true }));

function program(folder: string): string {
  const path = join(home, folder, "provekit-lsp");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "", { mode: 0o755 });
  return path;
}

const [chosen, inWorkspace, onPath] = [program("own"), program("work/.venv/bin"), program("bin")];

function find(changes: Partial<Surroundings>): string {
  const usual = { setting: "", folders: [join(home, "work")], trusted: true, home };
  const found = findServer({ ...usual, searchPath: dirname(onPath), ...changes });
  return "path" in found ? found.path : found.problem;
}

test("the setting comes first, then a trusted environment, then our own, then PATH", () => {
  assert.equal(find({ setting: "~/own/provekit-lsp" }), chosen);
  assert.equal(find({ own: chosen }), inWorkspace);
  assert.equal(find({ own: chosen, trusted: false }), chosen);
  assert.equal(find({ trusted: false }), onPath);
});

test("relative paths are never followed", () => {
  assert.match(find({ setting: relative(".", chosen) }), /must be the full path/);
  assert.match(find({ folders: [], searchPath: relative(".", dirname(onPath)) }), /not installed/);
});

test("with no server, the message says what to do", () => {
  assert.match(find({ folders: [], searchPath: "" }), /install it in a private environment/);
  assert.match(find({ trusted: false, searchPath: "" }), /Trust the workspace/);
});
