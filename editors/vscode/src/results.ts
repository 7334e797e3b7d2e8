import * as vscode from "vscode";
import type { FileStatus, FunctionStatus } from "./protocol";

export const MARKS = ["proven", "requires", "violated", "unknown", "running", "stale"] as const;
export type Mark = (typeof MARKS)[number];

/** The latest status of each file, which the gutter, the status bar and the tree all show. */
export class Results implements vscode.Disposable {
  private readonly files = new Map<string, FileStatus>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  of(uri: vscode.Uri): FileStatus | undefined {
    return this.files.get(uri.toString());
  }

  all(): FileStatus[] {
    return [...this.files.values()];
  }

  update(status: FileStatus): void {
    // The server and VS Code may escape one path differently.
    const key = vscode.Uri.parse(status.uri).toString();
    const hasResults = status.functions.length > 0 || status.topLevelFindings > 0;
    if (hasResults || status.running || status.skipped) {
      this.files.set(key, status);
    } else {
      this.files.delete(key);
    }
    this.changed.fire();
  }

  clear(): void {
    this.files.clear();
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }
}

/** An old verdict never looks current, and a function with nothing to check has no mark. */
export function markOf({ verdict, freshness }: FunctionStatus): Mark | undefined {
  if (freshness !== "current") return freshness;
  return verdict === "none" ? undefined : verdict;
}

/** The lens's word for it. "requires" by itself reads as a list with nothing in it. */
export function wordFor(mark: Mark): string {
  return mark === "requires" ? "conditional" : mark;
}
