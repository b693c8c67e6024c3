"""Remakes the charts of the published results. Needs matplotlib, and `elsewise` on the path."""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "results"))

from publish import Json, held_out, reports, sights  # noqa: E402

BLUE, GREY, RED, BAND = "#1f5fbf", "#8a8f98", "#c2410c", "#e3f1e6"


def panels(count: int, height: float, **options: Any) -> Any:
    return plt.subplots(1, count, figsize=(9, height), layout="constrained", **options)[1]


def benchmark(report: Json) -> None:
    models = sights(report)
    oracle = models.pop("oracle")
    for axes, region in zip(panels(2, 2.8, sharey=True, sharex=True), ["inside", "outside"], strict=True):
        ends = [oracle[sight]["scores"][region]["crps"] for sight in ["informed", "blind"]]
        axes.axvspan(*ends, color=BAND, label="between the oracles")
        blind, informed = (
            [rows[sight]["scores"][region]["crps"] for rows in models.values()]
            for sight in ["blind", "informed"]
        )
        axes.hlines(list(models), informed, blind, color=GREY)
        axes.plot(blind, list(models), "o", color=GREY, label="blind")
        axes.plot(informed, list(models), "o", color=BLUE, label="informed")
        axes.set(title=f"{region.capitalize()} the support", xlabel="CRPS; lower is better")
    axes.set_ylim(len(models) - 0.5, -0.5)
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)


def sweep(report: Json) -> None:
    left, right = panels(2, 2.6)
    points = report["sweep"]
    sizes = [point["latent_dim"] for point in points]
    left.plot(sizes, [point["validation_log_likelihood"] for point in points], "o-", color=BLUE)
    left.set_title("Validation log-likelihood; higher is better")
    for region, colour in {"inside": BLUE, "outside": GREY}.items():
        right.plot(
            sizes, [point["scores"][region]["crps"] for point in points], "o-", color=colour, label=region
        )
    right.set_title("Informed CRPS; lower is better")
    right.legend(frameon=False)
    for axes in (left, right):
        axes.set_xscale("log", base=2)
        axes.set_xticks(sizes, labels=sizes)
        axes.set_xlabel("Size of the state, d")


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
    for chart, report in zip([sweep, benchmark, study], reports(), strict=True):
        chart(report)
        plt.savefig(HERE / f"{chart.__name__}.png", dpi=150)


if __name__ == "__main__":
    main()
