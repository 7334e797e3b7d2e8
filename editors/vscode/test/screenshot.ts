/** Takes the README's picture of examples/. Run it with `npm run screenshot`. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, Workbench } from "./workbench";

const EXAMPLES = ["python/grades.py", "typescript/cart.ts"];

const SETTINGS = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.activityBar.location": "hidden",
  "breadcrumbs.enabled": false,
  "editor.renderLineHighlight": "none",
  "editor.hover.above": false,
  "editor.stickyScroll.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
};

async function main(): Promise<void> {
  const code = new Workbench();
  for (const example of EXAMPLES) {
    code.write(example.replace(/.*\//, ""), readFileSync(join(ROOT, "examples", example), "utf8"));
  }
  try {
    await code.start({ trusted: true, settings: SETTINGS, scale: 1.5 });
    await code.open("grades.py");
    await code.page
      .locator(".codelens-decoration a", { hasText: "confidence high" })
      .first()
      .waitFor();
    await code.page.locator(".statusbar-item", { hasText: /ProveKit\s+\d/ }).click();
    await code.hover(code.page.locator(".squiggly-warning").last(), "reproduced");
    await code.page.screenshot({ path: join(ROOT, "docs", "screenshot.png") });
  } catch (error) {
    await code.photographFailure("screenshot");
    throw error;
  } finally {
    await code.stop();
  }
}

void main();
