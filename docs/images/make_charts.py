"""Remakes the charts of the published results. Needs matplotlib, and `elsewise` on the path."""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "results"))

from publish import Json, families, held_out, reports  # noqa: E402

BLUE, GREY, RED, BAND = "#1f5fbf", "#8a8f98", "#c2410c", "#e3f1e6"


def panels(count: int, height: float, **options: Any) -> Any:
    return plt.subplots(1, count, figsize=(9, height), layout="constrained", **options)[1]


def benchmark(runs: dict[str, Json]) -> None:
    for axes, (family, report) in zip(panels(2, 2.6, sharey=True), runs.items(), strict=True):
        in_crps = [
            one for one in report["comparisons"] if one["endpoint"] == {"score": "crps", "region": "inside"}
        ]
        axes.axvspan(-in_crps[0]["least"], in_crps[0]["least"], color=BAND)
        axes.axvline(0, color=GREY, linewidth=0.6)
        for one in in_crps:
            axes.errorbar(
                one["mean"], one["rival"], xerr=one["mean"] - one["lower_bound"], fmt="o", color=BLUE
            )
        axes.set_title(family.strip("`"))
    axes.invert_yaxis()
    axes.figure.supxlabel(
        "The lead of unit in CRPS, inside the support. Green is too small to matter", size="medium"
    )


def study(findings: Json) -> None:
    worlds, colours = held_out(findings), {"helps": BLUE, "ties": GREY, "hurts": RED}
    for axes, (world, result) in zip(panels(4, 2.6, sharey=True, sharex=True), worlds.items(), strict=True):
        axes.axvline(0, color=GREY, linewidth=0.6)
        for part in result["gains"]:
            gain, name = part["crps"], part["part"].replace("-", " ").replace("cauchy", "Cauchy")
            axes.errorbar(gain["mean"], name, xerr=gain["margin"], fmt="o", color=colours[gain["call"]])
        axes.set_title(world)
    axes.set_ylim(4.5, -0.5)
    axes.figure.supxlabel("Gain in CRPS on held-out actions: blue helps, grey ties, red hurts", size="medium")


def main() -> None:
    plt.rcParams.update(
        {"font.size": 9, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False}
    )
    found = reports()
    for chart, report in [(benchmark, families(found)), (study, found["study"])]:
        chart(report)
        plt.savefig(HERE / f"{chart.__name__}.png", dpi=150)


if __name__ == "__main__":
    main()
