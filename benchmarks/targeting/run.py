"""The level and power of `heterogeneity`, and whether the intervals of `policy` cover what it truly earns.

    python benchmarks/targeting/run.py target/release/elsewise [--tables 20] [--keep FOLDER] [DESIGN ...]

Each column is a mean over the tables:
  rejects   the test rejects a constant effect at the 5% level
  drivers   the true drivers come first
  cate      the share of intervals that cover; then their width over that of ±1.96 root mean squared errors
  fifths    the fifths' intervals that cover
  value … single   the policy's intervals that cover
  false     the interval of a gain that is truly zero lies above zero
  earned    the gain over the baseline, over that of the best choice under the same budget

Each table's figures go to results/targeting, once all designs are run. Needs pandas and SciPy.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from designs import CONSTANT, VARYING, Design, Study

RESULTS = Path(__file__).resolve().parents[2] / "results" / "targeting"

Figures = dict[str, float]


class Trial:
    """One table with its model. A kept model is not fitted again."""

    def __init__(self, program: Path, folder: Path, name: str, study: Study) -> None:
        self.program, self.stem, self.study = program, folder / name, study
        self.weights = study.table.get("w")
        if not self.stem.with_suffix(".model").exists():
            study.table.to_csv(f"{self.stem}.csv", index=False)
            self.call(f"fit {name}.csv --outcome y --action a {study.design} --out {name}.model")

    def call(self, words: str) -> str:
        command = [str(self.program), *words.split(), "--threads", "1"]
        done = subprocess.run(command, cwd=self.stem.parent, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{words}: {done.stderr}")
        return done.stdout

    def ask(self, command: str, flags: str) -> tuple[Any, pd.DataFrame]:
        name = self.stem.name
        found = self.call(f"{command} {name}.model {name}.csv {flags} --json --out {name}.out.csv")
        return json.loads(found), pd.read_csv(f"{self.stem}.out.csv")

    def average(self, values: Any) -> float:
        return float(np.average(values, weights=self.weights))

    def heterogeneity(self) -> Figures:
        study, (first, *_, last) = self.study, self.study.actions
        found, units = self.ask("heterogeneity", f"--from a={first} --to a={last}")
        if found["p_value"] is None:
            return {}
        truth, leading = study.mean(last) - study.mean(first), found["drivers"][: len(study.drivers)]
        figures = {
            "rejects": found["p_value"] < 0.05,
            "cate": np.mean((units.ci_low <= truth) & (truth <= units.ci_high)),
            "reach": np.mean(units.ci_high - units.ci_low) / (2 * 1.96),
            "error": np.mean((units.cate - truth) ** 2),
        }
        if study.drivers:
            return figures | {"drivers": {driver["name"] for driver in leading} == set(study.drivers)}
        return figures | {"fifths": np.nanmean([covers(group, truth[0]) for group in found["groups"]])}

    def policy(self) -> Figures:
        study = self.study
        found, units = self.ask("policy", f"--set a={','.join(map(str, study.actions))} {study.policy}")
        means, chosen = np.array([study.mean(action) for action in study.actions]), units.a.to_numpy()
        singles = np.array([self.average(row) for row in means])
        shares = np.array([self.average(chosen == action) for action in study.actions])
        value = self.average(study.mean(chosen))
        gains = {
            "random": value - shares @ singles,
            "current": value - self.average(study.mean(study.table.a.to_numpy())),
            "best_single": value - singles.max(),
        }
        figures = {"value": covers(found["value"], value)}
        figures |= {
            name.removeprefix("best_"): covers(found[f"gain_over_{name}"], gain)
            for name, gain in gains.items()
        }
        if none := [found[f"gain_over_{name}"] for name, gain in gains.items() if abs(gain) < 1e-9]:
            figures["false"] = np.mean([gain is not None and gain["interval"][0] > 1e-9 for gain in none])
        if study.drivers:
            best = np.sort(means.max(0) - means[0])[::-1]
            most = (
                best[: len(best) // 5].sum() / len(best)
                if "20%" in study.policy
                else self.average(means.max(0) - means[0])
            )
            figures["earned"] = (value - singles[0]) / most
        return figures


def covers(found: Any, truth: float) -> float:
    if found is None or found["interval"] is None:
        return np.nan
    return found["interval"][0] - 1e-9 <= truth <= found["interval"][1] + 1e-9


def measure(program: Path, design: Design, seed: int, folder: Path) -> Figures:
    study = design(np.random.default_rng([zlib.crc32(design.__name__.encode()), seed]))
    trial = Trial(program, folder, f"{design.__name__}-{seed}", study)
    return trial.heterogeneity() | trial.policy()


COLUMNS = [
    "rejects",
    "drivers",
    "cate",
    "width",
    "fifths",
    "value",
    "random",
    "current",
    "single",
    "false",
    "earned",
]


def show(name: str, tables: pd.DataFrame) -> None:
    means = tables.mean()
    means["width"] = means["reach"] / np.sqrt(means["error"])
    cells = "".join(f"{means.get(column, np.nan):8.3f}" for column in COLUMNS).replace("nan", "  -")
    print(f"{name:22}{tables.rejects.count():5}{tables.random.count():5}{cells}", flush=True)


def report(program: Path, names: list[str], seeds: range, folder: Path) -> None:
    print(f"{'design':22}{'told':>10}" + "".join(f"{column:>8}" for column in COLUMNS))
    for kind, designs in (("constant", CONSTANT), ("varying", VARYING)):
        found = {}
        for design in (design for design in designs if not names or design.__name__ in names):
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                jobs = [pool.submit(measure, program, design, seed, folder) for seed in seeds]
            found[design.__name__] = pd.DataFrame([job.result() for job in jobs], dtype=float)
            show(design.__name__, found[design.__name__])
        if found:
            show(f"all {kind}", pd.concat(found))
        if not names:
            RESULTS.mkdir(exist_ok=True)
            tables = pd.concat(found, names=["design"]).reset_index(level="design")
            tables.to_json(RESULTS / f"{kind}.json", orient="records", double_precision=4, indent=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*", default=[], metavar="DESIGN")
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keeps the models there, so that a run can be resumed")
    options = parser.parse_intermixed_args()
    known = [design.__name__ for design in CONSTANT + VARYING]
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no design {', '.join(unknown)}; choose from {', '.join(known)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        seeds = range(options.first_seed, options.first_seed + options.tables)
        report(options.program.resolve(), options.names, seeds, folder)


if __name__ == "__main__":
    main()
