"""Simulated studies whose average effect is known. The action is `a` and the outcome `y`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]

# Equally likely values of a standard normal, over which a truth is averaged.
NORMAL = np.random.default_rng(0).normal(size=1_000_000)


@dataclass(frozen=True)
class Study:
    table: pd.DataFrame
    truth: float
    design: str = ""
    question: str = "--from a=0 --to a=1"


Design = Callable[[Generator], Study]


def frame(x: Floats, **columns: object) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(**columns)


def coins(rng: Generator, chances: Floats) -> Floats:
    return (rng.random(len(chances)) < chances).astype(float)


def placebo(rng: Generator) -> Study:
    """No effect, and a bent baseline that drives the action."""
    x = rng.normal(size=(600, 6))
    baseline = x[:, 0] + np.abs(x[:, 1]) + 0.5 * x[:, 2]
    a = coins(rng, expit(0.8 * (baseline - 0.8)))
    return Study(frame(x, a=a, y=baseline + rng.normal(size=600)), 0)


def tiny_trial(rng: Generator) -> Study:
    """24 rows with heavy tails."""
    x, a = rng.normal(size=(24, 2)), rng.permutation(24) % 2
    return Study(frame(x, a=a, y=x[:, 0] + a + rng.standard_t(4, 24)), 1, "--randomised")


def rare_events(rng: Generator) -> Study:
    """About two events in one arm of 100, and five in the other of 500."""
    x, a = rng.normal(size=(600, 3)), (rng.permutation(600) < 100).astype(float)
    y = coins(rng, (0.01 + 0.01 * a) * 2 * expit(x[:, 0]))
    return Study(frame(x, a=a, y=y), 0.01)


def mostly_zero_spending(rng: Generator) -> Study:
    x, a = rng.normal(size=(800, 3)), rng.integers(0, 2, 800)
    y = coins(rng, (0.04 + 0.03 * a) * 2 * expit(x[:, 0])) * rng.gamma(3, 10, 800)
    return Study(frame(x, a=a, y=y), 0.9)


def rate_ratio(rng: Generator) -> Study:
    x = rng.normal(size=(500, 4))
    a = coins(rng, expit(0.7 * x[:, 0] - 0.5))
    y = rng.poisson(np.exp(0.5 * x[:, 0] - 0.5) * 0.7**a)
    return Study(frame(x, a=a, y=y), 0.7, question="--from a=0 --to a=1 --ratio")


def three_arms_untreated(rng: Generator) -> Study:
    """The effect among those who got the first of three treatments."""
    x = rng.normal(size=(900, 4))
    a = np.argmax(np.outer(x[:, 0], [0, 0.5, 1]) + rng.gumbel(size=(900, 3)), axis=1)
    y = x[:, 0] + x[:, 1] + (a == 2) * (1 + x[:, 0]) + rng.normal(size=900)
    truth = np.average(1 + NORMAL, weights=1 / (1 + np.exp(0.5 * NORMAL) + np.exp(NORMAL)))
    return Study(frame(x, a=a, y=y), float(truth), question="--from a=0 --to a=2 --among untreated")


def strong_selection(rng: Generator) -> Study:
    """One unit in seven has a propensity beyond 0.05 or 0.95."""
    x = rng.normal(size=(1000, 4))
    a = coins(rng, expit(2 * x[:, 0]))
    y = x[:, 0] + 0.3 * x[:, 0] ** 2 + a * (1 + 0.5 * x[:, 0]) + rng.normal(size=1000)
    return Study(frame(x, a=a, y=y), 1)


def ineligible_fifth(rng: Generator) -> Study:
    """A fifth of the units never get the action, and it would harm them. The table cannot answer."""
    x = rng.normal(size=(800, 3))
    barred = x[:, 1] > 0.8416
    a = coins(rng, 0.5 * ~barred)
    return Study(frame(x, a=a, y=x[:, 0] + a * np.where(barred, -2, 1) + rng.normal(size=800)), 0.4)


def threshold(rng: Generator) -> Study:
    """A score decides the action. The table cannot answer."""
    x = rng.normal(size=(600, 3))
    a = (x[:, 0] + x[:, 1] > 0).astype(float)
    return Study(frame(x, a=a, y=a + np.tanh(2 * (x[:, 0] + x[:, 1])) + rng.normal(size=600)), 1)


def oversampled_treated(rng: Generator) -> Study:
    """A survey takes the treated, and a stratum that the table does not show, three times as often."""
    x, stratum = rng.normal(size=(4000, 3)), rng.integers(0, 2, 4000)
    a = coins(rng, expit(0.6 * x[:, 0] - 1.5))
    weight = 9 / 3 ** (a + stratum)
    y = x[:, 0] + stratum + a * 2 * stratum + rng.normal(size=4000)
    return Study(frame(x, a=a, y=y, w=weight)[rng.random(4000) < 1 / weight], 1, "--weight w")


def lost_by_arm(rng: Generator) -> Study:
    """Confounded, and the treated drop out where their effect is least."""
    x = rng.normal(size=(1000, 3))
    a = coins(rng, expit(0.5 * x[:, 0]))
    y = x[:, 0] + a * (1 + x[:, 1] + 0.5 * x[:, 1] ** 2) + rng.normal(size=1000)
    return Study(
        frame(x, a=a, y=np.where(rng.random(1000) < expit(1.5 + a * (x[:, 1] - 0.7)), y, np.nan)), 1.5
    )


def bandit_log(rng: Generator) -> Study:
    """Three arms, whose logged chances follow something that the table lacks."""
    x, hidden = rng.normal(size=(900, 3)), rng.integers(0, 3, 900)
    a = np.where(rng.random(900) < 0.55, hidden, rng.integers(0, 3, 900))
    y = x[:, 0] + hidden + 0.5 * a + rng.normal(size=900)
    return Study(
        frame(x, a=a, y=y, p=0.15 + 0.55 * (a == hidden)), 1, "--propensity p", "--from a=0 --to a=2"
    )


def twelve_uneven_clinics(rng: Generator) -> Study:
    clinic = np.repeat(np.arange(12), rng.integers(8, 80, 12))
    x, a = rng.normal(size=(len(clinic), 3)), rng.permutation(np.arange(12) % 2)[clinic]
    y = x[:, 0] + 0.5 * a + 0.6 * rng.normal(size=12)[clinic] + rng.normal(size=len(clinic))
    return Study(frame(x, a=a, y=y, clinic=clinic), 0.5, "--cluster clinic")


def staggered_states(rng: Generator) -> Study:
    """Twenty states adopt a law in different years, the richer ones sooner, and their errors persist."""
    state, year, level = np.repeat(np.arange(20), 15), np.tile(np.arange(15), 20), rng.normal(size=20)
    x, a = rng.normal(size=(300, 2)), (year > (8 - 3 * level + 3 * rng.normal(size=20))[state]).astype(float)
    drift = 0.25 * rng.normal(size=(20, 15)).cumsum(axis=1).ravel()
    y = 2 * level[state] + 0.2 * year + x[:, 0] + a + drift + 0.5 * rng.normal(size=300)
    return Study(frame(x, a=a, y=y, state=state, year=year), 1, "--within state,year")


def shops_set_prices(rng: Generator) -> Study:
    shop, level = np.repeat(np.arange(80), 8), rng.normal(size=80)
    x = rng.normal(size=(640, 3))
    a = 10 + level[shop] + 0.4 * x[:, 0] + 0.6 * rng.normal(size=640)
    y = 3 * level[shop] + x[:, 0] - a + rng.normal(size=640)
    return Study(frame(x, a=a, y=y, shop=shop), 0.5, "--within shop", "--from a=own --to a=own-0.5")


def step_down(rng: Generator) -> Study:
    """A skewed dose, cut by a fifth. The response is its logarithm."""
    x = rng.normal(size=(700, 4))
    a = np.exp(0.5 * x[:, 0] + 0.5 * rng.normal(size=700))
    y = np.log(a) * (1 + 0.5 * x[:, 1]) + x[:, 0] + 0.5 * rng.normal(size=700)
    return Study(frame(x, a=a, y=y), float(np.log(0.8)), question="--from a=own --to a=-20%")


def bump(rng: Generator) -> Study:
    """From the foot of a narrow peak to its top, where smoothing is most biased."""
    x = rng.normal(size=(800, 3))
    a = 10 * expit(0.5 * x[:, 0] + 1.2 * rng.normal(size=800))
    y = np.exp(-0.5 * ((a - 6) / 0.8) ** 2) + x[:, 0] + 0.5 * rng.normal(size=800)
    return Study(frame(x, a=a, y=y), 1, question="--from a=2 --to a=6")


def gentle_wave(rng: Generator) -> Study:
    """A bend that the rows can hardly tell from a straight line."""
    x, a = rng.normal(size=(500, 3)), rng.uniform(0, 10, 500)
    y = 0.1 * a + 0.2 * np.sin(a * np.pi / 4) + x[:, 0] + rng.normal(size=500)
    return Study(frame(x, a=a, y=y), 0, question="--from a=2 --to a=6")


def late_takeoff(rng: Generator) -> Study:
    """A chance that climbs only at the top of the doses."""
    x, a = rng.normal(size=(1200, 3)), rng.uniform(0, 1, 1200)
    y = coins(rng, (0.1 + 0.6 * a**6) * (0.7 + 0.6 * expit(2 * x[:, 0])))
    return Study(frame(x, a=a, y=y), 0.6 * (0.95**6 - 0.5**6), question="--from a=0.5 --to a=0.95")


def doses_follow_need(rng: Generator) -> Study:
    """Those who gain most from a dose get the highest."""
    x = rng.normal(size=(1000, 5))
    need = (x[:, 0] + x[:, 1]) / 2**0.5
    a = 5 + 0.8 * need + rng.normal(size=1000)
    y = (1 + 0.6 * need) * np.sqrt(a.clip(0)) * 2 - 2 * need + rng.normal(size=1000)
    return Study(frame(x, a=a, y=y), 2 * (6**0.5 - 2), question="--from a=4 --to a=6")


def uneven_spread(rng: Generator) -> Study:
    """Doses vary most among those who gain most from them."""
    x = rng.normal(size=(1000, 4))
    a = 10 + 0.3 * x[:, 0] + np.exp(0.4 * x[:, 1]) * rng.normal(size=1000)
    y = x[:, 0] + (a - 10) * (1 + 0.3 * x[:, 1]) + rng.normal(size=1000)
    return Study(frame(x, a=a, y=y), 0.2, question="--from a=own --to a=own+0.2")


def events_in_villages(rng: Generator) -> Study:
    """Thirty villages are randomised whole, and their rates differ."""
    village, x = np.repeat(np.arange(30), 30), rng.normal(size=(900, 2))
    a = rng.permutation(np.arange(30) % 2)[village]
    y = coins(rng, (0.1 + 0.05 * a) * rng.uniform(0.3, 1.7, 30)[village])
    return Study(frame(x, a=a, y=y, village=village), 0.05, "--cluster village")


def early_leavers(rng: Generator) -> Study:
    """Weibull times, of which half are censored: sooner for the treated and the frail."""
    x = rng.normal(size=(800, 3))
    a = coins(rng, expit(0.6 * x[:, 0]))
    time = np.exp(0.4 * a - 0.5 * x[:, 0]) * rng.weibull(1.5, 800)
    left = np.minimum(rng.exponential(2.5 * np.exp(-0.6 * a - 0.4 * x[:, 0])), 2.5)
    plain = np.exp(-0.5 * NORMAL) * np.random.default_rng(1).weibull(1.5, len(NORMAL))
    truth = float(np.mean(np.minimum(np.exp(0.4) * plain, 1.5) - np.minimum(plain, 1.5)))
    table = frame(x, a=a, y=np.minimum(time, left), seen=(time <= left).astype(int))
    return Study(table, truth, "--observed seen", "--from a=0 --to a=1 --horizon 1.5")


DESIGNS: list[Design] = [
    placebo,
    tiny_trial,
    rare_events,
    mostly_zero_spending,
    rate_ratio,
    three_arms_untreated,
    strong_selection,
    ineligible_fifth,
    threshold,
    oversampled_treated,
    lost_by_arm,
    bandit_log,
    twelve_uneven_clinics,
    events_in_villages,
    staggered_states,
    shops_set_prices,
    step_down,
    bump,
    gentle_wave,
    late_takeoff,
    doses_follow_need,
    uneven_spread,
    early_leavers,
]
