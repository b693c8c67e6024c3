"""Results that judge an average or a model."""

from typing import TYPE_CHECKING, Any

from elsewise._plots import confounding, models
from elsewise._results import Report, Result, UnitsResult
from elsewise._show import rows, words
from elsewise._show.rows import Fields, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Balance(Result):
    """Each evidence column's standardised mean difference, `before` an average's weights and `after`."""

    columns: list[dict[str, Any]]
    effective_rows: float
    average: dict[str, Any]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Both differences of each column, the least balanced first."""
        return confounding.balance(ax, self)

    def _rows(self) -> list[Row]:
        return [rows.scalars(column) for column in self.columns]

    def _averages(self) -> list[Fields]:
        return [self.average]

    def _repr_html_(self) -> str:
        lead = f"Standardised mean differences before weighting and after, for {words.term(self.average)}."
        return self._display(lead)


class UnitsBalance(Balance, UnitsResult):
    """A `Balance` with each row's propensity, weight and score in `units`."""


class Sensitivity(Result):
    """What a hidden confounder could do to an average."""

    average: dict[str, Any]
    robustness_value: float | None
    robustness_value_interval: float | None
    bounds: list[float] | None
    bounds_interval: list[float] | None
    benchmarks: list[dict[str, Any]]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The estimate, and its bounds under each confounder."""
        return confounding.sensitivity(ax, self)

    def _rows(self) -> list[Row]:
        estimate = self.average["estimate"]
        none = {"bounds": [estimate, estimate], "bounds_interval": self.average["interval"]}
        confounders = [
            ("none", 0.0, 0.0, none),
            ("of the given strength", self["strength"], self["strength"], self),
            *(
                (f"like {one['name']}", one["outcome_strength"], one["action_strength"], one)
                for one in self.benchmarks
            ),
        ]
        return [
            {"confounder": name, "outcome_strength": on_outcome, "action_strength": on_action}
            | rows.ends(figures["bounds"], "bound")
            | rows.ends(figures["bounds_interval"])
            | rows.of_checks(self.average)
            for name, on_outcome, on_action, figures in confounders
        ]

    def _averages(self) -> list[Fields]:
        return [self.average]

    def _repr_html_(self) -> str:
        # The line on the average is followed by the one on its robustness.
        return self._display(". ".join(self._text.splitlines()[:2]))


class Evaluation(Result):
    """A model's proper scores and coverage, overall and in any `groups`."""

    nll: float
    crps: float
    coverage: float
    calibration: list[float]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Where the outcomes fall in their predictions. Flat is right."""
        return models.ranks(ax, self)

    def _rows(self) -> list[Row]:
        overall = [("predict", self), *((name, self.get(name)) for name in ("whatif", "whatif_baseline"))]
        scored = [(name, scores) for name, scores in overall if scores]
        scored += [("predict", group) for group in self.get("groups", [])]
        return [_scores(name, scores) for name, scores in scored]

    def _repr_html_(self) -> str:
        return self._display("Lower NLL and CRPS are better. The coverage and width are of 90% intervals.")


def _scores(answers: str, scores: Fields) -> Row:
    row = {"answers": answers, "group": scores.get("group")}
    row |= {name: scores.get(name) for name in ("rows", "nll", "crps", "coverage", "width", "rmse", "mae")}
    if "bias" in scores:
        bias = scores["bias"] or {}
        row |= {
            "predicted": scores["predicted"],
            "observed": scores["observed"],
            "bias": bias.get("estimate"),
        }
        row |= rows.ends(bias.get("interval"), "bias")
    return row


class Calibration(Result):
    """The coupling that repeated records show. Each part has a `value`, a `low` and a `high`."""

    shared: dict[str, float]
    noise: dict[str, float]
    reach: dict[str, float]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The two shares with their intervals."""
        return models.coupling(ax, self)

    def _rows(self) -> list[Row]:
        parts = {name: self[name] for name in ("shared", "noise", "reach", "typical_correlation")}
        return [
            {"term": name, "estimate": part["value"], "ci_low": part["low"], "ci_high": part["high"]}
            for name, part in parts.items()
        ]

    def _repr_html_(self) -> str:
        return self._display(self._first_line())


class Comparison(Report):
    """The held-out scores of several `models`, the best first."""

    models: list[dict[str, Any]]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """How far each model lies behind the best, with an interval."""
        return models.comparison(ax, self)

    def _rows(self) -> list[Row]:
        return [rows.scalars(model) | _behind(model, "nll") | _behind(model, "crps") for model in self.models]


def _behind(model: Fields, score: str) -> Row:
    name = f"{score}_behind"
    return {name: model[name]["value"]} | rows.ends((model[name]["low"], model[name]["high"]), name)
