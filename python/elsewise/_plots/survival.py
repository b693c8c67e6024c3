"""Each arm's curve with its band, above the numbers at risk."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from elsewise._plots.canvas import (
    BAND_OPACITY,
    DASHES,
    GREY,
    SERIES,
    Canvas,
    floats,
    literal,
    lows_and_highs,
)
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TIMES = 9
# The height of a line of numbers at risk, as a share of that of the curves.
_LINE_SHARE = 0.08


def curves(ax: "Axes | None", arms: Sequence[Fields], headline: Fields) -> "Axes":
    canvas = Canvas(ax)
    for at, arm in enumerate(arms):
        colour = SERIES[at % len(SERIES)]
        dashes = DASHES[at // len(SERIES) % len(DASHES)]
        name = literal(f"{words.action(headline)} = {arm['label']}")
        canvas.ax.step(*floats(arm["steps"]).T, where="post", color=colour, linestyle=dashes, label=name)
        lows, highs = lows_and_highs(arm["band"])
        canvas.ax.fill_between(arm["times"], lows, highs, color=colour, alpha=BAND_OPACITY, linewidth=0)
    band_name = literal(f"{words.percent(headline['level'])} band, for all times at once")
    canvas.ax.fill_between([], [], color=GREY, alpha=BAND_OPACITY, linewidth=0, label=band_name)
    canvas.in_percent("y")
    _write_at_risk(canvas, arms)
    cause = arms[0]["cause"]
    share = "Share with no event yet" if cause is None else f"Share with the cause {cause} so far"
    return canvas.finish(headline["outcome"], share, remarks=[words.remark(headline)])


def _write_at_risk(canvas: Canvas, arms: Sequence[Fields]) -> None:
    """Inside the axes, so that the numbers need no room in the caller's figure."""
    ax = canvas.ax
    bottom, top = ax.get_ylim()
    line = _LINE_SHARE * (top - bottom)
    heights = [bottom - line * (at + 0.7) for at in range(len(arms) + 1)]
    ax.set_yticks([tick for tick in ax.get_yticks() if max(bottom, 0) <= round(tick, 9) <= min(top, 1)])
    ax.set_yticks(heights, ["At risk", *(literal(arm["label"]) for arm in arms)], minor=True)
    ax.tick_params(axis="y", which="minor", length=0, labelsize="small")
    ax.set_ylim(heights[-1] - line * 0.7, top)
    ax.spines["left"].set_bounds(bottom, top)

    times = arms[0]["times"]
    shown = _evenly_spaced(times)
    ax.set_xticks([times[at] for at in shown])
    for arm, height in zip(arms, heights[1:], strict=True):
        for at in shown:
            ax.text(times[at], height, f"{arm['at_risk'][at]:,}", ha="center", va="center", fontsize="small")


def _evenly_spaced(times: Sequence[float]) -> list[int]:
    """The positions of a few round times. The time that was asked about may lie between them."""
    step = np.diff(times).max(initial=0) * math.ceil(len(times) / _MOST_TIMES)
    if step == 0:
        return [0]
    steps = floats(times) / step
    on_a_step = np.flatnonzero(np.isclose(steps, steps.round()))
    return [int(at) for at in on_a_step] if len(on_a_step) > 1 else [0, len(times) - 1]
