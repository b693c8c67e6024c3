"""Qini areas on held-out halves of Hillstrom's e-mail trial, beside those of grf's multi-arm causal forest.

    python benchmarks/targeting/mailing.py target/release/elsewise hillstrom.csv.gz [--rscript PATH]

Both rankings are judged on the same scores, by elsewise and then by grf. Areas are in points of visits.
Needs pandas, and R with grf.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1]))
from program import Program
from stored import keep

ARMS = ["No E-Mail", "Mens E-Mail", "Womens E-Mail"]


def split(program: Program, rscript: str, trial: pd.DataFrame, seed: int) -> list[dict[str, object]]:
    folder, is_held = Path(program.scratch.name), np.random.default_rng(seed).random(len(trial)) < 0.5

    def grf(job: str, result: str, **tables: pd.DataFrame) -> pd.DataFrame:
        for name, table in tables.items():
            table.to_csv(folder / f"{name}.csv", index=False)
        subprocess.run([rscript, Path(__file__).resolve().with_name("grf.R"), job], cwd=folder, check=True)
        return pd.read_csv(folder / result)

    numbers = pd.get_dummies(trial, dtype=int)
    effects = grf("forest", "effects.csv", training=numbers[~is_held], holdout=numbers[is_held])
    program.run(
        "fit training --outcome visit --action arm --randomised --out model", training=trial[~is_held]
    )
    holdout, rows = trial[is_held], []

    for arm, name in ((1, "mens"), (2, "womens")):
        program.run(f"policy model holdout --set arm=0,{arm} --out chosen.csv", holdout=holdout)
        program.run(f"balance model holdout --from arm=0 --to arm={arm} --out scores.csv")
        ranked = pd.DataFrame(
            {"elsewise": pd.read_csv(folder / "chosen.csv").priority, "grf": effects.iloc[:, arm - 1]}
        )
        by_grf = grf("qini", "qini.csv", ranked=ranked.assign(score=pd.read_csv(folder / "scores.csv").score))
        for at, ranking in enumerate(ranked):
            table = holdout.assign(ranking=ranked[ranking].to_numpy())
            ours = program.json(f"policy model ranked --set arm=0,{arm} --score ranking", ranked=table)[
                "qini"
            ]
            figures = [ours["estimate"], by_grf.estimate[at], ours["standard_error"], by_grf.error[at]]
            names = ["area", "area by grf", "error", "error by grf"]
            rows.append(
                {"mail": name, "ranking": ranking} | dict(zip(names, 100 * np.array(figures), strict=True))
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("trial", type=Path)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    trial = pd.read_csv(options.trial)
    trial = trial.assign(arm=trial.segment.map(ARMS.index)).drop(columns=["segment", "conversion", "spend"])
    for seed in range(options.splits):
        keep(
            "accuracy/mailing", f"split {seed}", split(Program(options.program), options.rscript, trial, seed)
        )


if __name__ == "__main__":
    main()
