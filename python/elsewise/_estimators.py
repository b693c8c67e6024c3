"""The regressor and the classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from elsewise import _native
from elsewise._cells import Column, spell, values
from elsewise._frames import Table
from elsewise._model import Fitted, UnitModel, read_model
from elsewise._options import Path, listed
from elsewise._parameters import DOCUMENTATION
from elsewise._results import Result


class UnitRegressor(RegressorMixin, UnitModel):
    __doc__ = f"""The law of a unit's outcome under any action, learned from one record per unit.
    {DOCUMENTATION}"""

    def predict(self, X: Table) -> NDArray[np.float64]:
        """Each row's mean outcome under its own action, or the median under a law that has no mean.

        A training row is answered by the member that never trained on it. A row with no action is NaN.
        """
        return self._centres(X)

    def score(self, X: Table, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R², over the rows that have an outcome and an action."""
        return float(r2_score(**self._scored(X, y, sample_weight)))


class UnitClassifier(ClassifierMixin, UnitModel):
    __doc__ = f"""Like `UnitRegressor`, for an outcome with two values.

    `classes_` is sorted. Answers count `positive`, or else `classes_[1]`, as 1, so each `mean` is its chance.
    {DOCUMENTATION}"""

    classes_: NDArray[Any]
    # Whether it is the first of `classes_` that counts as 1.
    _counts_first = False

    @property
    def _zero_and_one(self) -> NDArray[Any]:
        return self.classes_[::-1] if self._counts_first else self.classes_

    def predict_proba(self, X: Table) -> NDArray[np.float64]:
        """The chance of each of `classes_`, for each row under its own action."""
        chances = self._centres(X)
        return np.column_stack([chances, 1 - chances] if self._counts_first else [1 - chances, chances])

    def predict(self, X: Table) -> NDArray[Any]:
        """Each row's likelier class under its own action."""
        chances = self._centres(X)
        if (unknown := np.flatnonzero(np.isnan(chances))).size:
            raise ValueError(
                f"row {unknown[0] + 1} has a blank or unknown action, and so no class: fill it in, or use "
                "predict_proba, which leaves it blank"
            )
        return self._zero_and_one[(chances > 0.5).astype(np.intp)]

    def score(self, X: Table, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, over the rows that have an outcome and an action."""
        rows = self._scored(X, y, sample_weight)
        return float(accuracy_score(**rows | {"y_pred": rows["y_pred"] > 0.5}))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _prepare(
        self, outcome: Column, sample_weight: ArrayLike | None
    ) -> tuple[Column, str, dict[str, object]]:
        if self.outcome_type not in (None, "binary") or self.bounds is not None:
            raise ValueError("a classifier's outcome is binary: leave out outcome_type and bounds")
        labels = self._labels(outcome)
        present = np.array([label for label in labels if label is not None])
        check_classification_targets(present)
        classes = np.unique(present)
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported. The outcome has {len(classes)} classes: group "
                "them into two, or use UnitRegressor for a count"
            )
        if len(classes) < 2:
            raise ValueError("the outcome has one class or none, so there is nothing to learn")
        names_a_word = self.positive in classes.tolist() and any(map(str.isalpha, str(self.positive)))
        if self.positive is not None and not names_a_word:
            raise ValueError(f"positive must name one of two words, but the classes are {classes.tolist()}")
        counts_first = self.positive == classes.tolist()[0]
        positions = _positions(labels, classes[::-1] if counts_first else classes)
        weights = np.asarray(sample_weight)
        if weights.shape == positions.shape and any((weights[positions == at] == 0).all() for at in (0, 1)):
            raise ValueError("every row of one class has a weight of zero, so there is nothing to learn")
        learned = {"classes_": classes, "_counts_first": counts_first}
        return positions, self._settings(outcome_type="binary"), learned

    def _word_to_count(self) -> None:
        """The reader is given zeros and ones."""

    def _labelled(self, model: _native.Model) -> _native.Model:
        if self.classes_.tolist() == [0, 1]:
            return model
        negative, positive = (spell(label, "y") or "" for label in self._zero_and_one.tolist())
        return model.with_labels(negative, positive)

    def _encoded(self, outcome: Column) -> Column:
        # The reader knows every spelling of 0 and 1, such as "yes".
        if self.classes_.tolist() == [0, 1]:
            return outcome
        return _positions(self._labels(outcome), self._zero_and_one)

    def _labels(self, outcome: Column) -> list[Any]:
        blanks = {"", *(spell(word, "blank") for word in listed(self.blank))}
        return [None if spell(label, "y") in blanks else label for label in values(outcome)]

    @classmethod
    def _holding(cls, model: Fitted) -> Self:
        if not _is_binary(model):
            raise ValueError("this model's outcome is not binary: load it as a UnitRegressor")
        estimator = super()._holding(model)
        estimator.classes_ = np.array([0, 1])
        return estimator


def _positions(labels: list[Any], classes: NDArray[Any]) -> NDArray[np.float64]:
    known = dict(zip([*classes.tolist(), None], [0.0, 1.0, np.nan], strict=True))
    for row, label in enumerate(labels, start=1):
        if label not in known:
            raise ValueError(f"row {row}: the outcome {label!r} is not one of the classes {classes.tolist()}")
    return np.array([known[label] for label in labels], dtype=np.float64)


def _is_binary(model: Fitted) -> bool:
    return bool(Result(*model.summary()).get("outcome_type") == "binary")


def load(path: Path) -> UnitRegressor | UnitClassifier:
    """Read a model file from `save` or from the command line.

    A 0/1 outcome gives a `UnitClassifier` with the classes 0 and 1. `UnitRegressor.load` takes any model.
    """
    model = read_model(path)
    return UnitClassifier._holding(model) if _is_binary(model) else UnitRegressor._holding(model)
