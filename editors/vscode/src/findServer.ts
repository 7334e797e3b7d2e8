import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export const INSTALL_COMMAND = "pipx install .";

const WINDOWS = process.platform === "win32";
const PROGRAM = WINDOWS ? "provekit-lsp.exe" : "provekit-lsp";
const ENVIRONMENTS = [".venv", "venv"];

export interface Surroundings {
  setting: string;
  folders: string[];
  trusted: boolean;
  searchPath: string;
  home: string;
}

export type Found = { path: string } | { problem: string };

/** Look in the setting, then in a trusted workspace's environment, then on PATH. */
export function findServer(around: Surroundings): Found {
  if (around.setting) return fromSetting(around);
  const inWorkspace = workspacePrograms(around.folders).find(isProgram);
  const path = (around.trusted && inWorkspace) || installedPrograms(around).find(isProgram);
  if (path) return { path };
  const install = `run "${INSTALL_COMMAND}" in a checkout of ProveKit (Python 3.11 or later)`;
  return {
    problem: inWorkspace
      ? `ProveKit's server is only in this workspace's environment. Trust the workspace, or ${install}.`
      : `ProveKit's server, ${PROGRAM}, is not installed. To install it, ${install}.`,
  };
}

function fromSetting({ setting, home }: Surroundings): Found {
  const path = setting.replace(/^~(?=[/\\])/, () => home);
  // A relative path would name a file of whichever workspace is open.
  if (isAbsolute(path) && isProgram(path)) return { path };
  return { problem: `provekit.serverPath must be the full path of ${PROGRAM}, not "${setting}".` };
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
