"""How far the weights balance the evidence, and what a hidden confounder could do."""

from typing import TYPE_CHECKING

from elsewise._plots import averages, forest
from elsewise._plots.canvas import BLUE, GREY, floats, literal, lows_and_highs
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS = 30
_CUSTOMARY_IMBALANCE = 0.1


def balance(ax: "Axes | None", result: Fields) -> "Axes":
    if not result["columns"]:
        raise ValueError("there is no evidence, and so no balance to draw")
    ranked = sorted(result["columns"], key=_imbalance, reverse=True)
    shown = ranked[:_MOST_COLUMNS]
    canvas = forest.rows(ax, [column["name"] for column in shown])
    before = floats([column["before"] for column in shown])
    after = floats([column["after"] for column in shown])
    canvas.ax.plot(before, range(len(shown)), "o", color=GREY, fillstyle="none", label="Before weighting")
    canvas.ax.plot(after, range(len(shown)), "o", color=BLUE, markersize=5, label="After weighting")
    limit = _CUSTOMARY_IMBALANCE
    canvas.ax.axvspan(
        -limit, limit, color=GREY, alpha=0.12, linewidth=0, label=f"Within the customary {limit}"
    )
    canvas.upright(0, "No difference")
    cut = f"The {len(shown)} least balanced of {len(ranked)} columns" if len(shown) < len(ranked) else None
    return canvas.finish(f"Standardised mean difference, {words.term(result['average'])}", remarks=[cut])


def _imbalance(column: Fields) -> float:
    return float(max(abs(column["before"] or 0), abs(column["after"] or 0)))


def sensitivity(ax: "Axes | None", result: Fields) -> "Axes":
    average = result["average"]
    averages.require_a_figure([average])
    if result["bounds"] is None:
        raise ValueError("this average has no bounds to draw")
    confounders = [result, *result["benchmarks"]]
    labels = ["No hidden confounder", f"One that explains {words.percent(result['strength'])}"]
    labels += [f"One as strong as {benchmark['name']}" for benchmark in result["benchmarks"]]
    canvas = forest.rows(ax, labels)
    canvas.ax.plot([average["estimate"]], [0], "o", color=BLUE, label="Estimate")

    lows, highs = lows_and_highs([one["bounds"] for one in confounders])
    canvas.ax.hlines(
        range(1, len(labels)), lows, highs, color=BLUE, linewidth=6, label="Bounds on the effect"
    )
    lows, highs = lows_and_highs([average["interval"], *(one["bounds_interval"] for one in confounders)])
    canvas.ax.hlines(range(len(labels)), lows, highs, color=BLUE, label=literal(words.interval_name(average)))
    for place, one in enumerate(confounders, start=1):
        if one["bounds"] is None:
            forest.write_note(canvas, place, "no bounds")
    canvas.upright(0, "No effect")
    name = f"Difference in {words.quantity(average)}, {words.term(average)}"
    return canvas.finish(name, remarks=[averages.among(average), words.remark(average)])
