"""Axes to draw on, their colours, and text that matplotlib takes literally."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from elsewise._show import markup

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE = "#0072B2"
RED = "#D55E00"
GREY = "#666666"
SERIES = (GREY, BLUE, RED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("-", "--", ":", "-.")
BAND_OPACITY = 0.18

_WIDTH_INCHES = 7.0
_HEIGHT_INCHES = 4.6
_LINE_LETTERS = 64
# From the axes down to a legend, past the ticks and the label.
_LEGEND_DROP_POINTS = 38
_POINTS_PER_INCH = 72


def literal(text: str) -> str:
    """Text with no mathematics in it."""
    from matplotlib import rcParams

    if rcParams["text.usetex"]:
        return "\n".join(map(markup.latex_text, text.splitlines()))
    escaped = text.replace("$", r"\$") if rcParams["text.parse_math"] else text
    # A legend leaves out a label that starts with an underscore.
    return f" {escaped}" if escaped.startswith("_") else escaped


def floats(values: Sequence[object]) -> NDArray[np.float64]:
    """None becomes NaN, which is not drawn."""
    return np.array(values, dtype=np.float64)


def lows_and_highs(intervals: Sequence[Sequence[float] | None]) -> NDArray[np.float64]:
    return floats([interval or (None, None) for interval in intervals]).T


class Canvas:
    """The caller's axes, or those of a new figure."""

    def __init__(self, ax: "Axes | None", height: float = _HEIGHT_INCHES) -> None:
        self._is_ours = ax is None
        self.ax = _new_axes(height) if ax is None else ax

    def level(self, at: float, label: str) -> None:
        self.ax.axhline(at, color="black", linewidth=0.8, zorder=1, label=literal(label))

    def upright(self, at: float, label: str) -> None:
        self.ax.axvline(at, color=GREY, linewidth=1, linestyle="--", zorder=1, label=literal(label))

    def in_percent(self, axis: str) -> None:
        from matplotlib.ticker import PercentFormatter

        getattr(self.ax, f"{axis}axis").set_major_formatter(PercentFormatter(xmax=1))

    def in_whole_numbers(self) -> None:
        from matplotlib.ticker import MaxNLocator

        self.ax.xaxis.set_major_locator(MaxNLocator(integer=True))

    def finish(self, x: str, y: str = "", *, remarks: Sequence[str | None] = ()) -> "Axes":
        """Names the axes and the marks. The `remarks` stand above, where no reader misses them."""
        self.ax.set_xlabel(literal(x))
        self.ax.set_ylabel(literal(textwrap.fill(y, _LINE_LETTERS * 2 // 3)))
        said = [textwrap.fill(remark, _LINE_LETTERS) for remark in remarks if remark]
        if said:
            self.ax.set_title(literal("\n".join(said)), loc="left", fontsize="medium")
        self._add_legend()
        return self.ax

    def _add_legend(self) -> None:
        from matplotlib.transforms import ScaledTranslation

        ax = self.ax
        if not self._is_ours:
            # The caller's figure may have no room outside the axes.
            ax.legend(fontsize="small")
            return
        drop = ScaledTranslation(0, -_LEGEND_DROP_POINTS / _POINTS_PER_INCH, ax.figure.dpi_scale_trans)
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=ax.transAxes + drop,
            ncols=2,
            frameon=False,
            fontsize="small",
        )


def _new_axes(height: float) -> "Axes":
    try:
        from matplotlib import pyplot
    except ImportError as missing:
        advice = "plot() needs matplotlib, which is elsewise's extra `plot`: pip install matplotlib"
        raise ImportError(advice) from missing
    _, ax = pyplot.subplots(figsize=(_WIDTH_INCHES, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
