import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { type Connection, LANGUAGES } from "./connection";
import type { Missing } from "./findServer";
import type { FileStatus } from "./protocol";
import { type Mark, markOf, type Results, wordFor } from "./results";

interface Look {
  text: string;
  tooltip: string;
  command: string;
}

const COUNTED: [Mark, string][] = [
  ["violated", "$(error)"],
  ["proven", "$(pass)"],
  ["requires", "$(circle-large-outline)"],
  ["unknown", "$(question)"],
  ["stale", "$(history)"],
];

/** Counts the functions of the active file by their marks, and each finding outside them. */
export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "status",
    vscode.StatusBarAlignment.Left,
  );
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly results: Results,
    private readonly connection: Connection,
  ) {
    this.item.name = "ProveKit";
    this.subscriptions = [
      this.item,
      results.onDidChange(() => this.draw()),
      connection.onDidChangeState(() => this.draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.draw()),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private draw(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !LANGUAGES.includes(document.languageId)) {
      this.item.hide();
      return;
    }
    const { missing, state } = this.connection;
    const file = this.results.of(document.uri);
    Object.assign(this.item, missing ? lookWithoutServer(missing) : look(state, file));
    this.item.show();
  }
}

function lookWithoutServer({ problem: tooltip, cure }: Missing): Look {
  return cure === "install"
    ? { text: "$(cloud-download) ProveKit: install", tooltip, command: "provekit.installServer" }
    : { text: "$(warning) ProveKit: no server", tooltip, command: "provekit.openServerSetting" };
}

function look(state: State, file: FileStatus | undefined): Look {
  if (state !== State.Running && state !== State.Starting) {
    const tooltip = "The server is not running. Click to start it.";
    return { text: "$(debug-disconnect) ProveKit", tooltip, command: "provekit.restart" };
  }
  if (state === State.Starting || file?.running) {
    return { text: "$(sync~spin) ProveKit", tooltip: "Checking", command: "provekit.showLog" };
  }
  if (file?.skipped) {
    return { text: "ProveKit: skipped", tooltip: file.skipped, command: "provekit.showLog" };
  }
  const marks = (file?.functions ?? []).map(markOf);
  marks.push(...Array<Mark>(file?.topLevelFindings ?? 0).fill("violated"));
  const counts = COUNTED.map(([mark, icon]) => ({
    mark,
    icon,
    count: marks.filter((other) => other === mark).length,
  })).filter(({ count }) => count > 0);
  const inWords = counts.map(({ mark, count }) => `${count} ${wordFor(mark)}`).join(", ");
  const icons = counts.map(({ icon, count }) => `${icon} ${count}`);
  const summary = inWords ? `In this file: ${inWords}` : "Nothing to check in this file";
  return {
    text: ["ProveKit", ...icons, ...(file?.notRun ? ["$(debug-pause)"] : [])].join(" "),
    tooltip: file?.notRun ? `${summary}\n${file.notRun}` : summary,
    command: "provekit.contracts.focus",
  };
}
