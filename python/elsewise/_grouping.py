"""A column that groups or ranks the units, given by its name or by its values."""

from typing import Any

from elsewise import _native
from elsewise._cells import Cells, as_column, cells


def named_cells(column: Any, table: _native.Table, argument: str) -> tuple[Cells, str | None]:
    """A name is that of a column of `table`."""
    if isinstance(column, str):
        return table.column(column), column
    name = getattr(column, "name", None)
    return cells(as_column(column), argument), name if isinstance(name, str) else None


def groups(by: Any, ranges: int | None, table: _native.Table) -> tuple[Cells, str | None]:
    """Each row's group, and the name of the column."""
    if isinstance(by, str) and ranges is None:
        by, ranges = table.grouping(by)
    values, name = named_cells(by, table, "by")
    if ranges is not None:
        values = _native.Table([(name or "by", values)]).ranges(name or "by", max(ranges, 0))
    return values, name
