"""Average effects, side by side."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from elsewise._plots import forest
from elsewise._plots.canvas import Canvas
from elsewise._plots.forest import Strip
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Ratios that span more than this factor get fewer ticks.
_NARROW_RATIOS = 4
_WIDE_RATIOS = 200


def require_a_figure(averages: Sequence[Fields]) -> None:
    if not averages:
        raise ValueError("this result has no average effect to draw")
    if all(average["estimate"] is None for average in averages):
        check = averages[0]["withheld"]
        raise ValueError(
            f"there is nothing to draw, since the check '{check}' withholds every figure: "
            "its warning gives the way on"
        )


def effects(ax: "Axes | None", averages: Sequence[Fields], outcome: str | None = None) -> "Axes":
    """Outcomes in different units share an axis only as ratios or lifts. Otherwise one of them is drawn."""
    require_a_figure(averages)
    outcomes = list(dict.fromkeys(average["outcome"] for average in averages))
    if outcome is not None and outcome not in outcomes:
        raise ValueError(f"there is no outcome '{outcome}' here: choose from {', '.join(outcomes)}")
    if outcome is None and len(outcomes) > 1:
        if any(average.get("lift") for average in averages):
            return _lifts(ax, averages)
        if not averages[0]["ratio"]:
            first = next(average["outcome"] for average in averages if average["estimate"] is not None)
            chosen = [average for average in averages if average["outcome"] == first]
            return _as_measured(ax, chosen, f"One of {len(outcomes)} outcomes")
    return _as_measured(ax, [average for average in averages if outcome in (None, average["outcome"])])


def _as_measured(ax: "Axes | None", averages: Sequence[Fields], remark: str | None = None) -> "Axes":
    require_a_figure(averages)
    first = averages[0]
    canvas = forest.draw(ax, strips(averages), words.interval_name(first))
    canvas.upright(1 if first["ratio"] else 0, "No effect")
    if first["ratio"]:
        _scale_for_ratios(canvas, averages)
    name = words.measure(first).capitalize()
    if len({average["outcome"] for average in averages}) == 1:
        quantity = words.quantity(first)
        name += f" ({quantity})" if first["ratio"] else f" in {quantity}"
    return canvas.finish(name, remarks=[remark, among(*averages)])


def among(*averages: Fields) -> str | None:
    """The population that they share, unless it is everyone."""
    population, *others = {words.population(average) for average in averages}
    return None if others or population == "all units" else f"Among {population}"


def _lifts(ax: "Axes | None", averages: Sequence[Fields]) -> "Axes":
    absent = {"estimate": None, "interval": None}
    lifts = [{**average, **(average.get("lift") or absent)} for average in averages]
    canvas = forest.draw(ax, strips(lifts, "no lift: see its difference"), words.interval_name(averages[0]))
    canvas.upright(0, "No effect")
    canvas.in_percent("x")
    return canvas.finish(
        "Lift: the difference, as a share of the baseline's mean", remarks=[among(*averages)]
    )


def strips(averages: Sequence[Fields], if_absent: str = "no figure") -> list[Strip]:
    """Each comparison, with its groups below. Several outcomes each have a heading."""
    has_headings = len({average["outcome"] for average in averages}) > 1
    names_populations = len({words.population(average) for average in averages}) > 1
    found = []
    for outcome, own in groupby(averages, lambda average: average["outcome"]):
        if has_headings:
            found.append(Strip(outcome))
        previous_term = None
        for average in own:
            term, group = words.term(average), words.group_with_column(average)
            if names_populations:
                term += f", among {words.population(average)}"
            if group is not None and term != previous_term:
                found.append(Strip(term))
            previous_term = term
            note = words.note(average) or (if_absent if average["estimate"] is None else None)
            found.append(
                Strip(group or term, average["estimate"], average["interval"], note, group is not None)
            )
    return found


def _scale_for_ratios(canvas: Canvas, averages: Sequence[Fields]) -> None:
    """Halving lies as far from 1 as doubling, unless a ratio may be negative."""
    from matplotlib import ticker

    ends = [end for average in averages for end in average["interval"] or () if end is not None]
    if not ends or min(ends) <= 0:
        return
    canvas.ax.set_xscale("log")
    reach = max(1, *ends) / min(1, *ends)
    axis = canvas.ax.xaxis
    if reach < _NARROW_RATIOS:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    elif reach < _WIDE_RATIOS:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())
