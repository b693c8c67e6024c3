"""The outcome and the action along a running variable."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from elsewise._plots.canvas import BLUE, GREY, Canvas, floats
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The library counts a date in days from here.
_EPOCH = datetime(1970, 1, 1)


def jump(ax: "Axes | None", study: Fields, headline: Fields) -> "Axes":
    canvas = _dots(ax, study, "outcome")
    fitted = [one for one in study["bins"] if one["curve"] is not None]
    below = [one for one in fitted if one["at"] < study["cutoff"]]
    above = [one for one in fitted if one["at"] >= study["cutoff"]]
    if fitted:
        # A blank between the sides keeps the line from bridging the jump.
        places = [*(one["at"] for one in below), study["cutoff"], *(one["at"] for one in above)]
        heights = [*(one["curve"] for one in below), None, *(one["curve"] for one in above)]
        canvas.ax.plot(_along(study, places), floats(heights), color=BLUE, label="Smooth curve on each side")
    fuzzy = "Fuzzy: the effect is this jump, divided by the action's" if study["fuzzy"] else None
    return canvas.finish(
        study["running"], f"Mean {headline['outcome']}", remarks=[words.remark(headline), fuzzy]
    )


def first_stage(ax: "Axes | None", study: Fields, headline: Fields) -> "Axes":
    canvas = _dots(ax, study, "action")
    return canvas.finish(study["running"], f"Mean {words.action(headline)}", remarks=[words.remark(headline)])


def _dots(ax: "Axes | None", study: Fields, height: str) -> Canvas:
    canvas = Canvas(ax)
    places = _along(study, [one["at"] for one in study["bins"]])
    heights = [one[height] for one in study["bins"]]
    canvas.ax.plot(places, heights, "o", markersize=4, color=GREY, label="Mean of neighbouring rows")
    canvas.upright(_along(study, [study["cutoff"]])[0], "Cutoff")
    if _is_dated(study):
        from matplotlib.dates import ConciseDateFormatter

        canvas.ax.xaxis.set_major_formatter(ConciseDateFormatter(canvas.ax.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    return canvas


def _along(study: Fields, places: list[float]) -> list[Any]:
    return [_EPOCH + timedelta(days=place) for place in places] if _is_dated(study) else places


def _is_dated(study: Fields) -> bool:
    """Only the estimand tells, by writing the cutoff as a date."""
    try:
        day = _EPOCH + timedelta(days=study["cutoff"])
    except OverflowError:
        return False
    return f"{study['running']} = {day.date()}" in study["estimand"]
