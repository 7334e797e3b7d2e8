/** Running the programs of an installation, without a shell. */

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export interface Outcome {
  ok: boolean;
  lines: string[];
}

export interface RunOptions {
  /** Never a workspace, whose files could choose the Python or shadow its modules. */
  cwd: string;
  signal?: AbortSignal;
  onLine?: (line: string) => void;
}

/** Rejects only when it is aborted, and not before the program has let go of its files. */
export async function run(command: string[], options: RunOptions): Promise<Outcome> {
  const [program = "", ...args] = command;
  const { cwd, signal, onLine } = options;
  signal?.throwIfAborted();
  const lines: string[] = [];
  const take = (line: string) => {
    lines.push(line);
    onLine?.(line);
  };
  const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", take);
  const stop = () => child.kill();
  signal?.addEventListener("abort", stop);
  const ok = await new Promise<boolean>((settle) => {
    child.on("error", (error) => {
      take(error.message);
      settle(false);
    });
    child.on("close", (status) => settle(status === 0));
    // A child of a killed program may keep the pipes open.
    child.on("exit", () => signal?.aborted && settle(false));
  });
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();
  return { ok, lines };
}
