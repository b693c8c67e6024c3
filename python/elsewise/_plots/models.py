"""How well a model predicts, and what it has learned."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from elsewise._plots import forest
from elsewise._plots.canvas import BAND_OPACITY, BLUE, Canvas, literal
from elsewise._plots.forest import Strip
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

_MOST_NAMED_ANSWERS = 30


def ranks(ax: "Axes | None", evaluation: Fields) -> "Axes":
    """The histogram of the probability integral transform."""
    canvas = Canvas(ax)
    shares = evaluation["calibration"]
    width = 1 / len(shares)
    starts = width * np.arange(len(shares))
    canvas.ax.bar(starts, shares, width, align="edge", color=BLUE, edgecolor="white", label="Observed")
    canvas.level(width, "If calibrated")
    canvas.in_percent("x")
    canvas.in_percent("y")
    reading = "Flat is right. Tall ends mean too sure, and a hump too wide"
    return canvas.finish("Predicted percentile of the outcome", "Share of rows", remarks=[reading])


def comparison(ax: "Axes | None", result: Fields) -> "Axes":
    strips = [_strip(model["model"], model["nll_behind"]) for model in result["models"]]
    canvas = forest.draw(ax, strips, words.interval_name(result))
    canvas.upright(0, "The best model")
    return canvas.finish("Held-out NLL behind the best (lower is better)")


def coupling(ax: "Axes | None", calibration: Fields) -> "Axes":
    """`reach` is a distance, and has no place on an axis of shares."""
    strips = [_strip(name, calibration[name]) for name in ("shared", "noise")]
    canvas = forest.draw(ax, strips, words.interval_name(calibration))
    canvas.ax.set_xlim(-0.03, 1.03)
    canvas.in_percent("x")
    return canvas.finish("Share of a unit's unexplained variance")


def _strip(label: str, figure: Fields) -> Strip:
    if figure["value"] is None:
        return Strip(label, note="no figure")
    return Strip(label, figure["value"], (figure["low"], figure["high"]))


def spectrum(ax: "Axes | None", sizes: Floats) -> "Axes":
    if len(sizes) < 2:
        raise ValueError("a spectrum to draw needs two or more slopes for each unit: see to_frame()")
    canvas = Canvas(ax)
    directions = range(1, len(sizes) + 1)
    canvas.ax.bar(directions, sizes, color=BLUE, label="Spectrum of the slopes")
    canvas.ax.set_xticks(directions)
    return canvas.finish("Principal direction", "Variation among the units")


def answers(ax: "Axes | None", medians: Floats, ends: tuple[Floats, Floats], confidence: float) -> "Axes":
    """A row for each of a few answers. Many are ranked by their medians."""
    known = np.flatnonzero(~np.isnan(medians))
    if not known.size:
        raise ValueError("no question has an answer, so there is nothing to draw")
    lows, highs = ends
    name = f"Central {words.percent(confidence)} interval"
    if len(medians) <= _MOST_NAMED_ANSWERS:
        strips = [Strip(f"Answer {at + 1}", note="no answer") for at in range(len(medians))]
        for at in known:
            strips[at] = Strip(strips[at].label, medians[at], (lows[at], highs[at]))
        return forest.draw(ax, strips, name, "Median").finish("Outcome")
    canvas = Canvas(ax)
    order = known[np.argsort(medians[known])]
    places = np.arange(1, len(order) + 1)
    canvas.ax.plot(places, medians[order], color=BLUE, label="Median")
    canvas.ax.fill_between(
        places, lows[order], highs[order], color=BLUE, alpha=BAND_OPACITY, linewidth=0, label=literal(name)
    )
    return canvas.finish("Answers, ranked by their median", "Outcome")
