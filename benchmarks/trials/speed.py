"""The cost of a scorecard: on Hillstrom's e-mail trial beside least squares, and on a file too long to hold.

    python benchmarks/trials/speed.py PROGRAM hillstrom.csv [--rows 50000000]

On the trial, both tools start from the same frame, and the least CPU time of seven runs counts. Set
OMP_NUM_THREADS=1, since idle threads of BLAS would count against least squares. The long file is read by
the program, as a whole process. Needs GNU time, statsmodels and tea-tasting.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import tea_tasting as tt
from pyarrow import parquet
from statsmodels.api import OLS

import elsewise

RESULTS = Path(__file__).parents[2] / "results" / "trials" / "speed.json"
OUTCOMES = ["visit", "conversion", "spend"]
CONTROL = "No E-Mail"
RUNS = 7
ROWS_A_GROUP = 1_000_000


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    seconds = []
    for _ in range(RUNS):
        start = time.process_time()
        found = work()
        seconds.append(time.process_time() - start)
    return min(seconds), found


def least_squares(table: pd.DataFrame) -> list[list[float]]:
    """Each effect's estimate, standard error and width, on all the evidence and with robust errors."""
    arms = pd.get_dummies(table.segment, dtype=float).drop(columns=CONTROL)
    evidence = pd.get_dummies(table.drop(columns=[*OUTCOMES, "segment"]), drop_first=True, dtype=float)
    # One matrix for all outcomes is far quicker than a formula for each.
    columns = pd.concat([arms, evidence], axis=1).assign(constant=1.0)
    rows = []
    for outcome in OUTCOMES:
        fitted = OLS(table[outcome], columns).fit(cov_type="HC1")
        figures = pd.concat([fitted.params, fitted.bse, fitted.conf_int().diff(axis=1)[1]], axis=1)
        rows += figures.filter(like="E-Mail", axis=0).to_numpy().tolist()
    return rows


def scorecard(table: pd.DataFrame, **options: Any) -> list[list[float]]:
    study = elsewise.estimate(table, outcome=OUTCOMES, action="segment", split="equal", **options)
    return [[one["estimate"], one["standard_error"], np.ptp(one["interval"])] for one in study.averages]


def tea_tasting(table: pd.DataFrame) -> list[list[float]]:
    experiment = tt.Experiment({name: tt.Mean(name) for name in OUTCOMES}, variant="segment")
    found = experiment.analyze(table, control=CONTROL, all_variants=True)
    results = [pair[name] for name in OUTCOMES for pair in found.values()]
    return [[one.effect_size, one.effect_size / one.statistic] for one in results]


def of_the_trial(path: Path) -> dict[str, Any]:
    table = pd.read_csv(path)
    (ours, found), (theirs, expected) = timed(lambda: scorecard(table)), timed(lambda: least_squares(table))
    _, errors, widths = (np.array(found) / expected).T
    plain = np.array(scorecard(table, evidence=[]))[:, :2] / tea_tasting(table)
    return {
        "seconds": ours,
        "seconds_of_least_squares": theirs,
        "errors_over_least_squares": errors.round(4).tolist(),
        "widths_over_least_squares": widths.round(4).tolist(),
        "largest_gap_from_tea_tasting": float(np.abs(plain - 1).max()),
    }


def write_long_table(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)

    def group(size: int) -> pa.Table:
        before, arm = rng.gamma(2, 5, size), rng.integers(3, size=size)
        views = rng.poisson(1 + 0.2 * before)
        clicks = rng.binomial(views, 0.1 + 0.001 * arm)
        spend = 0.5 * before + 0.02 * arm + rng.normal(size=size)
        names = pa.array(["control", "b", "c"]).take(arm)
        columns = {"arm": names, "before": before, "age": rng.integers(18, 80, size)}
        return pa.table(columns | {"views": views, "clicks": clicks, "spend": spend})

    with parquet.ParquetWriter(path, group(1).schema) as writer:
        for start in range(0, rows, ROWS_A_GROUP):
            writer.write_table(group(min(ROWS_A_GROUP, rows - start)))


def of_a_long_file(program: Path, rows: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.parquet")
        write_long_table(path, rows)
        flags = "--outcome spend,views,clicks/views --action arm --split equal --json --quiet"
        words = ["/usr/bin/time", "-f", "%e %M", str(program), "estimate", str(path), *flags.split()]
        done = subprocess.run(words, capture_output=True, text=True, check=True)
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    headline = json.loads(done.stdout)["averages"][0]
    return {
        "rows": rows,
        "seconds": seconds,
        "megabytes": round(kilobytes / 1024),
        "interval": headline["interval"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("hillstrom", type=Path)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--results", type=Path, default=RESULTS)
    asked = parser.parse_args()
    found = {
        "hillstrom": of_the_trial(asked.hillstrom),
        "long_file": of_a_long_file(asked.program, asked.rows),
    }
    asked.results.write_text(json.dumps(found, indent=1) + "\n")
    print(asked.results.read_text())


if __name__ == "__main__":
    main()
