"""A caller's column as numbers or text. What the text means is left to the command line's reader."""

import datetime
from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

# A column as the library takes and gives it, and as the caller does.
Cells = NDArray[Any] | list[str | None]
Named = list[tuple[str, Cells]]
Column = nw.Series[Any] | NDArray[Any]

_LARGEST_EXACT_FLOAT = 2**53
_DAY = np.timedelta64(1, "D")


def as_column(values: Any) -> Column:
    """Any series or sequence."""
    series = nw.from_native(values, series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) else as_array(values)


def as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.array(values.tolist(), dtype=object)
    return np.asarray(values)


def cells(column: Column, name: str) -> Cells:
    if isinstance(column, np.ndarray):
        return _array_cells(column, name)
    dtype = column.dtype
    if isinstance(dtype, nw.Datetime):
        utc = column.dt.convert_time_zone("UTC") if dtype.time_zone else column
        return _array_cells(utc.dt.replace_time_zone(None).to_numpy(), name)
    if dtype.is_float() or dtype == nw.Duration:
        return _array_cells(column.to_numpy(), name)
    if dtype in (nw.Int128, nw.UInt128):
        return [spell(value, name) for value in values(column)]
    # With blanks, whole numbers come as floats, which would round a long id.
    if dtype.is_integer() and (
        not column.null_count() or not (np.abs(column.to_numpy()) >= _LARGEST_EXACT_FLOAT).any()
    ):
        return _array_cells(column.to_numpy(), name)
    return [spell(value, name) for value in values(column)]


def values(column: Column) -> list[Any]:
    """Python's own values, with None for a blank."""
    if isinstance(column, np.ndarray):
        return [None if _is_blank(value) else value for value in column.tolist()]
    blanks = column.is_null().to_list()
    return [
        None if blank or _is_blank(value) else value
        for value, blank in zip(column.to_list(), blanks, strict=True)
    ]


def spell(value: object, name: str) -> str | None:
    """A cell as a file would hold it."""
    if isinstance(value, str):
        return value
    if _is_blank(value):
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return str(value / datetime.timedelta(days=1))
    if isinstance(value, Collection | complex):
        raise TypeError(
            f"column '{name}' holds a {type(value).__name__}, but each argument must be a string or a "
            "number, a truth value or a date: leave the column out with ignore"
        )
    return str(value)


def _is_blank(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _array_cells(array: NDArray[Any], name: str) -> Cells:
    kind = array.dtype.kind
    if kind == "f":
        return np.require(array, np.float32 if array.itemsize == 4 else np.float64, ["C", "A"])
    if kind == "i" or (kind == "u" and array.max(initial=0) <= np.iinfo(np.int64).max):
        return np.require(array, np.int64, ["C", "A"])
    if kind == "m":
        return np.asarray(array / _DAY, np.float64)
    if kind == "M":
        moments = np.datetime_as_string(array.astype("datetime64[us]"), unit="auto").tolist()
        return [None if moment == "NaT" else moment for moment in moments]
    return [spell(value, name) for value in (array.astype(str) if kind == "S" else array).tolist()]
