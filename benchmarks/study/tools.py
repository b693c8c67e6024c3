"""Each tool's study of table.csv in the working folder, as its own manual would do it.

Once its time is taken, it also gives the conditional effects of the units in new.csv.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from doubleml import DoubleMLData, DoubleMLIRM
from econml.dml import CausalForestDML
from lightgbm import LGBMClassifier, LGBMRegressor

# Of treating one unit, in units of the outcome.
COST = 1.0


class Findings(NamedTuple):
    seconds: float
    average: float
    interval: tuple[float, float]
    # For each row.
    effects: np.ndarray
    treated: np.ndarray
    new_effects: np.ndarray
    # Of the average effect alone. A forest gives it only with the rest.
    seconds_of_the_average: float


def cpu_seconds() -> float:
    """Of this process and those that it has waited for."""
    return sum(os.times()[:4])


def boosting(rows: int) -> dict[str, Any]:
    """Small trees at a low rate. LightGBM's own defaults overfit a propensity."""
    return {
        "num_leaves": 8,
        "learning_rate": 0.05,
        "n_estimators": 300 if rows < 20_000 else 600,
        "n_jobs": 1,
        "verbose": -1,
    }


def classifier(rows: int) -> LGBMClassifier:
    return LGBMClassifier(**{**boosting(rows), "n_estimators": boosting(rows)["n_estimators"] // 4})


def elsewise(program: Path) -> Findings:
    def run(call: str) -> str:
        return subprocess.check_output([program, *call.split()], text=True, stderr=subprocess.DEVNULL)

    start = cpu_seconds()
    run("estimate table.csv --outcome y --action a")
    of_the_average, start = cpu_seconds() - start, cpu_seconds()
    run("fit table.csv --outcome y --action a --out model")
    found = json.loads(run("heterogeneity model table.csv --from a=0 --to a=1 --json --out effects.csv"))
    run(f"policy model table.csv --set a=0,1 --cost a={COST} --allow-unsupported --out chosen.csv")
    seconds, average = cpu_seconds() - start, found["average"]
    run("heterogeneity model new.csv --from a=0 --to a=1 --out new_effects.csv")
    effects, new = (pd.read_csv(name).cate.to_numpy() for name in ["effects.csv", "new_effects.csv"])
    treated, interval = pd.read_csv("chosen.csv").a.to_numpy(), average["interval"] or (np.nan, np.nan)
    return Findings(seconds, average["estimate"], interval, effects, treated, new, of_the_average)


def new_evidence() -> pd.DataFrame:
    return pd.read_csv("new.csv").drop(columns=["y", "a"])


def grf() -> Findings:
    printed = subprocess.check_output(["Rscript", Path(__file__).with_name("grf.R"), str(COST)], text=True)
    seconds, average, error, *rest = map(float, printed.split())
    effects, new = np.split(np.array(rest), [-len(new_evidence())])
    interval = average - 1.96 * error, average + 1.96 * error
    return Findings(seconds, average, interval, effects, effects > COST, new, seconds)


def doubleml() -> Findings:
    """Its own conditional effects need a basis, so LightGBM regresses its scores instead: the DR-learner."""
    start, table = cpu_seconds(), pd.read_csv("table.csv")
    np.random.seed(0)  # noqa: NPY002 (DoubleML draws its folds from NumPy's global stream)
    learners = LGBMRegressor(**boosting(len(table))), classifier(len(table))
    model = DoubleMLIRM(DoubleMLData(table, "y", "a"), *learners).fit()
    of_the_average = cpu_seconds() - start
    x, scores = table.drop(columns=["y", "a"]), model.psi_elements["psi_b"].ravel()
    final = LGBMRegressor(num_leaves=4, learning_rate=0.05, min_child_samples=200, n_jobs=1, verbose=-1)
    effects = final.fit(x, scores).predict(x)
    interval, seconds = tuple(model.confint().iloc[0]), cpu_seconds() - start
    new = final.predict(new_evidence())
    return Findings(seconds, model.coef[0], interval, effects, effects > COST, new, of_the_average)


def econml() -> Findings:
    start, table = cpu_seconds(), pd.read_csv("table.csv")
    x = table.drop(columns=["y", "a"])
    model = CausalForestDML(
        model_y=LGBMRegressor(**boosting(len(table))),
        model_t=classifier(len(table)),
        discrete_treatment=True,
        cv=5,
        n_jobs=1,
        n_estimators=400,
        min_samples_leaf=20,
        random_state=0,
    ).fit(table.y, table.a, X=x)
    effects, average, error = model.effect(x), model.ate_.item(), model.ate_stderr_.item()
    interval, seconds = (average - 1.96 * error, average + 1.96 * error), cpu_seconds() - start
    return Findings(
        seconds, average, interval, effects, effects > COST, model.effect(new_evidence()), seconds
    )
