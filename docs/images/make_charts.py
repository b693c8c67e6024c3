"""Remakes the charts of the published results. Needs matplotlib, and `elsewise` on the path."""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "results"))

from tables.stored import Json, bench  # noqa: E402
from tables.studies import held_out  # noqa: E402

BLUE, GREY, RED, BAND = "#1f5fbf", "#8a8f98", "#c2410c", "#e3f1e6"


def panels(count: int, height: float, **options: Any) -> Any:
    return plt.subplots(1, count, figsize=(9, height), layout="constrained", **options)[1]


def benchmark(report: Json) -> None:
    endpoints = {"CRPS, inside": ("crps", "inside"), "Variogram score": ("variogram", "all")}
    for axes, (title, (score, region)) in zip(panels(2, 2.8, sharey=True), endpoints.items(), strict=True):
        here = [one for one in report["comparisons"] if one["endpoint"] == {"score": score, "region": region}]
        axes.axvspan(-here[0]["least"], here[0]["least"], color=BAND)
        axes.axvline(0, color=GREY, linewidth=0.6)
        for one in sorted(here, key=lambda one: one["rival"]):
            axes.errorbar(
                one["mean"], one["rival"], xerr=one["mean"] - one["lower_bound"], fmt="o", color=BLUE
            )
        axes.set_title(title)
    axes.invert_yaxis()
    axes.figure.supxlabel("The candidate's lead, Δ. Green is too small to matter", size="medium")


def ceiling(findings: Json) -> None:
    noises = sorted({one["view_noise"] for one in findings["families"]})
    leads = [
        ("over_kernels", "over kernels on the actions", GREY),
        ("over_stateless", "over all rivals with no state", BLUE),
        ("over_all", "over all rivals", RED),
    ]
    for axes, noise in zip(panels(len(noises), 3.0, sharey=True), noises, strict=True):
        families = [one for one in findings["families"] if one["view_noise"] == noise]
        ranks = [one["rank"] for one in families]
        axes.fill_between(
            ranks, [2 * one["threshold"] for one in families], color=BAND, label="too little to win"
        )
        for key, label, colour in leads:
            axes.plot(
                ranks, [one[key]["mean"] for one in families], "o-", color=colour, markersize=3, label=label
            )
        axes.set(xscale="log", ylim=(-0.005, 0.16), title=f"Noise of {noise:g} on the evidence")
        axes.set_xticks([1, 2, 4, 8, 16, 24], ["1", "2", "4", "8", "16", "24"])
        axes.minorticks_off()
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    axes.figure.supxlabel("The world's rank. The gate on rank asks for 24", size="medium")
    axes.figure.supylabel("The oracle's Δ in CRPS", size="medium")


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
    for chart, report in [
        (benchmark, bench("report", "unit-state/sealed")),
        (ceiling, bench("ceiling", "ceiling")),
        (study, bench("study", "study")),
    ]:
        chart(report)
        plt.savefig(HERE / f"{chart.__name__}.png", dpi=150)


if __name__ == "__main__":
    main()
