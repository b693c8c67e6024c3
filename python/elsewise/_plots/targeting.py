"""For whom an effect is largest, and what a policy earns."""

from typing import TYPE_CHECKING

from elsewise._plots import averages, forest
from elsewise._plots.canvas import BAND_OPACITY, BLUE, GREY, Canvas, floats, literal, lows_and_highs
from elsewise._plots.forest import Strip
from elsewise._show import words
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def fifths(ax: "Axes | None", result: Fields) -> "Axes":
    average, groups = result["average"], result["groups"]
    averages.require_a_figure([average, *groups])
    if not groups:
        raise ValueError("this table cannot tell whether the effect differs, so there are no groups to draw")
    labels = [f"Fifth {group['group']}" for group in groups]
    labels[0] += ", lowest predicted effect"
    labels[-1] += ", highest predicted effect"
    strips = [
        Strip(label, one["estimate"], one["interval"], words.caveat(one))
        for label, one in zip(["Overall", *labels], [average, *groups], strict=True)
    ]
    canvas = forest.draw(ax, strips, words.interval_name(average))
    canvas.upright(0, "No effect")
    name = f"Difference in {words.quantity(average)}, {words.term(average)}"
    return canvas.finish(name, remarks=[averages.among(average)])


def policy(ax: "Axes | None", result: Fields) -> "Axes":
    """Its Qini curve if it was judged, and otherwise whom it gives what."""
    is_judged = any(point["gain"] is not None for point in result["curve"])
    return _qini(ax, result) if is_judged else _shares(ax, result)


def _qini(ax: "Axes | None", result: Fields) -> "Axes":
    canvas = Canvas(ax)
    # Moving nobody gains nothing.
    shares = [0, *(point["budget"] for point in result["curve"])]
    gains: list[Fields] = [{"estimate": 0, "interval": [0, 0]}]
    gains += [point["gain"] or {} for point in result["curve"]]
    estimates = floats([gain.get("estimate") for gain in gains])
    lows, highs = lows_and_highs([gain.get("interval") for gain in gains])
    name = literal(words.interval_name(result))
    canvas.ax.plot(shares, estimates, ".-", color=BLUE, label="From the top of the ranking")
    canvas.ax.fill_between(shares, lows, highs, color=BLUE, alpha=BAND_OPACITY, linewidth=0, label=name)
    canvas.ax.plot([0, shares[-1]], [0, estimates[-1]], ":", color=GREY, label="In random order")
    canvas.level(0, "No gain")
    if budget := (result["budget"] or {}).get("share"):
        canvas.upright(budget, "Budget")
    canvas.in_percent("x")
    gain = f"{'Fall' if result['minimize'] else 'Gain'} in {result['payoff']}, averaged over all units"
    return canvas.finish(
        "Share of units moved from the baseline", gain, remarks=[words.remark(result, "gain")]
    )


def _shares(ax: "Axes | None", result: Fields) -> "Axes":
    actions = result["actions"]
    canvas = forest.rows(ax, [one["action"] for one in actions])
    shares = [one["share"] for one in actions]
    canvas.ax.barh(range(len(actions)), shares, height=0.6, color=BLUE, label="Assigned by the policy")
    canvas.in_percent("x")
    unmeasured = "What it earns is not measured" if result["value"] is None else None
    return canvas.finish("Share of units", remarks=[words.remark(result, "gain") or unmeasured])
