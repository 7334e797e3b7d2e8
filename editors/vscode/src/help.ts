/** What the user is told when there is no server to start. */

import * as vscode from "vscode";
import type { Missing } from "./findServer";

const BUTTONS = { Install: "provekit.installServer", "Open Setting": "provekit.openServerSetting" };

export class Help implements vscode.Disposable {
  private close: (() => void) | undefined;

  offer({ problem, cure }: Missing): void {
    this.withdraw();
    void (cure === "install" ? offerInstall(problem) : this.showUntilCured(problem));
  }

  withdraw(): void {
    this.close?.();
    this.close = undefined;
  }

  dispose(): void {
    this.withdraw();
  }

  /** Progress is the only kind of notification that an extension can take back. */
  private async showUntilCured(problem: string): Promise<void> {
    const cured = new Promise<void>((resolve) => {
      this.close = resolve;
    });
    const message = `${problem} [Open Setting](command:${BUTTONS["Open Setting"]})`;
    const location = vscode.ProgressLocation.Notification;
    await vscode.window.withProgress({ location, cancellable: true }, (bar) => {
      bar.report({ message, increment: 100 });
      return cured;
    });
  }
}

/** In a remote window, the User tab leaves out the settings that belong to a machine. */
export async function openServerSetting(): Promise<void> {
  const page = vscode.env.remoteName ? "openRemoteSettings" : "openGlobalSettings";
  const query = "@id:provekit.serverPath";
  await vscode.commands.executeCommand(`workbench.action.${page}`, { query });
}

async function offerInstall(problem: string): Promise<void> {
  const titles = Object.keys(BUTTONS) as (keyof typeof BUTTONS)[];
  const choice = await vscode.window.showInformationMessage(problem, ...titles);
  if (choice) await vscode.commands.executeCommand(BUTTONS[choice]);
}
