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
  WorkDoneProgressCancelNotification,
} from "vscode-languageclient/node";
import { findServer, type Missing } from "./findServer";
import { Help } from "./help";
import type { Installer } from "./install/installer";
import { LongWork } from "./longWork";
import { EXPERIMENTAL, SHOW_TEXT, STATUS, TARGETED_COMMANDS, type Target } from "./protocol";
import { PythonEnvironment } from "./pythonEnvironment";
import { ReportViewer } from "./reportViewer";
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
  /** Why there is no server to start, if so. */
  missing: Missing | undefined;
  /** A renewal that fails is not tried again at each restart. */
  private mayRenew = true;
  private client: LanguageClient | undefined;
  private lastChange = Promise.resolve();
  private readonly help = new Help();
  private readonly report = new ReportViewer();
  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly environment = new PythonEnvironment(() => void this.restart());
  private readonly subscriptions = [
    this.environment,
    this.help,
    this.report,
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
    private readonly installer: Installer,
    private readonly log: vscode.LogOutputChannel,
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

  async install(): Promise<void> {
    if (await this.installer.install(this.environment.path)) await this.restart();
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async start(): Promise<void> {
    const settings = vscode.workspace.getConfiguration("provekit");
    const own = this.installer.server.path;
    const found = findServer({
      setting: settings.get("serverPath", ""),
      folders: (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath),
      trusted: vscode.workspace.isTrusted,
      searchPath: process.env.PATH ?? "",
      home: homedir(),
      own,
    });
    const wantsOwn = "path" in found ? found.path === own : found.cure === "install";
    if (wantsOwn && this.mayRenew && this.installer.server.isOutdated) {
      this.mayRenew = false;
      await this.installer.install(this.environment.path);
      return this.start();
    }
    this.missing = "problem" in found ? found : undefined;
    this.stateChanged.fire();
    if ("problem" in found) return this.help.offer(found);
    this.help.withdraw();
    this.log.info(`Starting ${found.path}`);
    this.client = this.createClient(found.path, settings);
    // The client library has already told the user why a start failed.
    await this.client.start().catch((error) => this.log.error(`Starting the server: ${error}`));
  }

  private createClient(command: string, settings: vscode.WorkspaceConfiguration): LanguageClient {
    const longWork = new LongWork((token) => {
      void client.sendNotification(WorkDoneProgressCancelNotification.type, { token });
    });
    const client: LanguageClient = new ProveKitClient(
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
        middleware: {
          handleWorkDoneProgress: (token, step, next) => {
            if (!longWork.take(token, step)) next(token, step);
          },
          window: {
            // With `showText`, the report is the only document that the server asks to show.
            showDocument: async ({ uri }) => {
              await this.report.show(vscode.Uri.parse(uri));
              return { success: true };
            },
          },
        },
      },
    );
    client.onNotification(STATUS, (status) => this.results.update(status));
    client.onNotification(SHOW_TEXT, (shown) => this.viewer.show(shown));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped) {
        this.results.clear();
        longWork.clear();
      }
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
