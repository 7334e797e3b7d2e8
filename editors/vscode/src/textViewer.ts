import * as vscode from "vscode";
import type { ShownText } from "./protocol";

const SCHEME = "provekit";

/** A language of our own, so that explanations wrap without changing how other text looks. */
const EXPLANATION = "provekit-explanation";

/** Shows an explanation or a query from the server, read-only, beside the code. */
export class TextViewer implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(
    SCHEME,
    this,
  );

  async show({ name, language, text }: ShownText): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}` });
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
    const document = await vscode.workspace.openTextDocument(uri);
    if (language === "text") await vscode.languages.setTextDocumentLanguage(document, EXPLANATION);
    const earlier = vscode.window.visibleTextEditors.find(
      (editor) => editor.document.uri.scheme === SCHEME,
    );
    await vscode.window.showTextDocument(uri, {
      viewColumn: earlier?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: true,
    });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.path) ?? "";
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
