import * as vscode from "vscode";
import { Connection } from "./connection";
import { ContractTree } from "./contractTree";
import { Gutter } from "./gutter";
import { openServerSetting } from "./help";
import { Installer } from "./install/installer";
import { PLAIN_COMMANDS, TARGETED_COMMANDS, type Target } from "./protocol";
import { Results } from "./results";
import { StatusBar } from "./statusBar";
import { TextViewer } from "./textViewer";

let connection: Connection | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const results = new Results();
  const viewer = new TextViewer();
  const log = vscode.window.createOutputChannel("ProveKit", { log: true });
  const installer = new Installer(context, log);
  const server = new Connection(results, viewer, installer, log);
  connection = server;
  context.subscriptions.push(
    results,
    viewer,
    installer,
    server,
    log,
    new Gutter(results, context.extensionUri),
    new StatusBar(results, server),
    new ContractTree(results),
    ...registerCommands(server, log),
  );
  // A renewal may take minutes, and commands wait for this function.
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await connection?.stop();
}

function registerCommands(server: Connection, log: vscode.OutputChannel): vscode.Disposable[] {
  const register = vscode.commands.registerCommand;
  const onTarget = (command: string, target: Target | undefined) =>
    target
      ? server.execute(command, target)
      : vscode.window.showInformationMessage("Open a Python, TypeScript or JavaScript file first.");
  return [
    ...PLAIN_COMMANDS.map((command) => register(command, () => server.execute(command))),
    ...TARGETED_COMMANDS.map((command) =>
      register(command, (given?: unknown) => onTarget(command, asTarget(given) ?? cursor())),
    ),
    register("provekit.showTest", (offer: number) => server.execute("provekit.showTest", offer)),
    register("provekit.falsifyAgainstRef", async () => {
      const target = cursor();
      const against = await vscode.window.showInputBox({
        prompt: "Compare this function with its version at a git ref",
        value: "HEAD",
      });
      if (against) await onTarget("provekit.falsify", target && { ...target, against });
    }),
    register("provekit.restart", () => server.restart()),
    register("provekit.showLog", () => log.show()),
    register("provekit.installServer", () => server.install()),
    register("provekit.openServerSetting", openServerSetting),
  ];
}

/** Lenses and hovers pass a target. Menus pass a `Uri`, and the palette nothing. */
function asTarget(given: unknown): Target | undefined {
  return typeof (given as Target | undefined)?.uri === "string" ? (given as Target) : undefined;
}

function cursor(): Target | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}
