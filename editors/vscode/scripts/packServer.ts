/** Builds the server's wheel into dist/server, from where the .vsix takes it. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { findPython, pythonCandidates } from "../src/install/findPython";
import { programIn } from "../src/install/privateServer";

async function main(): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "provekit-wheel-"));
  const wheels = resolve("dist", "server");
  const { platform, env } = process;
  try {
    const candidates = pythonCandidates({ platform, searchPath: env.PATH ?? "", home: homedir() });
    const [python = "", ...args] = await findPython(candidates, { cwd: scratch });
    // A system's own Python may have no pip.
    execFileSync(python, [...args, "-m", "venv", scratch], { stdio: "inherit" });
    rmSync(wheels, { recursive: true, force: true });
    const pip = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", wheels];
    execFileSync(programIn(scratch, "python"), [...pip, resolve("..", "..")], { stdio: "inherit" });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

main().catch((error: Error) => {
  console.error(`The server's wheel was not built. ${error.message}`);
  process.exitCode = 1;
});
