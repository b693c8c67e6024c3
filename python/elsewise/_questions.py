"""Questions and costs, spelled as the command line takes them."""

import numbers
from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw

from elsewise import _native
from elsewise._cells import as_column, spell, values
from elsewise._options import Name, column_name, listed

# Actions with the value or values to set.
Grid = Mapping[Any, Any]
# A grid, a table with a question in each row, or None for each unit's own action.
Questions = Any
# Actions with their cost for each unit, or with the cost of each value.
Costs = Mapping[Any, float | Mapping[Any, float]]


def action_name(name: Name, columns: list[str]) -> str:
    return column_name(name, columns) if isinstance(name, numbers.Integral) else str(name)


def grid(settings: Grid | None, columns: list[str], units: int) -> _native.Questions:
    return _native.Questions(axes(settings, columns, units))


def axes(settings: Grid | None, columns: list[str], units: int) -> list[tuple[str, list[str]]]:
    if settings is not None and not isinstance(settings, Mapping):
        raise TypeError(
            f"set the same actions for every unit, as in {{'price': 5}}, not {type(settings).__name__}"
        )
    named = [(action_name(name, columns), given) for name, given in (settings or {}).items()]
    return [(name, _axis(name, given, units)) for name, given in named]


def _axis(name: str, given: Any, units: int) -> list[str]:
    series = as_column(given) if hasattr(given, "shape") or hasattr(given, "chunks") else None
    if series is not None and series.shape == (units,) and units > 1:
        raise TypeError(
            f"'{name}' is set to a column with a value for each unit: ask with a table to give each unit its "
            "own, or with a list to give every unit all of them"
        )
    words = [
        spell(value, name) for value in (values(series) if isinstance(series, nw.Series) else listed(given))
    ]
    if None in words:
        raise ValueError(f"'{name}' is set to a blank: write \"own\" to keep each unit's own value")
    return [word for word in words if word is not None]


def costs(cost: Costs | None, columns: list[str]) -> list[str]:
    spelled = []
    for action, amounts in (cost or {}).items():
        name = action_name(action, columns)
        if isinstance(amounts, Mapping):
            spelled += [f"{name}:{spell(value, name)}={amount}" for value, amount in amounts.items()]
        else:
            spelled.append(f"{name}={amounts}")
    return spelled
