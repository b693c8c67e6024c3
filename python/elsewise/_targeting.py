"""Results about whom to treat."""

import os
from typing import TYPE_CHECKING, Any

from elsewise import _native
from elsewise._plots import targeting
from elsewise._results import Result, UnitsResult
from elsewise._show import markup, rows, sheet
from elsewise._show.rows import Fields, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EARNINGS = (
    "value",
    "gain_over_baseline",
    "gain_over_current",
    "gain_over_random",
    "gain_over_best_single",
    "qini",
)


class Heterogeneity(UnitsResult):
    """Whether an effect differs between units, along which `drivers`, and by how much between `groups`."""

    p_value: float | None
    average: dict[str, Any]
    drivers: list[dict[str, Any]]
    groups: list[dict[str, Any]]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The effect in each fifth of the units, from the lowest predicted effect to the highest."""
        return targeting.fifths(ax, self)

    def _averages(self) -> list[Fields]:
        return [self.average, *({**group, "by": "fifth"} for group in self.groups)]

    def _repr_html_(self) -> str:
        table = sheet.of_averages(self._averages())
        return markup.display(table, lead=self._first_line(), cautions=self._cautions(), text=self._text)


class Earnings(Result):
    """What a policy earns. A figure that the table cannot tell is None."""

    value: dict[str, Any] | None
    gain_over_baseline: dict[str, Any] | None
    gain_over_current: dict[str, Any] | None

    def _rows(self) -> list[Row]:
        terms = [name for name in _EARNINGS if name in self]
        return [{"term": name} | rows.of_estimate(self[name]) | rows.of_checks(self) for name in terms]

    def _repr_html_(self) -> str:
        return super()._repr_html_() if self.value is None else self._display(self._first_line())


class Policy(Earnings, UnitsResult):
    """An action for each unit in `units`, and what that earns."""

    actions: list[dict[str, Any]]
    rule: list[dict[str, Any]] | None
    gain_over_random: dict[str, Any] | None
    gain_over_best_single: dict[str, Any] | None
    qini: dict[str, Any] | None
    curve: list[dict[str, Any]]
    withheld: str | None
    _saved: _native.SavedPolicy | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this very policy with its verdict, for `load_policy` or `elsewise assign`."""
        if self._saved is None:
            raise ValueError(
                "only a unit model's policy over a grid of actions can be saved, and this is none"
            )
        self._saved.save(path)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The Qini curve. Where what it earns is not known, the share of units that get each action."""
        return targeting.policy(ax, self)
