"""Remakes report.png, the top of the report on the NHEFS example.

Needs a release build, Playwright, and `chromium` and `pngquant` on PATH. The picture uses the Inter font
if it is installed.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PICTURE = Path(__file__).with_name("report.png")
WIDTH = 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        roles = ["--outcome", "wt82_71", "--action", "qsmk", "--id", "seqn"]
        roles += ["--label", "qsmk=quitting smoking", "--label", "wt82_71=weight gain in kg"]
        analyze = ["target/release/elsewise", "analyze", "examples/nhefs.csv", *roles, "--out", folder]
        subprocess.run(analyze, cwd=ROOT, check=True)

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=2)
        page.goto((Path(folder) / "report.html").as_uri())
        bottom = page.locator("section").first.evaluate("section => section.getBoundingClientRect().bottom")
        page.screenshot(
            path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 24}
        )
    subprocess.run(["pngquant", "--force", "--nofs", "--output", PICTURE, "64", PICTURE], check=True)


if __name__ == "__main__":
    main()
