"""What an instrument does to the outcome, and to the action."""

from typing import TYPE_CHECKING

from elsewise._plots import averages, forest
from elsewise._plots.canvas import BLUE, Canvas
from elsewise._plots.forest import Strip
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def effects(ax: "Axes | None", study: Fields, headline: Fields) -> "Axes":
    """The first stage is in the action's units, so it is written and not drawn."""
    offer, stage = study["intention_to_treat"], study["first_stage"]
    strips = [
        Strip("The instrument (intention to treat)", offer["estimate"], offer["interval"]),
        Strip(
            f"{words.term(headline)} (compliers)",
            headline["estimate"],
            headline["interval"],
            words.note(headline),
        ),
    ]
    if offer["estimate"] is None:
        averages.require_a_figure([headline])
    canvas = forest.draw(ax, strips, words.interval_name(headline))
    canvas.upright(0, "No effect")
    places = words.decimals(stage["interval"])
    figure = f"{words.number(stage['estimate'], places)} ({words.span(stage['interval'], places)})"
    written = None if stage["estimate"] is None else f"First stage: {figure}"
    return canvas.finish(f"Effect on {words.quantity(headline)}", remarks=[written])


def first_stage(ax: "Axes | None", study: Fields, headline: Fields) -> "Axes":
    canvas = Canvas(ax)
    places = [one["at"] for one in study["bins"]]
    heights = [one["action"] for one in study["bins"]]
    canvas.ax.plot(places, heights, "o", color=BLUE, label="Mean of rows with such an instrument")
    if len(places) == 2:
        canvas.ax.set_xticks(places)
        canvas.ax.margins(0.3)
    return canvas.finish("The instrument", f"Mean {words.action(headline)}", remarks=[words.remark(headline)])
