"""The library's JSON as tidy rows, and those as a frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from elsewise._cells import Cells
from elsewise._frames import Origin, Table
from elsewise._show import words

Fields = Mapping[str, Any]
Row = dict[str, Any]

# These hold text even where every cell is blank.
_TEXT_COLUMNS = {"group", "by", "withheld", "despite"}


def frame(rows: Sequence[Row], backend: Any) -> Table:
    """A frame of that narwhals implementation, or else of pandas."""
    columns = {name: _column(name, [row.get(name) for row in rows]) for name in names(rows)}
    return Origin(backend or nw.Implementation.PANDAS).table(columns)


def names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _column(name: str, cells: list[Any]) -> Cells:
    if name in _TEXT_COLUMNS or any(isinstance(cell, str) for cell in cells):
        return [None if cell is None else str(cell) for cell in cells]
    return np.array(cells, dtype=np.float64 if None in cells else None)


def scalars(fields: Fields) -> Row:
    """The single values, but for `modelled`, which may be a withheld figure."""
    single = {name: value for name, value in fields.items() if not isinstance(value, list | dict)}
    single.pop("modelled", None)
    return single


def flattened(fields: Fields) -> Row:
    """The single values at any depth, named by their path."""
    row = scalars(fields)
    for name, part in fields.items():
        if isinstance(part, dict):
            row |= {f"{name}_{inner}": value for inner, value in flattened(part).items()}
    return row


def ends(interval: Sequence[float] | None, prefix: str = "ci") -> Row:
    low, high = interval or (None, None)
    return {f"{prefix}_low": low, f"{prefix}_high": high}


def of_estimate(estimate: Fields | None) -> Row:
    """The library has null for one that the table cannot tell."""
    known = estimate or {}
    figures = {"estimate": known.get("estimate"), "std_error": known.get("standard_error")}
    return figures | ends(known.get("interval"))


def of_checks(fields: Fields) -> Row:
    """`withheld`, and `despite` if the figure is given despite a check."""
    row = {"withheld": fields.get("withheld")}
    if fields.get("despite"):
        row["despite"] = words.checks(fields["despite"])
    return row


def of_average(average: Fields) -> Row:
    """The columns of `elsewise estimate --out`."""
    labels = {"outcome": average["outcome"], "term": words.term(average), "group": words.group(average)}
    row = labels | of_estimate(average) | {"p_value": average["p_value"]} | of_checks(average)
    if average.get("by") is not None:
        row["by"] = average["by"]
    if average["among"] != "all":
        row["among"] = average["among"]
    return row
