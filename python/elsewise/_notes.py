"""What the command line says on standard error: warnings, and notes for the `elsewise` logger."""

import inspect
import json
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from elsewise import _native

# A sentence, its line in a list of notes, and the class of its warning if it is one.
Note = tuple[str, str, str | None]

_LOGGER = logging.getLogger("elsewise")
_HELD: ContextVar[list[Note] | None] = ContextVar("held", default=None)


class DataWarning(UserWarning):
    """Rows were left out or needed special handling, a column looks wrong, or a setting has no effect."""


class SupportWarning(UserWarning):
    """Some answers are about actions that training saw few or no such units get."""


class HindsightWarning(UserWarning):
    """An answer, a grouping or a ranking rests on the units' own outcomes."""


_CATEGORIES: dict[str, type[Warning]] = {
    category.__name__: category for category in (DataWarning, SupportWarning, HindsightWarning)
}


def tell(notes: Iterable[Note]) -> None:
    """Warns of the notes that the library calls warnings, and logs the others."""
    if (kept := _HELD.get()) is not None:
        kept.extend(notes)
        return
    for sentence, _, category in notes:
        if category is None:
            _LOGGER.info("%s", sentence)
        else:
            warn(sentence, _CATEGORIES[category])


@contextmanager
def held() -> Iterator[list[Note]]:
    """Keeps what would be told, for work that runs far from the user."""
    kept: list[Note] = []
    token = _HELD.set(kept)
    try:
        yield kept
    finally:
        _HELD.reset(token)


def lines(notes: Iterable[Note]) -> list[str]:
    return [line for _, line, _ in notes]


def typed(notes: Sequence[object]) -> list[Note]:
    """From the typed notes in a result."""
    return _native.notes(json.dumps(notes))


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
