/** Takes the README's picture. Run it with `npm run screenshot`. */

import { join } from "node:path";
import { ROOT, Workbench } from "./workbench";

const GRADES = `def best(scores: list[float]) -> float:
    if not scores:
        return 0.0
    return max(scores)

def _page_count(rows: int, size: int) -> int:
    return max(1, (rows + size - 1) // size)

def report_pages(scores: list[float]) -> int:
    return _page_count(len(scores), 25)

def mean(scores: list[float]) -> float:
    return sum(scores) / len(scores)
`;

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
  code.write("grades.py", GRADES);
  try {
    await code.start({ trusted: true, settings: SETTINGS, scale: 1.5 });
    await code.open("grades.py");
    await code.page
      .locator(".codelens-decoration a", { hasText: "confidence high" })
      .first()
      .waitFor();
    await code.page.locator(".statusbar-item", { hasText: /ProveKit\s+\d/ }).click();
    await code.page.getByRole("button", { name: /Explorer Section/ }).click();
    await code.hover(code.page.locator(".squiggly-warning").last(), "Quick Fix...");
    await code.page.screenshot({ path: join(ROOT, "docs", "screenshot.png") });
  } catch (error) {
    await code.photographFailure("screenshot");
    throw error;
  } finally {
    await code.stop();
  }
}

void main();
