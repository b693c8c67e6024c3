"""The peers. Each takes a `Problem` and returns the effect of a1 against a0 for every test row."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from econml.dml import CausalForestDML
from sklearn.model_selection import KFold
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import PolynomialFeatures, TargetEncoder
from stochtree import BARTModel, BCFModel, OutcomeModel

SEED = 7
FOLDS = KFold(5, shuffle=True, random_state=SEED)
# A category with more levels than this is encoded by its means, not by indicators.
FEW_LEVELS = 20


def objective(target: np.ndarray) -> str:
    if np.isin(target, (0, 1)).all():
        return "binary"
    return "poisson" if (target >= 0).all() and (target % 1 == 0).all() else "l2"


class Boosted:
    """The mean of five folds' LightGBM models, with leaves and rounds chosen by their held-out loss."""

    def __init__(self, x: np.ndarray, target: np.ndarray, weight: np.ndarray | None = None) -> None:
        fixed = {
            "objective": objective(target),
            "learning_rate": 0.05,
            "bagging_fraction": 0.7,
            "bagging_freq": 1,
            "feature_fraction": 0.7,
            "max_bin": 63,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": SEED,
            "verbose": -1,
        }
        folds = list(FOLDS.split(x))
        trials = []
        for leaves in 2, 4, 16:
            history = lightgbm.cv(
                {**fixed, "num_leaves": leaves},
                lightgbm.Dataset(x, target, weight=weight),
                num_boost_round=1500,
                folds=folds,
                callbacks=[lightgbm.early_stopping(30, verbose=False)],
                return_cvbooster=True,
            )
            [losses] = (values for key, values in history.items() if key.endswith("-mean"))
            trials.append((min(losses), history["cvbooster"]))
        self.models = min(trials, key=lambda trial: trial[0])[1]
        self.out_of_fold = np.empty(len(x))
        for fold, (_, rows) in enumerate(folds):
            self.out_of_fold[rows] = self.by_fold(x[rows])[fold]

    def by_fold(self, x: np.ndarray) -> np.ndarray:
        return np.array(self.models.predict(x, num_iteration=self.models.best_iteration, num_threads=1))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.by_fold(x).mean(axis=0)


class Problem:
    """A case as numbers. Arms are numbered, with the control as 0, and a dose is standardised."""

    def __init__(self, train: pd.DataFrame, test: pd.DataFrame) -> None:
        self.y = train.y.to_numpy(float)
        actions = train.a, test.a0, test.a1
        if train.a.nunique() > FEW_LEVELS:
            self.kind = "dose"
            self.a, self.a0, self.a1 = (((a - train.a.mean()) / train.a.std()).to_numpy() for a in actions)
        else:
            arms = pd.Index([test.a0[0], *sorted(set(train.a) - {test.a0[0]})])
            self.kind = "binary" if len(arms) == 2 else "arms"
            self.a, self.a0, self.a1 = (arms.get_indexer(a).astype(float) for a in actions)

        evidence = pd.concat([train.drop(columns=["a", "y"]), test.drop(columns=["a0", "a1"])])
        many = [
            name for name in evidence.select_dtypes(exclude="number") if evidence[name].nunique() > FEW_LEVELS
        ]
        # A copy, as pandas may give a read-only view and stochtree refuses those.
        x = pd.get_dummies(evidence.drop(columns=many)).to_numpy(float).copy()
        self.x, self.x_test = np.split(x, [len(train)])
        self.groups: list[np.ndarray] | None = None
        if many:
            [name] = many
            self.encode(train[[name]], test[[name]])

    def encode(self, train: pd.DataFrame, test: pd.DataFrame) -> None:
        """Adds each level's cross-fitted, shrunken mean of the outcome, the action and the effect's score."""

        def add(target: np.ndarray) -> None:
            encoder = TargetEncoder(target_type="continuous", cv=FOLDS)
            self.x = np.c_[self.x, encoder.fit_transform(train, target)]
            self.x_test = np.c_[self.x_test, encoder.transform(test)]

        add(self.y)
        add(self.a)
        y_left, a_left = (target - Boosted(self.x, target).out_of_fold for target in (self.y, self.a))
        add(a_left * (y_left - a_left * (a_left @ y_left) / (a_left @ a_left)))
        # Levels seen once or never share group 0.
        counts = train.iloc[:, 0].value_counts()
        levels = counts.index[counts > 1].sort_values()
        self.groups = [levels.get_indexer(table.iloc[:, 0]) + 1 for table in (train, test)]

    def basis(self, a: np.ndarray) -> np.ndarray:
        """A cubic in a dose, or an indicator of each arm but the control."""
        if self.kind == "dose":
            return a[:, None] ** np.arange(1, 4)
        return (a[:, None] == np.arange(1, self.a.max() + 1)).astype(float)

    def columns(self, a: np.ndarray) -> np.ndarray:
        """The action as the inputs of an outcome model."""
        return np.c_[a == 0, self.basis(a)] if self.kind == "arms" else a[:, None]


def sampling(p: Problem) -> tuple[dict[str, Any], dict[str, str]]:
    """The options of stochtree's `sample` and `predict`: probit for a 0/1 outcome."""
    general: dict[str, Any] = {"random_seed": SEED, "num_threads": 1}
    scale = "linear"
    if objective(p.y) == "binary":
        general.update(
            outcome_model=OutcomeModel(outcome="binary", link="probit"), sample_sigma2_global=False
        )
        scale = "probability"
    return (
        {"general_params": general, "num_gfr": 10, "num_burnin": 100, "num_mcmc": 200},
        {"terms": "y_hat", "type": "mean", "scale": scale},
    )


def bart(p: Problem) -> np.ndarray:
    """BART with the action as a column. With several arms it also sees their propensities."""
    x, x_test = p.x, p.x_test
    if p.kind == "arms":
        shares = [Boosted(p.x, arm) for arm in p.columns(p.a).T]
        x = np.column_stack([x, *(share.out_of_fold for share in shares)])
        x_test = np.column_stack([x_test, *(share(x_test) for share in shares)])
    chain, answer = sampling(p)
    model = BARTModel()
    model.sample(np.c_[x, p.columns(p.a)], p.y, **chain)
    y0, y1 = (model.predict(np.c_[x_test, p.columns(a)], **answer) for a in (p.a0, p.a1))
    return y1 - y0


def bcf(p: Problem) -> np.ndarray:
    """A Bayesian causal forest, with a random intercept and effect for a category of many levels."""
    if p.kind != "binary":
        return bart(p)
    chain, answer = sampling(p)
    groups = {}
    if p.groups is not None:
        chain["rfx_group_ids_train"], groups["rfx_group_ids"] = p.groups
        chain["random_effects_params"] = {"model_spec": "intercept_plus_treatment"}
    model = BCFModel()
    model.sample(p.x, p.a, p.y, **chain)
    y0, y1 = (model.predict(p.x_test, a, **groups, **answer) for a in (p.a0, p.a1))
    return y1 - y0


def grf(p: Problem) -> np.ndarray:
    """`causal_forest`, `multi_arm_causal_forest`, or `lm_forest` on a cubic in the dose."""
    change = p.basis(p.a1) - p.basis(p.a0)
    with tempfile.TemporaryDirectory() as folder:
        for name, values in {
            "x": p.x,
            "y": p.y,
            "w": p.basis(p.a),
            "x_test": p.x_test,
            "change": change,
        }.items():
            np.savetxt(Path(folder, f"{name}.csv"), values, delimiter=",")
        script = Path(__file__).resolve().with_name("grf.R")
        printed = subprocess.check_output(["Rscript", str(script), p.kind], cwd=folder, text=True)
    return np.array(printed.split(), float)


def forest_dml(p: Problem) -> np.ndarray:
    """EconML's CausalForestDML over LightGBM, on a quadratic in a dose."""
    trees = {
        "num_leaves": 8,
        "n_estimators": 150,
        "learning_rate": 0.05,
        "max_bin": 63,
        "n_jobs": 1,
        "verbose": -1,
    }
    dose = p.kind == "dose"
    forest = CausalForestDML(
        model_y=lightgbm.LGBMRegressor(**trees),
        model_t=MultiOutputRegressor(lightgbm.LGBMRegressor(**trees))
        if dose
        else lightgbm.LGBMClassifier(**trees),
        discrete_treatment=not dose,
        treatment_featurizer=PolynomialFeatures(2, include_bias=False) if dose else None,
        cv=5,
        n_estimators=400,
        min_samples_leaf=20,
        n_jobs=1,
        random_state=SEED,
    )
    forest.fit(p.y, p.a[:, None], X=p.x)
    return forest.effect(p.x_test, T0=p.a0[:, None], T1=p.a1[:, None]).ravel()


def r_learner(p: Problem) -> np.ndarray:
    """Linear in a dose. Each arm is set against the control on the rows that had either."""

    def slope(x: np.ndarray, a: np.ndarray, y: np.ndarray) -> np.ndarray:
        a_left, y_left = a - Boosted(x, a).out_of_fold, y - Boosted(x, y).out_of_fold
        return Boosted(x, y_left / a_left, weight=a_left**2)(p.x_test)

    if p.kind == "dose":
        return slope(p.x, p.a, p.y) * (p.a1 - p.a0)
    slopes = []
    for arm in p.basis(p.a).T:
        rows = (arm == 1) | (p.a == 0)
        slopes.append(slope(p.x[rows], arm[rows], p.y[rows]))
    return (np.column_stack(slopes) * (p.basis(p.a1) - p.basis(p.a0))).sum(axis=1)


def s_learner(p: Problem) -> np.ndarray:
    """One model of the outcome, given the evidence and the action."""
    outcome = Boosted(np.c_[p.x, p.columns(p.a)], p.y)
    return outcome(np.c_[p.x_test, p.columns(p.a1)]) - outcome(np.c_[p.x_test, p.columns(p.a0)])


PEERS: dict[str, Callable[[Problem], np.ndarray]] = {
    "BCF or BART": bcf,
    "grf": grf,
    "CausalForestDML": forest_dml,
    "R-learner": r_learner,
    "S-learner": s_learner,
}
