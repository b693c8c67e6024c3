"""What a figure is called, and how it is written."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

_POPULATIONS = {
    "all": "all units",
    "treated": "the treated",
    "untreated": "the untreated",
    "overlap": "the overlap",
}
_POPULATIONS_OF_METHODS = {
    "instrumental_variables": "the compliers",
    "regression_discontinuity": "the units at the cutoff",
}
_SMALLEST_P_VALUE = 0.001
_MOST_DECIMALS = 12


def term(average: Mapping[str, Any]) -> str:
    """What is compared, as the library's tables have it: "arm: B vs A"."""
    before, after = average["from"], average["to"]
    column = _shared_column(before, after)
    if column is None:
        return f"{', '.join(after)} vs {', '.join(before)}"
    old = before[0].removeprefix(f"{column}=")
    new = after[0].removeprefix(f"{column}=")
    if old == "own" and (new == "own+1" or "step" in average):
        return f"{column}: one unit more"
    return f"{column}: {new} vs {old}"


def action(average: Mapping[str, Any]) -> str:
    return _shared_column(average["from"], average["to"]) or "action"


def _shared_column(before: Sequence[str], after: Sequence[str]) -> str | None:
    if len(before) != 1 or len(after) != 1:
        return None
    # A column's name may hold the sign too.
    signs = [at for at, letter in enumerate(before[0]) if letter == "="]
    shared = [at for at in signs if after[0].startswith(before[0][: at + 1])]
    return before[0][: shared[-1]] if shared else None


def group(average: Mapping[str, Any]) -> str | None:
    name: str | None = average["group"]
    return "(blank)" if name == "" else name


def group_with_column(average: Mapping[str, Any]) -> str | None:
    name = group(average)
    return f"{average['by']} = {name}" if name and average.get("by") else name


def population(average: Mapping[str, Any]) -> str:
    return _POPULATIONS_OF_METHODS.get(average["method"]) or among(average["among"])


def among(name: str) -> str:
    return _POPULATIONS.get(name, name)


def quantity(average: Mapping[str, Any]) -> str:
    """The outcome, or what is averaged in its place. A study supplies its own `quantity`."""
    if "quantity" in average:
        return str(average["quantity"])
    if average.get("horizon") is not None:
        return f"{average['outcome']} (up to {average['horizon']:g})"
    return str(average["outcome"])


def measure(average: Mapping[str, Any]) -> str:
    return str(average["measure"]).replace("_", " ")


def interval_name(fields: Mapping[str, Any]) -> str:
    kind = "sequential" if fields.get("sequential") else "confidence"
    return f"{percent(fields['level'])} {kind} interval"


def checks(names: str | Sequence[str]) -> str:
    return names if isinstance(names, str) else " and ".join(names)


def caveat(fields: Mapping[str, Any]) -> str | None:
    """What must be said beside a figure, or in its place."""
    if fields.get("withheld"):
        return f"withheld: failed {fields['withheld']}"
    if fields.get("despite"):
        return f"despite failing {checks(fields['despite'])}"
    return None


def note(average: Mapping[str, Any]) -> str | None:
    """A figure that stands alone would otherwise look exact."""
    is_bare = average["estimate"] is not None and average["interval"] is None
    return f"{caveat(average) or 'given'}, with no interval" if is_bare else caveat(average)


def remark(fields: Mapping[str, Any], figure: str = "effect") -> str | None:
    """The caveat as a sentence."""
    if (said := caveat(fields)) is None:
        return None
    return f"The {figure} is {said}" if fields.get("withheld") else f"The {figure} is given {said}"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def p_value(value: float | None) -> str:
    if value is None:
        return ""
    return f"<{_SMALLEST_P_VALUE}" if value < _SMALLEST_P_VALUE else f"{value:.3f}"


def decimals(interval: Sequence[float | None] | None) -> int:
    """Enough for two digits of the interval's margin."""
    low, high = interval or (None, None)
    if low is None or high is None or high <= low:
        return 3
    margin = (high - low) / 2
    return min(max(1 - math.floor(math.log10(margin)), 0), _MOST_DECIMALS)


def number(value: float | None, places: int) -> str:
    return "" if value is None else f"{value:z,.{places}f}"


def span(interval: Sequence[float | None] | None, places: int) -> str:
    """JSON has null for an end that is infinite."""
    if interval is None:
        return ""
    low, high = (number(end, places) for end in interval)
    return f"{low or '-inf'} to {high or 'inf'}"
