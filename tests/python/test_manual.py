"""The manual's commands run, its links lead somewhere, and its tables are those of the published results.

Blocks marked `sh` are run. Those marked `bash` install or take long, so only their flags are checked.
"""

import functools
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from shops import command

ROOT = Path(__file__).parents[2]
PAGES = [
    *sorted(ROOT.glob("[CR]*.md")),
    *sorted(ROOT.glob("docs/*/*.md")),
    *sorted(ROOT.glob("[er]*/README.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working folder like the project's, with `elsewise` and `python` on the path."""
    for name in ["docs", "examples", "results"]:
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "bin").mkdir()
    for name, arguments in {"elsewise": "-m elsewise", "python": ""}.items():
        script = tmp_path / "bin" / name
        script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.stem)
def test_commands_run(page, checkout):
    done = subprocess.run(["sh", "-exc", "".join(blocks(page, "sh"))], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_other_commands_have_their_flags():
    help_of = functools.cache(lambda name: command(*name.split(), "--help").stdout)
    text = "".join(block for page in PAGES for block in blocks(page, "bash")).replace("\\\n", " ")
    calls = re.findall(r"(?:^|')elsewise ((?:bench )?\w+)([^#\n]*)", text, re.MULTILINE)
    assert len(calls) > 4
    for name, rest in calls:
        for flag in re.findall(r"--[a-z-]+", rest):
            assert re.search(rf"{flag}\s", help_of(name)), f"elsewise {name} has no {flag}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem
)
def test_python_runs(page, checkout, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
    assert ("carry-half" if "benchmark" in page.stem else "confidence interval") in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_tables_and_verdict_follow_from_the_published_cells(checkout):
    done = subprocess.run(["python", "results/publish.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
