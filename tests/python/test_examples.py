"""The worked examples run, and find what their data hold."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from elsewise import bench
from shops import command

ROOT = Path(__file__).parents[2]


def test_pricing(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["pricing.py", str(tmp_path / "report.html")])
    found = runpy.run_path(str(ROOT / "examples" / "pricing.py"))

    def profit(price):
        return (price - found["UNIT_COST"]) * np.exp(-found["sensitivity"] * (price - 10))

    at_each_price = np.array([profit(price) for price in found["PRICES"]])
    best_for_all, best_for_each = at_each_price.mean(axis=1).max(), at_each_price.max(axis=0).mean()
    assert profit(found["chosen"]).mean() - best_for_all > 0.75 * (best_for_each - best_for_all)
    assert found["covered"].mean() == pytest.approx(0.9, abs=0.05)
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_from_econml():
    found = runpy.run_path(str(ROOT / "examples" / "from_econml.py"))
    truth, average = found["true_effect"], found["average"]
    assert abs(average.estimate - truth.mean()) < 3 * average.standard_error < 0.3
    assert np.corrcoef(found["conditional"]["mean"], truth)[0, 1] > 0.95


def test_enter_benchmark(tmp_path):
    run = bench.Run.develop(tmp_path / "run", "tiny", family="few-terms")
    command("bench", "export", run.folder, "--out", tmp_path / "public")
    runpy.run_path(str(ROOT / "examples" / "enter_benchmark.py"))["main"](tmp_path / "public", tmp_path)
    draws = [f"--{sight}={tmp_path / sight}.f32" for sight in ("informed", "blind")]
    command("bench", "submit", run.folder, "--name=trees", *draws)
    assert {(row["model"], row["sight"]) for row in run.score().report().rows} == {
        ("trees", "informed"),
        ("trees", "blind"),
    }
