"""A fair comparison of models on the caller's own table, one model to a joblib task."""

from collections.abc import Iterable
from typing import Any

from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from elsewise import _native, _notes
from elsewise._diagnostics import Comparison
from elsewise._frames import Frame, Table
from elsewise._options import listed
from elsewise._parameters import Parameters, outcome_column


def compare(
    X: Table,
    y: Any,
    *,
    models: Iterable[str] | None = None,
    sample_weight: ArrayLike | None = None,
    level: float = 0.95,
    n_jobs: int | None = None,
    **parameters: Any,
) -> Comparison:
    """Score models on the same six folds, and say which differences are beyond chance.

    Parameters
    ----------
    X, y, sample_weight
        As in `UnitRegressor.fit`. Give a binary outcome as 0 and 1.
    models : list of str, optional
        By default "auto" and the mechanism family. A name may carry settings of its own, as in
        "bilinear:abduction=gaussian:event=gaussian".
    level : float
        The confidence level of the differences.
    n_jobs : int, optional
        joblib's workers, each of which takes one model at a time. `joblib.parallel_config` sends them to
        Dask, Ray or Spark. The result is the same wherever they run.
    **parameters
        Those of `UnitRegressor`, such as `action` and `random_state`, for all the models.
    """
    common, frame = Parameters(**parameters), Frame.of(X)
    settings = common._settings()
    names = _native.contenders(None if models is None else listed(models), settings, level)
    training = common._training(frame, outcome_column(frame, y), sample_weight)
    tasks = (delayed(_contend)(training.table, training.roles, settings, name) for name in names)
    scores = Parallel(n_jobs=n_jobs)(tasks)
    comparison = Comparison(*_native.comparison(scores, training.roles, level), frame.origin.backend)
    _notes.tell(training.notes + _notes.typed(comparison.typed_notes))
    return comparison


def _contend(table: _native.Table, roles: str, settings: str, name: str) -> str:
    return _native.contend(table, roles, settings, name)
