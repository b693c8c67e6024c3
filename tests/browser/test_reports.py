"""The three reports, made by the program and opened in Chromium.

ELSEWISE names the program (target/release/elsewise by default). With no `chromium` on PATH the
test is skipped, unless CI is set.
"""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ELSEWISE", ROOT / "target/release/elsewise")).resolve()
HOSTILE = "<script>document.title='ran'</script>"

# Everything that sticks out of the window, apart from tables that scroll on their own. The browser places
# a line that ends at the very edge in single precision, which can put it 0.00002 pixels beyond.
OUTSIDE = """() => [...document.querySelectorAll('main *')]
    .filter(element => element.checkVisibility() && !element.closest('.scroll'))
    .filter(element => {
        const box = element.getBoundingClientRect();
        return box.left < 0 || box.right > innerWidth + 0.001;
    })
    .map(element => element.outerHTML.slice(0, 120))"""

COLLIDING_LABELS = """() => [...document.querySelectorAll('svg')].flatMap(chart => {
    const labels = [...chart.querySelectorAll('text')].filter(label => label.checkVisibility());
    const collide = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < 8;
    const boxes = labels.map(label => label.getBoundingClientRect());
    return labels.filter((_, i) => boxes.slice(0, i).some(box => collide(box, boxes[i])))
        .map(label => label.textContent);
})"""

CUT_OFF_TEXT = """() => {
    const whole = document.documentElement.getBoundingClientRect();
    const isCut = box => box.left < whole.left || box.right > whole.right || box.bottom > whole.bottom;
    return [...document.querySelectorAll('text')]
        .filter(text => text.textContent && isCut(text.getBoundingClientRect()))
        .map(text => text.textContent);
}"""

BLACK_MARKS = """() => [...document.querySelectorAll('polyline, rect, circle')]
    .filter(mark => getComputedStyle(mark).fill == 'rgb(0, 0, 0)').length"""


def elsewise(*arguments):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """For each report, its file and words that it must show."""
    folder = tmp_path_factory.mktemp("reports")
    table = folder / "nhefs.csv"
    with (ROOT / "examples/nhefs.csv").open(newline="") as source, table.open("w", newline="") as target:
        header, *rows = csv.reader(source)
        csv.writer(target).writerows([[HOSTILE if name == "wt82_71" else name for name in header], *rows])
    roles = [table, "--outcome", HOSTILE, "--id", "seqn"]

    def analyze(action, *more):
        asked = ["--action", action, "--members", 2, *more]
        summary = elsewise("analyze", *roles, *asked, "--out", folder / action)
        return folder / action / "report.html", " ".join(summary.split("\n\n")[0].split())

    models = ["--action", "qsmk", "--models", "evidence-only,additive"]
    comparison = json.loads(
        elsewise("compare", *roles, *models, "--json", "--report", folder / "compare.html")
    )
    elsewise("bench", "develop", folder / "run", "--family", "few-terms", "--size", "tiny")
    elsewise("bench", "report", folder / "run", "--html", folder / "bench.html")
    return {
        "treatment": analyze("qsmk"),
        "dose": analyze("smokeintensity", "--show-units", 6),
        "compare": (folder / "compare.html", f"{comparison['models'][0]['nll']:.4f}"),
        "bench": (folder / "bench.html", "No verdict"),
    }


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
@pytest.mark.parametrize("name", ["treatment", "dose", "compare", "bench"])
def test_a_report_stands_alone_and_fits_the_window(browser, reports, name, width, scheme):
    file, words = reports[name]
    with browser.new_context(
        viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True
    ) as context:
        page = context.new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(file.as_uri())
        for summary in page.locator("details:not([open]) > summary").element_handles():
            summary.click()

        assert requests == [file.as_uri()]
        assert complaints == []
        assert words in page.inner_text("main")
        assert page.locator("script").count() == 0
        assert name == "bench" or HOSTILE in page.inner_text("header")

        assert page.evaluate(OUTSIDE) == []
        assert page.evaluate(COLLIDING_LABELS) == []
        widths = [chart.bounding_box()["width"] for chart in page.locator(".strip > svg, .plot > svg").all()]
        assert widths
        assert min(widths) > 200


def test_a_chart_is_saved_from_the_page_and_stands_alone(browser, reports, tmp_path):
    file, _ = reports["dose"]
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(file.as_uri())
        with page.expect_download() as saving:
            page.get_by_text("Save this chart").first.click()
        saving.value.save_as(tmp_path / "chart.svg")
        written = sorted((file.parent / "charts").iterdir())
        assert (tmp_path / "chart.svg").read_bytes() == written[0].read_bytes()

        for chart in written:
            page.goto(chart.as_uri())
            assert page.evaluate(CUT_OFF_TEXT) == [], chart.name
            assert page.evaluate(BLACK_MARKS) == 0, chart.name


def test_a_copied_chart_needs_no_style_sheet(browser, reports):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(reports["dose"][0].as_uri())
        page.evaluate("document.querySelector('style').remove()")
        assert page.evaluate(BLACK_MARKS) == 0


def test_a_page_prints_whole(browser, reports):
    with browser.new_context(viewport={"width": 700, "height": 900}, offline=True) as context:
        page = context.new_page()
        page.goto(reports["dose"][0].as_uri())
        folded = page.locator("details:not([open]) table").first
        assert not folded.evaluate("table => table.checkVisibility()")
        page.emulate_media(media="print")
        assert folded.evaluate("table => table.checkVisibility()")
        assert page.evaluate(OUTSIDE) == []
        assert page.locator(".save:visible").count() == 0
        breaks = page.locator(".legend").evaluate_all(
            "all => all.map(one => getComputedStyle(one.parentElement).breakInside)"
        )
        assert set(breaks) == {"avoid"}
