/** A new user in real VS Code: from only the extension to a mended Django view. */

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { SHOP } from "./shop";
import { Workbench } from "./workbench";

const INSTALL_MS = 900_000;

const code = new Workbench();
const storage = join(code.home, "data", "User", "globalStorage", "provekit.provekit");

before(async () => {
  for (const [name, text] of Object.entries(SHOP)) code.write(name, text);
  await code.start({ trusted: true, hasServer: false });
});

after(() => code.stop());

code.step("Open Setting shows the setting, and a wrong path's message goes with it", async () => {
  await code.open("views.py", "shop");
  await code.toast("is not installed").getByRole("button", { name: "Open Setting" }).click();
  const field = code.page.getByRole("textbox", { name: "provekit.serverPath", exact: true });
  await field.fill("/nowhere");
  await code.toast("must be the full path").getByText("Open Setting").waitFor();
  await code.until(code.toast("is not installed"), () => field.fill(""));
  await code.toast("must be the full path").waitFor({ state: "detached" });
});

code.step("one click installs the server", async () => {
  await code.toast("is not installed").getByRole("button", { name: "Install" }).click();
  await code.toast("Installing ProveKit's server").waitFor();
  await code.tab("Settings").click({ button: "middle" });
  await code.toast("Installing").waitFor({ state: "detached", timeout: INSTALL_MS });
  assert.deepEqual(await code.toast("could not install").allInnerTexts(), []);
  await code.waitForMarks(["proven", "violated"]);
});

code.step("the report opens, and leads to the finding", async () => {
  await code.run("ProveKit: Show Report");
  const report = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await report.getByRole("link", { name: "shop/views.py:12" }).click();
  assert.equal(await report.locator(".line.current mark.violated").count(), 1);
  await code.tab("ProveKit Report").click({ button: "middle" });
});

code.step("a quick fix mends the view", async () => {
  await code.applyFix("404");
  await code.lens("stale").waitFor();
  await code.page.keyboard.press("Control+s");
  await code.waitForMarks(["proven"]);
  await code.squiggle().waitFor({ state: "detached" });
  const mended = readFileSync(join(code.folder, "shop", "views.py"), "utf8");
  assert.match(mended, /if order is None:\n\s+raise Http404/);
});

code.step("a new version of the extension renews the server", async () => {
  const [old] = readdirSync(storage);
  const extensions = join(code.home, "extensions");
  const ours = readdirSync(extensions).find((name) => name.startsWith("provekit")) ?? "";
  const manifest = join(extensions, ours, "package.json");
  const updated = { ...JSON.parse(readFileSync(manifest, "utf8")), version: "99.0.0" };
  writeFileSync(manifest, JSON.stringify(updated));
  // VS Code reads the manifests again only when this list changes.
  const list = join(extensions, "extensions.json");
  writeFileSync(list, readFileSync(list));
  await code.page.reload();
  await code.toast("Installing").waitFor();
  await code.toast("Installing").waitFor({ state: "detached", timeout: INSTALL_MS });
  await code.waitForMarks(["proven"]);
  const [renewed, ...others] = readdirSync(storage);
  assert.notEqual(renewed, old);
  assert.deepEqual(others, []);
});
