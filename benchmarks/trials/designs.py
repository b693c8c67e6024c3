"""Simulated experiments and trials. Each gives a table, the options of `estimate`, and the truth.

A truth that has no closed form is that of two million units, whose own error is negligible.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

Array = NDArray[Any]
MANY = 2_000_000
TRIAL = {"randomised": True}


@dataclass(frozen=True)
class Case:
    table: pd.DataFrame
    truth: float
    options: dict[str, Any] = field(default_factory=dict)
    # Which of the study's averages it is, and which of its figures.
    average: int = 0
    figure: str | None = None


Design = Callable[[Generator], Case]
DESIGNS: dict[str, Design] = {}


def design(make: Design) -> Design:
    DESIGNS[make.__name__] = make
    return make


def coin(rng: Generator, chance: Any, rows: int) -> Array:
    return (rng.random(rows) < chance).astype(int)


def spenders(rng: Generator, rows: int, share: float) -> pd.DataFrame:
    """Spending is skewed and mostly zero, and follows last month's. The action adds a fifth to it."""
    habit = rng.normal(size=rows)
    a = coin(rng, share, rows)
    before, after = (
        coin(rng, expit(habit - 2), rows) * np.exp(0.5 * habit + 0.7 * rng.normal(size=rows)) for _ in "12"
    )
    return pd.DataFrame({"before": before, "a": a, "y": after * (1 + 0.2 * a)})


@design
def lift_of_spending(rng: Generator) -> Case:
    return Case(spenders(rng, 4000, 0.5), 0.2, TRIAL, figure="lift")


@design
def lift_in_a_small_arm(rng: Generator) -> Case:
    return Case(spenders(rng, 6000, 0.1), 0.2, TRIAL, figure="lift")


@design
def earlier_measure_with_wild_values(rng: Generator) -> Case:
    before = np.exp(1.5 * rng.normal(size=2000))
    a = coin(rng, 0.3, 2000)
    y = before + 0.3 * a + np.sqrt(before) * rng.normal(size=2000)
    return Case(pd.DataFrame({"before": before, "a": a, "y": y}), 0.3, TRIAL | {"trust": "before"})


def clickers(rng: Generator, rows: int, is_confounded: bool) -> pd.DataFrame:
    x = rng.normal(size=rows)
    a = coin(rng, expit(0.7 * x) if is_confounded else 0.5, rows)
    views = rng.poisson(4 * np.exp(0.4 * x) * (1 + 0.3 * a))
    clicks = rng.binomial(views, rng.beta(2, 6, rows) * (1 + 0.1 * a) * 0.9)
    return pd.DataFrame({"x": x, "a": a, "views": views, "clicks": clicks})


@design
def ratio_of_sums(rng: Generator) -> Case:
    return Case(clickers(rng, 1500, False), 0.0225, TRIAL | {"outcome": "clicks/views"})


@design
def ratio_of_sums_confounded(rng: Generator) -> Case:
    return Case(clickers(rng, 1500, True), 0.0225, {"outcome": "clicks/views"})


@cache
def marginal_odds_ratio(base: float) -> float:
    x = np.random.default_rng(0).normal(size=MANY)
    return float(np.exp(logit(expit(base + x + 0.7).mean()) - logit(expit(base + x).mean())))


def of_odds(rng: Generator, rows: int, base: float, is_confounded: bool) -> Case:
    x = rng.normal(size=rows)
    a = coin(rng, expit(0.8 * x) if is_confounded else 0.5, rows)
    table = pd.DataFrame({"x": x, "a": a, "y": coin(rng, expit(base + x + 0.7 * a), rows)})
    return Case(table, marginal_odds_ratio(base), {"odds_ratio": True, "randomised": not is_confounded})


@design
def odds_ratio(rng: Generator) -> Case:
    return of_odds(rng, 1000, -0.5, False)


@design
def odds_ratio_of_few_events(rng: Generator) -> Case:
    return of_odds(rng, 800, -3.8, False)


@design
def odds_ratio_confounded(rng: Generator) -> Case:
    return of_odds(rng, 1000, -1, True)


@design
def counted_rows(rng: Generator) -> Case:
    cells = pd.DataFrame([(a, x) for a in (0, 1) for x in range(3)], columns=["a", "x"])
    units = rng.multinomial(3_000_000, np.full(6, 1 / 6))
    events = rng.binomial(units, 0.01 + 0.02 * cells.x + 0.001 * cells.a)
    table = pd.concat([cells.assign(y=1, n=events), cells.assign(y=0, n=units - events)])
    return Case(table, 0.001, {"count": "n", "split": "equal"})


def in_blocks(rng: Generator, sizes: list[int], shares: Array) -> Case:
    stratum = np.repeat(np.arange(len(sizes)), sizes)
    a = np.concatenate(
        [
            rng.permutation(np.arange(size) < round(size * share))
            for size, share in zip(sizes, shares, strict=True)
        ]
    )
    level = np.linspace(-2, 2, len(sizes))[stratum]
    y = 3 * level + a * 0.5 + rng.normal(size=len(a)) * (1 + 0.5 * a)
    table = pd.DataFrame({"stratum": stratum, "a": a.astype(int), "y": y})
    return Case(table, 0.5, TRIAL | {"strata": "stratum", "evidence": []})


@design
def strata_with_their_own_splits(rng: Generator) -> Case:
    return in_blocks(rng, [40, 100, 60, 200], np.array([0.2, 0.4, 0.5, 0.8]))


@design
def matched_pairs(rng: Generator) -> Case:
    return in_blocks(rng, [2] * 30, np.full(30, 0.5))


@design
def blocks_of_mixed_sizes(rng: Generator) -> Case:
    return in_blocks(rng, [2, 3, 4, 6, 8] * 6, np.full(30, 0.5))


@design
def survey_in_strata(rng: Generator) -> Case:
    area = np.repeat(np.arange(48), 30)
    level = np.linspace(-1, 1, 16)[area // 3]
    x = rng.normal(size=len(area))
    a = coin(rng, expit(0.5 * x + 0.5 * level), len(area))
    y = x + level + a * (1 + level + 0.4 * rng.normal(size=48)[area]) + rng.normal(size=len(area))
    weight = np.exp(0.5 * level)
    table = pd.DataFrame({"stratum": area // 3, "area": area % 3, "w": weight, "x": x, "a": a, "y": y})
    truth = float(np.average(1 + level, weights=weight))
    return Case(table, truth, {"strata": "stratum", "cluster": "area", "weight": "w"})


@design
def two_way_clusters(rng: Generator) -> Case:
    user, item = (rng.integers(count, size=4000) for count in (120, 50))
    a = coin(rng, 0.5, 120)[user]
    y = rng.normal(size=120)[user] + a * (0.5 + rng.normal(size=50)[item]) + rng.normal(size=4000)
    table = pd.DataFrame({"user": user, "item": item, "a": a, "y": y})
    return Case(table, 0.5, TRIAL | {"cluster": ["user", "item"]})


@design
def subgroup(rng: Generator) -> Case:
    x, a = rng.normal(size=1200), coin(rng, 0.5, 1200)
    group = coin(rng, expit(x - 1.5), 1200)
    table = pd.DataFrame({"x": x, "g": group, "a": a, "y": x + a * group + rng.normal(size=1200)})
    return Case(table, 1.0, TRIAL | {"by": "g"}, average=2)


def lifetimes(rng: Generator, x: Array, a: Any) -> tuple[Array, Array]:
    """The times of the cause, and of one that competes."""
    of_cause = (rng.exponential(size=len(x)) / (0.08 * np.exp(0.7 * x - 0.5 * a))) ** (1 / 1.3)
    return of_cause, rng.exponential(size=len(x)) / (0.06 * np.exp(0.4 * x + 0.3 * a))


@cache
def true_chances(competes: bool) -> tuple[float, float]:
    """Of the cause by the time 5, in each arm."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=MANY)
    first, second = (
        float(np.mean((own <= 5) & ((own < other) | (not competes))))
        for own, other in (lifetimes(rng, x, a) for a in (0, 1))
    )
    return first, second


def followed(
    rng: Generator, rows: int, *, confounded: bool = False, competes: bool = False, late: float | None = None
) -> pd.DataFrame:
    """Where it is `confounded`, the evidence drives censoring too. `late` is its pull on a delayed entry."""
    x = rng.normal(size=rows)
    a = coin(rng, expit(0.7 * x) if confounded else 0.5, rows)
    own, other = lifetimes(rng, x, a)
    other = other if competes else np.full(rows, np.inf)
    entry = (
        np.zeros(rows)
        if late is None
        else coin(rng, 0.7, rows) * 4 * expit(late * x + rng.logistic(size=rows))
    )
    censoring = np.minimum(entry + rng.exponential(size=rows) / (0.08 * np.exp(0.7 * x * confounded)), 9)
    ending = np.argmin([censoring, own, other], axis=0)
    table = pd.DataFrame(
        {"x": x, "z": rng.normal(size=rows), "a": a, "y": np.min([censoring, own, other], axis=0)}
    )
    table["ending"] = ending
    return table if late is None else table.assign(entry=entry)[entry < table.y]


def at_five(rng: Generator, rows: int, **kind: Any) -> Case:
    competes = kind.get("competes", False)
    first, second = true_chances(competes)
    options: dict[str, Any] = {"observed": "ending", "at": 5, "randomised": not kind.get("confounded")}
    options |= {"cause": 1} if competes else {}
    options |= {"entry": "entry"} if "late" in kind else {}
    return Case(followed(rng, rows, **kind), second - first if competes else first - second, options)


@design
def survival_at_a_time(rng: Generator) -> Case:
    return at_five(rng, 400)


@design
def survival_of_one_arm(rng: Generator) -> Case:
    case = at_five(rng, 150)
    return Case(case.table, 1 - true_chances(False)[1], case.options, figure="mean")


@design
def survival_band(rng: Generator) -> Case:
    a = coin(rng, 0.5, 600)
    own, censoring = rng.exponential(size=600) / 0.2, rng.uniform(0, 12, 600)
    table = pd.DataFrame({"a": a, "y": np.minimum(own, censoring), "ending": (own < censoring).astype(int)})
    return Case(table, 0.2, TRIAL | {"observed": "ending", "at": 5}, figure="band")


@design
def survival_confounded(rng: Generator) -> Case:
    return at_five(rng, 800, confounded=True)


@design
def competing_causes(rng: Generator) -> Case:
    return at_five(rng, 500, competes=True)


@design
def competing_causes_confounded(rng: Generator) -> Case:
    return at_five(rng, 800, competes=True, confounded=True)


@design
def delayed_entry(rng: Generator) -> Case:
    return at_five(rng, 800, late=0)


@design
def delayed_entry_confounded(rng: Generator) -> Case:
    return at_five(rng, 1000, late=0.7, confounded=True)


def with_a_marginal_ratio(rng: Generator, rows: int, is_confounded: bool) -> pd.DataFrame:
    """The population's hazards are 0.15 and 0.6 times that, and the evidence goes with a unit's rank."""
    x = rng.normal(size=rows)
    a = coin(rng, expit(0.7 * x) if is_confounded else 0.5, rows)
    rank = 0.6 * x + 0.8 * rng.normal(size=rows)
    own = -np.log(ndtr(rank)) / (0.15 * 0.6**a)
    censoring = np.minimum(rng.exponential(size=rows) / (0.08 * np.exp(0.5 * x * is_confounded)), 9)
    return pd.DataFrame(
        {"x": x, "a": a, "y": np.minimum(own, censoring), "ending": (own < censoring).astype(int)}
    )


HAZARDS = {"observed": "ending", "hazard_ratio": True}


@design
def hazard_ratio(rng: Generator) -> Case:
    return Case(with_a_marginal_ratio(rng, 400, False), 0.6, HAZARDS | TRIAL)


@design
def hazard_ratio_in_whole_years(rng: Generator) -> Case:
    table = with_a_marginal_ratio(rng, 1500, False)
    # A row that is censored during a year is known to have lasted only the years before.
    table["y"] = np.where(table.ending == 1, np.ceil(table.y), np.floor(table.y))
    return Case(table, 0.6, HAZARDS | TRIAL)


@design
def hazard_ratio_confounded(rng: Generator) -> Case:
    return Case(with_a_marginal_ratio(rng, 800, True), 0.6, HAZARDS)


@design
def hazard_ratio_in_a_subgroup(rng: Generator) -> Case:
    table = with_a_marginal_ratio(rng, 800, False).assign(g=coin(rng, 0.3, 800))
    return Case(table, 0.6, HAZARDS | TRIAL | {"by": "g"}, average=2)


@cache
def ratio_of_always_to_never() -> float:
    """Cox's, between the two arms of the population below, when both are followed to the time 8."""
    risks = np.exp(0.5 * np.random.default_rng(0).normal(size=20_000))
    times = np.linspace(0, 8, 200)[:, None]
    lasting = [np.exp(-rate * risks * times).mean(axis=1) for rate in (0.1, 0.06)]
    events = [-np.diff(one) for one in lasting]

    def score(ratio: float) -> float:
        share = ratio * lasting[1][1:] / (lasting[0][1:] + ratio * lasting[1][1:])
        return float(np.sum(events[1] - (events[0] + events[1]) * share))

    return float(brentq(score, 0.1, 2))


@design
def action_that_starts_during_follow_up(rng: Generator) -> Case:
    x = rng.normal(size=1200)
    risk = np.exp(0.5 * x)
    start = rng.exponential(size=1200) / (0.2 * np.exp(0.5 * x))
    untreated = rng.exponential(size=1200) / (0.1 * risk)
    own = np.where(untreated < start, untreated, start + rng.exponential(size=1200) / (0.06 * risk))
    stop = np.minimum(own, 8)
    units = pd.DataFrame({"id": np.arange(1200), "x": x})
    before = units.assign(a=0, entry=0.0, y=np.minimum(start, stop), ending=(own <= np.minimum(start, 8)) * 1)
    after = units.assign(a=1, entry=start, y=stop, ending=(own <= 8) * 1)[start < stop]
    return Case(
        pd.concat([before, after]), ratio_of_always_to_never(), HAZARDS | {"id": "id", "entry": "entry"}
    )
