"""Cross-fitting a caller's own scikit-learn estimators for an average, on the library's folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def _weight_parameter(estimator: Any) -> str:
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    return "sample_weight"


@dataclass(frozen=True)
class Nuisances:
    """The rows of an average. `actions` numbers their treatments, or holds their doses."""

    inputs: Floats
    folds: NDArray[np.int64]
    weights: Floats
    outcomes: Floats
    actions: Floats
    # How many treatments there are, and the two that are compared. None for a dose.
    treatments: tuple[int, list[int]] | None

    def means(self, estimator: Any) -> Floats:
        """Each row's mean outcome under each of two treatments, or for a dose given the evidence alone."""
        seen = ~np.isnan(self.outcomes)
        arms = (
            [seen]
            if self.treatments is None
            else [seen & (self.actions == one) for one in self.treatments[1]]
        )
        return np.column_stack(
            [self._expected(estimator, self.outcomes, arm, "outcome") for arm in arms]
        ).ravel()

    def propensities(self, estimator: Any) -> Floats:
        """Each row's chance of every treatment, or its mean dose."""
        everyone = np.ones(len(self.folds), dtype=bool)
        if self.treatments is None:
            return self._expected(estimator, self.actions, everyone, "propensity")
        if not hasattr(estimator, "predict_proba"):
            raise ValueError("the `propensity` of treatments needs a classifier with predict_proba")
        chances = np.zeros((len(self.folds), self.treatments[0]))
        for held_out, fitted in self._fits(estimator, self.actions.astype(np.int64), everyone, "propensity"):
            chances[np.ix_(held_out, fitted.classes_)] = fitted.predict_proba(self._inputs(held_out))
        return chances.ravel()

    def _expected(self, estimator: Any, target: Floats, usable: Mask, role: str) -> Floats:
        predicted = np.empty(len(target))
        for held_out, fitted in self._fits(estimator, target, usable, role):
            inputs = self._inputs(held_out)
            is_chance = is_classifier(fitted)
            predicted[held_out] = (
                fitted.predict_proba(inputs) @ fitted.classes_
                if is_chance
                else np.ravel(fitted.predict(inputs))
            )
        return predicted

    def _fits(self, estimator: Any, target: NDArray[Any], usable: Mask, role: str) -> list[tuple[Mask, Any]]:
        fits = []
        for fold in np.unique(self.folds):
            training = usable & (self.folds != fold)
            if not training.any():
                raise ValueError(
                    f"too few rows or clusters got each action to cross-fit the estimator of the `{role}`"
                )
            # A penalty is weighed against the sum of the weights, whose scale means nothing here.
            relative = self.weights[training] / self.weights.mean()
            weights = {_weight_parameter(estimator): relative} if np.ptp(self.weights) > 0 else {}
            fitted = clone(estimator).fit(self._inputs(training), target[training], **weights)
            fits.append((self.folds == fold, fitted))
        return fits

    def _inputs(self, rows: Mask) -> Floats:
        if self.inputs.size == 0:
            raise ValueError("an estimator of your own needs evidence to learn from, and this model has none")
        return self.inputs.reshape(len(self.folds), -1)[rows]
