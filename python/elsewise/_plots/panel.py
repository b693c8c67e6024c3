"""A panel's event study, and its untreated path."""

import math
from typing import TYPE_CHECKING

from elsewise._plots.canvas import BAND_OPACITY, BLUE, GREY, Canvas, floats, literal, lows_and_highs
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SINCE_THE_START = "Periods since the start"
# Between the last untreated period and the first treated one.
_START = -0.5
_MOST_TICKS = 7


def events(ax: "Axes | None", study: Fields, headline: Fields) -> "Axes":
    canvas = Canvas(ax)
    given = [event for event in study["events"] if event["estimate"] is not None]
    placebos = [event for event in given if event["period"] < 0]
    effects = [event for event in given if event["period"] >= 0]
    for side, colour, name in [(placebos, GREY, "Placebo, before the start"), (effects, BLUE, "Effect")]:
        if not side:
            continue
        periods = [event["period"] for event in side]
        lows, highs = lows_and_highs([event["band"] for event in side])
        canvas.ax.vlines(periods, lows, highs, color=colour)
        canvas.ax.plot(periods, [event["estimate"] for event in side], "o", color=colour, label=name)
    band_name = literal(f"{words.percent(headline['level'])} band, for all periods at once")
    canvas.ax.plot([], [], "|", markersize=12, markeredgewidth=1.5, color=GREY, label=band_name)
    canvas.level(0, "No effect")
    canvas.upright(_START, "Start")
    canvas.in_whole_numbers()
    return canvas.finish(
        _SINCE_THE_START, f"Effect on {headline['outcome']}", remarks=[words.remark(headline)]
    )


def path(ax: "Axes | None", study: Fields, headline: Fields) -> "Axes":
    canvas = Canvas(ax)
    points = study["path"]
    periods = [point["period"] for point in points]
    observed = floats([point["observed"] for point in points])
    untreated = floats([point["untreated"] for point in points])
    canvas.ax.plot(periods, observed, ".-", color="black", label="The treated")
    canvas.ax.plot(periods, untreated, ".--", color=BLUE, label="Had they stayed untreated")

    intervals = [point["interval"] for point in points]
    lows, highs = lows_and_highs(intervals)
    name = literal(words.interval_name(headline))
    known = sum(interval is not None for interval in intervals)
    if known == 1:
        # A band over one period would have no width.
        canvas.ax.vlines(periods, lows, highs, color=BLUE, label=name)
    elif known > 1:
        canvas.ax.fill_between(periods, lows, highs, color=BLUE, alpha=BAND_OPACITY, linewidth=0, label=name)
    canvas.upright(_START, "Start")

    height = f"Mean {headline['outcome']}"
    if any(point["time"] is None for point in points):
        canvas.in_whole_numbers()
        mixed = "Units start at different times, so not all are in each point"
        return canvas.finish(_SINCE_THE_START, height, remarks=[words.remark(headline), mixed])
    stride = math.ceil(len(points) / _MOST_TICKS)
    ticks = [point for point in points if point["period"] % stride == 0]
    canvas.ax.set_xticks([tick["period"] for tick in ticks], [literal(tick["time"]) for tick in ticks])
    return canvas.finish("Time", height, remarks=[words.remark(headline)])
