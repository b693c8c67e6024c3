"""Eight cases that check the model once it is changed, and must guide nothing."""

import numpy as np
import pandas as pd
from numpy.random import default_rng
from scipy.special import expit, softmax
from sklearn.datasets import load_digits
from tables import (
    TEST_ROWS,
    Case,
    Column,
    Tables,
    chance,
    choose,
    divide,
    sample,
    skewed,
    study,
    z,
)


def colleges_constant(seed: int) -> Tables:
    """Covariates of US colleges. A grant with a constant effect goes to the small and poorly paid."""
    rng, rows = default_rng([301, seed]), 1800
    colleges = study("scorecard").drop_duplicates("unitid").drop(columns=["unitid", "state_abbr"])
    x = sample(rng, colleges, rows)
    pay, size = z(np.log(x.earnings_med)), z(np.log(x.count_working))
    idle = z(x.count_not_working / (x.count_working + x.count_not_working))
    base = 40 + 5 * pay + 2 * np.tanh(size) - 2 * idle + 2 * (x.pred_degree_awarded_ipeds == 3)
    a = rng.binomial(1, chance(-0.4 - 0.7 * pay - 0.5 * size + 0.3 * idle))
    return divide(x, rows, a, base + 1.5 * a + 5 * rng.normal(size=len(x)), 1.5)


def meters_segments(seed: int) -> Tables:
    """A letter saves power in large old homes and in those with electric heating, and nowhere else."""
    rng, rows = default_rng([302, seed]), 3500
    n = rows + TEST_ROWS
    wealth = rng.normal(size=n)
    x = pd.DataFrame(
        {
            "area": rng.lognormal(4.6 + 0.25 * wealth, 0.3).round(),
            "built": rng.integers(1920, 2021, n),
            "people": 1 + rng.poisson(1.4, n),
            "heating": rng.choice(["district", "electric", "gas", "oil"], n, p=[0.15, 0.2, 0.5, 0.15]),
            "income": rng.lognormal(3.8 + 0.4 * wealth, 0.3).round(1),
            "cold_days": rng.normal(110, 25, n).round(),
            "owner": rng.binomial(1, expit(0.5 + wealth)),
            "years_here": rng.exponential(9, n).round(),
            "panels": rng.binomial(1, 0.12, n),
            "floor": rng.poisson(1, n),
        }
    )
    is_electric = x.heating == "electric"
    base = 6 + 0.03 * x.area + 2 * np.sqrt(x.people) + 0.04 * x.cold_days * is_electric - 2.5 * x.panels
    effect = -1.4 * ((x.area > 110) & (x.built < 1975)) - 0.9 * is_electric
    a = rng.binomial(1, chance(-0.3 + 0.5 * z(np.log(x.area)) + 0.5 * is_electric - 0.6 * x.panels))
    return divide(x, rows, a, base + a * effect + 2 * rng.normal(size=n), effect)


def digits_slope(seed: int) -> Tables:
    """The 64 pixels of 1,000 scanned digits. The effect is linear in one of them."""
    rng, rows = default_rng([303, seed]), 1000
    x = sample(rng, load_digits(as_frame=True).data, rows)
    top, middle = z(x.filter(like="pixel_1_").sum(axis=1)), z(x.pixel_3_3 + x.pixel_4_4)
    base = top + 0.8 * np.tanh(middle) + 0.5 * z(x.pixel_5_2) - 0.4 * top * z(x.pixel_6_5)
    effect = 0.6 + 0.55 * z(x.pixel_2_5)
    a = rng.binomial(1, chance(0.6 * top - 0.4 * middle))
    return divide(x, rows, a, base + a * effect + 1.1 * rng.normal(size=len(x)), effect)


def villagers_binary(seed: int) -> Tables:
    """Malawian villagers. A visit goes to those least likely to attend, and helps the distant most."""
    rng, rows = default_rng([304, seed]), 1800
    x = sample(rng, study("thornton_hiv").drop(columns=["villnum"]), rows)
    far, age, paid = z(x.distvct), z(x.age), z(np.sqrt(x.tinc))
    odds = -0.2 - 0.7 * far + 0.8 * paid + 0.3 * age - 0.2 * age**2 + 0.5 * x.got
    lift = 0.6 + 0.5 * np.tanh(far) - 0.3 * paid
    a = rng.binomial(1, chance(-0.4 - 1.1 * odds))
    return divide(x, rows, a, rng.binomial(1, expit(odds + a * lift)), expit(odds + lift) - expit(odds))


def couriers_arms(seed: int) -> Tables:
    """Two kinds of bonus, against none. One suits the new, and the other those who ride far."""
    rng, rows = default_rng([305, seed]), 3000
    n = rows + TEST_ROWS
    x = pd.DataFrame(
        {
            "weeks": rng.geometric(0.03, n),
            "km": rng.gamma(4, 1.2, n).round(1),
            "rating": (4 + rng.beta(6, 2, n)).round(2),
            "hours": rng.gamma(5, 4, n).round(),
            "age": rng.integers(18, 60, n),
            "vehicle": rng.choice(["bicycle", "car", "scooter"], n),
            "rainy_days": rng.binomial(7, 0.3, n),
            "evenings": rng.beta(3, 3, n).round(2),
        }
    )
    new, far, none = np.exp(-x.weeks / 20), z(x.km), np.zeros(n)
    base = 1.8 * x.hours * (1 - 0.2 * new) * (1 + 0.15 * x.evenings) - 2 * far + 3 * (x.vehicle == "scooter")
    gains = np.c_[none, 1 + 6 * new, 2 + 2.5 * np.tanh(far) + 1.5 * (x.vehicle == "car")]
    arm = choose(rng, none, 1.2 * new - 0.4 * z(x.hours) - 0.5, 0.5 * far + 0.3 * z(x.rating))
    names, units, other = np.array(["none", "streak", "distance"]), np.arange(n), rng.integers(1, 3, n)
    y = base + gains[units, arm] + (3 + 0.15 * x.hours) * rng.normal(size=n)
    return divide(x, rows, names[arm], y, gains[units, other], ("none", names[other]))


def countries_dose(seed: int) -> Tables:
    """Gapminder's countries and years. Spending adds less as it grows, and less where lives are long."""
    rng, rows = default_rng([306, seed]), 1100
    x = sample(rng, study("gapminder").drop(columns=["country"]), rows)
    n, rich, life = len(x), z(np.log(x.gdpPercap)), z(x.lifeExp)
    base = 60 + 6 * life + 2 * rich + 0.05 * (x.year - 1980) - 1.5 * (x.continent == "Africa")
    a, a0, a1 = (rng.lognormal(1.2 + 0.25 * rich + 0.1 * life, 0.45).round(2) for _ in range(3))

    def coverage(spending: np.ndarray) -> Column:
        return base + (4 - 1.5 * np.tanh(life)) * np.log1p(spending)

    return divide(x, rows, a, coverage(a) + 2 * rng.normal(size=n), coverage(a1) - coverage(a0), (a0, a1))


def athletes_smooth(seed: int) -> Tables:
    """The effect is a gentle wave along a mix of four correlated measures; heavy-tailed noise."""
    rng, rows = default_rng([307, seed]), 2200
    n = rows + TEST_ROWS
    s = (0.5 * rng.normal(size=(n, 1)) + 0.87 * rng.normal(size=(n, 10))).round(3)
    base = s[:, 0] + 0.7 * np.abs(s[:, 4]) + 0.5 * s[:, 5] * s[:, 6] + np.cos(s[:, 7])
    effect = 0.5 + np.sin(s[:, :4] @ np.array([0.5, 0.4, -0.4, 0.3]) + 0.5)
    a = rng.binomial(1, chance(0.5 * s[:, 0] + 0.4 * s[:, 4]))
    y = base + a * effect + 0.9 * rng.standard_t(5, n)
    return divide(pd.DataFrame(s).add_prefix("measure"), rows, a, y, effect)


def agents_levels(seed: int) -> Tables:
    """A call centre's 150 agents move the baseline and the choice much, and the effect a little."""
    rng, rows = default_rng([308, seed]), 4000
    n = rows + TEST_ROWS
    agent = rng.choice(150, n, p=softmax(0.6 * rng.normal(size=150)))
    pace, habit, knack = rng.normal(size=(3, 150))[:, agent]
    x = pd.DataFrame(
        {
            "agent": [f"agent_{number}" for number in agent],
            "queue": rng.poisson(5, n),
            "hour": rng.integers(7, 22, n),
            "topic": rng.choice(["billing", "delivery", "fault", "other"], n),
            "calls_before": rng.poisson(0.8, n),
            "customer_years": rng.exponential(4, n).round(1),
        }
    )
    is_fault = x.topic == "fault"
    base = 9 + 1.5 * pace + 3 * is_fault + 0.8 * x.calls_before - 0.15 * x.queue + 0.5 * np.sin(x.hour / 2)
    effect = -0.6 + 0.4 * knack - 1.2 * is_fault + 0.4 * np.minimum(x.calls_before, 2)
    a = rng.binomial(1, chance(-0.3 + 0.4 * pace + 0.5 * habit + 0.6 * is_fault))
    return divide(x, rows, a, base + a * effect + 2.5 * skewed(rng, n), effect)


HELD_BACK: list[Case] = [
    colleges_constant,
    meters_segments,
    digits_slope,
    villagers_binary,
    couriers_arms,
    countries_dose,
    athletes_smooth,
    agents_levels,
]
