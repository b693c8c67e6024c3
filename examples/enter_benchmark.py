"""Answers the benchmark's questions with a scikit-learn model.

See docs/experiments/running-the-benchmark.md.

Usage: python examples/enter_benchmark.py PUBLIC_FOLDER DRAWS_FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor


def main(public: Path, out: Path) -> None:
    """Writes informed.f32 and blind.f32 from the tables that `elsewise bench export` wrote."""
    contract = json.loads((public / "contract.json").read_text())
    train, validation, test, queries = (
        pd.read_csv(public / f"{name}.csv", index_col="unit")
        for name in ("train", "validation", "test", "queries")
    )
    inputs = train.columns.drop("outcome")
    model = HistGradientBoostingRegressor(max_iter=50, random_state=0).fit(train[inputs], train["outcome"])

    # The contract says how much of what the model leaves unexplained is the shared state R.
    loading, noise = np.mean(contract["loading"]), contract["obs_noise"]
    errors = validation["outcome"] - model.predict(validation[inputs])
    variance = max(np.mean(errors**2), loading**2 + noise**2)
    rest = np.sqrt(max(variance - loading**2 - noise**2, 0.0))

    residuals = (test["outcome"] - model.predict(test[inputs])).to_numpy()
    asked = queries.join(test.filter(like="evidence"))[inputs]
    means = model.predict(asked).reshape(contract["units"], contract["queries"])

    # The mean and standard deviation of each unit's R, before and after its outcome is seen.
    beliefs = {
        "blind": (np.zeros_like(residuals), 1.0),
        "informed": (loading * residuals / variance, np.sqrt(1 - loading**2 / variance)),
    }
    out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for sight, (centres, deviation) in beliefs.items():
        with (out / f"{sight}.f32").open("wb") as file:
            for mean, centre in zip(means, centres, strict=True):
                shared = rng.normal(centre, deviation, size=(contract["draws"], 1))
                draws = rng.normal(mean + loading * shared, rest)
                file.write(draws.astype("<f4").tobytes())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
