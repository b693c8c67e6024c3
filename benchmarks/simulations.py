"""Intervals and robustness on simulated worlds whose truth is known.

    python benchmarks/simulations.py target/release/elsewise [calibration] [shuffled]

Needs numpy, pandas and scikit-learn.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from program import Program
from sklearn.linear_model import HuberRegressor
from stored import keep


def calibration(program: Program) -> None:
    """600 units measured twice, to which the model is also fitted."""
    noise, reach, repeats = 0.2, 0.25, 60
    for shared in [0.0, 0.3, 0.7]:

        def correlation(distance: np.ndarray, shared: float = shared) -> np.ndarray:
            return np.asarray(shared + (1 - shared - noise) * np.exp(-(distance**2) / (2 * reach**2)))

        truth, hits = {"shared": shared, "noise": noise, "reach": reach}, []
        for seed in range(repeats):
            rng = np.random.default_rng([seed, round(10 * shared)])
            x, a, score = rng.normal(size=600), rng.random((2, 600)), rng.normal(size=(2, 600))
            rho = correlation(a[0] - a[1])
            score[1] = rho * score[0] + np.sqrt(1 - rho**2) * score[1]
            y = x + np.sin(3 * a) + score
            table = pd.DataFrame(
                {"id": np.tile(np.arange(600), 2), "x": np.tile(x, 2), "a": a.ravel(), "y": y.ravel()}
            )
            quick = "--event student-t --members 4 --skip-overlap"
            program.run(f"fit table --outcome y --action a --id id {quick} --out model", table=table)
            found = program.json("calibrate model table --out model")
            miss = found["typical_correlation"]["value"] - correlation(np.array(found["typical_distance"]))
            covered = {
                name: found[name]["low"] <= value <= found[name]["high"] for name, value in truth.items()
            }
            hits.append(covered | {"typical correlation within 0.1": abs(miss) <= 0.1})
        keep("accuracy/calibration", f"{shared:g}", pd.DataFrame(hits).mean().to_dict())


def shuffled(program: Program) -> None:
    """The error against the true mean of a linear table in which 30% of the training labels are shuffled."""
    errors = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, slopes = rng.normal(size=(3000, 8)), rng.normal(size=8)
        signal = x @ slopes / np.linalg.norm(slopes)
        y = signal[:2000] + 0.1 * rng.normal(size=2000)
        y[:600] = rng.permutation(y[:600])
        evidence = pd.DataFrame(x).add_prefix("x")
        found = {"HuberRegressor": HuberRegressor().fit(x[:2000], y).predict(x[2000:])}
        for law in ["cauchy", "gaussian"]:
            call = f"fit train --outcome y --model bilinear --abduction {law} --event {law} --out model"
            program.run(call, train=evidence[:2000].assign(y=y))
            found[law] = program.frame("predict model test", test=evidence[2000:])["median"].to_numpy()
        errors.append({name: np.sqrt(np.mean((guess - signal[2000:]) ** 2)) for name, guess in found.items()})
    for name, own in pd.DataFrame(errors).items():
        keep("accuracy/wrong-labels", str(name), own.tolist())


if __name__ == "__main__":
    parts = {"calibration": calibration, "shuffled": shuffled}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](Program(arguments.program))
