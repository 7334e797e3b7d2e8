/** Installing the private server, as the user sees it. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { pythonCandidates } from "./findPython";
import { PrivateServer } from "./privateServer";

export class Installer implements vscode.Disposable {
  readonly server: PrivateServer;
  private running: Promise<boolean> | undefined;
  private abort = new AbortController();

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.server = new PrivateServer(
      context.globalStorageUri.fsPath,
      context.asAbsolutePath("dist/server"),
      context.extension.packageJSON.version,
    );
  }

  /** Says whether it succeeded. `selected` is the Python that the user works with, if known. */
  install(selected: string | undefined): Promise<boolean> {
    this.running ??= this.attempt(selected).finally(() => {
      this.running = undefined;
    });
    return this.running;
  }

  dispose(): void {
    this.abort.abort();
  }

  private async attempt(selected: string | undefined): Promise<boolean> {
    const { platform, env } = process;
    const pythons = pythonCandidates({ platform, searchPath: env.PATH ?? "", home: homedir() });
    if (selected && vscode.workspace.isTrusted) pythons.push([selected]);
    this.abort = new AbortController();
    const { signal } = this.abort;
    const title = "Installing ProveKit's server";
    const location = vscode.ProgressLocation.Notification;
    try {
      await vscode.window.withProgress({ title, location, cancellable: true }, (bar, token) => {
        token.onCancellationRequested(() => this.abort.abort());
        return this.server.install(pythons, {
          signal,
          step: (message) => bar.report({ message }),
          log: (line) => this.log.info(line),
        });
      });
      return true;
    } catch (error) {
      if (!signal.aborted) void this.complain((error as Error).message);
      return false;
    }
  }

  private async complain(cause: string): Promise<void> {
    this.log.error(cause);
    const message = `ProveKit could not install its server. ${cause}`;
    const choice = await vscode.window.showErrorMessage(message, "Try Again", "Show Log");
    if (choice === "Try Again") await vscode.commands.executeCommand("provekit.installServer");
    if (choice === "Show Log") this.log.show();
  }
}
