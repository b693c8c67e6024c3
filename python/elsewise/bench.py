"""The sealed one-record benchmark: run its cells anywhere that joblib reaches, and enter a model of your own.

A run is a folder, the same as that of `elsewise bench`. Other machines must see it at the same path.
"""

import copy
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray

from elsewise import _native, _options
from elsewise._cells import Named
from elsewise._results import Report, Result
from elsewise._show import rows
from elsewise._show.rows import Row

__all__ = ["Contract", "Entrant", "Records", "Rerun", "Run", "preflight"]


@dataclass(frozen=True)
class Records:
    """One record per unit, with a row for each in every array."""

    evidence: NDArray[np.float64]
    action: NDArray[np.float64]
    outcome: NDArray[np.float64]


@dataclass(frozen=True)
class Contract:
    """The declared coupling: the range of the one shared state's loading, and the noise on a record."""

    loading: tuple[float, float]
    obs_noise: float


class Entrant(Protocol):
    """A model of your own. These arguments are all that it is given: no seed, hidden state or answer.

    If it also has ``sample_blind(evidence, queries, draws)``, those draws are scored as its Y-blind row.
    """

    def fit(self, train: Records, validation: Records, contract: Contract) -> object:
        """Learn from the training records. Stop and select on the validation records."""

    def sample(self, test: Records, queries: NDArray[np.float64], draws: int) -> ArrayLike:
        """Joint draws of each test unit's noise-free outcome, given its own record.

        `queries` has the shape (units, queries, actions), and the result (units, draws, queries).
        """


class Rerun(NamedTuple):
    """How a cell that was run again compares with its stored result."""

    same_bytes: bool
    largest_change: float


class _Gates(Result):
    def _rows(self) -> list[Row]:
        return [
            {"gate": gate["name"], "gate_passed": gate["passed"]} | rows.scalars(figure)
            for gate in self["gates"]
            for figure in gate["figures"]
        ]


class _Scores(Report):
    def _rows(self) -> list[Row]:
        return [rows.scalars(row) | rows.flattened(row["scores"]) for row in self["rows"]]


def preflight(seed: int = 1, *, size: str = "full", family: str | None = None) -> Result:
    """Run the four gates on the world of a seed. `passed` tells whether all of them hold.

    Naming a `family` ("first", "many-terms" or "few-terms") adds the fifth gate, `winnability`.
    """
    return _Gates(*_native.preflight(_options.seed(seed), size, family))


class Run:
    """The run in a folder that `Run.develop`, `Run.freeze` or the command line made."""

    def __init__(self, folder: _options.Path) -> None:
        self.folder = Path(folder).absolute()
        self._native = _native.Run(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.folder,)

    @classmethod
    def develop(cls, folder: _options.Path, size: str = "full", /, **plan: Any) -> Self:
        """Start a run on the public development seeds, or open the one in `folder` if its plan is the same.

        `size` is "full", "small" or "tiny". The keyword `family` must be "many-terms" or "few-terms".
        Other keywords change parts of the plan, as in ``worlds=2`` or ``budget={"epochs": 5}``.
        """
        _native.Run.develop(folder, _options.to_json(**_merged(json.loads(_native.plan(size)), plan)))
        return cls(folder)

    def freeze(self, folder: _options.Path, *, control_worlds: int = 3) -> Self:
        """Run the gates on a finished development run, and write the confirmatory protocol to `folder`."""
        self._native.freeze(folder, control_worlds)
        return type(self)(folder)

    def seal(self, commit: str) -> Self:
        """Derive the seeds of a frozen run from the full hash of the commit that published its protocol."""
        self._native.seal(commit)
        return self

    @property
    def protocol(self) -> dict[str, Any]:
        """The plan, the rules and, once frozen, the choices. It holds no seed."""
        return dict(json.loads(self._native.protocol()))

    @property
    def cells(self) -> list[str]:
        """The protocol's cells, each written WORLD.CONTROL.MODEL."""
        return [cell for group in self._native.groups() for cell in group]

    def run(self, cells: Iterable[str] | None = None, *, n_jobs: int | None = None) -> Self:
        """Fit, lock and score these cells, or all, through joblib. Finished cells are passed over."""
        wanted = set(self.cells if cells is None else _options.listed(cells))
        if unknown := wanted.difference(self.cells):
            raise ValueError(f"the protocol has no cell {min(unknown)}: `cells` lists them")
        groups = ([cell for cell in group if cell in wanted] for group in self._native.groups())
        Parallel(n_jobs=n_jobs, batch_size=1)(delayed(_run_cells)(self, group) for group in groups if group)
        return self

    def enter(
        self,
        name: str,
        entrant: Entrant,
        *,
        worlds: Iterable[int] | None = None,
        control: str = "main",
        n_jobs: int | None = None,
    ) -> Self:
        """Fit a copy of `entrant` on each world through joblib, lock its draws, and then score them.

        Worlds are counted from 1. A name can be used once for each, since locked draws cannot be replaced.
        """
        if worlds is None:
            worlds = range(1, self.protocol["plan"]["worlds" if control == "main" else "control_worlds"] + 1)
        if not (cells := {world: f"{world}.{control}.{name}" for world in _options.listed(worlds)}):
            raise ValueError(f"there is no world to enter under the control '{control}': name some in worlds")
        for cell in cells.values():
            self._native.check_open(cell)
        tasks = (delayed(_enter)(self, entrant, world, control, cell) for world, cell in cells.items())
        Parallel(n_jobs=n_jobs, batch_size=1)(tasks)
        return self

    def score(self) -> Self:
        """Open the answers for cells that are locked but not scored, such as those of `bench submit`."""
        for cell in self._native.locked_cells():
            self._native.score_cell(cell)
        return self

    def rerun(self, cell: str) -> Rerun:
        """Do a finished cell again from nothing, and leave the run as it is."""
        return Rerun(*self._native.rerun_cell(cell))

    def report(self) -> Report:
        """The scores of every row, the comparisons, the controls and, after a freeze, the verdict."""
        return _Scores(*self._native.report())


def _merged(plan: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    def changed(name: str, value: Any) -> Any:
        return _merged(plan[name], value) if name in plan and isinstance(value, Mapping) else value

    return plan | {name: changed(name, value) for name, value in changes.items()}


def _run_cells(run: Run, cells: list[str]) -> None:
    for cell in cells:
        run._native.run_cell(cell)


def _enter(run: Run, entrant: Entrant, world: int, control: str, cell: str) -> None:
    tables, terms_as_json = run._native.public(world, control)
    terms = json.loads(terms_as_json)
    train, validation, test = map(_records, tables[:3])
    queries = _matrix(tables[3], "action").reshape(terms["units"], terms["queries"], -1)

    def as_bytes(draws: ArrayLike) -> bytes:
        array, shape = np.asarray(draws, dtype="<f4"), (terms["units"], terms["draws"], terms["queries"])
        if array.shape != shape:
            raise ValueError(
                f"the draws must have the shape {shape} of units, draws and queries, not {array.shape}"
            )
        return array.tobytes()

    fitted = copy.deepcopy(entrant)
    fitted.fit(train, validation, Contract(tuple(terms["loading"]), terms["obs_noise"]))
    # The blind draws come first, before the entrant has met a test outcome.
    sample_blind = getattr(fitted, "sample_blind", None)
    blind = as_bytes(sample_blind(test.evidence, queries, terms["draws"])) if sample_blind else None
    run._native.submit(cell, as_bytes(fitted.sample(test, queries, terms["draws"])), blind)
    run._native.score_cell(cell)


def _records(table: Named) -> Records:
    return Records(_matrix(table, "evidence"), _matrix(table, "action"), _matrix(table, "outcome")[:, 0])


def _matrix(table: Named, prefix: str) -> NDArray[np.float64]:
    return np.column_stack([np.asarray(column) for name, column in table if name.startswith(prefix)])
