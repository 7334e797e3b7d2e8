/** Real VS Code for tests: code-server on the loopback, with the packaged extension, in Chromium. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

/** npm runs its scripts in editors/vscode. */
export const ROOT = resolve("..", "..");
export const SERVER = join(ROOT, ".venv", "bin", "provekit-lsp");

const CODE_SERVER = join(ROOT, ".tools", "code-server");
const PATIENCE_MS = 120_000;
export const RETRY_MS = 15_000;

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.editor.enablePreview": false,
  "workbench.editor.useModal": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "typescript.disableAutomaticTypeAcquisition": true,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
};

/** What pip needs to reach its index from here. */
const NETWORK_VARIABLE = /^(PIP_|SSL_CERT_|REQUESTS_CA_BUNDLE$)|_proxy$/i;

interface Options {
  trusted: boolean;
  /** Whether the checkout's server is already installed. */
  hasServer: boolean;
  settings?: object;
  scale?: number;
}

export class Workbench {
  readonly home = mkdtempSync(join(tmpdir(), "provekit-vscode-"));
  readonly folder = join(this.home, "project");
  page!: Page;
  private hasFailed = false;
  private browser: Browser | undefined;
  private codeServer: ChildProcess | undefined;

  write(path: string, text: string): void {
    const file = resolve(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }

  async start(options: Options): Promise<void> {
    const settings = { ...QUIET_SETTINGS, ...options.settings };
    this.write(join(this.home, "data", "User", "settings.json"), JSON.stringify(settings));
    const address = await this.startCodeServer(options);
    this.browser = await chromium.launch({
      executablePath: findChromium(),
      args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    this.page = await this.browser.newPage({
      viewport: { width: 1200, height: 680 },
      deviceScaleFactor: options.scale ?? 1,
    });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}?folder=${this.folder}`);
  }

  /** Each step builds on the last, so after a failure the rest would only wait in vain. */
  step(name: string, body: () => Promise<void>): void {
    test(name, async (context) => {
      if (this.hasFailed) return context.skip("an earlier step failed");
      try {
        await body();
      } catch (error) {
        this.hasFailed = true;
        await this.photographFailure(name);
        throw error;
      }
    });
  }

  lens(text: string): Locator {
    return this.page.locator(".codelens-decoration a", { hasText: text });
  }

  toast(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  tab(name: string): Locator {
    return this.page.locator(".tab", { hasText: name });
  }

  statusItem(text: string | RegExp): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  squiggle(): Locator {
    return this.page.locator(".squiggly-warning");
  }

  /** Apply the first quick fix of the first finding, once it is the one that is expected. */
  async applyFix(title: string): Promise<void> {
    const first = this.page.locator(".action-widget .monaco-list-row.action").first();
    await this.until(first.filter({ hasText: title }), async () => {
      await this.page.keyboard.press("Escape");
      await this.clickOn(this.squiggle());
      await this.page.keyboard.press("Control+.");
    });
    await this.page.keyboard.press("Enter");
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.codeServer?.pid && this.codeServer.exitCode === null) {
      process.kill(-this.codeServer.pid, "SIGKILL");
      await once(this.codeServer, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Start-up errors show only on the screen. */
  async photographFailure(name: string): Promise<void> {
    await this.page.screenshot({ path: join("dist", `failed ${name}.png`) });
  }

  async open(name: string, folder?: string): Promise<void> {
    const files = this.page.getByRole("tree", { name: "Files Explorer" });
    if (folder) await files.getByRole("treeitem", { name: folder, exact: true }).click();
    await this.until(this.page.locator(".tab.active", { hasText: name }), () =>
      files.getByRole("treeitem", { name }).click({ timeout: RETRY_MS }),
    );
  }

  async run(command: string): Promise<void> {
    const row = this.page.locator(".quick-input-list .monaco-list-row", { hasText: command });
    await this.until(row, async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${command}`, { timeout: RETRY_MS });
    });
    await row.first().click();
  }

  async hover(target: Locator, expected: string): Promise<Locator> {
    const hover = this.page.locator(".monaco-hover", { hasText: expected });
    await this.until(hover, async () => {
      await this.page.mouse.move(0, 0);
      await this.page.mouse.move(...(await middleOf(target)), { steps: 4 });
    });
    return hover;
  }

  /** Underlines lie below the text, so they take no clicks of their own. */
  async clickOn(target: Locator): Promise<void> {
    await this.page.mouse.click(...(await middleOf(target)));
  }

  /** A busy workbench drops keys and pointer moves, so act again until the effect shows. */
  async until(effect: Locator, act: () => Promise<void>): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    do {
      try {
        await act();
        return await effect.first().waitFor({ timeout: RETRY_MS });
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    } while (!(await effect.first().isVisible()));
  }

  /** The names of the icons in the gutter, from top to bottom, once they are as expected. */
  async waitForMarks(expected: string[]): Promise<void> {
    await this.page.waitForFunction((wanted) => {
      const marks = [...document.querySelectorAll<HTMLElement>(".glyph-margin-widgets > div")]
        .sort((one, other) => one.offsetTop - other.offsetTop)
        .map((mark) => decodeURIComponent(getComputedStyle(mark).backgroundImage))
        .flatMap((image) => /(\w+)\.svg/.exec(image)?.[1] ?? []);
      return marks.join() === wanted;
    }, expected.join());
  }

  private async startCodeServer({ trusted, hasServer }: Options): Promise<string> {
    // The wrapper script would take Node from PATH, and code-server wants its own version.
    const node = join(CODE_SERVER, "bin", "node");
    const common = [
      join(CODE_SERVER, "share", "code-server", "out", "node", "entry.js"),
      `--config=${join(this.home, "code-server.yaml")}`,
      `--user-data-dir=${join(this.home, "data")}`,
      `--extensions-dir=${join(this.home, "extensions")}`,
    ];
    // VS Code takes PATH from a login shell, so the server goes where pipx would put it.
    const programs = join(this.home, ".local", "bin");
    mkdirSync(programs, { recursive: true });
    if (hasServer) symlinkSync(SERVER, join(programs, "provekit-lsp"));
    const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name));
    const PATH = (process.env.PATH ?? "")
      .split(delimiter)
      .filter((folder) => !existsSync(join(folder, "provekit-lsp")))
      .join(delimiter);
    const env = { ...Object.fromEntries(network), HOME: this.home, PATH, EXTENSIONS_GALLERY: "{}" };
    execFileSync(node, [...common, "--install-extension", resolve("provekit.vsix")], { env });
    const flags = [
      "--auth=none",
      "--bind-addr=127.0.0.1:0",
      "--disable-telemetry",
      "--disable-update-check",
      ...(trusted ? ["--disable-workspace-trust"] : []),
    ];
    const server = spawn(node, [...common, ...flags], { env, detached: true });
    this.codeServer = server;
    return new Promise((found, fail) => {
      let log = "";
      const read = (chunk: Buffer) => {
        log += chunk;
        const address = /listening on (http:\S+)\s/.exec(log)?.[1];
        if (address) found(address);
      };
      server.stdout.on("data", read);
      server.stderr.on("data", read);
      server.on("exit", () => fail(new Error(`code-server stopped:\n${log}`)));
    });
  }
}

async function middleOf(target: Locator): Promise<[number, number]> {
  const box = await target.first().boundingBox({ timeout: RETRY_MS });
  if (!box) throw new Error(`${target} is not on the screen`);
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function findChromium(): string {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) =>
      ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
    );
  const found = process.env.CHROMIUM || onPath.find(existsSync);
  if (!found) throw new Error("No Chromium was found. Run editors/install-test-tools.sh.");
  return found;
}
