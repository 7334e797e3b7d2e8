import * as vscode from "vscode";
import { MARKS, markOf, type Results } from "./results";

/** A mark beside the first line of each function. */
export class Gutter implements vscode.Disposable {
  private readonly decorations;
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly results: Results,
    extension: vscode.Uri,
  ) {
    this.decorations = MARKS.map((mark) => ({
      mark,
      type: vscode.window.createTextEditorDecorationType({
        gutterIconPath: vscode.Uri.joinPath(extension, "media", `${mark}.svg`),
        gutterIconSize: "70%",
        rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
      }),
    }));
    this.subscriptions = [
      ...this.decorations.map(({ type }) => type),
      results.onDidChange(() => this.draw()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.workspace.onDidChangeConfiguration(() => this.draw()),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private draw(): void {
    const settings = vscode.workspace.getConfiguration("provekit");
    const wanted = settings.get("gutter", true);
    const marksAll = settings.get("lens") === "all";
    for (const editor of vscode.window.visibleTextEditors) {
      const functions = (wanted && this.results.of(editor.document.uri)?.functions) || [];
      for (const { mark, type } of this.decorations) {
        const ranges = functions
          .filter((status) => markOf(status) === mark && (marksAll || status.notable))
          .map(({ nameRange: { start } }) => new vscode.Position(start.line, start.character))
          .map((position) => new vscode.Range(position, position));
        editor.setDecorations(type, ranges);
      }
    }
  }
}
