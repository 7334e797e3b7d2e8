/** A Python that can make an environment for the server. */

import { lstatSync } from "node:fs";
import { posix, win32 } from "node:path";
import { type RunOptions, run } from "./programs";

const OLDEST_MINOR = 11;
/** Tested versions come first, since the newest Python may still lack some packages. */
const NAMES = ["python3.13", "python3.12", "python3.11", "python3", "python", "python3.14"];
/** An editor that is started from the Dock may not have these on its PATH. */
const MAC_FOLDERS = [
  "/opt/homebrew/bin",
  "/usr/local/bin",
  "/Library/Frameworks/Python.framework/Versions/Current/bin",
];
const PROBE = `import sys
print("version %d %d" % sys.version_info[:2])
import venv, ensurepip`;

export interface Machine {
  platform: NodeJS.Platform;
  searchPath: string;
  home: string;
}

/** Commands to try, best first. Windows' launcher knows of Pythons that are not on PATH. */
export function pythonCandidates({ platform, searchPath, home }: Machine): string[][] {
  const { delimiter, isAbsolute, join } = platform === "win32" ? win32 : posix;
  const folders = [
    ...searchPath.split(delimiter),
    join(home, ".local", "bin"),
    ...(platform === "darwin" ? MAC_FOLDERS : []),
  ].filter((folder) => isAbsolute(folder));
  const everywhere = (name: string, ...args: string[]) =>
    [...new Set(folders)].map((folder) => [join(folder, name), ...args]);
  if (platform !== "win32") return NAMES.flatMap((name) => everywhere(name));
  const launched = ["-3.13", "-3.12", "-3.11", "-3"].flatMap((it) => everywhere("py.exe", it));
  return [...launched, ...NAMES.flatMap((name) => everywhere(`${name}.exe`))];
}

/** The first that will do. Otherwise the error says what the nearest one lacks. */
export async function findPython(candidates: string[][], options: RunOptions): Promise<string[]> {
  let tooOld = "";
  let lacksVenv = "";
  for (const command of candidates.filter(([program]) => program && isThere(program))) {
    const { ok, lines } = await run([...command, "-I", "-c", PROBE], options);
    const [, major, minor] = /^version (\d+) (\d+)$/m.exec(lines.join("\n")) ?? [];
    if (!major) continue;
    if (major !== "3" || Number(minor) < OLDEST_MINOR) {
      tooOld ||= `${command[0]} is ${major}.${minor}`;
    } else if (ok) {
      return command;
    } else {
      lacksVenv ||=
        `${command[0]} has no venv module. ` +
        `On Debian and Ubuntu, install the package python3.${minor}-venv.`;
    }
  }
  throw new Error(
    lacksVenv ||
      `It needs Python 3.${OLDEST_MINOR} or later, and ${tooOld || "none was found"}. ` +
        "Install one from python.org or with your package manager.",
  );
}

/** A Python from the Microsoft Store is a kind of link that cannot be followed. */
function isThere(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
