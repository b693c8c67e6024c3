"""The average outcome under each action: a curve for doses, and a row each for treatments."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from elsewise._plots import averages, forest
from elsewise._plots.canvas import (
    BAND_OPACITY,
    BLUE,
    GREY,
    RED,
    SERIES,
    Canvas,
    floats,
    literal,
    lows_and_highs,
)
from elsewise._plots.forest import Strip
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_DOSES = 3
_COLOURS = (*SERIES[1:], GREY)
# How far above the axis a withheld dose is marked, as a share of the height.
_MARK_HEIGHT = 0.03


def point(actions: Fields, figures: Fields) -> Fields:
    """What `means` draws, from the library's `mean`, `interval`, `withheld` and `despite`."""
    kept = {name: figures[name] for name in ("interval", "withheld", "despite")}
    return {"actions": actions, "estimate": figures["mean"], **kept}


def means(
    ax: "Axes | None", points: Sequence[Fields], about: Fields, remarks: Sequence[str | None] = ()
) -> "Axes":
    """`about` has the `outcome` and the `level`."""
    averages.require_a_figure(points)
    height = f"Average {words.quantity(about)}"
    dose = _dose(points)
    lines: dict[str, list[Fields]] = {}
    for one in points:
        lines.setdefault(_setting(one, without=dose), []).append(one)
    if dose is None or len(lines) > len(_COLOURS):
        strips = [Strip(_setting(one), one["estimate"], one["interval"], words.caveat(one)) for one in points]
        canvas = forest.draw(ax, strips, words.interval_name(about))
        return canvas.finish(f"{height}, if all got that action", remarks=remarks)

    canvas = Canvas(ax)
    for (name, line), colour in zip(lines.items(), _COLOURS, strict=False):
        _draw_line(canvas, line, dose, name or "Estimate", colour)
    shade = BLUE if len(lines) == 1 else GREY
    band_name = literal(words.interval_name(about))
    canvas.ax.fill_between([], [], color=shade, alpha=BAND_OPACITY, linewidth=0, label=band_name)
    _mark_caveats(canvas, points, dose)
    return canvas.finish(dose, f"{height}, if all got that {dose}", remarks=remarks)


def _dose(points: Sequence[Fields]) -> str | None:
    """The numeric action with the most values, if those are enough for a curve."""
    values = {name: {one["actions"][name] for one in points} for name in points[0]["actions"]}
    numeric = [name for name in values if all(isinstance(value, int | float) for value in values[name])]
    doses = [name for name in numeric if len(values[name]) >= _FEWEST_DOSES]
    return max(doses, key=lambda name: len(values[name]), default=None)


def _setting(one: Fields, without: str | None = None) -> str:
    written = {
        name: f"{value:.10g}" if isinstance(value, float) else value for name, value in one["actions"].items()
    }
    return ", ".join(f"{name} = {value}" for name, value in written.items() if name != without)


def _draw_line(canvas: Canvas, line: Sequence[Fields], dose: str, name: str, colour: str) -> None:
    ordered = sorted(line, key=lambda one: one["actions"][dose])
    doses = [one["actions"][dose] for one in ordered]
    estimates = floats([one["estimate"] for one in ordered])
    lows, highs = lows_and_highs([one["interval"] for one in ordered])
    canvas.ax.plot(doses, estimates, ".-", color=colour, label=literal(name))
    # The edge shows the interval of a dose whose neighbours are withheld.
    canvas.ax.fill_between(doses, lows, highs, color=colour, alpha=BAND_OPACITY, linewidth=1)


def _mark_caveats(canvas: Canvas, points: Sequence[Fields], dose: str) -> None:
    """Along the axis, where a mark cannot be read as a height."""
    caveats = dict.fromkeys(filter(None, map(words.caveat, points)))
    for at, caveat in enumerate(caveats):
        doses = [one["actions"][dose] for one in points if words.caveat(one) == caveat]
        canvas.ax.plot(
            doses,
            [_MARK_HEIGHT] * len(doses),
            linestyle="none",
            marker="x+12"[at % 4],
            color=RED,
            transform=canvas.ax.get_xaxis_transform(),
            label=literal(caveat.capitalize()),
        )
