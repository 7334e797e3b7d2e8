import * as vscode from "vscode";

/** Shows the HTML report in a tab, since a browser cannot open the files of a remote window. */
export class ReportViewer implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  async show(file: vscode.Uri): Promise<void> {
    const page = new TextDecoder().decode(await vscode.workspace.fs.readFile(file));
    this.panel?.dispose();
    this.panel = vscode.window.createWebviewPanel(
      "provekit.report",
      "ProveKit Report",
      vscode.ViewColumn.Active,
      { enableScripts: true, localResourceRoots: [], retainContextWhenHidden: true },
    );
    this.panel.webview.html = page;
  }

  dispose(): void {
    this.panel?.dispose();
  }
}
