"""Which pictures a study has, and which is its usual one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from elsewise._plots import averages, curve, cutoff, instrument, panel, survival
from elsewise._show.rows import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Kind = Literal["averages", "survival", "events", "path", "cutoff", "instrument", "first_stage", "curve"]


def draw(
    ax: "Axes | None", study: Fields, effects: Sequence[Fields], kind: Kind | None, outcome: str | None
) -> "Axes":
    if not effects:
        averages.require_a_figure(effects)
    pictures = _pictures(ax, study, effects[0])
    pictures["averages"] = partial(averages.effects, ax, effects, outcome)
    if kind is None:
        kind = next(iter(pictures)) if outcome is None else "averages"
    if kind not in pictures:
        raise ValueError(f"this result has no picture '{kind}': choose from {', '.join(pictures)}")
    if kind != "averages" and outcome not in (None, effects[0]["outcome"]):
        raise ValueError(f"the picture '{kind}' is of the first outcome: estimate '{outcome}' on its own")
    return pictures[kind]()


def _pictures(ax: "Axes | None", study: Fields, headline: Fields) -> dict[Kind, Callable[[], "Axes"]]:
    """Those of the design, the usual one first."""
    of_design: dict[Kind, Callable[..., Axes]] = {}
    if study.get("path") and headline["method"] == "synthetic_control":
        of_design["path"] = panel.path
    if any(event["estimate"] is not None for event in study.get("events", [])):
        of_design["events"] = panel.events
    if study.get("path"):
        of_design["path"] = panel.path
    if study["design"] == "cutoff" and study["bins"]:
        of_design |= {"cutoff": cutoff.jump, "first_stage": cutoff.first_stage}
    if study["design"] == "instrument":
        of_design["instrument"] = instrument.effects
        if study["bins"]:
            of_design["first_stage"] = instrument.first_stage
    pictures: dict[Kind, Callable[[], Axes]] = {
        kind: partial(picture, ax, study, headline) for kind, picture in of_design.items()
    }

    # A unit model's report has its population's curves under another name.
    if arms := study.get("curves", study.get("survival")):
        pictures["survival"] = partial(survival.curves, ax, arms, headline)
    if doses := _doses(study):
        # An effect may speak for fewer units than the points do.
        among = averages.among({**headline, "among": study["sweeps"][0]["among"]})
        pictures["curve"] = partial(curve.means, ax, doses, headline, [among])
    return pictures


def _doses(report: Fields) -> list[Fields]:
    """The points of a report that follows one dose."""
    sweeps = report.get("sweeps", [])
    if len(sweeps) != 1 or report["arms"] or sweeps[0]["action"] is None:
        return []
    action, held = sweeps[0]["action"], dict(sweeps[0]["held"])
    return [curve.point({action: _number(one["label"]), **held}, one) for one in sweeps[0]["points"]]


def _number(label: str) -> float | str:
    try:
        return float(label)
    except ValueError:
        return label
