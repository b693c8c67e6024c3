"""What both estimators do: fit, and then answer."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, Unpack

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from elsewise import _grouping, _native, _notes, _options
from elsewise._averages import Average, Curve, GroupEffects
from elsewise._cells import Column, as_column, cells
from elsewise._diagnostics import Calibration, Evaluation
from elsewise._distribution import Distribution
from elsewise._frames import Frame, Table
from elsewise._notes import Note
from elsewise._options import Name, to_json
from elsewise._parameters import Parameters, Training, outcome_column
from elsewise._questions import Costs, Grid, Questions
from elsewise._request import Budget, Confidence, request
from elsewise._results import Analysis, Result
from elsewise._study_units import StudyUnits
from elsewise._units import Units

Fitted = _native.Model | _native.StudyModel


class UnitModel(Parameters):
    _model: Fitted

    def fit(self, X: Table, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one record per unit.

        Parameters
        ----------
        X : frame or array
            The evidence and the actions. Text, dates and blanks need no preparation.
        y : column, or the name of a column of X
            The outcome. Rows where it or an action is blank are left out.
        sample_weight : column, or the name of a column of X
            How much each row counts, in training and in averages.
        """
        frame = Frame.of(X, fewest_rows=2)
        name, outcome = outcome_column(frame, y)
        if name in frame.columns and not isinstance(y, str) and self.evidence is None:
            _notes.warn(f"X has a column '{name}', as y is called, and it is not used: drop it, or rename y")
        # An interrupted or refused fit must leave the estimator as it was.
        outcome, settings, learned = self._prepare(outcome, sample_weight)
        training = self._training(frame, (name, outcome), sample_weight)
        model, of_a_study = self._fitted(training, settings)

        for stale in ("feature_names_in_", "calibration_"):
            self.__dict__.pop(stale, None)
        self.__dict__.update(learned)
        self._model = self._remembering(model, frame)
        self._columns: list[str] | None = frame.names
        is_apart = sample_weight is not None and not isinstance(sample_weight, str)
        self._weights = (_digest(outcome), np.array(sample_weight)) if is_apart else None
        self.n_features_in_ = len(frame.names)
        if frame.is_named:
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        notes = (
            training.notes
            + of_a_study
            + _notes.typed(self.summary().get("training", {}).get("typed_notes", []))
        )
        self.notes_: list[str] = _notes.lines(notes)
        if self.verbose:
            print("", *self.notes_, sep="\n", file=sys.stderr)
        _notes.tell(notes)
        return self

    def _fitted(self, training: Training, settings: str) -> tuple[Fitted, list[Note]]:
        """The model, and the notes of a study. A unit model keeps its own."""
        threads = _options.threads(self.n_jobs)
        if (study := _native.StudyModel.fit(training.table, training.roles, settings, threads)) is not None:
            return study
        observer = _print_progress if self.verbose else None
        return _native.Model.fit(training.table, training.roles, settings, threads, observer), []

    def _remembering(self, model: Fitted, frame: Frame) -> Fitted:
        """The model, knowing how its training table was written."""
        reader = _native.Reader(self._spelling())
        if isinstance(model, _native.StudyModel):
            return reader.remembered_by_study(model)
        model = reader.remembered_by(self._labelled(model))
        return model if frame.is_named else model.with_unnamed_columns(len(frame.names))

    @property
    def _unit_model(self) -> _native.Model:
        if isinstance(self._model, _native.StudyModel):
            self._model.refuse()
        return self._model

    def _prepare(
        self, outcome: Column, sample_weight: ArrayLike | None
    ) -> tuple[Column, str, dict[str, object]]:
        """The outcome as numbers, the settings of the fit, and any attributes learned on the way."""
        return outcome, self._settings(), {}

    def _labelled(self, model: _native.Model) -> _native.Model:
        """The model, knowing what its outcome's numbers stand for."""
        return model

    def _scored(self, X: Table, y: Any, sample_weight: ArrayLike | None) -> dict[str, Any]:
        """The arguments of a metric, for the rows that have both an outcome and an action."""
        frame = self._frame(X)
        outcomes = self._numbers(self._encoded(outcome_column(frame, y)[1]))
        centres = self._centres(X)
        check_consistent_length(outcomes, centres, sample_weight)
        known = ~np.isnan(outcomes + centres)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return {"y_true": outcomes[known], "y_pred": centres[known], "sample_weight": weights}

    def _numbers(self, outcome: Column) -> NDArray[np.float64]:
        """Outcomes as the fit reads them, with NaN for a blank."""
        frame = Frame({self._model.outcome(): outcome}, len(outcome))
        return np.array(_native.Reader(self._spelling()).outcomes(frame, self._unit_model))

    def _encoded(self, outcome: Column) -> Column:
        """Outcomes at question time, as numbers."""
        return outcome

    def predict_dist(self, X: Table, questions: Questions = None) -> Distribution:
        """The law of each row's outcome from its evidence, under its own action or under `questions`."""
        return self.prior(X).distribution(questions)

    def abduct(
        self,
        X: Table,
        y: Any = None,
        *,
        shared: float | None = None,
        noise: float | None = None,
        reach: float | None = None,
        repeat: bool = False,
        noise_free: bool = False,
        all_records: bool = False,
        any_coupling: bool = False,
        particles: int | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Units:
        """Each unit's posterior, given its evidence, the action it got and the outcome seen.

        One record per unit cannot tell how much of its residual would follow it to another action. The
        shares declare that. Those left out are the model's: its contract, its repeats, or the default.

        A panel needs no coupling: `whatif` gives each unit's untreated path. It, an instrument and a cutoff
        are answered from X, which needs its controls too.

        Parameters
        ----------
        X : frame or array
            The evidence and the actions taken.
        y : column, optional
            The outcomes seen. By default, the column of X that has the outcome's name.
        shared : float
            The share of a unit's unexplained variance that follows it to every action.
        noise : float
            The share that each event draws afresh.
        reach : float
            The distance between actions, in training ranks, over which the rest fades.
        repeat : bool
            At the action taken, ask about a new event rather than the one seen.
        noise_free : bool
            Ask about the structural outcome, without the fresh noise of a record.
        all_records : bool
            Rows with one id are one unit, whose answers use all of them. Its evidence, its own action and its
            index label are those of its last row.
        any_coupling : bool
            Quantiles and ranges that hold under any coupling, as they do if none is declared or learned.
        particles : int
            Samples of a unit state that the model cannot integrate exactly.
        sample_weight : column
            For a model that was fitted with weights: how much each row counts in averages. By default X's
            column of that name, or the weights of the fit if these are its records.
        """
        frame = self._records(X, y, sample_weight)
        coupling = to_json(
            shared=shared,
            noise=noise,
            reach=reach,
            repeat=repeat,
            noise_free=noise_free,
            all_records=all_records,
            any_coupling=any_coupling,
        )
        if isinstance(self._model, _native.StudyModel):
            return StudyUnits(self._model, frame, self._spelling(), coupling, _options.threads(self.n_jobs))
        return self._units(frame, coupling, particles, with_records=True)

    def prior(
        self,
        X: Table,
        *,
        shared: float | None = None,
        noise: float | None = None,
        reach: float | None = None,
        noise_free: bool = False,
        any_coupling: bool = False,
        particles: int | None = None,
    ) -> Units:
        """Like `abduct`, but from the evidence alone: for units that have no record yet.

        The shares then matter only to joint draws, effects and `noise_free`.
        """
        coupling = to_json(
            shared=shared, noise=noise, reach=reach, noise_free=noise_free, any_coupling=any_coupling
        )
        return self._units(self._frame(X), coupling, particles, with_records=False)

    def average_effect(self, X: Table, y: Any = None, *, from_: Grid, to: Grid, **options: Any) -> Average:
        """The average effect in these records: `abduct(X, y).average_effect(from_, to, ...)`."""
        return self.abduct(X, y).average_effect(from_, to, **options)

    def group_effects(
        self, X: Table, y: Any = None, *, from_: Grid, to: Grid, by: Any, **options: Any
    ) -> GroupEffects:
        """The average effect in each group: `abduct(X, y).group_effects(from_, to, by, ...)`."""
        return self.abduct(X, y).group_effects(from_, to, by, **options)

    def curve(self, X: Table, y: Any = None, *, questions: Grid, **options: Any) -> Curve:
        """The average outcome under each action of a grid: `abduct(X, y).curve(questions, ...)`."""
        return self.abduct(X, y).curve(questions, **options)

    def evaluate(
        self,
        X: Table,
        y: Any = None,
        *,
        shared: float | None = None,
        noise: float | None = None,
        reach: float | None = None,
        by: Any = None,
        ranges: int | None = None,
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Evaluation:
        """Proper scores (`nll`, `crps`) and `coverage`. The shares matter only where ids repeat.

        `by` adds the same in `groups`, such as the arms of a holdout. It is as in `Units.group_effects`.
        """
        records = self._records(X, y)
        table = self._read(records)
        groups = None if by is None else _grouping.groups(by, ranges, table)[0]
        options = request(
            "evaluate", [], 0, shared=shared, noise=noise, reach=reach, horizon=horizon, **confidence
        )
        document = self._unit_model.evaluate(table, groups, options, _options.threads(self.n_jobs))
        evaluation = Evaluation(*document, records.origin.backend)
        _notes.tell(_notes.typed(evaluation.typed_notes))
        return evaluation

    def report(
        self,
        X: Table,
        y: Any = None,
        questions: Grid | None = None,
        *,
        shared: float | None = None,
        noise: float | None = None,
        reach: float | None = None,
        repeat: bool = False,
        noise_free: bool = False,
        among: str = "all",
        ratio: bool = False,
        horizon: float | None = None,
        sample_weight: ArrayLike | None = None,
        minimize: bool = False,
        revenue: Name | None = None,
        unit_cost: float | None = None,
        cost: Costs | None = None,
        by_quantile: float | None = None,
        chance_above: float | None = None,
        allow_unsupported: bool = False,
        budget: Budget = None,
        depth: int | None = None,
        **options: Any,
    ) -> Analysis:
        """The findings and the page of `elsewise analyze`, under a coupling as in `abduct`.

        With no questions, it asks about every treatment, or about a grid over the range of a dose. `among`
        and `ratio` are as in `Units.average_effect`, and the goal, `budget` and `depth` as in `Units.policy`.
        `from_`, `to`, `control`, `by`, `estimator`, `level` and `despite` are as in `estimate`.
        `show_units` shows so many single units with their ids. By default there are none.
        """
        records = self._records(X, y, sample_weight)
        options |= {
            "shared": shared,
            "noise": noise,
            "reach": reach,
            "repeat": repeat,
            "noise_free": noise_free,
        }
        options |= {"set": questions, "among": among, "ratio": ratio, "horizon": horizon}
        options |= {"minimize": minimize, "revenue": revenue, "unit_cost": unit_cost, "cost": cost}
        options |= {
            "by_quantile": by_quantile,
            "chance_above": chance_above,
            "allow_unsupported": allow_unsupported,
        }
        asked = request("analyze", records.names, records.rows, budget=budget, depth=depth, **options)
        table = self._read(records, json.loads(asked).get("by", []))
        document = self._model.report(table, asked, _options.threads(self.n_jobs))
        report = Analysis(*document, records.origin.backend)
        _notes.tell(_notes.typed(report.warnings))
        return report

    def calibrate(self, X: Table, y: Any = None, *, level: float | None = None) -> Self:
        """Estimate the coupling from units whose id has several rows, and keep it as this model's own.

        The intervals in `calibration_` have the confidence `level`, which is 0.9 by default.
        """
        records = self._records(X, y)
        table = self._read(records)
        self._model, calibration = self._unit_model.calibrate(table, level, _options.threads(self.n_jobs))
        self.calibration_ = Calibration(*calibration, records.origin.backend)
        _notes.tell(_notes.typed(self.calibration_.typed_notes))
        return self

    def summary(self) -> Result:
        """What `elsewise inspect` tells: the model, its roles, its coupling and how it was trained."""
        check_is_fitted(self)
        return Result(*self._model.summary())

    def save(self, path: _options.Path) -> None:
        """Write the command line's model file, whole or not at all."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: _options.Path) -> Self:
        """Read a model file from `save` or from the command line."""
        return cls._holding(read_model(path))

    @classmethod
    def _holding(cls, model: Fitted) -> Self:
        summary = Result(*model.summary())
        if isinstance(model, _native.StudyModel):
            estimator = cls(**_role_parameters(summary.roles), random_state=summary.settings["seed"])
            estimator._model, estimator._columns, estimator.notes_ = model, None, []
            return estimator
        training = summary.training
        axes = ("model", "abduction", "event", "event_scale", "query", "decoder", "inputs", "members")
        was_named = len(training["tried"]) <= 1
        estimator = cls(
            **_role_parameters(summary.roles),
            random_state=training["seed"],
            **{axis: summary[axis] for axis in axes if was_named},
            state_variance=summary.get("state_variance") if was_named else None,
        )
        estimator._model, estimator._columns = model, None
        if (count := model.unnamed_columns()) is not None:
            estimator.n_features_in_ = count
        estimator.notes_ = _notes.lines(_notes.typed(training["typed_notes"]))
        return estimator

    def _frame(self, X: Table) -> Frame:
        """Columns are matched by name if both tables have names, and otherwise by position."""
        check_is_fitted(self)
        frame = Frame.of(X)
        has_names = self._columns is None or hasattr(self, "feature_names_in_")
        if (frame.is_named and has_names) or not hasattr(self, "n_features_in_"):
            return frame
        if len(frame.columns) != self.n_features_in_:
            raise ValueError(
                f"X has {len(frame.columns)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if self._columns is None:
            return frame
        if frame.is_named != hasattr(self, "feature_names_in_") and frame.names != self._columns:
            _notes.warn(
                "only one of X and the training table has column names, so they are matched by position"
            )
        return frame.renamed(self._columns)

    def _records(self, X: Table, y: Any, sample_weight: ArrayLike | None = None) -> Frame:
        frame = self._frame(X)
        name = self._model.outcome()
        _, outcome = outcome_column(frame, name if y is None else y)
        outcome, weight = self._encoded(outcome), self._model.weight()
        if sample_weight is None and weight is not None and weight not in frame.columns:
            digest, weights = getattr(self, "_weights", None) or (None, None)
            sample_weight = weights if digest == _digest(outcome) else None
        if sample_weight is not None:
            if weight is None:
                raise ValueError("this model was fitted without weights: give `sample_weight` to fit too")
            is_named = isinstance(sample_weight, str)
            column = (
                frame.columns[_options.column_name(str(sample_weight), frame.names)]
                if is_named
                else as_column(sample_weight)
            )
            frame = frame.with_column(weight, column)
        return frame.with_column(name, outcome)

    def _read(self, records: Frame, by: Sequence[str] = ()) -> _native.Table:
        reader = _native.Reader(self._spelling())
        if isinstance(self._model, _native.StudyModel):
            table, notes = reader.study(records, self._model, [*by])
        else:
            table, notes = reader.units(records, self._model, True, next(iter(by), None))
        _notes.tell(notes)
        return table

    def _units(self, frame: Frame, coupling: str, particles: int | None, *, with_records: bool) -> Units:
        model = self._unit_model
        if particles is not None:
            model = model.with_particles(particles)
            _notes.tell(model.unused_particles())
        return Units(model, frame, self._spelling(), with_records, coupling, _options.threads(self.n_jobs))

    def _centres(self, X: Table) -> NDArray[np.float64]:
        return self.prior(X)._centres()


def _role_parameters(roles: dict[str, Any]) -> dict[str, Any]:
    """The parameters that give a model's roles."""
    alike = ("evidence", "id", "trust", "cluster", "within", "randomised", "propensity", "observed")
    parameters = {role: roles[role] for role in (*alike, "time", "running", "cutoff") if role in roles}
    if "second_cluster" in roles:
        parameters["cluster"] = [roles["cluster"], roles["second_cluster"]]
    lists = {"action": "actions", "context": "context", "instrument": "instruments"}
    return parameters | {parameter: roles.get(role) or None for parameter, role in lists.items()}


def read_model(path: _options.Path) -> Fitted:
    contents = Path(path).read_bytes()
    try:
        return _native.StudyModel.opened(contents) or _native.Model(contents)
    except ValueError as refusal:
        raise ValueError(f"{path}: {refusal}") from None


def _digest(outcome: Column) -> str:
    """Tells whether some records are those of the fit, in their order."""
    return str(joblib.hash(cells(outcome, "y")))


def _print_progress(finished: int, total: int) -> None:
    print(f"\rtraining: {finished} of {total} steps", end="", file=sys.stderr, flush=True)
