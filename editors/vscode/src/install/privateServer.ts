/** The server that the extension installs for itself, from the wheel that it carries. */

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { findPython } from "./findPython";
import { lock } from "./lock";
import { type RunOptions, run } from "./programs";

/** Written last, so that an installation that was cut short is never used. */
const COMPLETE = "complete";
/** Short, since packages nest deep and Windows limits a path to 260 characters. */
const FOLDER_NAME = /^[0-9a-f]{8}$/;

export interface Watcher {
  signal: AbortSignal;
  step(text: string): void;
  log(line: string): void;
}

export function programIn(environment: string, name: string): string {
  return process.platform === "win32"
    ? join(environment, "Scripts", `${name}.exe`)
    : join(environment, "bin", name);
}

export class PrivateServer {
  constructor(
    private readonly storage: string,
    private readonly wheels: string,
    private readonly version: string,
  ) {}

  /** An outdated server still serves, until its renewal succeeds. */
  get path(): string | undefined {
    const [any] = this.folders().filter(isUsable);
    const folder = any && (this.isOutdated ? any : this.wantedFolder());
    return folder && programIn(folder, "provekit-lsp");
  }

  /** Whether the user has had a server installed, and it is another version's or is broken. */
  get isOutdated(): boolean {
    const wasInstalled = this.folders().some((folder) => existsSync(join(folder, COMPLETE)));
    return wasInstalled && this.wheel() !== undefined && !isUsable(this.wantedFolder());
  }

  /** Rejects with a message for the user. */
  async install(pythons: string[][], watcher: Watcher): Promise<void> {
    const wheel = this.wheel();
    if (!wheel) throw new Error("This build of the extension has no server in it.");
    mkdirSync(this.storage, { recursive: true });
    const waiting = () => watcher.step("waiting for another window");
    const release = await lock(join(this.storage, "install.lock"), watcher.signal, waiting);
    const folder = this.wantedFolder();
    try {
      const options = { cwd: this.storage, signal: watcher.signal, onLine: watcher.log };
      const works = isUsable(folder) && (await run(versionCommand(folder), options)).ok;
      if (!works) await build(folder, wheel, pythons, options, watcher);
      const others = this.folders().filter((other) => other !== folder);
      await Promise.all(others.map(remove));
    } finally {
      release();
    }
  }

  private wheel(): string | undefined {
    const name = namesIn(this.wheels).find((each) => each.endsWith(".whl"));
    return name && join(this.wheels, name);
  }

  /** The wheel counts too, since two builds from a checkout may have one version. */
  private wantedFolder(): string {
    const wheel = this.wheel();
    const hash = createHash("sha256").update(this.version);
    if (wheel) hash.update(readFileSync(wheel));
    return join(this.storage, hash.digest("hex").slice(0, 8));
  }

  private folders(): string[] {
    const names = namesIn(this.storage).filter((name) => FOLDER_NAME.test(name));
    return names.map((name) => join(this.storage, name));
  }
}

async function build(
  folder: string,
  wheel: string,
  pythons: string[][],
  options: RunOptions,
  watcher: Watcher,
): Promise<void> {
  const onLine = (line: string) => {
    watcher.log(line);
    const name = /^Collecting ([\w.-]+)/.exec(line)?.[1];
    if (name) watcher.step(`fetching ${name}`);
    if (line.startsWith("Installing collected")) watcher.step("unpacking the packages");
  };
  const must = async (step: string, failure: string, command: string[]) => {
    watcher.step(step);
    const { ok, lines } = await run(command, { ...options, onLine });
    if (!ok) throw new Error(`${failure}: ${gist(lines)}`);
  };
  watcher.step("looking for Python");
  const python = await findPython(pythons, options);
  const venv = [...python, "-I", "-m", "venv", "--clear", folder];
  const pip = [programIn(folder, "python"), "-I", "-u", "-m", "pip", "install"];
  const flags = ["--no-input", "--no-user", "--prefer-binary", "--disable-pip-version-check"];
  try {
    await must("making an environment", "Python could not make an environment", venv);
    await must("fetching the packages", "pip failed", [...pip, ...flags, wheel]);
    await must("trying the server", "The server does not start", versionCommand(folder));
    writeFileSync(join(folder, COMPLETE), "");
  } catch (error) {
    await remove(folder);
    throw error;
  }
}

/** When it is offline, pip ends by saying only that a package does not exist. */
function gist(lines: string[]): string {
  const said = lines.map((line) => line.trim()).filter(Boolean);
  const error = said.filter((line) => /^error\b/i.test(line)).at(-1) ?? said.at(-1);
  const isOffline = said.some((line) => line.startsWith("WARNING: Retrying"));
  const advice = isOffline ? " Check the network, and pip's proxy and index settings." : "";
  return `${(error ?? "no output").replace(/^error:\s*|\.$/gi, "")}.${advice}`;
}

function versionCommand(folder: string): string[] {
  return [programIn(folder, "provekit-lsp"), "--version"];
}

/** An environment's Python is a link, which breaks when the system's Python is replaced. */
function isUsable(folder: string): boolean {
  return existsSync(join(folder, COMPLETE)) && existsSync(programIn(folder, "python"));
}

/** Windows refuses while another window runs that server. The next installation tries again. */
async function remove(folder: string): Promise<void> {
  await rm(join(folder, COMPLETE), { force: true }).catch(() => undefined);
  await rm(folder, { recursive: true, force: true }).catch(() => undefined);
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
