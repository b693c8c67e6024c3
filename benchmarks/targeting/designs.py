"""Simulated studies that know every unit's mean under every action. The action is `a`, the outcome `y`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Study:
    table: pd.DataFrame
    mean: Callable[[ArrayLike], Floats]
    """Each unit's mean outcome under an action."""
    drivers: Sequence[str] = ()
    actions: Sequence[float] = (0, 1)
    """Heterogeneity is asked between the first and the last."""
    design: str = ""
    policy: str = "--budget 20%"


Design = Callable[[Generator], Study]


def frame(x: Floats, a: ArrayLike, y: ArrayLike, **columns: ArrayLike) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(a=a, y=y, **columns)


def coins(rng: Generator, chances: Floats) -> Floats:
    return (rng.random(len(chances)) < chances).astype(float)


def two_arms(
    rng: Generator, x: Floats, log_odds: ArrayLike, baseline: Floats, effect: ArrayLike, *drivers: str
) -> Study:
    a = coins(rng, expit(log_odds + np.zeros(len(x))))
    y = baseline + a * effect + rng.normal(size=len(x))
    return Study(frame(x, a, y), lambda action: baseline + action * np.asarray(effect), drivers)


def bent(x: Floats) -> Floats:
    return x[:, 0] + np.sin(2 * x[:, 1]) + 0.5 * x[:, 2] * x[:, 3]


def no_effect(rng: Generator) -> Study:
    x = rng.normal(size=(800, 8))
    return Study(**vars(two_arms(rng, x, 0, bent(x), 0)) | {"policy": ""})


def no_effect_confounded(rng: Generator) -> Study:
    x = rng.normal(size=(1000, 6))
    return two_arms(rng, x, 0.7 * bent(x), bent(x), 0)


def no_effect_five_arms(rng: Generator) -> Study:
    x, a = rng.normal(size=(1000, 8)), rng.integers(5, size=1000)
    table = frame(x, a, bent(x) + rng.normal(size=1000))
    return Study(table, lambda _: bent(x), actions=range(5), policy="")


def no_effect_look_alikes(rng: Generator) -> Study:
    """Six yes/no columns and a 0/1 outcome, with no id, in a file that is sorted by the outcome."""
    x, a = rng.integers(2, size=(2000, 6)).astype(float), rng.integers(2, size=2000)
    chance = expit(x[:, 0] + x[:, 1] * x[:, 2] - 1.5)
    order = np.argsort(y := coins(rng, chance), kind="stable")
    return Study(frame(x, a, y).iloc[order], lambda _: chance[order])


def no_effect_tree(rng: Generator) -> Study:
    x = rng.normal(size=(600, 5))
    return Study(**vars(two_arms(rng, x, 0.5 * x[:, 0], bent(x), 0)) | {"policy": "--depth 2"})


def constant_confounded(rng: Generator) -> Study:
    x = rng.normal(size=(1500, 10))
    return two_arms(rng, x, 0.8 * x[:, 0] + 0.5 * np.abs(x[:, 1]) - 0.4, 2 * x[:, 0] + x[:, 1] ** 2, 1)


def constant_wide(rng: Generator) -> Study:
    x = rng.normal(size=(500, 40))
    return two_arms(rng, x, 0.3 * x[:, :4].sum(1), 0.5 * x[:, :4].sum(1), 0.5)


def constant_skewed(rng: Generator) -> Study:
    """A fifth are treated, and the noise is skewed and grows with a column."""
    x = rng.normal(size=(1000, 5))
    a, noise = coins(rng, expit(0.5 * x[:, 0] - 1.4)), rng.lognormal(0, 0.9, 1000) - np.exp(0.405)
    table = frame(
        x, a, x[:, 0] + 0.5 * a + np.exp(0.4 * x[:, 1]) * noise, shop=rng.choice(list("abcdef"), 1000)
    )
    return Study(table, lambda action: x[:, 0] + 0.5 * np.asarray(action))


def constant_clusters(rng: Generator) -> Study:
    """Sixty schools got their action as a whole, and two columns describe the school."""
    x, school = rng.normal(size=(900, 5)), np.arange(900) // 15
    x[:, :2] = rng.normal(size=(60, 2))[school]
    a, baseline = (rng.permutation(60) % 2)[school], x[:, 0] + x[:, 2]
    y = baseline + 0.5 * a + 0.6 * rng.normal(size=60)[school] + rng.normal(size=900)
    table = frame(x, a, y, school=school)
    return Study(table, lambda action: baseline + 0.5 * np.asarray(action), design="--cluster school")


def constant_dose(rng: Generator) -> Study:
    x = rng.normal(size=(1000, 5))
    a = 0.4 * x[:, 0] + rng.normal(size=1000)

    def mean(dose: ArrayLike) -> Floats:
        return bent(x) + np.tanh(dose)

    return Study(frame(x, a, mean(a) + rng.normal(size=1000)), mean, actions=(-0.8, 0, 0.8))


def step_and_slope(rng: Generator) -> Study:
    """Each is as large as the noise."""
    x = rng.normal(size=(5000, 10))
    return two_arms(rng, x, 0, bent(x[:, 2:]), (x[:, 0] > 0) + x[:, 1], "x0", "x1")


def gentle_slope(rng: Generator) -> Study:
    x = rng.normal(size=(1500, 8))
    return two_arms(rng, x, 0.6 * x[:, 0], bent(x), 0.3 + 0.4 * x[:, 4], "x4")


def two_ramps(rng: Generator) -> Study:
    x = rng.random((2000, 6))
    effect = (1 + expit(20 * (x[:, 0] - 1 / 3))) * (1 + expit(20 * (x[:, 1] - 1 / 3)))
    return two_arms(rng, x, 2 * x[:, 2] - 1, 2 * x[:, 2], effect - 2, "x0", "x1")


def product(rng: Generator) -> Study:
    """Neither column matters alone."""
    x = rng.normal(size=(2000, 6))
    study = two_arms(rng, x, 0.5 * x[:, 2], x[:, 2] + np.abs(x[:, 3]), 0.7 * x[:, 0] * x[:, 1], "x0", "x1")
    return Study(**vars(study) | {"policy": ""})


def segments(rng: Generator) -> Study:
    """A weighted survey, judged as a tree."""
    x, region = rng.normal(size=(2000, 4)), rng.integers(6, size=2000)
    effect = np.where(region < 2, 0.8, -0.2) + 0.6 * (x[:, 0] > 0.5)
    study = two_arms(rng, x, 0.4 * x[:, 1], bent(x), effect)
    table = study.table.assign(region=np.array(list("abcdef"))[region], w=0.5 + 2 * expit(2 * x[:, 0]))
    return Study(table, study.mean, ("region", "x0"), design="--weight w", policy="--depth 2")


def visits(rng: Generator) -> Study:
    x, a = rng.normal(size=(4000, 5)), rng.integers(2, size=4000)

    def mean(action: ArrayLike) -> Floats:
        return expit(0.4 * x[:, 1] - 1.5 + np.asarray(action) * (0.3 + 0.6 * x[:, 0]))

    return Study(frame(x, a, coins(rng, mean(a))), mean, ["x0"], design="--randomised")


def three_arms(rng: Generator) -> Study:
    x, a = rng.normal(size=(2000, 6)), rng.integers(3, size=2000)

    def mean(action: ArrayLike) -> Floats:
        return bent(x) + np.equal(action, 1) * 0.6 * x[:, 4] + np.equal(action, 2) * (np.abs(x[:, 5]) - 0.6)

    return Study(frame(x, a, mean(a) + rng.normal(size=2000)), mean, ["x5"], range(3), policy="")


def own_best_dose(rng: Generator) -> Study:
    """Each unit's curve has a peak of its own."""
    x = rng.normal(size=(2000, 5))
    a = 0.3 * x[:, 1] + rng.uniform(-2, 2, 2000)

    def mean(dose: ArrayLike) -> Floats:
        return x[:, 1] + 2 * np.exp(-0.5 * (dose - 0.7 * x[:, 0]) ** 2)

    table = frame(x, a, mean(a) + rng.normal(size=2000))
    return Study(table, mean, ["x0"], (-1, -0.5, 0, 0.5, 1), policy="")


CONSTANT: list[Design] = [
    no_effect,
    no_effect_confounded,
    no_effect_five_arms,
    no_effect_look_alikes,
    no_effect_tree,
    constant_confounded,
    constant_wide,
    constant_skewed,
    constant_clusters,
    constant_dose,
]
VARYING: list[Design] = [
    step_and_slope,
    gentle_slope,
    two_ramps,
    product,
    segments,
    visits,
    three_arms,
    own_best_dose,
]
