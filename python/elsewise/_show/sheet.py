"""A table whose cells are already text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elsewise._show import rows, words
from elsewise._show.rows import Fields, Row

# Above this, four significant digits would need an exponent.
_LARGE = 1000


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_numeric: bool = False


Sheet = list[Column]


def lines(sheet: Sheet) -> list[tuple[str, ...]]:
    return list(zip(*(column.cells for column in sheet), strict=True))


def of_rows(tidy: Sequence[Row]) -> Sheet:
    sheet = []
    for name in rows.names(tidy):
        values = [row.get(name) for row in tidy]
        is_numeric = not any(isinstance(value, str) for value in values)
        sheet.append(Column(name, [_cell(value) for value in values], is_numeric))
    return _without_blanks(sheet)


def of_first_rows(columns: Mapping[str, Any], count: int) -> Sheet:
    firsts = [np.asarray(column[:count]).tolist() for column in columns.values()]
    return of_rows([dict(zip(columns, cells, strict=True)) for cells in zip(*firsts, strict=True)])


def _cell(value: object) -> str:
    if isinstance(value, float):
        if np.isnan(value):
            return ""
        return f"{value:,.0f}" if abs(value) >= _LARGE else f"{value:z.4g}"
    return "" if value is None else str(value)


def of_averages(averages: Sequence[Fields], digits: int | None = None) -> Sheet:
    """A row for each. A column is left out where it would tell nothing."""
    intervals = {words.interval_name(average) for average in averages}
    shared_interval = min(intervals) if len(intervals) == 1 else None
    written = [_written(average, digits, shared_interval) for average in averages]

    def column(key: str, heading: str | None = None, *, is_numeric: bool = False) -> Column:
        return Column(heading or key, [row[key] for row in written], is_numeric)

    def unless_all(key: str, usual: str) -> Sheet:
        return [column(key)] if any(row[key] != usual for row in written) else []

    is_adjusted = any(one.get("p_adjusted") not in (None, one["p_value"]) for one in averages)
    sheet = [
        column("Outcome"),
        column("Comparison"),
        column("Group"),
        *unless_all("Among", "all units"),
        *unless_all("Measure", "difference"),
        *([column("Estimator")] if len({one["estimator"] for one in averages}) > 1 else []),
        column("Estimate", is_numeric=True),
        column("Interval", shared_interval, is_numeric=True),
        column("Lift", is_numeric=True),
        column("p", is_numeric=True),
        *([column("Adjusted p", is_numeric=True)] if is_adjusted else []),
        column("N", is_numeric=True),
        column("Verdict"),
        column("Note"),
    ]
    return _without_blanks(sheet)


def _written(average: Fields, digits: int | None, shared_interval: str | None) -> Mapping[str, str]:
    places = words.decimals(average["interval"]) if digits is None else digits
    interval = words.span(average["interval"], places)
    if interval and shared_interval is None:
        interval += f" ({words.interval_name(average)})"
    lift = average.get("lift")
    return {
        "Outcome": words.quantity(average),
        "Comparison": words.term(average),
        "Group": words.group_with_column(average) or "",
        "Among": words.population(average),
        "Measure": words.measure(average),
        "Estimator": average["estimator"],
        "Estimate": words.number(average["estimate"], places),
        "Interval": interval,
        "Lift": f"{lift['estimate']:z.1%}" if lift else "",
        "p": words.p_value(average["p_value"]),
        "Adjusted p": words.p_value(average.get("p_adjusted")),
        # Beside other arms, only the two that are compared count.
        "N": f"{sum(average.get('sizes') or [average['units']]):,}",
        "Verdict": str(average.get("verdict") or "").replace("_", " "),
        "Note": words.note(average) or "",
    }


def _without_blanks(sheet: Sheet) -> Sheet:
    return [column for column in sheet if any(column.cells)]
