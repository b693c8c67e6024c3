"""What the command line says on standard error: warnings, and notes for the `elsewise` logger."""

import inspect
import logging
import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

_LOGGER = logging.getLogger("elsewise")


class DataWarning(UserWarning):
    """Rows were left out or needed special handling, or a column looks wrong for its role."""


class SupportWarning(UserWarning):
    """Some answers are about actions that training saw few or no such units get."""


def tell(notes: Iterable[str]) -> None:
    """Warns of the notes that say so or that count rows, and logs the others, which are guesses."""
    for note in notes:
        if "warning:" in note or note[:1].isdigit():
            warn(note.removeprefix("warning: "))
        else:
            _LOGGER.info("%s", note)


def check_support(in_support: ArrayLike) -> None:
    flags = np.asarray(in_support)
    if outside := flags.size - np.count_nonzero(flags):
        warn(
            f"{outside} of {flags.size} answers are outside the support (in_support is false): training saw "
            "few or no such units under that action, so these are extrapolations",
            SupportWarning,
        )


def check_candidates(counts: ArrayLike) -> None:
    if without := np.count_nonzero(np.asarray(counts) == 0):
        warn(
            f"{without} units had no candidate inside the support, and keep their own action "
            "(allow_unsupported considers the others)",
            SupportWarning,
        )


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
