"""A study in elsewise, grf, DoubleML and EconML: a fit, the average, conditional effects and a policy.

    python benchmarks/study/run.py target/release/elsewise [--rows 5000] [--tables 20] [TOOL ...]

Times are CPU seconds without imports. Set OMP_NUM_THREADS=1, or idle threads will add to them. Each table's
figures are kept in results/whole-study, so a run can be resumed: delete a tool's file to measure it anew.
Needs pandas, lightgbm, doubleml and econml, and `Rscript` with grf on the path.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from tools import COST, Findings, doubleml, econml, elsewise, grf

RESULTS = Path(__file__).resolve().parents[2] / "results" / "whole-study"
COLUMNS = 18
NEW_UNITS = 10_000
# The mean of `effects` below.
AVERAGE_EFFECT = 1.0


def simulate(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The baseline and the effect each have a smooth part and a step, and three columns confound."""
    generator = np.random.default_rng([rows, seed])
    x = pd.DataFrame(generator.normal(size=(rows, COLUMNS))).add_prefix("x")
    treated = generator.logistic(size=rows) < 0.6 * x.x0 - 0.4 * x.x1 + 0.5 * (x.x2 > 0)
    baseline = x.x0 + np.sin(2 * x.x1) + (x.x2 > 0) + 0.5 * x.x3 * x.x4
    effects = 0.5 + 0.7 * np.tanh(x.x0) + (x.x5 > 0)
    outcome = baseline + treated * effects + generator.normal(size=rows)
    return x.assign(a=treated.astype(int), y=outcome).round(5), effects.to_numpy()


def judged(found: Findings, effects: np.ndarray, new_effects: np.ndarray) -> dict[str, float]:
    """The regret is what the policy earns less than the best one, for each unit."""
    gains = effects - COST
    return {
        "seconds": found.seconds,
        "seconds of the average": found.seconds_of_the_average,
        "average": found.average - AVERAGE_EFFECT,
        "covers": float(found.interval[0] <= AVERAGE_EFFECT <= found.interval[1]),
        "conditional": float(np.sqrt(np.mean((found.effects - effects) ** 2))),
        "on new units": float(np.sqrt(np.mean((found.new_effects - new_effects) ** 2))),
        "regret": float(np.mean(np.maximum(gains, 0) - gains * found.treated)),
    }


def measure(tool: Callable[[], Findings], rows: int, seed: int) -> dict[str, float]:
    table, effects = simulate(rows, seed)
    new, new_effects = simulate(NEW_UNITS, seed + 1000)
    table.to_csv("table.csv", index=False)
    new.to_csv("new.csv", index=False)
    return judged(tool(), effects, new_effects)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("tools", nargs="*", default=[], metavar="TOOL")
    asked = parser.parse_intermixed_args()
    program = asked.program.resolve()
    tools = {"elsewise": lambda: elsewise(program), "grf": grf, "DoubleML": doubleml, "EconML": econml}
    RESULTS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in asked.tools or tools:
            kept = RESULTS / f"{asked.rows}.{name}.json"
            done = json.loads(kept.read_text()) if kept.exists() else []
            for seed in range(len(done), asked.tables):
                done.append(measure(tools[name], asked.rows, seed))
                kept.write_text(json.dumps(done, indent=1) + "\n")
            print(name, pd.DataFrame(done).abs().mean().round(4).to_dict())


if __name__ == "__main__":
    main()
