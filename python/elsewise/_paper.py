"""The averages of several results, as one table for a paper."""

from collections.abc import Iterable, Mapping
from typing import Any

from elsewise._averages import GroupEffects
from elsewise._frames import Table
from elsewise._results import Result
from elsewise._show import markup, rows, sheet
from elsewise._show.rows import Fields
from elsewise._show.sheet import Column

Averaged = Result | GroupEffects

_METHOD = ("among", "measure", "level", "estimator")


class PaperTable:
    """A row for each average of some results. It prints as Markdown, and a notebook shows it as a table."""

    def __init__(self, named: list[tuple[str, Fields]], digits: int | None, backend: Any) -> None:
        self._named, self._backend = named, backend
        names = [name for name, _ in named]
        # A name stands only on the first of its rows.
        firsts = [name if name != above else "" for name, above in zip(names, [None, *names], strict=False)]
        self._sheet = [Column("Result", firsts), *sheet.of_averages([one for _, one in named], digits)]

    def to_markdown(self) -> str:
        """A table with pipes, as GitHub, Pandoc and Quarto read it."""
        return markup.markdown(self._sheet)

    def to_latex(self) -> str:
        """A `tabular`, which needs the package booktabs."""
        return markup.latex(self._sheet)

    def to_frame(self) -> Table:
        """The figures before rounding: `result`, the columns of `Study.to_frame`, and how each was made."""
        tidy = [
            {"result": name} | rows.of_average(average) | {key: average[key] for key in _METHOD}
            for name, average in self._named
        ]
        return rows.frame(tidy, self._backend)

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return markup.display(self._sheet)


def table(
    results: Averaged | Iterable[Averaged] | Mapping[str, Averaged], *, digits: int | None = None
) -> PaperTable:
    """One table of the average effects in several results, with `to_markdown()` and `to_latex()`.

    A withheld average keeps its row, with the failed check in the place of its figures.

    Parameters
    ----------
    results : list, or mapping of name to result
        Studies, reports, and a model's averages or groups. Those of a list are called (1), (2) and so on.
    digits : int
        The decimals of each estimate and interval. By default, as many as its precision warrants.
    """
    if digits is not None and (not isinstance(digits, int) or digits < 0):
        raise ValueError(f"digits must be a whole number from 0 up, not {digits!r}")
    if isinstance(results, Result | GroupEffects):
        results = [results]
    if isinstance(results, Mapping):
        by_name = {str(name): result for name, result in results.items()}
    else:
        by_name = {f"({at})": result for at, result in enumerate(results, start=1)}
    if not by_name:
        raise ValueError("a table needs at least one result")
    named = [(name, average) for name, result in by_name.items() for average in _averages(name, result)]
    return PaperTable(named, digits, next(iter(by_name.values()))._backend)


def _averages(name: str, result: object) -> list[Fields]:
    if not isinstance(result, Result | GroupEffects):
        raise TypeError(f"{name} is a {type(result).__name__}, not a result: give what `estimate` returns")
    if not (averages := result._averages()):
        raise ValueError(f"{name} has no average effect to put in the table: see its own to_frame()")
    return averages
