/** The life of the server process: finding it, starting it, and starting it again. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  type DynamicFeature,
  ExecuteCommandRequest,
  type InitializeParams,
  LanguageClient,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import { findServer, INSTALL_COMMAND } from "./findServer";
import { EXPERIMENTAL, SHOW_TEXT, STATUS, TARGETED_COMMANDS, type Target } from "./protocol";
import { PythonEnvironment } from "./pythonEnvironment";
import type { Results } from "./results";
import type { TextViewer } from "./textViewer";

export const LANGUAGES = [
  "python",
  "typescript",
  "typescriptreact",
  "javascript",
  "javascriptreact",
];

/** The server reads these once, at its start. Their scope keeps a workspace from setting them. */
const USER_SETTINGS = ["model", "judgeModel", "apiBase", "interpreter"];

export class Connection implements vscode.Disposable {
  private client: LanguageClient | undefined;
  private lastChange = Promise.resolve();
  private readonly log = vscode.window.createOutputChannel("ProveKit", { log: true });
  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly environment = new PythonEnvironment(() => void this.restart());
  private readonly subscriptions = [
    this.environment,
    this.log,
    this.stateChanged,
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      const names = ["serverPath", ...USER_SETTINGS];
      if (names.some((name) => event.affectsConfiguration(`provekit.${name}`))) void this.restart();
    }),
  ];
  readonly onDidChangeState = this.stateChanged.event;

  constructor(
    private readonly results: Results,
    private readonly viewer: TextViewer,
  ) {}

  get state(): State {
    return this.client?.state ?? State.Stopped;
  }

  /** Restarts take turns, so that two quick ones cannot leave two servers. */
  restart(): Promise<void> {
    this.lastChange = this.lastChange.then(() => this.stop()).then(() => this.start());
    return this.lastChange;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(`Stopping the server: ${error}`));
  }

  async execute(command: string, ...targets: (Target | number)[]): Promise<void> {
    if (this.state !== State.Running) await this.restart();
    if (this.state !== State.Running) return;
    await this.client?.sendRequest(ExecuteCommandRequest.type, { command, arguments: targets });
  }

  showLog(): void {
    this.log.show();
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async start(): Promise<void> {
    const settings = vscode.workspace.getConfiguration("provekit");
    const found = findServer({
      setting: settings.get("serverPath", ""),
      folders: (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath),
      trusted: vscode.workspace.isTrusted,
      searchPath: process.env.PATH ?? "",
      home: homedir(),
    });
    if ("problem" in found) {
      this.stateChanged.fire();
      void offerHelp(found.problem);
      return;
    }
    this.log.info(`Starting ${found.path}`);
    this.client = this.createClient(found.path, settings);
    // The client library has already told the user why a start failed.
    await this.client.start().catch((error) => this.log.error(`Starting the server: ${error}`));
  }

  private createClient(command: string, settings: vscode.WorkspaceConfiguration): LanguageClient {
    const client = new ProveKitClient(
      "provekit",
      "ProveKit",
      { command, args: ["--stdio"] },
      {
        documentSelector: LANGUAGES.flatMap((language) =>
          ["file", "untitled"].map((scheme) => ({ language, scheme })),
        ),
        initializationOptions: {
          ...Object.fromEntries(USER_SETTINGS.map((name) => [name, settings.get(name)])),
          environment: this.environment.path,
          trust: vscode.workspace.isTrusted,
        },
        markdown: { isTrusted: { enabledCommands: TARGETED_COMMANDS } },
        outputChannel: this.log,
      },
    );
    client.onNotification(STATUS, (status) => this.results.update(status));
    client.onNotification(SHOW_TEXT, (shown) => this.viewer.show(shown));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped) this.results.clear();
      this.stateChanged.fire();
    });
    return client;
  }
}

class ProveKitClient extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = EXPERIMENTAL;
  }

  /** The extension registers the server's commands itself, so that they exist while it is down. */
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    const method = "registrationType" in feature ? feature.registrationType.method : undefined;
    if (method !== ExecuteCommandRequest.method) super.registerFeature(feature);
  }
}

async function offerHelp(problem: string): Promise<void> {
  const choice = await vscode.window.showErrorMessage(
    problem,
    "Copy Install Command",
    "Open Setting",
    "Try Again",
  );
  if (choice === "Copy Install Command") await vscode.env.clipboard.writeText(INSTALL_COMMAND);
  if (choice === "Try Again") await vscode.commands.executeCommand("provekit.restart");
  if (choice === "Open Setting") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "provekit.serverPath");
  }
}
