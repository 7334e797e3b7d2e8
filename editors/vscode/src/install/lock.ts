/** After an update, every window wants to renew the server at once. */

import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const RETRY_MS = 500;
/** Longer than any installation. A process id that is this old may have been given out again. */
const ABANDONED_MS = 60 * 60 * 1000;

/** Wait for the lock, and return what releases it. */
export async function lock(file: string, signal: AbortSignal, onWait: () => void) {
  const release = () => rmSync(file, { force: true });
  for (;;) {
    try {
      writeFileSync(file, String(process.pid), { flag: "wx" });
      return release;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    if (isHeld(file)) {
      onWait();
      await sleep(RETRY_MS, undefined, { signal });
    } else {
      release();
    }
  }
}

function isHeld(file: string): boolean {
  try {
    const age = Date.now() - statSync(file).mtimeMs;
    const owner = Number(readFileSync(file, "utf8"));
    // Its owner may be between making the file and writing to it.
    if (!owner) return age < RETRY_MS;
    return age < ABANDONED_MS && process.kill(owner, 0);
  } catch {
    return false;
  }
}
