"""Tables of any kind in, and the same kind out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.utils import check_array

from elsewise._cells import Cells, Column, arrow, as_array, as_column

# A pandas, Polars or Arrow frame, a NumPy array, or a mapping from names to columns.
Table = Any


@dataclass(frozen=True)
class Origin:
    """What answers keep of the caller's table: its kind, and for pandas its index."""

    # A narwhals implementation, or None for NumPy.
    backend: Any = None
    index: Any = None

    def table(self, columns: Mapping[str, Cells | Column], units: NDArray[np.int64] | None = None) -> Table:
        """A table of this kind, in which each row is about the unit at that position of `units`."""
        if self.backend is None:
            return _structured_array(columns)
        series = {name: _series(name, column, self.backend) for name, column in columns.items()}
        if self.index is None:
            return nw.from_dict(series, backend=self.backend).to_native()
        return self.backend.to_native_namespace().DataFrame(
            {name: column.to_native().array for name, column in series.items()},
            index=None if units is None else self.index.take(units),
        )


def _series(name: str, column: Cells | Column, backend: Any) -> nw.Series[Any]:
    if isinstance(column, nw.Series):
        return column
    if isinstance(column, list):
        if backend.is_pandas_like():
            # The type that this pandas gives to text, even with no rows to show it.
            native = backend.to_native_namespace().Series
            text: nw.Series[Any] = nw.from_native(native(column, dtype=native([""]).dtype), series_only=True)
            return text.alias(name)
        return nw.new_series(name, column, nw.String, backend=backend)
    series = nw.new_series(name, column, backend=backend)
    return series.fill_nan(None) if column.dtype.kind == "f" and not backend.is_pandas_like() else series


def _structured_array(columns: Mapping[str, Cells | Column]) -> NDArray[np.void]:
    arrays = [
        np.array(column, dtype=object if isinstance(column, list) else None) for column in columns.values()
    ]
    table = np.empty(
        len(arrays[0]), [(name, array.dtype) for name, array in zip(columns, arrays, strict=True)]
    )
    for name, array in zip(columns, arrays, strict=True):
        table[name] = array
    return table


@dataclass(frozen=True)
class Frame:
    """A caller's table as named columns, none of which is converted until it is asked for."""

    columns: dict[str, Column]
    rows: int
    origin: Origin = Origin()
    is_named: bool = True
    # The named levels of a pandas index, which a role may name though they are no columns.
    levels: dict[str, Column] = field(default_factory=dict)
    # Those, and any columns in which an Arrow table keeps its index.
    indexes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, fewest_rows: int = 0) -> Self:
        """Columns without names are called x0, x1 and so on. `fewest_rows` applies to plain arrays."""
        if isinstance(table, Mapping) and not hasattr(table, "tocsr"):
            rows = len(next(iter(table.values()), ()))
            frame = cls({}, rows)
            for name, values in table.items():
                frame = frame.with_column(str(name), as_column(values))
            return frame
        if isinstance(table, np.ndarray) and table.dtype.names:
            return cls({name: as_array(table[name]) for name in table.dtype.names}, len(table))
        if (data := _data_frame(table)) is not None:
            is_named = any(isinstance(name, str) for name in data.columns)
            names = [str(name) if is_named else f"x{at}" for at, name in enumerate(data.columns)]
            origin = Origin(data.implementation, nw.maybe_get_index(data))
            columns: dict[str, Column] = dict(zip(names, map(data.get_column, data.columns), strict=True))
            levels = {name: level for name, level in _levels(origin.index).items() if name not in columns}
            return cls(columns, len(data), origin, is_named, levels, [*levels, *_stored_indexes(data)])
        if isinstance(table, list | tuple | np.ma.MaskedArray):
            table = as_array(table)
        array = check_array(table, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest_rows)
        return cls({f"x{at}": column for at, column in enumerate(array.T)}, len(array), is_named=False)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def readable(self) -> list[str]:
        return list(self.columns | self.levels)

    def column(self, name: str) -> Column:
        return self.columns[name] if name in self.columns else self.levels[name]

    def arrow(self, name: str) -> pa.Table:
        return arrow(self.column(name), name)

    def unused_name(self, name: str) -> str:
        return name if name not in self.readable else self.unused_name(f"{name}_")

    def with_column(self, name: str, column: Column) -> Self:
        if column.shape != (self.rows,):
            raise ValueError(
                f"'{name}' has the shape {column.shape}, not one value for each of {self.rows} rows"
            )
        return replace(self, columns={**self.columns, name: column})

    def renamed(self, names: list[str]) -> Self:
        return replace(self, columns=dict(zip(names, self.columns.values(), strict=True)))


def _levels(index: Any) -> dict[str, Column]:
    names = [] if index is None else index.names
    return {
        name: as_column(index.get_level_values(at).to_series())
        for at, name in enumerate(names)
        if isinstance(name, str)
    }


def _stored_indexes(data: nw.DataFrame[Any]) -> list[str]:
    described = data.to_native().schema.pandas_metadata if data.implementation.is_pyarrow() else None
    return [name for name in (described or {}).get("index_columns", []) if name in data.columns]


def _data_frame(table: Table) -> nw.DataFrame[Any] | None:
    data = nw.from_native(table, pass_through=True, allow_series=True)
    if isinstance(data, nw.LazyFrame):
        raise TypeError("this table is lazy: collect it first, or answer over its partitions")
    if isinstance(data, nw.DataFrame):
        return data
    if isinstance(data, nw.Series):
        raise TypeError("this is one column, not a table: put it in a frame")
    return nw.from_arrow(table, backend="pyarrow") if hasattr(table, "__arrow_c_stream__") else None
