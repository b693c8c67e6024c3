"""A fitted model's averages: one effect, those of groups, and a curve."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from elsewise._frames import Table
from elsewise._plots import averages, curve
from elsewise._results import Result
from elsewise._show import markup, rows, sheet, words
from elsewise._show.rows import Fields, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# All else in a point of a curve is an action.
_FIGURES_OF_A_POINT = (
    *("mean", "ci_low", "ci_high", "supported"),
    *("elasticity", "elasticity_low", "elasticity_high", "withheld", "despite"),
)


class Average(Result):
    """An average effect. Where `withheld` names a check, its figures are None."""

    outcome: str
    group: str | None
    estimate: float | None
    standard_error: float | None
    interval: list[float] | None
    level: float
    p_value: float | None
    withheld: str | None
    checks: list[dict[str, Any]]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The estimate with its interval."""
        return averages.effects(ax, [self])

    def _averages(self) -> list[Fields]:
        return [self]

    def _repr_html_(self) -> str:
        return markup.display(sheet.of_averages([self]), cautions=self._cautions(), text=self._text)


class GroupEffects(dict[str, Average]):
    """A dict with the `Average` of each group."""

    def __init__(self, effects: Iterable[Average] = (), by: str | None = None, backend: Any = None) -> None:
        super().__init__((effect.group, effect) for effect in effects if effect.group is not None)
        self._by, self._backend = by, backend

    def to_frame(self) -> Table:
        """A row for each group, with the columns of `Study.to_frame`."""
        return rows.frame([rows.of_average(average) for average in self._averages()], self._backend)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each group's estimate with its interval."""
        return averages.effects(ax, self._averages())

    def _averages(self) -> list[Fields]:
        return [{"by": self._by, **effect} for effect in self.values()]

    def __repr__(self) -> str:
        return markup.plain(sheet.of_averages(self._averages())) or "No groups"

    def _repr_html_(self) -> str:
        cautions = dict.fromkeys(caution for effect in self.values() for caution in effect._cautions())
        return markup.display(sheet.of_averages(self._averages()), cautions=list(cautions))


class Curve(Result):
    """The average outcome if all units got each action of a grid, in `points`."""

    outcome: str
    level: float
    points: list[dict[str, Any]]

    def __init__(self, fields: str, among: str, backend: Any = None) -> None:
        super().__init__(fields, "", backend)
        self._among = among
        self._text = f"{self._lead()}\n{markup.plain(sheet.of_rows(self._rows()))}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A curve with its band along a dose, or a row for each treatment."""
        points = [curve.point(_actions(point), _figures(point)) for point in self.points]
        among = None if self._among == "all" else f"Among {words.among(self._among)}"
        return curve.means(ax, points, self, [among, *self._horizon_notes()])

    def _rows(self) -> list[Row]:
        return [
            _actions(point) | {name: point[name] for name in _FIGURES_OF_A_POINT if name in point}
            for point in self.points
        ]

    def _horizon_notes(self) -> list[str]:
        """Only a note tells that the outcome was cut."""
        notes = [note for note in self["warnings"] if note["kind"] == "explanation"]
        texts = [note["text"].replace("`", "") for note in notes if note["setting"] == "horizon"]
        return [f"The {text}." for text in texts]

    def _lead(self) -> str:
        population = words.among(self._among)
        what = (
            f"Average {self.outcome} if {population} got each action, with its {words.interval_name(self)}."
        )
        return " ".join([what, *self._horizon_notes()])

    def _repr_html_(self) -> str:
        return markup.display(sheet.of_rows(self._rows()), lead=self._lead(), cautions=self._cautions())


def _actions(point: Fields) -> Row:
    return {name: value for name, value in rows.scalars(point).items() if name not in _FIGURES_OF_A_POINT}


def _figures(point: Fields) -> Fields:
    interval = None if point["ci_low"] is None else (point["ci_low"], point["ci_high"])
    return {"despite": None, **point, "interval": interval}
