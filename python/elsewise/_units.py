"""The posterior over a table's units, and the questions that it answers."""

import copy
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, Unpack

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from elsewise import _grouping, _native, _notes, _options, _questions
from elsewise._averages import Average, Curve, GroupEffects
from elsewise._cells import Cells, Column, Named
from elsewise._diagnostics import Sensitivity, UnitsBalance
from elsewise._distribution import Distribution
from elsewise._frames import Frame, Table
from elsewise._notes import Note
from elsewise._nuisances import Nuisances
from elsewise._options import Name, Names, Seed, listed
from elsewise._plots import models
from elsewise._questions import Costs, Grid, Questions
from elsewise._request import Budget, Confidence, request
from elsewise._results import Result, UnitsResult
from elsewise._show import markup, sheet
from elsewise._targeting import Heterogeneity, Policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Levels = float | Iterable[float]
LEVELS = (0.05, 0.95)
_PREVIEW_ROWS = 10
WithUnits = TypeVar("WithUnits", bound=UnitsResult)


class Explanation(NamedTuple):
    """What a model makes of each unit."""

    units: Table
    """Each unit's location and scale, and under an affine mechanism its intercept and slopes."""
    spectrum: NDArray[np.float64]
    """How much the slopes vary among the units along each principal direction, largest first."""

    def to_frame(self) -> Table:
        """The table in `units`."""
        return self.units

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the spectrum on these matplotlib axes, or on new ones, and return them."""
        return models.spectrum(ax, self.spectrum)

    def _repr_html_(self) -> str:
        frame = Frame.of(self.units)
        first = sheet.of_first_rows(frame.columns, _PREVIEW_ROWS)
        lead = f"What the model makes of {min(frame.rows, _PREVIEW_ROWS)} of {frame.rows:,} units."
        sizes = ", ".join(f"{size:.3g}" for size in self.spectrum)
        return markup.display(first, lead=f"{lead} The spectrum is {sizes}." if sizes else lead)


class Units:
    """What is believed about each unit of a table, from `abduct` or `prior`. It never changes.

    Questions are a grid such as ``{"price": [5, 10], "plan": "basic"}``, whose values may also be a range
    "0:20:5", a step "+10%" or "own-1", or "own". An action that is not named keeps the unit's own value.
    Or they are a table with action columns and a question in each row, matched to the units by their id
    column (`row` if there is none), else by the pandas index, else by position.

    Answers have the command line's columns, in a table of the kind that X was. pandas keeps its index, and
    an array gives a structured array.

    Every average takes a confidence `level`, 0.95 by default, and `despite`: the failed checks that are not
    to withhold its figure.
    """

    def __init__(
        self,
        model: _native.Model,
        frame: Frame,
        spelling: str,
        with_records: bool,
        coupling: str,
        threads: int | None,
    ) -> None:
        self._table, notes = _native.Reader(spelling).units(frame, model, with_records, None)
        self._native = _native.Units(model, self._table, with_records, coupling, threads)
        self._model, self._spelling = model, spelling
        self._origin, self._columns, self._rows = frame.origin, frame.names, frame.rows
        self._id = self._native.id_column()
        self._ids = None if self._id is None else copy.deepcopy(frame.column(self._id))
        self._id_is_the_index = self._id in frame.levels
        if (
            isinstance(self._ids, nw.Series)
            and self._ids.implementation.is_pyarrow()
            and self._ids.dtype == nw.String
        ):
            # Arrow cannot take rows of a string view.
            self._ids = self._ids.cast(nw.String)
        notes += self._native.remarks()
        self._notes = tuple(_notes.lines(notes))
        _notes.tell(notes)

    def __len__(self) -> int:
        return len(self._native.rows())

    def __repr__(self) -> str:
        return f"<Units: {len(self)}, with the coupling {self.coupling}>"

    @property
    def coupling(self) -> Result:
        """What the answers rest on: `shared`, `noise`, `reach`, and the `source` of those numbers."""
        return Result(*self._native.coupling(), self._origin.backend)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed about the table, and the rows that needed special handling."""
        return self._notes

    def whatif(self, questions: Questions = None, *, quantiles: Levels = LEVELS) -> Table:
        """A row for each unit and question: `mean`, `median`, the quantiles and `in_support`.

        After `abduct`, `median_low` and `median_high` tell how far the median moves as the share of the
        record that carries over goes from nothing to everything.
        """
        self._check_settings("answers")
        return self._answers(*self._native.answer(self._asked(questions), listed(quantiles)))

    def distribution(self, questions: Questions = None) -> Distribution:
        """The whole law behind each row of `whatif`."""
        return Distribution(self._native, self._asked(questions))

    def sample(self, questions: Questions = None, draws: int = 100, *, random_state: Seed = 0) -> Table:
        """A row for each unit, question and `draw`. One draw of a unit covers all its questions jointly."""
        count, seed = _options.count(draws), _options.seed(random_state)
        self._check_settings("draws")
        return self._answers(*self._native.draws(self._asked(questions), count, seed))

    def effect(self, from_: Grid, to: Grid, *, quantiles: Levels = LEVELS, minimize: bool = False) -> Table:
        """Each unit's own Y(to) - Y(from), with `p_benefit` and `p_harm`; lower is better if `minimize`.

        The quantiles are about that unit. For a confidence interval of the average, see `average_effect`.
        """
        ends = self._ends(from_, to)
        self._check_settings("effects")
        return self._answers(*self._native.effect(*ends, listed(quantiles), minimize))

    def average_effect(
        self,
        from_: Grid,
        to: Grid,
        *,
        among: str = "all",
        ratio: bool = False,
        horizon: float | None = None,
        propensity: Any = None,
        outcome: Any = None,
        estimator: str | None = None,
        **confidence: Unpack[Confidence],
    ) -> Average:
        """The doubly robust `estimate` of the average effect, with its confidence `interval` and `p_value`.

        It does not depend on the coupling, but assumes that the evidence holds all that drove both the
        action and the outcome. Where the table cannot answer, those are None and `withheld` names the check.

        Parameters
        ----------
        from_, to : grid
            One action each.
        among : str
            "all" (ATE), "treated" (ATT: those that got `to`), "untreated" (those that got `from_`), or
            "overlap" (those that could have got either).
        ratio : bool
            The ratio of the two means, in place of their difference.
        horizon : float
            Average the outcome cut here: for a time, the restricted mean. Censored times have a default.
        propensity, outcome : scikit-learn estimators
            Cross-fitted in place of the model's own. `propensity` is a classifier, or for a dose a regressor.
            They see the evidence as standardised numbers and indicators.
        estimator : str
            "difference", "ols", "aipw" or "twfe", in the place of the design's own.
        """
        options = self._request(
            "effect",
            from_=from_,
            to=to,
            among=among,
            ratio=ratio,
            horizon=horizon,
            estimator=estimator,
            **confidence,
        )
        averages = self._averages(options, (None, None), propensity, outcome)
        if not averages:
            raise ValueError("no row has both an action and an outcome, so there is nothing to average")
        return averages[0]

    def group_effects(
        self,
        from_: Grid,
        to: Grid,
        by: Any,
        *,
        ranges: int | None = None,
        among: str = "all",
        ratio: bool = False,
        horizon: float | None = None,
        propensity: Any = None,
        outcome: Any = None,
        estimator: str | None = None,
        **confidence: Unpack[Confidence],
    ) -> GroupEffects:
        """`average_effect` in each group. `by` is a column, or the name of one that the model reads.

        `ranges=4`, or a name such as "age:4", cuts a numeric column into ranges with equally many rows.
        """
        groups, name = _grouping.groups(by, ranges, self._table)
        if name is not None:
            self._model.check_grouping(name)
        options = self._request(
            "effect",
            from_=from_,
            to=to,
            among=among,
            ratio=ratio,
            horizon=horizon,
            estimator=estimator,
            **confidence,
        )
        effects = self._averages(options, (groups, name), propensity, outcome)
        return GroupEffects(effects, name, self._origin.backend)

    def dose_response(
        self,
        questions: Grid,
        *,
        among: str = "all",
        elasticity: bool = False,
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Table:
        """The average outcome if all units got each action of a grid, with a confidence interval.

        `elasticity` adds the percent change of that average for 1% of the action. `curve` gives the same
        figures as a result that draws itself.
        """
        options = self._request(
            "curve", set=questions, among=among, elasticity=elasticity, horizon=horizon, **confidence
        )
        _, columns, notes = self._respond("curve", options)
        _notes.tell(notes)
        return self._origin.table(dict(columns))

    def curve(
        self,
        questions: Grid,
        *,
        among: str = "all",
        elasticity: bool = False,
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Curve:
        """The averages of `dose_response`, as a result with `plot()` and `to_frame()`."""
        options = self._request(
            "curve", set=questions, among=among, elasticity=elasticity, horizon=horizon, **confidence
        )
        (fields, _), _, notes = self._respond("curve", options)
        _notes.tell(notes)
        return Curve(fields, among, self._origin.backend)

    def balance(
        self,
        from_: Grid,
        to: Grid,
        *,
        among: str = "all",
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> UnitsBalance:
        """Standardised mean differences in `columns`, before the average's weights and after.

        `units` has each row's `propensity` of the second action, its `weight`, and its `score`.
        """
        options = self._request("balance", from_=from_, to=to, among=among, horizon=horizon, **confidence)
        return self._with_units(UnitsBalance, *self._respond("balance", options))

    def heterogeneity(
        self, from_: Grid, to: Grid, *, horizon: float | None = None, **confidence: Unpack[Confidence]
    ) -> Heterogeneity:
        """Whether the effect differs between units: a `p_value`, the `drivers`, and fifths in `groups`.

        `units` has each unit's conditional average effect, `cate`, from its evidence alone, with a
        confidence interval from `ci_low` to `ci_high`.
        """
        options = self._request("heterogeneity", from_=from_, to=to, horizon=horizon, **confidence)
        return self._with_units(Heterogeneity, *self._respond("heterogeneity", options))

    def policy(
        self,
        questions: Questions = None,
        *,
        control: object = None,
        budget: Budget = None,
        depth: int | None = None,
        min_leaf: int | None = None,
        score: Any = None,
        cost_column: Any = None,
        horizon: float | None = None,
        minimize: bool = False,
        revenue: Name | None = None,
        unit_cost: float | None = None,
        cost: Costs | None = None,
        by_quantile: float | None = None,
        chance_above: float | None = None,
        allow_unsupported: bool = False,
        **confidence: Unpack[Confidence],
    ) -> Policy:
        """An action for each unit in `units`, from its evidence alone, and what that earns.

        After `abduct` the records judge it: see `value`, `gain_over_random`, `gain_over_current`,
        `gain_over_best_single`, the Qini `curve` and its area `qini`. After `prior` it only assigns.
        The goal is as in `best`.

        Parameters
        ----------
        questions : grid or table
            The candidates: by default every treatment. The first is the baseline, which uses no budget.
        control : label
            The treatment to take for the baseline.
        budget : str or float
            A share of the units, such as "20%", or an amount of `cost` for all units together.
        depth : int
            Choose by a tree with at most so many questions a unit, which is given as `rule`.
        min_leaf : int
            The fewest rows in a leaf of that tree.
        cost_column : column
            What it costs to move each unit from the baseline. It is given as `score` is.
        score : column
            A ranking made elsewhere, or the name of a column that the model reads. The highest come first.
        """
        is_a_grid = questions is None or isinstance(questions, Mapping)
        names, more = {}, {}
        for role, column in (("score", score), ("cost_column", cost_column)):
            if column is not None:
                values, name = _grouping.named_cells(column, self._table, role)
                names[role] = name or role
                more[names[role]] = values
        options = self._request(
            "policy",
            set=questions if is_a_grid else None,
            control=control,
            budget=budget,
            depth=depth,
            min_leaf=min_leaf,
            horizon=horizon,
            minimize=minimize,
            revenue=revenue,
            unit_cost=unit_cost,
            cost=cost,
            by_quantile=by_quantile,
            chance_above=chance_above,
            allow_unsupported=allow_unsupported,
            **names,
            **confidence,
        )
        queries = None if is_a_grid else self._queries(questions)
        return self._policy(options, queries, more)

    def sensitivity(
        self,
        from_: Grid,
        to: Grid,
        *,
        among: str = "all",
        strength: float | None = None,
        benchmark: Names = None,
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Sensitivity:
        """How strong a hidden confounder must be to explain the average away: the `robustness_value`.

        `bounds` hold the effect if it explains the share `strength` (0.03 by default) of what the evidence
        leaves, of both the outcome and the action. Each `benchmark` column costs a new fit.
        """
        options = self._request(
            "sensitivity",
            from_=from_,
            to=to,
            among=among,
            strength=strength,
            benchmark=benchmark,
            horizon=horizon,
            **confidence,
        )
        document, _, notes = self._respond("sensitivity", options)
        _notes.tell(notes)
        return Sensitivity(*document, self._origin.backend)

    def best(
        self,
        questions: Questions,
        *,
        minimize: bool = False,
        revenue: Name | None = None,
        unit_cost: float | None = None,
        cost: Costs | None = None,
        by_quantile: float | None = None,
        chance_above: float | None = None,
        allow_unsupported: bool = False,
        quantiles: Levels = LEVELS,
    ) -> Table:
        """Each unit's row of `whatif` for its best action, with the `value` there and the `gain`.

        After `abduct` that is hindsight, and the gain always runs high. To decide what to do, see `policy`.

        Parameters
        ----------
        questions : grid or table
            The candidates.
        minimize : bool
            Lower is better.
        revenue : column
            A numeric action, such as a price, that multiplies the outcome.
        unit_cost : float
            What each unit sold costs. It comes off `revenue`, which makes the goal a profit.
        cost : mapping
            Counted against the payoff: ``{"dose": 0.5}`` for each unit of an action, or
            ``{"plan": {"gold": 3}}`` for one value.
        by_quantile : float
            Compare this quantile of the payoff, not its mean.
        chance_above : float
            Compare the chance that the payoff exceeds this.
        allow_unsupported : bool
            Also consider actions outside the support.
        quantiles : floats
            The levels of the quantile columns.
        """
        goal = self._request(
            "best",
            minimize=minimize,
            revenue=revenue,
            unit_cost=unit_cost,
            cost=cost,
            by_quantile=by_quantile,
            chance_above=chance_above,
            allow_unsupported=allow_unsupported,
        )
        self._check_settings("answers")
        return self._answers(*self._native.best(self._asked(questions), goal, listed(quantiles)))

    def explain(self) -> Explanation:
        """Each unit's location, scale and slopes from its evidence alone, and the spectrum of the slopes."""
        columns, spectrum = self._native.explain()
        return Explanation(self._answers(columns, self._native.rows(), []), spectrum)

    def _centres(self) -> NDArray[np.float64]:
        columns, _, notes = self._native.answer(self._grid(None), [])
        # By position, since an action may itself be called "mean".
        mean, median = (np.asarray(column) for _, column in columns[-3:-1])
        _notes.tell(notes)
        return np.where(np.isnan(mean), median, mean)

    def _averages(
        self,
        options: str,
        grouping: tuple[Cells | None, str | None],
        propensity: Any,
        outcome: Any,
    ) -> list[Average]:
        self._check_settings("averages")
        means = propensities = None
        if propensity is not None or outcome is not None:
            arrays, treatments = self._native.training_rows(options)
            inputs, folds, weights, outcomes, taken = arrays
            rows = Nuisances(inputs, folds, weights, outcomes, taken, treatments)
            means = None if outcome is None else rows.means(outcome).tolist()
            propensities = None if propensity is None else rows.propensities(propensity).tolist()
        averages, notes = self._native.average_effects(options, grouping, (means, propensities))
        _notes.tell(notes)
        return [Average(*average, self._origin.backend) for average in averages]

    def _request(self, command: str, /, **options: Any) -> str:
        return request(command, self._columns, self._rows, **options)

    def _respond(self, command: str, options: str) -> tuple[tuple[str, str], Named, list[Note]]:
        self._check_settings("averages")
        return self._native.respond(command, options)

    def _policy(self, options: str, queries: _native.Table | None, more: dict[str, Cells]) -> Policy:
        """`more` has any score and any costs."""
        self._check_settings("averages")
        response, saved = self._native.policy(options, queries, _native.Table([*more.items()]))
        policy = self._with_units(Policy, *response)
        policy._saved = saved
        return policy

    def _with_units(
        self, kind: type[WithUnits], document: tuple[str, str], columns: Named, notes: list[Note]
    ) -> WithUnits:
        return kind(*document, self._answers(columns, np.arange(len(self)), notes), self._origin.backend)

    def _ends(self, from_: Grid, to: Grid) -> tuple[_native.Questions, _native.Questions]:
        return self._grid(from_), self._grid(to)

    def _check_settings(self, purpose: str) -> None:
        _notes.tell(self._native.unused_settings(json.dumps(purpose)))

    def _grid(self, settings: Grid | None) -> _native.Questions:
        return _questions.grid(settings, self._columns, self._rows)

    def _asked(self, questions: Questions) -> _native.Questions:
        if questions is None or isinstance(questions, Mapping):
            return self._grid(questions)
        return _native.Questions(self._queries(questions))

    def _queries(self, questions: Questions) -> _native.Table:
        queries, key = Frame.of(questions), self._id or "row"
        if key.casefold() not in map(str.casefold, queries.names):
            owners = self._owners(queries)
            queries = queries.with_column(key, owners + 1 if self._ids is None else self._ids[owners])
        table, notes = _native.Reader(self._spelling).queries(queries, self._model, key)
        _notes.tell(notes)
        return table

    def _owners(self, queries: Frame) -> NDArray[np.int64]:
        """The unit of each question in a table that does not name them."""
        if self._id_is_the_index and "row" in queries.columns:
            return self._rows_named(queries.columns["row"])
        ours, theirs = self._origin.index, queries.origin.index
        if ours is None or theirs is None or ours.equals(theirs):
            if queries.rows == self._rows:
                return np.arange(self._rows)
        elif ours.is_unique and (positions := ours.get_indexer(theirs)).min(initial=0) >= 0:
            return np.asarray(positions, dtype=np.int64)
        raise ValueError(
            f"the queries must name their units: give them a '{self._id or 'row'}' column, or the units' own "
            "index, or without an index one row for each unit"
        )

    def _rows_named(self, rows: Column) -> NDArray[np.int64]:
        numbers = np.asarray(rows)
        if not np.isin(numbers, np.arange(self._rows) + 1).all():
            raise ValueError(f"each query's 'row' must be a whole number from 1 to {self._rows}")
        return numbers.astype(np.int64) - 1

    def _answers(self, named: Named, units: NDArray[np.int64], notes: list[Note]) -> Table:
        columns: dict[str, Cells | Column] = {name: _with_flags(column) for name, column in named}
        if not len(units):
            # Dask takes the types of its answers from those for no rows.
            columns |= {name: np.empty(0, bool) for name in self._model.truth_actions() if name in columns}
        if self._id_is_the_index:
            # pandas cannot reset an index whose name is also a column's.
            del columns[named[0][0]]
            columns = {"row": units + 1, **columns}
        elif self._ids is not None:
            ids = self._ids[units]
            columns[named[0][0]] = (
                ids if self._origin.backend or not isinstance(ids, nw.Series) else ids.to_numpy()
            )
        _notes.tell(notes)
        table = self._origin.table(columns, units)
        if self._origin.index is not None:
            table.attrs["coupling"] = str(self.coupling)
        return table


def _with_flags(column: Cells) -> Cells:
    """The reader holds truth values as the categories true and false."""
    if isinstance(column, list) and column and set(column) <= {"true", "false"}:
        return np.array([word == "true" for word in column])
    return column
