"""Of real tables."""

from math import sqrt
from statistics import fmean, geometric_mean

from .stored import Json, Rows, measured

# The NLL and the RMSE of NGBoost, a deep ensemble and WGBoost, from Table 1 of Matsubara (2024).
PUBLISHED = {
    "concrete": ["3.04, 5.06", "3.06, 6.03", "2.83, 4.15"],
    "energy": ["0.60, 0.46", "1.38, 2.09", "0.53, 0.42"],
    "kin8nm": ["-0.49, 0.16", "-1.20, 0.09", "-0.44, 0.15"],
    "power": ["2.79, 3.79", "2.79, 4.11", "2.60, 3.19"],
    "wine_red": ["0.91, 0.63", "0.94, 0.64", "0.95, 0.61"],
    "yacht": ["0.20, 0.50", "1.18, 1.58", "0.16, 0.48"],
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def with_interval(found: Json) -> str:
    if not found["interval"]:
        return f"no answer: `{found['withheld']}`"
    low, high = map(figure, found["interval"])
    return f"{figure(found['estimate'])} ({low} to {high})"


def real_studies() -> Rows:
    yield ["Study", "Estimate (95% interval)", "Imbalance"]
    for name, found in measured("accuracy/real-studies").items():
        yield [name, with_interval(found), ", ".join(f"{one:.2f}" for one in found.get("imbalances", []))]


def real_tables() -> Rows:
    training, twins = (measured("accuracy/real-tables")[name] for name in ["lalonde", "twins"])
    plain = f"the randomised difference of means is {figure(training['difference'])}"
    scores = f"a Brier score of {twins['whatif']:.4f} for `whatif`, and {twins['predict']:.4f} for `predict`"
    yield ["Table", "Question", "Result"]
    yield [
        "LaLonde",
        "The effect of job training on earnings, in dollars",
        f"{with_interval(training)}; {plain}",
    ]
    yield [
        "Twins",
        "One twin's death, given the other's",
        f"{scores}; the gap's error is {twins['error']:.4f}",
    ]


def repeated_measures() -> Rows:
    ways = {
        "predict": "`predict`",
        "whatif": "`whatif`, default shares",
        "calibrated": "`whatif`, calibrated",
    }
    yield ["Panel", *ways.values(), "Calibrated shared, noise, reach"]
    for name, words in {"alcohol": "Drinks at 17 prices", "cells": "Cell growth at 8 doses"}.items():
        found = measured("accuracy/real-tables")[name]
        scores = (f"{figure(found[way][0])}, {found[way][1]:.1%}" for way in ways)
        yield [words, *scores, ", ".join(f"{share:.2f}" for share in found["shares"])]


def several_records() -> Rows:
    panels = measured("accuracy/several-records")
    yield ["Panel", "Ratio", "90% intervals cover", "Given one record only"]
    for name, found in panels.items():
        ratio = f"{found['ratio']:.2f} ± {found['error']:.2f}"
        yield [name, ratio, f"{found['all covers']:.1%}", f"{found['one covers']:.1%}"]
    ratios = [found["ratio"] for found in panels.values()]
    yield ["Geometric mean", f"{geometric_mean(ratios):.2f}", "", ""]
    yield ["That of the last four", f"{geometric_mean(ratios[-4:]):.2f}", "", ""]


def regression() -> Rows:
    yield ["Table", "elsewise", "Its 90% interval covers", "NGBoost", "Deep ensemble", "WGBoost"]
    for name, published in PUBLISHED.items():
        nll, rmse, covered = (
            measured("accuracy/regression")[name][key] for key in ["nll", "rmse", "coverage"]
        )
        ours = f"{nll['mean']:.2f} ± {nll['sem']:.2f}, {rmse['mean']:.3f} ± {rmse['sem']:.3f}"
        yield [name.replace("wine_red", "red wine"), ours, f"{covered['mean']:.0%}", *published]


def mailing() -> Rows:
    rows = [row for split in measured("accuracy/mailing").values() for row in split]
    yield ["Mailing", "elsewise", "grf", "The standard error of one area"]
    for mail, words in {"mens": "Men's", "womens": "Women's"}.items():
        own = [row for row in rows if row["mail"] == mail]
        areas = (fmean(row["area"] for row in own if row["ranking"] == tool) for tool in ["elsewise", "grf"])
        error = sqrt(fmean(row["error"] ** 2 for row in own))
        yield [words, *(f"{area:.2f}" for area in areas), f"{error:.2f}"]


def tables() -> dict[str, Rows]:
    every = [real_studies, real_tables, repeated_measures, several_records, regression, mailing]
    return {table.__name__: table() for table in every}
