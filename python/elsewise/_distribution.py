"""The whole law of each answer."""

from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from elsewise import _native, _options
from elsewise._frames import Origin, Table
from elsewise._plots import models
from elsewise._show import markup, sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

_PREVIEW_ROWS = 10


class Distribution:
    """A law for each unit and question, in the order of the rows of `Units.whatif`.

    It comes from `predict_dist` or `Units.distribution`. Where a question has no answer, every result is NaN.
    """

    def __init__(self, units: _native.Units, questions: _native.Questions) -> None:
        self._units, self._questions = units, questions
        self._laws = units.laws(questions)

    def __len__(self) -> int:
        return len(self._laws)

    def __repr__(self) -> str:
        return f"<Distribution of {len(self)} answers>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Distribution, (self._units, self._questions)

    def mean(self) -> Floats:
        """The means; NaN under a law that has none, such as Cauchy's."""
        return self._at("mean", 0.0)

    def median(self) -> Floats:
        """The medians."""
        return self.quantile(0.5)

    def quantile(self, level: ArrayLike) -> Floats:
        """One value for each law, or for a list of levels a row of them."""
        levels = np.asarray(level, dtype=np.float64)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError(f"a quantile level must lie between 0 and 1, not {levels}")
        return self._at("quantile", levels[np.newaxis] if levels.ndim == 1 else levels)

    def interval(self, confidence: float = 0.9) -> tuple[Floats, Floats]:
        """The lower and the upper ends of the central intervals, as in the quantile columns of `whatif`.

        With no coupling declared or learned, they hold under any. `quantile` is of the one in force.
        """
        if not 0 <= confidence <= 1:
            raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
        tail = (1 - confidence) / 2
        return self._at("outer_quantile", tail), self._at("outer_quantile", 1 - tail)

    def cdf(self, y: ArrayLike) -> Floats:
        """The chance of at most `y`: one number for all laws, one for each, or a row for each."""
        return self._at("cdf", y)

    def logpdf(self, y: ArrayLike) -> Floats:
        """The log density at `y`, or the log probability where `y` is a count or a bound."""
        return self._at("logpdf", y)

    def crps(self, y: ArrayLike) -> Floats:
        """The continuous ranked probability score of `y`, in the outcome's units. Lower is better."""
        return self._at("crps", y)

    def sample(self, draws: int = 100, *, random_state: _options.Seed = 0) -> Floats:
        """A row of draws for each law. In one column, a unit's rows are one draw of its whole response."""
        drawn = self._units.sample(self._questions, _options.count(draws), _options.seed(random_state))
        return drawn.reshape(len(self), draws)

    def to_frame(self, confidence: float = 0.9) -> Table:
        """A pandas frame with each law's `mean` and `median`, and its `interval` from `low` to `high`."""
        return Origin(nw.Implementation.PANDAS).table(self._summaries(confidence))

    def plot(self, ax: "Axes | None" = None, *, confidence: float = 0.9) -> "Axes":
        """Draw each law's median and `interval` on these matplotlib axes, or on new ones, and return them."""
        return models.answers(ax, self.median(), self.interval(confidence), confidence)

    def _repr_html_(self) -> str:
        first = sheet.of_first_rows(self._summaries(0.9), _PREVIEW_ROWS)
        shown = min(len(self), _PREVIEW_ROWS)
        return markup.display(
            first, lead=f"{shown} of {len(self):,} answers, with their central 90% intervals."
        )

    def _summaries(self, confidence: float) -> dict[str, Floats]:
        low, high = self.interval(confidence)
        return {"mean": self.mean(), "median": self.median(), "low": low, "high": high}

    def _at(self, function: str, points: ArrayLike) -> Floats:
        given = np.asarray(points, dtype=np.float64)
        if given.ndim and len(given) not in (1, len(self)):
            raise ValueError(f"there are {len(self)} laws but {len(given)} points: give one, or one for each")
        spread = np.broadcast_to(given, (len(self), *given.shape[1:]))
        return self._laws.at(function, spread.flatten()).reshape(spread.shape)
