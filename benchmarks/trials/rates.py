"""Simulations that count false alarms, and detections. Each gives some numbers, which are averaged."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from designs import HAZARDS, TRIAL, coin, with_a_marginal_ratio
from numpy.random import Generator

import elsewise

Rate = Callable[[Generator], dict[str, float]]
RATES: dict[str, Rate] = {}


def rate(count: Rate) -> Rate:
    RATES[count.__name__] = count
    return count


def study(table: pd.DataFrame, **options: Any) -> Any:
    return elsewise.estimate(table, **{"outcome": "y", "action": "a", "threads": 1} | options)


def is_below(p_value: float | None) -> float:
    return float(p_value is not None and p_value < 0.05)


@rate
def family_of_30_tests(rng: Generator) -> dict[str, float]:
    """Ten related outcomes of three kinds, by three arms and a control. Nothing has an effect."""
    x = rng.normal(size=2000)
    shared = x + rng.normal(size=2000)
    kinds = [lambda z: z, lambda z: 1 * (z > 1.5), lambda z: np.exp(0.4 * z)]
    outcomes = {f"y{at}": kinds[at % 3](shared + rng.normal(size=2000)) for at in range(10)}
    table = pd.DataFrame(outcomes | {"x": x, "a": rng.integers(4, size=2000)})
    averages = study(table, outcome=list(outcomes), **TRIAL).averages
    return {key: max(is_below(one[key]) for one in averages) for key in ("p_adjusted", "p_value")}


def at_50_looks(table: pd.DataFrame) -> dict[str, float]:
    looks = [table[: len(table) * look // 50] for look in range(1, 51)]
    found = [study(seen, sequential=True, evidence=[], **TRIAL).averages[0] for seen in looks]
    ends = [(found[at], study(looks[at], evidence=[], **TRIAL).averages[0]) for at in (0, -1)]
    first, last = (np.ptp(own["interval"]) / np.ptp(usual["interval"]) for own, usual in ends)
    given = [one for one in found if one["interval"]]
    return {
        "sequential": max(is_below(one["p_value"]) for one in given),
        "usual": max(float(abs(one["estimate"]) > 1.96 * one["standard_error"]) for one in given),
        "width_at_first": float(first),
        "width_at_last": float(last),
    }


@rate
def looks_at_a_mean(rng: Generator) -> dict[str, float]:
    return at_50_looks(pd.DataFrame({"a": coin(rng, 0.5, 5000), "y": rng.exponential(size=5000)}))


@rate
def interaction_of_none(rng: Generator) -> dict[str, float]:
    """Schools are randomised, and each has pupils of every group."""
    school = np.repeat(np.arange(60), 20)
    a, group = coin(rng, 0.5, 60)[school], rng.integers(3, size=1200)
    y = a + group + rng.normal(size=60)[school] + rng.normal(size=1200)
    table = pd.DataFrame({"school": school, "g": group, "a": a, "y": y})
    return {
        "p_value": is_below(
            study(table, by="g", cluster="school", evidence=[], **TRIAL).interactions[0]["p_value"]
        )
    }


@rate
def hazards_that_cross(rng: Generator) -> dict[str, float]:
    table = with_a_marginal_ratio(rng, 600, False)
    own = (rng.exponential(size=600) / np.where(table.a == 1, 0.04, 0.2)) ** np.where(table.a == 1, 0.5, 1)
    table = table[["a"]].assign(y=np.minimum(own, 9), ending=1 * (own < 9))
    return {"withheld": float(study(table, **HAZARDS, **TRIAL).averages[0]["withheld"] is not None)}


def measured_twice(rng: Generator, rows: int) -> pd.DataFrame:
    x = rng.normal(size=(rows, 4))
    return pd.DataFrame(x, columns=[*"pqrs"]).assign(y=x[:, 0] + 0.4 * x[:, 1] + 0.7 * rng.normal(size=rows))


def in_schools(rng: Generator, schools: int) -> pd.DataFrame:
    school = np.repeat(np.arange(schools), 25)
    x = rng.normal(size=len(school))
    y = x + 0.4 * rng.normal(size=schools)[school] + rng.normal(size=len(school))
    return pd.DataFrame({"school": school, "x": x, "y": y})


@cache
def plan(kind: str, past: int) -> Any:
    """Each of twenty tables of past units gives a plan of its own."""
    rng = np.random.default_rng(past)
    if kind == "measured":
        return elsewise.power(measured_twice(rng, 3000), outcome="y", effect=0.2, threads=1)
    if kind == "schools":
        return elsewise.power(in_schools(rng, 200), outcome="y", cluster="school", rows=750, threads=1)
    table = pd.DataFrame({"y": coin(rng, 0.05, 30_000)})
    return elsewise.power(table, outcome="y", effect=0.02, split={0: 80, 1: 20}, power=0.9, threads=1)


def detected(table: pd.DataFrame, promised: Any, **options: Any) -> dict[str, float]:
    return {
        "detected": is_below(study(table, **TRIAL, **options).averages[0]["p_value"]),
        "promised": promised.power,
    }


@rate
def power_with_evidence(rng: Generator) -> dict[str, float]:
    promised = plan("measured", int(rng.integers(20)))
    table = measured_twice(rng, promised.rows).assign(a=coin(rng, 0.5, promised.rows))
    return detected(table.assign(y=table.y + 0.2 * table.a), promised)


@rate
def power_with_clusters(rng: Generator) -> dict[str, float]:
    promised = plan("schools", int(rng.integers(20)))
    table = in_schools(rng, promised.clusters)
    a = rng.permutation(np.arange(promised.clusters) % 2)[table.school]
    return detected(table.assign(a=a, y=table.y + promised.detectable * a), promised, cluster="school")


@rate
def power_of_a_rare_event_in_uneven_arms(rng: Generator) -> dict[str, float]:
    promised = plan("rare", int(rng.integers(20)))
    a = coin(rng, 0.2, promised.rows)
    return detected(pd.DataFrame({"a": a, "y": coin(rng, 0.05 + 0.02 * a, len(a))}), promised)
