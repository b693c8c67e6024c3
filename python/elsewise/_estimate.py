"""One step from a table to its findings, or to the size of an experiment."""

import inspect
import textwrap
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from elsewise import _native, _notes, _options, _questions, _request
from elsewise._frames import Frame, Table
from elsewise._options import Name, Names, listed
from elsewise._parameters import Parameters, Training
from elsewise._results import Result, Study

# Other names for the estimators' parameters.
_SYNONYMS = {
    "weight": "sample_weight",
    "seed": "random_state",
    "threads": "n_jobs",
    "randomized": "randomised",
}


@dataclass(frozen=True)
class Call:
    """A table that has been read for a study, with all else that the library is to be told."""

    training: Training
    settings: str
    request: str
    spelling: str
    threads: int | None

    @classmethod
    def read(cls, frame: Frame, outcome: Names, action: Names, options: dict[str, Any]) -> "Call":
        for ours, theirs in _SYNONYMS.items():
            if ours in options and theirs in options:
                raise TypeError(f"`{ours}` and `{theirs}` are one option: give only one")
        options = {_SYNONYMS.get(name, name): value for name, value in options.items()}
        asked = {name: options.pop(name) for name in _request.meanings("estimate") if name in options}
        request = _request.request("estimate", frame.names, frame.rows, **asked)
        weight = options.pop("sample_weight", None)
        roles = _roles_of_a_study(frame, outcome, options)
        if unknown := options.keys() - set(Parameters._get_param_names()):
            raise TypeError(f"estimate has no option '{min(unknown)}'")
        parameters = Parameters(action, **options)

        name = roles.pop("outcome")
        by = [_questions.action_name(one, frame.names) for one in listed(asked.get("by"))]
        training = parameters._training(frame, (name, frame.columns[name]), weight, by, roles)
        threads = _options.threads(parameters.n_jobs)
        return cls(training, parameters._settings(), request, parameters._spelling(), threads)


def _roles_of_a_study(frame: Frame, outcome: Names, options: dict[str, Any]) -> dict[str, Any]:
    """Takes the roles that no estimator has out of the options."""
    typed = [_questions.action_name(one, frame.names) for one in listed(outcome)]
    metrics = [{"column": column, "per": per} for column, per in _native.Reader.metrics(frame.names, typed)]
    is_one_column = len(metrics) == 1 and metrics[0]["per"] is None
    roles: dict[str, Any] = {"outcome": metrics[0]["column"], "metrics": None if is_one_column else metrics}
    for role in ("strata", "count", "entry"):
        name = options.pop(role, None)
        roles[role] = None if name is None else _options.column_name(name, frame.names, frame.levels)
    roles["cause"] = _options.label(options.pop("cause", None), "cause")
    return roles


def estimate(table: Table, *, outcome: Names, action: Names, **options: Any) -> Study:
    """The average effects of a table's actions, with no model to keep. It is `elsewise estimate`.

    By default it compares each treatment with the control, and for a dose gives the effect of one unit more.
    A figure that has no warrant is None: `withheld` names the check, and a warning gives the way on.

    Parameters
    ----------
    table : frame, array or mapping of columns
        One row for each unit. Text, dates and blanks need no preparation. The scorecard of a Dask DataFrame
        is summed where its partitions are.
    outcome : columns
        The numbers to answer about. "clicks/views" is a ratio of sums.
    action : columns
        What was set.
    evidence, ignore, trust, id, context, cluster, within, randomised, split, propensity, observed
        The roles and the design, as in `UnitRegressor`.
    strata : column
        The strata of a survey, or of the randomisation. Clusters are counted inside them.
    count : column
        How many identical units each row stands for.
    cause : value
        Where `observed` holds several causes, and 0 for a censored time: the one that is asked about.
    entry : column
        The time at which a row came under observation. With an `id`, its rows are stretches of one follow-up.
    time, instrument, running, cutoff
        A panel, an instrument or a cutoff, as in `UnitRegressor`.
    positive, text, number, blank, decimal, dates, outcome_type, bounds
        How columns are read, as in `UnitRegressor`.
    weight, seed, threads
        As on the command line. They may also be called `sample_weight`, `random_state` and `n_jobs`.
    """
    if hasattr(table, "to_delayed"):
        study: Study = import_module("elsewise._partitions").estimate(table, outcome, action, options)
        return study
    frame = Frame.of(table)
    call = Call.read(frame, outcome, action, options)
    training = call.training
    studied = _native.estimate(training.table, training.roles, call.settings, call.request, call.threads)
    _notes.tell(training.notes + studied[0][2])
    return Study(studied, frame.origin.backend)


def power(
    table: Table,
    *,
    outcome: Name,
    effect: float | str | None = None,
    rows: int | None = None,
    power: float | None = None,
    level: float | None = None,
    sequential: bool = False,
    **options: Any,
) -> Result:
    """How large an experiment must be, from a table of past units. It is `elsewise power`.

    The result has `rows`, in all arms together, and the `detectable` effect. It allows for what the evidence
    explains.

    Parameters
    ----------
    table : frame, array or mapping of columns
        Past units, with their outcome and the evidence that the experiment will have.
    outcome : column
        A number, or a ratio of sums such as "clicks/views".
    effect : float or str
        The effect to detect: a difference such as 0.5, or a lift such as "5%". Give this or `rows`.
    rows : int
        The rows that the experiment will have.
    power : float
        The chance of detecting the effect, 0.8 by default.
    level : float
        The confidence level that the experiment will be read at, 0.95 by default.
    sequential : bool
        It will be read with sequential intervals.
    cluster, id, split, evidence, ignore, trust, weight, count, seed, threads
        As in `estimate`. Clusters, or else ids, are what will be randomised.
    """
    if asked := options.keys() & _request.meanings("estimate").keys():
        raise TypeError(f"power has no option '{min(asked)}'")
    action = options.pop("action", None)
    frame = Frame.of(table)
    call = Call.read(frame, outcome, action, options)
    planning = _options.to_json(
        effect=_options.label(effect, "effect"), rows=rows, power=power, level=level, sequential=sequential
    )
    training = call.training
    document, notes = _native.power(training.table, training.roles, call.settings, planning, call.threads)
    _notes.tell(training.notes + notes)
    return Result(*document, frame.origin.backend)


def _documentation(name: str, meaning: str) -> str:
    lines = textwrap.wrap(f"{meaning}.", 100)
    return "\n".join([name, *(f"    {line}" for line in lines)])


_OPTIONS = "\n".join(_documentation(*option) for option in _request.meanings("estimate").items())
estimate.__doc__ = f"{inspect.getdoc(estimate)}\n{_OPTIONS}"
