"""Figures with their intervals, one to a row."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from elsewise._plots.canvas import BLUE, GREY, RED, Canvas, floats, literal, lows_and_highs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARGIN_INCHES = 1.5
_ROW_INCHES = 0.3
_MOST_ROWS = 200
_LABEL_LETTERS = 44


@dataclass(frozen=True)
class Strip:
    """A row. With no figure and no note, it heads those below."""

    label: str
    estimate: float | None = None
    interval: Sequence[float] | None = None
    note: str | None = None
    is_group: bool = False

    @property
    def is_heading(self) -> bool:
        return self.estimate is None and self.interval is None and self.note is None


def rows(ax: "Axes | None", labels: Sequence[str]) -> Canvas:
    """Axes with a row for each label, from the top down."""
    if len(labels) > _MOST_ROWS:
        raise ValueError(f"{len(labels)} rows are too many for one picture: choose some from to_frame()")
    wrapped = [textwrap.fill(label, _LABEL_LETTERS, max_lines=2, placeholder="…") for label in labels]
    canvas = Canvas(ax, _MARGIN_INCHES + _ROW_INCHES * (len(labels) + 1))
    canvas.ax.set_yticks(range(len(labels)), [literal(label) for label in wrapped])
    canvas.ax.set_ylim(len(labels) - 0.4, -0.6)
    canvas.ax.tick_params(axis="y", length=0)
    return canvas


def draw(
    ax: "Axes | None", strips: Sequence[Strip], interval_name: str, dot_name: str = "Estimate"
) -> Canvas:
    canvas = rows(ax, [strip.label for strip in strips])
    places = np.arange(len(strips))
    estimates = floats([strip.estimate for strip in strips])
    lows, highs = lows_and_highs([strip.interval for strip in strips])
    is_group = np.array([strip.is_group for strip in strips])
    for chosen, face, name in [(~is_group, BLUE, dot_name), (is_group, "white", "Estimate in a group")]:
        drawn = chosen & ~np.isnan(estimates)
        if drawn.any():
            canvas.ax.plot(
                estimates[drawn], places[drawn], "o", color=BLUE, markerfacecolor=face, zorder=3, label=name
            )
    canvas.ax.hlines(places, lows, highs, color=BLUE, label=literal(interval_name))
    for place, (strip, tick) in enumerate(zip(strips, canvas.ax.get_yticklabels(), strict=True)):
        if strip.is_heading:
            tick.set_fontweight("bold")
        if strip.note is not None:
            write_note(canvas, place, strip.note, has_a_figure=strip.estimate is not None)
    return canvas


def write_note(canvas: Canvas, place: int, note: str, *, has_a_figure: bool = False) -> None:
    """In the place of a figure, or just above it."""
    canvas.ax.annotate(
        literal(note),
        (0.02, place),
        xycoords=("axes fraction", "data"),
        xytext=(0, 8 if has_a_figure else 0),
        textcoords="offset points",
        va="center",
        color=RED if has_a_figure else GREY,
        fontsize="x-small" if has_a_figure else "small",
        fontstyle="italic",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0},
    )
