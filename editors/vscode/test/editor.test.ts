/** One session in real VS Code, which starts in a workspace that is not trusted. */

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { RETRY_MS, SERVER, Workbench } from "./workbench";

const SAMPLES = {
  "stats.py": `def share(total: int, people: int) -> float:
    return total / people


def rate(count: int, seconds: int) -> float:
    if seconds <= 0:
        return 0.0
    return count / seconds
`,
  "stats.ts": `export function share(total: number, people: number): number {
  return total / people;
}

export function rate(count: number, seconds: number): number {
  if (seconds <= 0) return 0;
  return count / seconds;
}
`,
};

const SLOW = `def count(n: int) -> int:
    return sum(i % 7 for i in range(10**6)) + hash(str(n))
`;

const code = new Workbench();
const ran = (name: string) => join(code.home, `${name}-ran`);
const recordingServer = (name: string) =>
  `#!/bin/sh\ntouch '${ran(name)}'\nexec '${SERVER}' "$@"\n`;

async function followLink(title: string, opens: string): Promise<void> {
  await code.until(code.tab(opens), async () => {
    const hover = await code.hover(code.squiggle(), "Witness");
    await hover.locator(".markdown-hover a", { hasText: title }).click({ timeout: RETRY_MS });
  });
}

async function closeViewer(name: string, expected: string): Promise<void> {
  await code.page.locator(".view-line", { hasText: expected }).first().waitFor();
  await code.tab(name).click({ button: "middle" });
  await code.tab(name).waitFor({ state: "detached" });
}

before(async () => {
  for (const [name, text] of Object.entries(SAMPLES)) code.write(name, text);
  code.write(".venv/bin/provekit-lsp", recordingServer("environment"));
  code.write("chosen", recordingServer("chosen"));
  const chosen = join(code.folder, "chosen");
  const settings = { "provekit.serverPath": chosen, "provekit.interpreter": chosen };
  code.write(".vscode/settings.json", JSON.stringify(settings));
  await code.start({ trusted: false, hasServer: true });
});

after(() => code.stop());

for (const [name, text] of Object.entries(SAMPLES)) {
  code.step(`${name} goes from a squiggle to a proof`, async () => {
    await code.open(name);
    await code.waitForMarks(["violated", "proven"]);
    await code.squiggle().waitFor({ state: "attached" });

    await code.until(code.tab("share.txt"), () =>
      code.lens("✗ 1 violated").click({ timeout: RETRY_MS }),
    );
    await closeViewer("share.txt", "share: 1 violated");

    const hover = await code.hover(code.squiggle(), "Witness");
    assert.match(await hover.innerText(), /Witness: share\(-?\d+, 0\)/);
    await followLink("SMT-LIB", "share.smt2");
    await closeViewer("share.smt2", "division-by-zero, violated");
    await followLink("division-by-zero", "division-by-zero.md");
    await closeViewer("division-by-zero.md", "# division-by-zero");

    await code.until(code.lens("Dismiss"), () =>
      code.lens("Falsify").first().click({ timeout: RETRY_MS }),
    );
    await code.lens("Dismiss").click();
    await code.lens("falsified").waitFor({ state: "detached" });

    await code.applyFix("verified");
    await code.waitForMarks(["stale", "proven"]);
    await code.lens("stale").waitFor();

    await code.page.keyboard.press("Control+s");
    await code.waitForMarks(["proven", "proven"]);
    await code.squiggle().waitFor({ state: "detached" });
    await code.lens("✓").nth(1).waitFor();
    assert.notEqual(readFileSync(join(code.folder, name), "utf8"), text);
  });
}

code.step("the status bar leads to the contracts of the workspace", async () => {
  code.write("pages.py", "def _pages(rows: int, size: int) -> int:\n    return rows // size\n");
  await code.run("ProveKit: Check Workspace");
  await code.toast("0 findings in 3 files").waitFor();
  await code.page.locator(".statusbar-item", { hasText: /ProveKit\s+2/ }).click();
  const tree = code.page.getByRole("tree", { name: "ProveKit Contracts" });
  await tree.getByRole("treeitem", { name: "pages.py" }).click();
  await tree.getByText("requires size != 0").waitFor();
});

code.step("a hunt can be cancelled", async () => {
  code.write("slow.py", SLOW);
  await code.open("slow.py");
  await code.until(code.toast("falsifying count"), async () => {
    await code.page.locator(".view-line", { hasText: "return" }).click();
    await code.run("ProveKit: Falsify Function");
  });
  await code.lens("Cancel").waitFor();
  await code.toast("falsifying count").getByRole("button", { name: "Cancel" }).click();
  await code.toast("falsify was cancelled").waitFor();
});

code.step("a finding outside any function counts in the status bar", async () => {
  code.write("slow.py", "sizes = []\nprint(sizes[0])\n");
  await code
    .statusItem(/ProveKit\s+1/)
    .locator(".codicon-error")
    .waitFor();
  code.write("slow.py", "");
});

code.step("the workspace's environment is used only once it is trusted", async () => {
  assert.ok(!existsSync(ran("environment")));
  await code.run("Manage Workspace Trust");
  await code.page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await code.page
    .locator(".statusbar-item", { hasText: "Restricted" })
    .waitFor({ state: "detached" });
  await code.page.keyboard.press("Escape");
  await code.until(code.toast("0 findings in 5 files"), async () => {
    if (!existsSync(ran("environment"))) return;
    code.write("empty.py", "");
    await code.run("ProveKit: Check Workspace");
  });
  assert.ok(!existsSync(ran("chosen")), "a workspace chose the server or the interpreter");
});
