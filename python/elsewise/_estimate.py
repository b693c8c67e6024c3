"""One step from a table to its findings."""

import inspect
import textwrap
from typing import Any

from elsewise import _native, _notes, _options, _questions, _request
from elsewise._frames import Frame, Table
from elsewise._options import Name, Names
from elsewise._parameters import Parameters
from elsewise._results import Study

# The command line's names, and scikit-learn's for the same.
_SYNONYMS = {"weight": "sample_weight", "seed": "random_state", "threads": "n_jobs"}


def estimate(table: Table, *, outcome: Name, action: Names, **options: Any) -> Study:
    """The average effects of a table's actions, with no model to keep. It is `elsewise estimate`.

    By default it compares each treatment with the control, and for a dose gives the effect of one unit more.
    A figure that has no warrant is None: `withheld` names the check, and a warning gives the way on.

    Parameters
    ----------
    table : frame, array or mapping of columns
        One row for each unit. Text, dates and blanks need no preparation.
    outcome : column
        The number to answer about.
    action : columns
        What was set.
    evidence, ignore, trust, id, context, cluster, within, randomised, propensity, observed
        The roles and the design, as in `UnitRegressor`.
    time, instrument, running, cutoff
        A panel, an instrument or a cutoff, as in `UnitRegressor`.
    positive, text, number, blank, decimal, dates, outcome_type, bounds
        How columns are read, as in `UnitRegressor`.
    weight, seed, threads
        As on the command line. They may also be called `sample_weight`, `random_state` and `n_jobs`.
    """
    for ours, theirs in _SYNONYMS.items():
        if ours in options and theirs in options:
            raise TypeError(f"`{ours}` and `{theirs}` are one option: give only one")
    options = {_SYNONYMS.get(name, name): value for name, value in options.items()}
    frame = Frame.of(table)
    asked = {name: options.pop(name) for name in _request.meanings("estimate") if name in options}
    request = _request.request("estimate", frame.names, frame.rows, **asked)
    weight = options.pop("sample_weight", None)
    if unknown := options.keys() - set(Parameters._get_param_names()):
        raise TypeError(f"estimate has no option '{min(unknown)}'")
    parameters = Parameters(action, **options)

    name = _options.column_name(outcome, frame.names)
    by = None if asked.get("by") is None else _questions.action_name(asked["by"], frame.names)
    training = parameters._training(frame, (name, frame.columns[name]), weight, by)
    threads = _options.threads(parameters.n_jobs)
    settings = parameters._settings()
    document, columns, notes = _native.estimate(training.table, training.roles, settings, request, threads)
    _notes.tell(training.notes + notes)
    return Study(*document, columns, frame.origin.backend)


def _documentation(name: str, meaning: str) -> str:
    lines = textwrap.wrap(f"{meaning}.", 100)
    return "\n".join([name, *(f"    {line}" for line in lines)])


_OPTIONS = "\n".join(_documentation(*option) for option in _request.meanings("estimate").items())
estimate.__doc__ = f"{inspect.getdoc(estimate)}\n{_OPTIONS}"
