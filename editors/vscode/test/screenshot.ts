/** Takes the README's picture. Run it with `npm run screenshot`. */

import { join } from "node:path";
import { SHOP } from "./shop";
import { ROOT, Workbench } from "./workbench";

const SETTINGS = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.activityBar.location": "hidden",
  "breadcrumbs.enabled": false,
  "editor.renderLineHighlight": "none",
  "editor.lightbulb.enabled": "off",
  "editor.hover.above": false,
  "editor.stickyScroll.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
};

async function main(): Promise<void> {
  const code = new Workbench();
  for (const [name, text] of Object.entries(SHOP)) code.write(name, text);
  try {
    await code.start({ trusted: true, hasServer: true, settings: SETTINGS, scale: 1.5 });
    await code.open("views.py", "shop");
    await code.lens("✗").filter({ hasText: "confidence high" }).waitFor();
    await code.page.locator(".statusbar-item", { hasText: /ProveKit\s+\d/ }).click();
    await code.page.getByRole("button", { name: /Explorer Section/ }).click();
    await code.hover(code.squiggle().last(), "Quick Fix...");
    await code.page.screenshot({ path: join(ROOT, "docs", "screenshot.png") });
  } catch (error) {
    await code.photographFailure("screenshot");
    throw error;
  } finally {
    await code.stop();
  }
}

void main();
