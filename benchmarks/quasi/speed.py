"""Seconds for large panels, instruments and cutoffs, beside the specialist for each.

    python benchmarks/quasi/speed.py target/release/elsewise [JOB ...]

Every tool reads the same Parquet file and may use every core. The best of three runs counts. elsewise is
timed as a whole process, and a peer without its imports, after a small table has warmed it up. Needs GNU
time, pandas, pyarrow, pyfixest, diff-diff, rdrobust, doubleml and lightgbm.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from designs import CUTOFF, INSTRUMENT, NEVER, PANEL, panel, sharp, switched_on, two_way

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

# Numba would take benchmarks/coverage for the package of that name.
sys.path.pop()

T = TypeVar("T")

RUNS = 3
WARM_UP_SHARE = 0.01


def staggered(units: int, periods: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    starts = rng.choice([periods // 4, periods // 2, 3 * periods // 4, NEVER], units)
    table = panel(two_way(rng, (units, periods)), switched_on(starts, periods), 1.0).table
    return table.astype({"a": int})


def prices(units: int, periods: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    doses = two_way(rng, (units, periods))
    return panel(two_way(rng, (units, periods)) + doses.mean(axis=1, keepdims=True), doses, 1.0).table


def cutoff(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    running = rng.normal(size=rows)
    return sharp(running, np.sin(running) + rng.normal(size=rows), 1.0).table


def offer(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(rows, 10))).add_prefix("x")
    offered, hidden = rng.logistic(size=rows) < 0.5 * x.x0, rng.normal(size=rows)
    took = 1.5 * offered + 0.3 * x.x1 + hidden > 0.8
    outcome = took + x.x0 + np.sin(2 * x.x1) + hidden + rng.normal(size=rows)
    return x.assign(y=outcome, a=took.astype(int), z=offered.astype(int))


def with_starts(table: pd.DataFrame) -> pd.DataFrame:
    """Each unit's first treated period, or 0 for never, as the peers ask."""
    return table.assign(
        start=table.t.where(table.a == 1).groupby(table.unit).transform("min").fillna(0).astype(int)
    )


def pyfixest_twfe(table: pd.DataFrame) -> float:
    import pyfixest

    return pyfixest.feols("y ~ a | unit + t", table, vcov={"CRV1": "unit"}).coef().iloc[0]


def callaway_santanna(table: pd.DataFrame) -> float:
    import diff_diff

    return diff_diff.CallawaySantAnna().fit(with_starts(table), "y", "unit", "t", "start").overall_att


def imputation(table: pd.DataFrame) -> float:
    import diff_diff

    return diff_diff.ImputationDiD().fit(with_starts(table), "y", "unit", "t", "start").overall_att


def rdrobust(table: pd.DataFrame) -> float:
    import rdrobust

    return rdrobust.rdrobust(table.y, table.r).coef.iloc[0, 0]


def doubleml(table: pd.DataFrame) -> float:
    import doubleml
    from lightgbm import LGBMClassifier, LGBMRegressor

    small = {"n_estimators": 100, "num_leaves": 8, "verbose": -1}
    learners = LGBMRegressor(**small), LGBMClassifier(**small), LGBMClassifier(**small)
    return doubleml.DoubleMLIIVM(doubleml.DoubleMLData(table, "y", "a", z_cols="z"), *learners).fit().coef[0]


@dataclass
class Job:
    table: Callable[[], pd.DataFrame]
    flags: str
    peers: list[Callable[[pd.DataFrame], float]]


JOBS = {
    "twfe": Job(lambda: staggered(50_000, 20), f"{PANEL} --estimator twfe", [pyfixest_twfe]),
    "within": Job(lambda: prices(50_000, 20), "--within unit,t --estimator twfe", [pyfixest_twfe]),
    "staggered": Job(lambda: staggered(100_000, 20), PANEL, [callaway_santanna, imputation]),
    "cutoff": Job(lambda: cutoff(1_000_000), CUTOFF, [rdrobust]),
    "instrument": Job(lambda: offer(50_000), INSTRUMENT, [doubleml]),
}


def timed(work: Callable[[], T]) -> tuple[float, T]:
    def once() -> tuple[float, T]:
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start, result

    return min((once() for _ in range(RUNS)), key=lambda run: run[0])


def compare(program: Path, name: str, job: Job, path: Path) -> None:
    table = job.table()
    table.to_parquet(path)
    words = [
        "time",
        "--format=%M",
        program,
        "estimate",
        path,
        *f"--outcome y --action a {job.flags} --json".split(),
    ]
    seconds, done = timed(lambda: subprocess.run(words, capture_output=True, text=True, check=True))
    megabytes = int(done.stderr.split()[-1]) // 1024
    estimate = json.loads(done.stdout)["averages"][0]["estimate"]
    found = {"elsewise": {"seconds": seconds, "estimate": estimate, "megabytes": megabytes}}
    for peer in job.peers:
        peer(table.head(int(WARM_UP_SHARE * len(table))))
        seconds, estimate = timed(lambda peer=peer: peer(pd.read_parquet(path)))
        found[peer.__name__] = {"seconds": seconds, "estimate": float(estimate)}
    keep("speed/quasi-experiments", name, found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*", default=list(JOBS), metavar="JOB")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in JOBS]:
        parser.error(f"no job {', '.join(unknown)}; choose from {', '.join(JOBS)}")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names:
            compare(options.program.resolve(), name, JOBS[name], Path(folder, "table.parquet"))


if __name__ == "__main__":
    main()
