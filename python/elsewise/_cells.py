"""A caller's column as Arrow values. What they mean is left to the command line's reader."""

import contextlib
import datetime
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from elsewise import _native

# A column as the library gives it, and as the caller does.
Cells = NDArray[Any] | list[str | None]
Named = list[tuple[str, Cells]]
Column = nw.Series[Any] | NDArray[Any]

# Python's own values that Arrow types without loss. Any other mixture is read as a file would spell it.
_ALIKE: list[set[type]] = [{str}, {bytes}, {int, float}, {Decimal}, {datetime.timedelta}]
_UNTYPED = (pa.ArrowException, TypeError, OverflowError)


def as_column(values: Any) -> Column:
    """Any series or sequence."""
    series = nw.from_native(values, series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) else as_array(values)


def as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.array(values.tolist(), dtype=object)
    return np.asarray(values)


def arrow(column: Column, name: str) -> pa.Table:
    """A table of that one column."""
    array = _typed(column)
    if array is None:
        array = _from_objects(values(column), name)
        if isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum):
            array = array.dictionary_encode()
    return pa.table([array], pa.schema([pa.field("", array.type, metadata=_category_extension(array.type))]))


def _category_extension(kind: pa.DataType) -> dict[str, str | bytes]:
    """What categories such as periods mean. Arrow's C interface would drop it."""
    if not pa.types.is_dictionary(kind) or not isinstance(kind.value_type, pa.ExtensionType):
        return {}
    return {
        "ARROW:extension:name": kind.value_type.extension_name,
        "ARROW:extension:metadata": kind.value_type.__arrow_ext_serialize__(),
    }


def cells(column: Column, name: str) -> Cells:
    """Numbers or text, whichever its type says."""
    return _native.as_given(name, arrow(column, name))


def _typed(column: Column) -> pa.Array | None:
    """None for Python objects, and for types that only their own library can spell."""
    if isinstance(column, nw.Series):
        foreign = nw.Int128, nw.UInt128, nw.Object
        if column.dtype in foreign or column.dtype.is_nested():
            return None
    elif column.dtype == object:
        return None
    elif not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder())
    try:
        array = column.to_arrow() if isinstance(column, nw.Series) else pa.array(column, from_pandas=True)
    except _UNTYPED:
        return None
    is_of_pandas = isinstance(column, nw.Series) and column.implementation.is_pandas_like()
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    # A category keeps the spelling that questions give it.
    is_a_rich_category = kind != array.type and (pa.types.is_temporal(kind) or pa.types.is_decimal(kind))
    is_of_pandas_alone = getattr(kind, "extension_name", "").startswith("pandas.")
    return None if is_of_pandas and (is_a_rich_category or is_of_pandas_alone) else array


def _from_objects(objects: list[Any], name: str) -> pa.Array:
    types = set(map(type, objects)) - {type(None)}
    if any(types <= alike for alike in _ALIKE):
        with contextlib.suppress(*_UNTYPED):
            return pa.array(objects, from_pandas=True)
    return pa.array([spell(value, name) for value in objects], pa.large_string())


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
