"""A study in elsewise, grf, DoubleML and EconML: a fit, the average, conditional effects and a policy.

    python benchmarks/study/run.py target/release/elsewise [--rows 5000] [--tables 20] [--keep FILE]

Each tool gets every core, and its time leaves out imports. Needs pandas, lightgbm, doubleml and econml, and
`Rscript` with grf on the path.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from tools import COST, Findings, doubleml, econml, elsewise, grf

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
        "average": (found.average - AVERAGE_EFFECT) ** 2,
        "covers": float(found.interval[0] <= AVERAGE_EFFECT <= found.interval[1]),
        "conditional": float(np.sqrt(np.mean((found.effects - effects) ** 2))),
        "on new units": float(np.sqrt(np.mean((found.new_effects - new_effects) ** 2))),
        "regret": float(np.mean(np.maximum(gains, 0) - gains * found.treated)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument(
        "--keep", type=Path, help="keeps each table's figures there, so that a run can be resumed"
    )
    asked = parser.parse_args()
    program, keep = asked.program.resolve(), asked.keep and asked.keep.resolve()
    tools = {"elsewise": lambda: elsewise(program), "grf": grf, "DoubleML": doubleml, "EconML": econml}
    done = json.loads(keep.read_text()) if keep and keep.exists() else []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for seed in range(len(done), asked.tables):
            (table, effects), (new, new_effects) = (
                simulate(asked.rows, seed),
                simulate(NEW_UNITS, seed + 1000),
            )
            table.to_csv("table.csv", index=False)
            new.to_csv("new.csv", index=False)
            done.append(
                [{"tool": name, **judged(tool(), effects, new_effects)} for name, tool in tools.items()]
            )
            if keep:
                keep.write_text(json.dumps(done))
    means = pd.DataFrame(one for table in done for one in table).groupby("tool", sort=False).mean()
    print(f"Means over {len(done)} tables of {asked.rows:,} rows. The errors are root mean squared ones.")
    print(means.assign(average=np.sqrt(means.average)).round(4).to_string())


if __name__ == "__main__":
    main()
