"""Effects, what-ifs and predictions on the public tables that docs/experiments/accuracy.md lists.

    python benchmarks/real_tables.py target/release/elsewise FOLDER [PART ...]

The parts are lalonde, twins, alcohol, cells and uci. Needs numpy and pandas.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from program import Program
from stored import keep


def lalonde(program: Program, folder: Path) -> None:
    table = pd.read_csv(folder / "lalonde_nsw.csv").drop(columns="data_id")
    program.run("fit table --outcome re78 --action treat --out model", table=table)
    [effect] = program.json("effect model table --from treat=0 --to treat=1")["averages"]
    means = table.groupby("treat").re78.mean()
    found = {
        "estimate": effect["estimate"],
        "interval": effect["interval"],
        "difference": means[1] - means[0],
    }
    keep("accuracy/real-tables", "lalonde", found)


def twins(program: Program, folder: Path) -> None:
    """One twin of each pair is shown, at random, and the other's death is predicted."""
    pairs = pd.read_csv(folder / "twins.csv")
    died = (pairs.filter(like="outcome") < 9999).to_numpy(int)
    rows, shown = np.arange(len(pairs)), np.random.default_rng(0).integers(2, size=len(pairs))
    table = pairs.drop(columns=pairs.filter(like="outcome").columns).assign(
        id=rows, a=shown, y=died[rows, shown]
    )
    program.run("fit table --outcome y --action a --id id --skip-overlap --out model", table=table)
    queries = pd.DataFrame({"id": rows, "a": 1 - shown})
    scores = {}
    for command in ["predict", "whatif"]:
        chances = program.frame(f"{command} model table --queries queries", queries=queries)["mean"]
        scores[command] = (chances - died[rows, 1 - shown]) ** 2
    found = {command: own.mean() for command, own in scores.items()}
    keep("accuracy/real-tables", "twins", found | {"error": (scores["predict"] - scores["whatif"]).sem()})


def panel(program: Program, name: str, records: pd.DataFrame, is_new: pd.Series) -> None:
    """Trains on one random record of each old unit, and predicts each new unit's records from its first."""
    records = records.sample(frac=1, random_state=1)
    old, new = records[~is_new[records.index]], records[is_new[records.index]]
    program.run(
        "fit table --outcome y --action a --id id --skip-overlap --out model", table=old.drop_duplicates("id")
    )
    shares = program.json("calibrate model repeats --out calibrated", repeats=old)
    default, calibrated = (
        program.json(f"evaluate {model} new", new=new) for model in ["model", "calibrated"]
    )
    scores = {
        "predict": default["whatif_baseline"],
        "whatif": default["whatif"],
        "calibrated": calibrated["whatif"],
    }
    found = {way: [score["crps"], score["coverage"]] for way, score in scores.items()}
    found["shares"] = [shares[share]["value"] for share in ["shared", "noise", "reach"]]
    keep("accuracy/real-tables", name, found)


def alcohol(program: Program, folder: Path) -> None:
    records = pd.read_csv(folder / "panel_alcohol_demand.csv").rename(columns={"price": "a", "drinks": "y"})
    panel(program, "alcohol", records, records.groupby("id").ngroup() % 5 == 0)


def cells(program: Program, folder: Path) -> None:
    wide = pd.read_csv(folder / "panel_ccle_dose_response.csv").dropna().reset_index(names="id")
    doses = {
        name: float(name.removeprefix("y_").removesuffix("uM")) for name in wide if name.startswith("y_")
    }
    records = wide.melt([name for name in wide if name not in doses], var_name="a", value_name="y")
    is_new = records.groupby("cell_line").ngroup() % 5 == 0
    panel(program, "cells", records.assign(a=records.a.map(doses)).drop(columns="cell_line"), is_new)


def uci(program: Program, folder: Path) -> None:
    """The 20 standard splits. As in the published figures, every outcome is continuous and unbounded."""
    for name in ["concrete", "energy", "yacht", "wine_red", "kin8nm", "power"]:
        table, scores = pd.read_csv(folder / f"uci_{name}.csv"), []
        fit = f"fit train --outcome {table.columns[-1]} --outcome-type continuous --bounds none --out model"
        for _, split in pd.read_csv(folder / f"uci_{name}_test_splits.csv").groupby("split"):
            program.run(fit, train=table.drop(split.test_row))
            scores.append(program.json("evaluate model test", test=table.loc[split.test_row]))
        found = pd.DataFrame(scores)[["nll", "rmse", "coverage"]].agg(["mean", "sem"])
        keep("accuracy/regression", name, found.to_dict())


if __name__ == "__main__":
    parts = {part.__name__: part for part in [lalonde, twins, alcohol, cells, uci]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](Program(arguments.program), arguments.folder)
