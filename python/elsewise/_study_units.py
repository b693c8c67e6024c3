"""The units of a panel, an instrument or a cutoff."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from elsewise import _grouping, _native, _notes
from elsewise._averages import Average, GroupEffects
from elsewise._cells import Cells, Column, Named
from elsewise._frames import Frame, Table
from elsewise._notes import Note
from elsewise._options import listed
from elsewise._questions import Grid, Questions
from elsewise._results import Result
from elsewise._targeting import Policy
from elsewise._units import LEVELS, Levels, Units, WithUnits


class StudyUnits(Units):
    """What `abduct` gives for a panel, an instrument or a cutoff. It answers from its whole table.

    It has `average_effect` and `group_effects`. A panel also has `whatif`, for the untreated path, `effect`
    and `heterogeneity`; an instrument `heterogeneity`, and a `policy` over the offer. Any other question
    would assume that nothing hidden drove the action, and is a `ValueError`.
    """

    def __init__(
        self, model: _native.StudyModel, frame: Frame, spelling: str, coupling: str, threads: int | None
    ) -> None:
        self._study, self._frame, self._spelling, self._threads = model, frame, spelling, threads
        self._coupling = {name: value for name, value in json.loads(coupling).items() if value is not False}
        self._origin, self._columns, self._rows = frame.origin, frame.names, frame.rows
        self._table, notes = _native.Reader(spelling).study(frame, model, [])
        self._notes = tuple(_notes.lines(notes))
        _notes.tell(notes)

    def __getattr__(self, name: str) -> NoReturn:
        # Every question that only a unit model answers reaches for its posterior.
        if name == "_native":
            _native.StudyModel.refuse()
        raise AttributeError(f"'Units' object has no attribute '{name}'")

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"<Units: {len(self)} rows of a study>"

    def whatif(self, questions: Questions = None, *, quantiles: Levels = LEVELS) -> Table:
        """For each row of a panel, its unit's outcome in that period had it stayed untreated."""
        if not (questions is None or isinstance(questions, Mapping)):
            _native.StudyModel.refuse()
        options = self._request("answer", set=questions, **self._coupling)
        return self._of_rows(*self._ask("answer", options, listed(quantiles))[1:])

    def effect(self, from_: Grid, to: Grid, *, quantiles: Levels = LEVELS, minimize: bool = False) -> Table:
        """For each treated row of a panel, its outcome less what it would have been untreated."""
        options = self._request("effect", from_=from_, to=to, minimize=minimize, **self._coupling)
        return self._of_rows(*self._ask("effect", options, listed(quantiles))[1:])

    def group_effects(
        self, from_: Grid, to: Grid, by: Any, *, ranges: int | None = None, **options: Any
    ) -> GroupEffects:
        """`average_effect` in each group, with the options of `Units.group_effects`."""
        frame = self._frame
        if not isinstance(by, str):
            values, name = _grouping.named_cells(by, self._table, "by")
            by = frame.unused_name(name or "by")
            frame = frame.with_column(
                by, np.asarray(values, dtype=object if isinstance(values, list) else None)
            )
        by = by if ranges is None else f"{by}:{ranges}"
        table, _ = _native.Reader(self._spelling).study(frame, self._study, [by])
        asked = json.loads(self._request("effect", from_=from_, to=to, **options)) | {"by": [by]}
        effects = self._effects(table, json.dumps(asked))
        return GroupEffects(effects, by, self._origin.backend)

    def _averages(
        self, options: str, grouping: tuple[Cells | None, str | None], propensity: Any, outcome: Any
    ) -> list[Average]:
        if propensity is not None or outcome is not None:
            _native.StudyModel.refuse()
        return self._effects(self._table, options)

    def _effects(self, table: _native.Table, options: str) -> list[Average]:
        document, _, notes = self._study.respond("effect", table, options, None, self._threads)
        _notes.tell(notes)
        averages = Result(*document).averages
        return [Average(json.dumps(average), document[1], self._origin.backend) for average in averages]

    def _ask(
        self, command: str, options: str, levels: list[float] | None
    ) -> tuple[tuple[str, str], Named, list[Note]]:
        return self._study.respond(command, self._table, options, levels, self._threads)

    def _respond(self, command: str, options: str) -> tuple[tuple[str, str], Named, list[Note]]:
        return self._ask(command, options, None)

    def _policy(self, options: str, queries: _native.Table | None, more: dict[str, Cells]) -> Policy:
        if more:
            _native.StudyModel.refuse()
        return self._with_units(Policy, *self._respond("policy", options))

    def _queries(self, questions: Questions) -> NoReturn:
        _native.StudyModel.refuse()

    def _with_units(
        self, kind: type[WithUnits], document: tuple[str, str], columns: Named, notes: list[Note]
    ) -> WithUnits:
        if len(columns[0][1]) == self._rows:
            return kind(*document, self._of_rows(columns, notes), self._origin.backend)
        _notes.tell(notes)
        return kind(*document, self._origin.table(dict(columns)), self._origin.backend)

    def _of_rows(self, named: Named, notes: list[Note]) -> Table:
        """A table with a row for each of the caller's. Its id and its time keep their types."""
        columns: dict[str, Cells | Column] = dict(named)
        roles = Result(*self._study.summary()).roles
        for name in (roles["id"], roles.get("time")):
            if name in self._frame.levels:
                # pandas cannot reset an index whose name is also a column's.
                columns.pop(name, None)
            elif name in columns and self._origin.backend is not None:
                columns[name] = self._frame.column(name)
        _notes.tell(notes)
        return self._origin.table(columns, np.arange(self._rows))
