"""A report speaks the reader's words, and its charts are files."""

import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

import elsewise
from shops import QUICK_FLAGS, command

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMOKERS = Path(__file__).parents[2] / "examples" / "nhefs.csv"
ROLES = ["--outcome", "wt82_71", "--action", "qsmk", "--id", "seqn"]
LABELS = {"qsmk": "quitting smoking", "wt82_71": "weight gain in kg"}


def words(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def test_labels_reach_the_finding_and_the_charts_but_not_the_json():
    roles = {"outcome": "wt82_71", "action": "qsmk", "id": "seqn", "by": "sex"}
    study = elsewise.estimate(pd.read_csv(SMOKERS), label=LABELS | {"sex": "<b>\x01"}, title="A & B", **roles)
    report = study.report()
    assert report.finding.startswith("Quitting smoking raises weight gain in kg by 3")
    assert "<title>A &amp; B" in report.html
    assert report.outcome == "wt82_71"
    forest = words(next(iter(report.charts.values())))
    assert "Effect on weight gain in kg" in forest
    assert "<b>  = 1" in forest


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ({"qsmq": "x"}, "did you mean 'qsmk'"),
        ({"qsmk": " "}, "no `label`"),
        ({"qsmk": "x", "age": "x"}, "same"),
    ],
)
def test_a_wrong_label_is_refused(label, message):
    with pytest.raises(ValueError, match=message):
        elsewise.estimate(pd.read_csv(SMOKERS), outcome="wt82_71", action="qsmk", label=label)


def test_an_analysis_opens_plainly_and_replaces_only_its_own_charts(tmp_path):
    charts = tmp_path / "charts"
    flags = [part for column, text in LABELS.items() for part in ("--label", f"{column}={text}")]
    command("analyze", SMOKERS, *ROLES, *QUICK_FLAGS, "--out", tmp_path)
    first = sorted(charts.iterdir())
    (charts / "mine.svg").write_bytes(first[0].read_bytes())
    printed = command("analyze", SMOKERS, *ROLES, *QUICK_FLAGS, *flags, "--out", tmp_path).stdout
    page = (tmp_path / "report.html").read_text()
    assert printed.startswith("Quitting smoking")
    assert not re.search("--|confound|overlap|qsmk|wt82", re.search('<dl class="brief">.*?</dl>', page)[0])
    assert (charts / "mine.svg").exists()
    assert not first[0].exists()
    assert len([*charts.glob("[0-9]*.svg")]) == page.count('class="chart"')
    assert not any(re.search("qsmk|wt82", words(chart.read_text())) for chart in charts.glob("[0-9]*.svg"))


def test_a_stata_file_gives_the_figures_of_its_csv_and_its_own_labels(tmp_path):
    pd.read_csv(SMOKERS).to_stata(tmp_path / "t.dta", write_index=False, variable_labels=LABELS)
    found = command("estimate", tmp_path / "t.dta", *ROLES, "--plot", tmp_path / "p.svg").stdout
    assert found == command("estimate", SMOKERS, *ROLES).stdout
    assert "quitting smoking: 1 vs 0" in words((tmp_path / "p.svg").read_text())


def test_a_png_has_its_marks_and_its_text(tmp_path):
    command("estimate", SMOKERS, *ROLES, "--plot", tmp_path / "p.png")
    pixels = (255 * matplotlib.image.imread(tmp_path / "p.png")[..., :3]).round()
    for colour in ([0x0B, 0x7D, 0x69], [0x59, 0x62, 0x6F]):
        assert np.all(pixels == colour, axis=-1).sum() > 500
    assert (
        "SVG or a PNG" in command("estimate", SMOKERS, *ROLES, "--plot", tmp_path / "p.pdf", status=2).stderr
    )


def test_value_labels_keep_the_signs_of_their_codes_and_say_what_they_mean(tmp_path):
    rng = np.random.default_rng(0)
    exposed = rng.integers(2, size=600)
    table = pd.DataFrame(
        {"t": exposed, "status": 1 * (rng.random(600) < 0.3 + 0.3 * exposed), "sex": exposed}
    )
    codes = {"t": {0: "Unexposed", 1: "Exposed"}, "status": {0: "Dead", 1: "Alive"}}
    table.to_stata(
        tmp_path / "t.dta",
        write_index=False,
        value_labels=codes,
        variable_labels={"status": "Mortality", "sex": "Sex"},
    )

    def finding(action, other):
        roles = ["--outcome", "status", "--action", action, "--ignore", other, *QUICK_FLAGS]
        return " ".join(command("analyze", tmp_path / "t.dta", *roles, "--out", tmp_path).stdout.split())

    assert finding("t", "sex").startswith(
        "Changing t from Unexposed to Exposed raises the chance of Mortality = Alive"
    )
    assert finding("sex", "t").startswith("Changing Sex from 0 to 1 raises")
