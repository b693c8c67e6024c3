"""Python's ways of writing a setting, turned into the library's."""

import json
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.utils import check_random_state

from elsewise import _native
from elsewise._cells import spell

# A column's name, or its position from zero.
Name = str | int
Names = Name | Iterable[Name] | None
Seed = int | np.random.RandomState | np.random.Generator | None
Path = str | os.PathLike[str]


def to_json(**fields: object) -> str:
    """Leaves out whatever is None, which then takes the library's default."""
    return json.dumps({name: _plain(value) for name, value in fields.items() if value is not None})


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    # JSON has no infinity. As text it is refused, under its setting's name.
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def listed(values: Any) -> list[Any]:
    """One value or several."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def column_name(name: Name, names: list[str], levels: Iterable[str] = ()) -> str:
    """A column of `names`, in its own spelling. The `levels` of an index have a name but no position."""
    if isinstance(name, str):
        return _native.Reader.find([*names, *levels], name)
    if not isinstance(name, numbers.Integral) or not -len(names) <= name < len(names):
        raise ValueError(
            f"there is no column {name!r}: give a name, or a position from 0 to {len(names) - 1}"
        )
    return names[name]


def column_names(chosen: Names, names: list[str], levels: Iterable[str] = ()) -> list[str]:
    """Columns by name, by position, or by a mask with a truth value for each."""
    items = listed(chosen)
    if not items or not all(isinstance(item, bool | np.bool_) for item in items):
        return [column_name(item, names, levels) for item in items]
    if len(items) != len(names):
        raise ValueError(f"a mask of columns needs {len(names)} truth values, not {len(items)}")
    return [name for name, is_chosen in zip(names, items, strict=True) if is_chosen]


def label(value: object, argument: str) -> str | None:
    """A value as a cell would spell it, unless there is none."""
    return None if value is None else spell(value, argument)


def split(shares: str | Mapping[Any, float] | None) -> str | None:
    if not isinstance(shares, Mapping):
        return shares
    return ",".join(f"{spell(arm, 'split')}={share}" for arm, share in shares.items())


def seed(random_state: Seed) -> int:
    """A whole number is the command line's `--seed`. Anything else draws one, as in scikit-learn."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if not isinstance(random_state, numbers.Integral):
        return int(check_random_state(random_state).randint(2**32, dtype=np.int64))
    if not 0 <= random_state < 2**64:
        raise ValueError(f"random_state must be between 0 and 2**64 - 1, not {random_state}")
    return int(random_state)


def threads(n_jobs: int | None) -> int | None:
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, -1 for all cores, or None, not {n_jobs!r}")
    return int(n_jobs) if n_jobs > 0 else max(1, int(cpu_count()) + 1 + int(n_jobs))


def bounds(pair: Iterable[float | None] | None) -> list[float | None] | None:
    """An infinite bound is none."""
    if pair is None:
        return None
    if len(sides := listed(pair)) != 2:
        raise ValueError(f"bounds must be a pair such as (0, 100), (0, None) or (None, None), not {pair!r}")
    return [None if side == end else side for side, end in zip(sides, (-math.inf, math.inf), strict=True)]


def contract(loading: float | Iterable[float] | None, obs_noise: float | None) -> dict[str, object] | None:
    if loading is None and obs_noise is None:
        return None
    if loading is None or obs_noise is None:
        raise ValueError("a contract needs both loading and obs_noise: give both, or neither")
    ends = listed(loading)
    return {"loading": 2 * ends if len(ends) == 1 else ends, "obs_noise": obs_noise}


def count(draws: int) -> int:
    if draws < 1:
        raise ValueError(f"ask for at least one draw, not {draws}")
    return draws
