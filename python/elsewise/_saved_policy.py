"""A policy that was kept, and the actions that it gives to new units."""

import os
from pathlib import Path
from typing import Any

from elsewise import _native, _options
from elsewise._cells import cells
from elsewise._frames import Frame, Table
from elsewise._results import UnitsResult
from elsewise._show.rows import Row
from elsewise._units import Units


class Assignment(UnitsResult):
    """An action for each unit in `units`, with the `verdict` that the policy had when it was `judged`."""

    verdict: str
    actions: list[dict[str, Any]]
    cost: float
    judged: dict[str, Any]

    def _rows(self) -> list[Row]:
        return [*self.actions]


class SavedPolicy:
    """A policy that gives a unit the same action in any table. It comes from `load_policy`."""

    def __init__(self, native: _native.SavedPolicy) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"A saved policy. {self.verdict}"

    @property
    def verdict(self) -> str:
        """What it was found to earn."""
        return self._native.verdict()

    def assign(self, X: Table, *, n_jobs: int | None = None) -> Assignment:
        """Each unit's action. X has the evidence, and any score or costs under the names that they had."""
        frame, threads = Frame.of(X), _options.threads(n_jobs)
        units = Units(self._native.model(), frame, "{}", False, "{}", threads)
        # The library names any that are missing.
        names = [name for name in frame.names if name in self._native.columns()]
        more = _native.Table([(name, cells(frame.column(name), name)) for name in names])
        return units._with_units(Assignment, *self._native.assign(units._table, more, threads))


def load_policy(path: str | os.PathLike[str]) -> SavedPolicy:
    """Read a file from `Policy.save` or from `elsewise policy --save`."""
    contents = Path(path).read_bytes()
    try:
        return SavedPolicy(_native.SavedPolicy(contents))
    except ValueError as refusal:
        raise ValueError(f"{path}: {refusal}") from None
