"""The options of a question, on their way to the library, which defines and checks them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from elsewise import _native, _options, _questions
from elsewise._cells import spell
from elsewise._options import listed

# A share of the units, such as "20%", or an amount of the costs. With no costs, 0.2 is a share too.
Budget = str | float | None


class Confidence(TypedDict, total=False):
    """What every average takes."""

    level: float
    despite: str | Iterable[str]


def meanings(command: str) -> dict[str, str]:
    """Each option of a command, by its name in Python."""
    return {"from_" if name == "from" else name: meaning for name, meaning in _native.options(command)}


def request(command: str, columns: list[str], rows: int, /, **options: Any) -> str:
    """Options as JSON. `columns` and `rows` are those of the caller's table."""
    known = meanings(command)
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"there is no option '{unknown[0]}' here: choose from {', '.join(known)}")

    def grid(settings: Any) -> object:
        return _questions.axes(settings, columns, rows)

    def names(chosen: Any) -> object:
        return [_questions.action_name(name, columns) for name in listed(chosen)]

    def labels(words: Any) -> object:
        if not isinstance(words, Mapping):
            raise TypeError("`label` maps columns to their words, as in {'qsmk': 'quitting smoking'}")
        return [f"{_questions.action_name(name, columns)}={text}" for name, text in words.items()]

    spellings: dict[str, Callable[[Any], object]] = {
        "set": grid,
        "from_": grid,
        "to": grid,
        "control": lambda label: spell(label, "control"),
        "by": names,
        "higher_is_better": names,
        "lower_is_better": names,
        "despite": listed,
        "benchmark": lambda names: [_options.column_name(name, columns) for name in listed(names)],
        "revenue": lambda name: _questions.action_name(name, columns),
        "cost": lambda cost: _questions.costs(cost, columns),
        "budget": str,
        "label": labels,
    }
    given = {name: value for name, value in options.items() if value is not None}
    spelled = {name: spellings[name](value) if name in spellings else value for name, value in given.items()}
    return _options.to_json(**{name.removesuffix("_"): value for name, value in spelled.items()})
