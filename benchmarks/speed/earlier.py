"""Times the program beside one that was built from an earlier commit.

    python benchmarks/speed/earlier.py target/release/elsewise EARLIER answers|analyze [--rounds 3]

`answers` runs both on models that the earlier one stored, and tells how far the answers moved. Times are CPU
seconds of whole commands. Needs pandas.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from timer import Timer

UNITS = 4000
ROLES = "--outcome y --action a --id id"
OUTCOMES: dict[str, Callable[[np.random.Generator, pd.Series], pd.Series]] = {
    "continuous": lambda generator, mean: mean + generator.standard_t(5, len(mean)),
    "count": lambda generator, mean: pd.Series(generator.poisson(np.exp(0.4 * mean))),
    "positive": lambda generator, mean: np.exp(0.3 * mean + generator.normal(0, 0.5, len(mean))),
}
QUESTIONS = {
    "whatif at 8 doses": "whatif {} units.csv --set a=1:8:1",
    "whatif at 1 dose": "whatif {} units.csv --set a=4",
    "effect of 6 over 4": "effect {} units.csv --from a=4 --to a=6",
}
SUMMARIES = ["mean", "median", "q0.05", "q0.95", "median_low", "median_high"]


def write_doses(path: str, outcome: str, seed: int) -> None:
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.normal(size=(UNITS, 8))).add_prefix("x")
    table["a"] = 5 + table.x0 + generator.normal(0, 1.5, UNITS)
    table["y"] = OUTCOMES[outcome](generator, table.x0 + table.x1 * np.sin(table.a / 2) + 0.3 * table.a)
    table.set_index(table.index + seed * UNITS).round(4).to_csv(path, index_label="id")


def moves() -> str:
    """An answer's spread is the standard deviation of the normal law with the same 90% interval."""
    before, after = pd.read_csv("before.csv"), pd.read_csv("after.csv")
    spread = (before["q0.95"] - before["q0.05"]) / 3.29
    moved = (after[SUMMARIES] - before[SUMMARIES]).abs().div(spread.where(spread > 0), axis=0)
    large = int((moved > 1e-3).to_numpy().sum())
    return (
        f"means move by at most {moved['mean'].max():.0e} spreads; {large} of {moved.size} cells by over 1e-3"
    )


def answers(now: Timer, earlier: Timer) -> None:
    for outcome in OUTCOMES:
        write_doses("train.csv", outcome, seed=0)
        write_doses("units.csv", outcome, seed=1)
        fit = f"fit train.csv {ROLES} --out"
        now.once(earlier.command(f"{fit} stored"), now.command(f"{fit} new"))
        for name, call in QUESTIONS.items():
            runs = [(earlier, "stored", "before"), (now, "stored", "after"), (now, "new", "other")]
            before, after, new = now.in_turn(
                *(
                    [who.command(f"{call.format(model)} --threads 1 --out {out}.csv")]
                    for who, model, out in runs
                )
            )
            print(
                f"{outcome}, {name}: {1e6 * before.cpu / UNITS:.0f} µs a unit before. "
                f"Now {before.cpu / after.cpu:.1f} times as fast, and {before.cpu / new.cpu:.1f} "
                f"with a new default model; {moves()}",
                flush=True,
            )


def analyze(now: Timer, earlier: Timer) -> None:
    generator, rows = np.random.default_rng(0), 50_000
    table = pd.DataFrame(generator.normal(size=(rows, 17))).add_prefix("x")
    baseline = table.x0 + np.sin(table.x2) + generator.normal(size=rows)
    treated = (generator.logistic(size=rows) < table.x0 + 0.5 * table.x1).astype(int)
    dose = 5 + table.x0 + generator.normal(0, 1.5, rows)
    for name, (action, response) in {
        "a treatment": (treated, treated),
        "a dose": (dose, np.sin(dose / 2)),
    }.items():
        table.assign(a=action, y=baseline + response * (1 + table.x1)).round(4).to_csv(
            "table.csv", index_label="id"
        )
        before, after = now.in_turn(
            *([who.command(f"analyze table.csv {ROLES} --out out")] for who in (earlier, now))
        )
        print(
            f"{name}: {before} before, and now {after}: {after.cpu / before.cpu:.2f} of the CPU time",
            flush=True,
        )


def main() -> None:
    parts = {part.__name__: part for part in [answers, analyze]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    now, earlier = (Timer(program.resolve(), asked.rounds) for program in (asked.program, asked.earlier))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        parts[asked.part](now, earlier)


if __name__ == "__main__":
    main()
