"""Tables of any kind in, and the same kind out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from elsewise._cells import Cells, Column, as_array, as_column, cells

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
            # A cast to text would spell a blank as "None" before pandas 3.
            return nw.new_series(name, np.array(column, dtype=object), backend=backend)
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
            return cls(
                dict(zip(names, map(data.get_column, data.columns), strict=True)), len(data), origin, is_named
            )
        if isinstance(table, list | tuple | np.ma.MaskedArray):
            table = as_array(table)
        array = check_array(table, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest_rows)
        return cls({f"x{at}": column for at, column in enumerate(array.T)}, len(array), is_named=False)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def cells(self, name: str) -> Cells:
        return cells(self.columns[name], name)

    def categorical(self) -> list[str]:
        """The columns that the caller's own types declare to be categories."""
        series = {name: column for name, column in self.columns.items() if isinstance(column, nw.Series)}
        return [name for name, column in series.items() if column.dtype in (nw.Categorical, nw.Enum)]

    def unused_name(self, name: str) -> str:
        return name if name not in self.columns else self.unused_name(f"{name}_")

    def with_column(self, name: str, column: Column) -> Self:
        if column.shape != (self.rows,):
            raise ValueError(
                f"'{name}' has the shape {column.shape}, not one value for each of {self.rows} rows"
            )
        return replace(self, columns={**self.columns, name: column})

    def renamed(self, names: list[str]) -> Self:
        return replace(self, columns=dict(zip(names, self.columns.values(), strict=True)))


def _data_frame(table: Table) -> nw.DataFrame[Any] | None:
    data = nw.from_native(table, pass_through=True, allow_series=True)
    if isinstance(data, nw.LazyFrame):
        raise TypeError("this table is lazy: collect it first, or answer over its partitions")
    if isinstance(data, nw.DataFrame):
        return data
    if isinstance(data, nw.Series):
        raise TypeError("this is one column, not a table: put it in a frame")
    return nw.from_arrow(table, backend="pyarrow") if hasattr(table, "__arrow_c_stream__") else None
