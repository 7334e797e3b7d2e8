/** The installer against made-up Pythons. firstUse.test.ts has it use a real one. */

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { pythonCandidates } from "../src/install/findPython";
import { PrivateServer } from "../src/install/privateServer";

const home = mkdtempSync(join(tmpdir(), "provekit install "));
after(() => rmSync(home, { recursive: true }));

const wheels = join(home, "wheels");
mkdirSync(wheels);
writeFileSync(join(wheels, "provekit_lsp.whl"), "");

function python({ version = "3 12", probe = "true", pip = "true" } = {}): string[] {
  const path = join(mkdtempSync(join(home, "python")), "python");
  const script = `#!/bin/sh
case "$*" in
*" -c "*) echo "version ${version}"; ${probe} ;;
*"-m venv"*) mkdir -p "$5/bin"; cp "$0" "$5/bin/python"; cp "$0" "$5/bin/provekit-lsp" ;;
*"-m pip"*) echo "Collecting z3-solver>=5"; ${pip} ;;
esac
`;
  writeFileSync(path, script, { mode: 0o755 });
  return [path];
}

function setUp() {
  const storage = mkdtempSync(join(home, "storage"));
  const steps: string[] = [];
  const abort = new AbortController();
  const watcher = { signal: abort.signal, step: (text: string) => steps.push(text), log() {} };
  const at = (version: string) => new PrivateServer(storage, wheels, version);
  return { storage, steps, abort, watcher, at };
}

const OFFLINE = "echo 'WARNING: Retrying'; echo 'ERROR: No matching distribution'; false";
const FAILURES: [string, string[][], RegExp][] = [
  ["no Python", [[join(home, "absent")]], /Python 3\.11 or later, and none was found/],
  ["an old Python", [python({ version: "3 9" })], /3\.11 or later, and .*python is 3\.9/],
  ["no venv module", [python({ probe: "false" })], /no venv module.*python3\.12-venv/],
  ["no network", [python({ pip: OFFLINE })], /pip failed: No matching distribution\. Check the/],
];

for (const [name, pythons, message] of FAILURES) {
  test(`with ${name}, it says so and leaves nothing behind`, async () => {
    const { at, watcher, storage } = setUp();
    await assert.rejects(at("1").install(pythons, watcher), message);
    assert.deepEqual(readdirSync(storage), []);
  });
}

test("Pythons that will not do are passed over", async () => {
  const { at, watcher, steps } = setUp();
  await at("1").install(
    [python({ version: "3 9" }), python({ probe: "false" }), python()],
    watcher,
  );
  assert.ok(existsSync(at("1").path ?? ""));
  assert.ok(steps.includes("fetching z3-solver"));
});

test("the old server stays until its renewal succeeds", async () => {
  const { at, watcher } = setUp();
  assert.ok(!at("1").isOutdated, "nothing is installed unasked");
  await at("1").install([python()], watcher);
  const old = at("1").path ?? "";
  assert.deepEqual([at("1").isOutdated, at("2").isOutdated], [false, true]);
  await assert.rejects(at("2").install([python({ pip: "false" })], watcher));
  assert.equal(at("2").path, old);
  await at("2").install([python()], watcher);
  assert.deepEqual([at("2").isOutdated, existsSync(old)], [false, false]);
});

test("a server whose Python has gone is due for renewal", async () => {
  const { at, watcher } = setUp();
  await at("1").install([python()], watcher);
  rmSync(join(dirname(at("1").path ?? ""), "python"));
  assert.deepEqual([at("1").path, at("1").isOutdated], [undefined, true]);
});

test("two windows install once", async () => {
  const { at, watcher, steps } = setUp();
  await Promise.all([at("1").install([python()], watcher), at("1").install([python()], watcher)]);
  assert.equal(steps.filter((step) => step === "making an environment").length, 1);
});

test("Cancel stops pip and leaves nothing behind", { timeout: 20_000 }, async () => {
  const { at, watcher, abort, storage } = setUp();
  const step = (text: string) => text.includes("z3") && abort.abort();
  const slow = python({ pip: "exec sleep 60" });
  await assert.rejects(at("1").install([slow], { ...watcher, step }), { name: "AbortError" });
  assert.deepEqual(readdirSync(storage), []);
});

test("each system's usual places are tried, and no relative one", () => {
  const on = (platform: NodeJS.Platform, searchPath: string, home: string) =>
    pythonCandidates({ platform, searchPath, home }).map((command) => command.join(" "));
  const windows = on("win32", ".;C:\\Windows", "C:\\Users\\me");
  assert.equal(windows[0], "C:\\Windows\\py.exe -3.13");
  assert.ok(windows.includes("C:\\Windows\\python.exe"));
  assert.ok(windows.every((command) => command.startsWith("C:\\")));
  assert.ok(on("darwin", "/usr/bin", "/Users/me").includes("/opt/homebrew/bin/python3"));
});
