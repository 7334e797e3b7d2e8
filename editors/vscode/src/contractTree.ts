import * as vscode from "vscode";
import type { FileStatus, FunctionStatus } from "./protocol";
import { type Mark, markOf, type Results, wordFor } from "./results";

const ICONS: Record<Mark, [icon: string, colour: string]> = {
  proven: ["pass", "testing.iconPassed"],
  requires: ["circle-large-outline", "charts.blue"],
  violated: ["error", "testing.iconFailed"],
  unknown: ["question", "testing.iconQueued"],
  running: ["sync~spin", "descriptionForeground"],
  stale: ["history", "descriptionForeground"],
};

/** Children are made when asked for, since a checked workspace can have thousands of files. */
type Row = vscode.TreeItem & { children?: () => Row[] };

/** Files, their functions, and what each function requires and ensures. */
export class ContractTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly onDidChangeTreeData;
  private readonly view;

  constructor(private readonly results: Results) {
    this.onDidChangeTreeData = results.onDidChange;
    this.view = vscode.window.createTreeView("provekit.contracts", {
      treeDataProvider: this,
      showCollapseAll: true,
    });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row;
  }

  getChildren(parent?: Row): Row[] {
    if (parent) return parent.children?.() ?? [];
    return this.results
      .all()
      .filter((file) => file.functions.some(isWorthListing))
      .sort((one, other) => one.uri.localeCompare(other.uri))
      .map(fileRow);
  }

  dispose(): void {
    this.view.dispose();
  }
}

function isWorthListing(status: FunctionStatus): boolean {
  return status.notable || status.requires.length + status.ensures.length > 0;
}

function fileRow(file: FileStatus): Row {
  const uri = vscode.Uri.parse(file.uri);
  const violated = file.functions.filter((status) => status.verdict === "violated").length;
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const inView = vscode.window.activeTextEditor?.document.uri.toString() === uri.toString();
  return {
    id: uri.toString(),
    label: vscode.workspace.asRelativePath(uri),
    description: violated > 0 ? `${violated} violated` : "",
    resourceUri: uri,
    iconPath: vscode.ThemeIcon.File,
    collapsibleState: inView || violated > 0 ? Expanded : Collapsed,
    children: () => file.functions.filter(isWorthListing).map((status) => functionRow(uri, status)),
  };
}

function functionRow(uri: vscode.Uri, status: FunctionStatus): Row {
  const { start, end } = status.nameRange;
  const selection = new vscode.Range(start.line, start.character, end.line, end.character);
  const command = { title: "Open", command: "vscode.open", arguments: [uri, { selection }] };
  const clause = (label: string, icon: string) => ({
    label,
    command,
    iconPath: new vscode.ThemeIcon(icon),
  });
  const clauses = [
    ...status.requires.map((condition) => clause(`requires ${condition}`, "arrow-right")),
    ...(status.assumes ?? []).map((condition) => clause(`assumes ${condition}`, "info")),
    ...status.ensures.map((condition) => clause(`ensures ${condition}`, "arrow-left")),
  ];
  const mark = markOf(status);
  const [icon, colour] = mark ? ICONS[mark] : ["symbol-function", "descriptionForeground"];
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return {
    id: `${uri} ${status.name}`,
    label: status.name,
    description: mark ? wordFor(mark) : "",
    tooltip: status.summary,
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
    command,
    collapsibleState: clauses.length > 0 ? Expanded : None,
    children: () => clauses,
  };
}
