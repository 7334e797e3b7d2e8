import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

const WINDOWS = process.platform === "win32";
const PROGRAM = WINDOWS ? "provekit-lsp.exe" : "provekit-lsp";
const ENVIRONMENTS = [".venv", "venv"];

export interface Surroundings {
  setting: string;
  folders: string[];
  trusted: boolean;
  searchPath: string;
  home: string;
  /** The server that the extension has installed. */
  own?: string;
}

export interface Missing {
  problem: string;
  cure: "install" | "setting";
}

export type Found = { path: string } | Missing;

/** Look in the setting, a trusted workspace's environment, the extension's own, and then PATH. */
export function findServer(around: Surroundings): Found {
  if (around.setting) return fromSetting(around);
  const inWorkspace = workspacePrograms(around.folders).find(isProgram);
  const path =
    (around.trusted && inWorkspace) || around.own || installedPrograms(around).find(isProgram);
  if (path) return { path };
  const state = inWorkspace
    ? "is only in this workspace's environment. Trust the workspace, or let"
    : "is not installed. Let";
  const offer = "ProveKit install it in a private environment, with Python 3.11 or later and pip.";
  return { problem: `ProveKit's server ${state} ${offer}`, cure: "install" };
}

function fromSetting({ setting, home }: Surroundings): Found {
  const path = setting.replace(/^~(?=[/\\])/, () => home);
  // A relative path would name a file of whichever workspace is open.
  if (isAbsolute(path) && isProgram(path)) return { path };
  const problem = `provekit.serverPath must be the full path of ${PROGRAM}, not "${setting}".`;
  return { problem, cure: "setting" };
}

function workspacePrograms(folders: string[]): string[] {
  const scripts = WINDOWS ? "Scripts" : "bin";
  return folders.flatMap((folder) =>
    ENVIRONMENTS.map((environment) => join(folder, environment, scripts, PROGRAM)),
  );
}

/** pipx and uv install into ~/.local/bin, which an editor started from a desktop may not search. */
function installedPrograms({ searchPath, home }: Surroundings): string[] {
  return [...searchPath.split(delimiter), join(home, ".local", "bin")]
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, PROGRAM));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
