import os
import shutil

import pytest

from tests.support.commands import GUARDED, UNGUARDED, Folder

pytestmark = pytest.mark.reports

MARKUP = "</script><img src=x onerror=\\\"document.title='owned'\\\"><!--"
ODD_NAME = "<b>&#1 größe.py"
FILES = {
    "stats.py": UNGUARDED,
    "bills.py": GUARDED,
    ODD_NAME: f'def tag(n: int):\n    return "😀", 1 // (n * len("{MARKUP}"))\n',
    "cart.ts": "export const first = (xs: string[]) => (xs.length ? xs[0].trim() : '');\n",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("report")).write(FILES)
    project.provekit("report", "--html", "report.html")
    return project.path / "report.html"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, names)))
        )


@pytest.fixture
def page(browser, report):
    page = browser.new_page(offline=True)
    troubles, requests = [], set()
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: requests.add(request.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert troubles == []
    assert requests == {report.as_uri()}


def names(page, table):
    return page.locator(f"#{table} tbody td:first-child").all_inner_texts()


def test_coverage_is_counted_and_drawn(page):
    cells = page.locator("#by-rule tr", has_text="division-by-zero").locator("td")
    assert cells.all_inner_texts()[1:6] == ["1", "0", "0", "2", "33%"]
    proven, violated = (bar.bounding_box()["width"] for bar in cells.locator(".bar span").all())
    assert violated == pytest.approx(2 * proven, rel=0.05)


def test_filters_and_sorting(page):
    page.locator("#by-file").get_by_role("button", name="File").click()
    assert names(page, "by-file") == sorted(FILES)
    page.get_by_label("Findings only").check()
    assert names(page, "by-file") == [ODD_NAME, "stats.py"]
    page.get_by_label("Search").fill("MEAN")
    assert names(page, "by-file") == ["stats.py"]
    page.get_by_label("violated", exact=True).first.uncheck()
    assert "Nothing matches" in page.inner_text("#by-file")

    page.reload()
    page.get_by_label("Rule").select_option("null-dereference")
    assert names(page, "by-file") == ["cart.ts"]


def test_hiding_checks_does_not_change_the_coverage(page):
    whole = page.inner_text("#overall")
    assert not whole.startswith("0%")
    page.get_by_label("Findings only").check()
    assert page.inner_text("#overall") == whole
    assert names(page, "by-rule") == ["division-by-zero"]
    assert "33%" in page.inner_text("#by-rule")


def test_a_finding_leads_to_its_source_and_witness(page):
    page.get_by_role("link", name="stats.py:2").click()
    assert page.inner_text(".line.current mark.violated") == "sum(scores) / len(scores)"
    assert page.locator(".note dd").first.inner_text() == "mean([])"
    assert page.inner_text(".lens").startswith("✗ 1 violated")
    page.go_back()
    page.wait_for_selector("#by-file")


def test_a_proof_opens_from_its_line(page):
    page.get_by_role("link", name="bills.py").click()
    assert page.locator(".note").count() == 0
    page.locator(".line", has_text="total // people").get_by_role("button").click()
    assert "proven division-by-zero" in page.inner_text(".note")


def test_user_text_stays_text(page):
    page.locator("#by-file").get_by_role("link", name=ODD_NAME).click()
    assert page.inner_text("#source mark") == f'1 // (n * len("{MARKUP}"))'
    assert page.locator("img, #source b").count() == 0
    assert page.title().startswith("ProveKit report")
