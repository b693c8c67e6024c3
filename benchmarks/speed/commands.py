"""The CPU time and the peak memory of whole commands with the default model, on one thread.

    python benchmarks/speed/commands.py target/release/elsewise hillstrom.csv.gz [PART ...]

The parts are answers, grids and studies. Needs Linux, GNU time and pandas.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

SMOKERS = Path(__file__).resolve().parents[2] / "examples" / "nhefs.csv"
ROLES = "--outcome y --action a"
ROUNDS = 3


def write(name: str, rows: int, columns: int = 10, is_a_dose: bool = True) -> None:
    generator = np.random.default_rng([rows, columns])
    x = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("x")
    dose = 2 + 0.5 * x.x0 + generator.normal(size=rows)
    action = dose if is_a_dose else (dose > 2).astype(int)
    baseline = x.x0 + np.sin(2 * x.x1) + (x.x2 > 0)
    outcome = baseline + np.sin(action) * (1 + 0.5 * x.x3) + generator.normal(size=rows)
    x.assign(a=action, y=outcome).round(5).to_csv(name, index=False)


def cost(program: Path, call: str) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    words = ["time", "--format=%U %S %M", str(program), *call.split(), "--threads", "1", "--quiet"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return user + system, kilobytes / 1024


def measure(program: Path, job: str, call: str, rounds: int = ROUNDS) -> None:
    seconds, megabytes = zip(*(cost(program, call) for _ in range(rounds)), strict=True)
    keep("speed/commands", job, {"seconds": round(median(seconds), 2), "megabytes": round(max(megabytes))})


def fit(program: Path) -> None:
    write("training.csv", 5000)
    cost(program, f"fit training.csv {ROLES} --out model")


def answers(program: Path, _: Path) -> None:
    fit(program)
    write("new.csv", 30_000)
    measure(
        program, "`whatif` at one dose, for 30,000 new units", "whatif model new.csv --set a=1 --out out.csv"
    )
    between = "effect model new.csv --from a=1 --to a=2.5 --out out.csv"
    measure(program, "`effect` between two doses for each of them, with the average", between)


def grids(program: Path, _: Path) -> None:
    fit(program)
    write("few.csv", 2000)
    for arms, step in {5: 0.5, 41: 0.05}.items():
        measure(
            program,
            f"`policy` among {arms} doses, on 5,000 rows",
            f"policy model training.csv --set a=1:3:{step}",
        )
    for points, step in {801: 0.0025, 8001: 0.00025}.items():
        call = f"curve model few.csv --set a=1:3:{step} --out out.csv"
        measure(program, f"`curve` at {points:,} doses, on 2,000 rows", call, rounds=1)


def studies(program: Path, mailing: Path) -> None:
    measure(
        program,
        "`estimate` on the 1,629 smokers",
        f"estimate {SMOKERS} --outcome wt82_71 --action qsmk --id seqn",
    )
    roles = f"{mailing} --outcome visit --action segment --ignore conversion,spend"
    measure(program, "`estimate` on Hillstrom's 64,000 rows, not declared random", f"estimate {roles}")
    measure(program, "`fit` on the same", f"fit {roles} --out model", rounds=1)
    for action, is_a_dose in {"treatment": False, "dose": True}.items():
        write("large.csv", 50_000, 18, is_a_dose)
        job = f"`analyze` of a {action}, on 50,000 rows of 20 columns"
        measure(program, job, f"analyze large.csv {ROLES} --out {action}", rounds=1)


def main() -> None:
    parts = {part.__name__: part for part in [answers, grids, studies]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("mailing", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    asked = parser.parse_args()
    program, mailing = asked.program.resolve(), asked.mailing.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in asked.parts:
            parts[part](program, mailing)


if __name__ == "__main__":
    main()
