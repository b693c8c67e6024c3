"""Compares the event laws of `nonlinear` on Gaussian noise, and on skewed noise with two humps.

    python benchmarks/noise_laws.py target/release/elsewise [--seeds N]

Needs numpy and pandas.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from program import Program
from stored import keep

ROWS, TEST_ROWS = 2000, 1000
LAWS = ["student-t", "flow", "implicit"]


def world(noise: str, seed: int) -> pd.DataFrame:
    random, rows = np.random.default_rng(seed), ROWS + TEST_ROWS
    x, a, normal = random.normal(size=(3, rows))
    humps = np.where(random.random(rows) < 0.7, 0.25 * normal - 0.6, 0.5 * normal + 1.4)
    scale = 0.5 + 0.2 * np.tanh(x)
    return pd.DataFrame(
        {"x": x, "a": a, "y": np.sin(x) + a * x / 2 + scale * (normal if noise == "Gaussian" else humps)}
    )


def loss(program: Program, table: pd.DataFrame, flags: str) -> float:
    program.run(
        f"fit train --outcome y --action a --model nonlinear --width 16 --skip-overlap {flags} --out model",
        train=table[:ROWS],
    )
    return float(program.json("evaluate model test", test=table[ROWS:])["nll"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    program = Program(asked.program)
    for abduction in ["point", "gaussian"]:
        for noise in ["two humps", "Gaussian"]:
            tables = [world(noise, seed) for seed in range(asked.seeds)]
            flags = f"--abduction {abduction} --particles 32 --event"
            found = {law: [loss(program, table, f"{flags} {law}") for table in tables] for law in LAWS}
            keep("accuracy/noise-laws", f"{noise}, {abduction}", found)


if __name__ == "__main__":
    main()
