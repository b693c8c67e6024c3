"""Two sets of eight cases, which may guide changes to the model."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import default_rng
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer
from tables import (
    TEST_ROWS,
    Case,
    Column,
    Tables,
    chance,
    choose,
    divide,
    overdispersed,
    sample,
    skewed,
    study,
    z,
)


def smokers_constant(seed: int) -> Tables:
    """NHEFS covariates. A constant effect, taken up by those who would gain least; heavy-tailed noise."""
    rng, rows = default_rng([101, seed]), 1100
    nhefs = pd.read_csv(Path(__file__).parents[2] / "examples" / "nhefs.csv")
    x = sample(rng, nhefs.drop(columns=["seqn", "qsmk", "wt82_71"]), rows)
    age, weight, habit = z(x.age), z(x.wt71), z(np.sqrt(x.smokeintensity))
    base = 3 - 2.2 * age - 0.8 * age**2 - 1.8 * weight.clip(0) + 0.9 * habit - 0.7 * x.active + x.sex * weight
    a = rng.binomial(1, chance(-0.8 + 0.8 * age + 0.4 * weight - 0.6 * habit + 0.5 * (x.education == 5)))
    return divide(x, rows, a, base + 3 * a + 3.5 * rng.standard_t(4, len(x)), 3)


def coupon_segments(seed: int) -> Tables:
    """A coupon wins back lapsed customers and new app users, and loses on the rest. Skewed spending."""
    rng, rows = default_rng([102, seed]), 2500
    n = rows + TEST_ROWS
    loyalty = rng.normal(size=n)
    x = pd.DataFrame(
        {
            "days_idle": rng.exponential(45 * np.exp(-0.4 * loyalty)).round(),
            "orders": 1 + rng.poisson(4 * np.exp(0.5 * loyalty)),
            "basket": rng.lognormal(3.5 + 0.15 * loyalty, 0.4).round(2),
            "months": rng.integers(1, 61, n),
            "age": rng.integers(18, 76, n),
            "channel": rng.choice(["app", "shop", "web"], n, p=[0.4, 0.25, 0.35]),
            "region": rng.choice(["centre", "east", "north", "south", "west"], n),
            "opens": rng.beta(2, 4, n).round(2),
            "returns": rng.poisson(0.5, n),
        }
    )
    base = 20 + 0.5 * x.basket + 9 * np.log(x.orders) - 3 * np.log1p(x.days_idle) + 4 * (x.region == "centre")
    lapsed, new_on_app = (x.days_idle > 50) & (x.orders >= 2), (x.channel == "app") & (x.months <= 24)
    effect = np.select([lapsed, new_on_app], [9, 5], -2)
    a = rng.binomial(1, chance(-0.3 + 0.6 * z(np.log1p(x.days_idle)) + 0.4 * z(x.opens) - 0.3 * z(x.basket)))
    return divide(x, rows, a, base + a * effect + (6 + 0.12 * x.basket) * skewed(rng, n), effect)


def sensors_slope(seed: int) -> Tables:
    """Forty readings, each correlated with its neighbours. The effect is linear in one of them."""
    rng, rows = default_rng([103, seed]), 1500
    lags = np.abs(np.subtract.outer(np.arange(40), np.arange(40)))
    s = (rng.normal(size=(rows + TEST_ROWS, 40)) @ np.linalg.cholesky(0.5**lags).T).round(3)
    base = s[:, 2::5] @ (0.9 * (-0.7) ** np.arange(8)) + 0.6 * np.abs(s[:, 9]) + np.tanh(s[:, 14] * s[:, 30])
    effect = 0.4 + 0.5 * s[:, 23]
    a = rng.binomial(1, chance(0.6 * s[:, 2] - 0.5 * s[:, 7] + 0.3 * s[:, 35]))
    y = base + a * effect + 1.2 * rng.normal(size=len(s))
    return divide(pd.DataFrame(s).add_prefix("sensor"), rows, a, y, effect)


def training_binary(seed: int) -> Tables:
    """CPS covariates. Training goes to those least likely to find work, so the raw gap has the wrong sign."""
    rng, rows = default_rng([104, seed]), 3000
    x = sample(rng, study("cps_mixtape").drop(columns=["data_id", "treat", "re78"]), rows)
    earned, idle = z(np.sqrt(x.re74) + 2 * np.sqrt(x.re75)), x.re75 == 0
    odds = 0.5 + 0.9 * earned - 0.6 * idle + 0.3 * z(x.educ) - 0.3 * z(x.age) ** 2 + 0.3 * x.marr
    lift = 0.4 + 0.5 * x.nodegree - 0.3 * z(x.age)
    a = rng.binomial(1, chance(-0.8 - 1.4 * earned + 0.6 * idle + 0.5 * x.nodegree - 0.4 * x.marr))
    return divide(x, rows, a, rng.binomial(1, expit(odds + a * lift)), expit(odds + lift) - expit(odds))


def outreach_counts(seed: int) -> Tables:
    """Covariates of US legislative districts. Three arms multiply an overdispersed count of replies."""
    rng, rows = default_rng([105, seed]), 2400
    x = sample(rng, study("black_politicians").drop(columns=["treat_out", "responded"]), rows)
    size, income, urban = z(np.log(x.totalpop)), z(np.log(x.medianhhincom)), z(x.urbanpercent)
    rate = np.exp(1 + 0.35 * size + 0.25 * np.tanh(income) + 0.2 * x.leg_senator - 0.2 * x.south)
    none = np.zeros(len(x))
    means = rate.to_numpy()[:, None] * np.exp(np.c_[none, 0.2 + 0.15 * income, 0.7 - 0.55 * x.urbanpercent])
    arm = choose(rng, none, 0.5 * size + 0.3 * income, -0.2 - 0.5 * urban + 0.4 * x.leg_democrat)
    names, units, other = np.array(["none", "letter", "visit"]), np.arange(len(x)), rng.integers(1, 3, len(x))
    y = overdispersed(rng, means[units, arm], 6)
    return divide(x, rows, names[arm], y, means[units, other] - means[:, 0], ("none", names[other]))


def fertiliser_dose(seed: int) -> Tables:
    """A dose with diminishing returns, which rain strengthens and rich soil weakens."""
    rng, rows = default_rng([106, seed]), 2000
    n = rows + TEST_ROWS
    x = pd.DataFrame(
        {
            "soil_nitrogen": rng.gamma(6, 7, n),
            "rain": rng.normal(550, 110, n),
            "acidity": rng.normal(6.5, 0.6, n),
            "clay": 100 * rng.beta(3, 6, n),
            "slope": rng.exponential(3, n),
            "hectares": rng.lognormal(2, 0.8, n),
            "sown_day": rng.integers(260, 311, n),
            "after_legume": rng.binomial(1, 0.3, n),
        }
    ).round(2)
    base = 3 + 0.4 * z(x.rain) - 0.6 * (x.acidity - 6.6) ** 2 - 0.3 * z(x.slope) + 0.5 * x.after_legume
    usual = 90 * np.exp(0.2 * z(x.rain) - 0.15 * z(x.soil_nitrogen) - 0.1 * z(x.slope) - 0.2 * x.after_legume)
    a, a0, a1 = (rng.gamma(5, usual / 5).round() for _ in range(3))

    def harvest(dose: np.ndarray) -> Column:
        return base + (5 + 1.5 * np.tanh(z(x.rain))) * -np.expm1(-(dose + 1.2 * x.soil_nitrogen) / 110)

    return divide(x, rows, a, harvest(a) + 0.6 * rng.normal(size=n), harvest(a1) - harvest(a0), (a0, a1))


def wages_small(seed: int) -> Tables:
    """Covariates of 400 young men from Card's study. The effect rises and falls smoothly with experience."""
    rng, rows = default_rng([107, seed]), 400
    men = study("close_college")
    x = sample(rng, men.assign(married=(men.married == 1).astype(int)), rows)
    base = 2.5 + 0.6 * x.lwage + 0.03 * x.educ + 0.1 * np.sqrt(x.exper) + 0.08 * x.smsa - 0.06 * x.south
    effect = 0.35 * np.exp(-(((x.exper - 7) / 4) ** 2)) + 0.08 * np.tanh(z(x.educ))
    a = rng.binomial(1, chance(-0.4 + 0.5 * z(x.educ) - 0.4 * z(x.lwage) + 0.4 * x.nearc4))
    return divide(x, rows, a, base + a * effect + 0.25 * rng.normal(size=len(x)), effect)


def stores_levels(seed: int) -> Tables:
    """300 stores of unequal size. A store moves the baseline, the choice of action and the effect."""
    rng, rows = default_rng([108, seed]), 3000
    n = rows + TEST_ROWS
    store = rng.choice(300, n, p=softmax(0.9 * rng.normal(size=300)))
    level, keenness, response = rng.normal(size=(3, 300))[:, store]
    x = pd.DataFrame(
        {
            "store": [f"store_{number}" for number in store],
            "week": rng.integers(1, 53, n),
            "footfall": rng.lognormal(6 + 0.15 * level, 0.4).round(),
            "temperature": rng.normal(14, 7, n).round(1),
            "stock": rng.uniform(0.5, 1, n).round(2),
            "rival_sale": rng.binomial(1, 0.25, n),
        }
    )
    busy = z(np.log(x.footfall))
    base = 50 + 5 * level + 6 * busy + 3 * np.cos(2 * np.pi * x.week / 52) + 10 * x.stock - 3 * x.rival_sale
    effect = 4 + 2 * response + 1.5 * busy - 2.5 * x.rival_sale
    a = rng.binomial(1, chance(-0.2 + 0.5 * level + 0.4 * keenness + 0.6 * x.rival_sale))
    return divide(x, rows, a, base + a * effect + 6 * rng.normal(size=n), effect)


def tutoring_constant(seed: int) -> Tables:
    """A constant effect. A quarter are tutored, mostly those whom a teacher expects to do badly."""
    rng, rows = default_rng([201, seed]), 1200
    n = rows + TEST_ROWS
    ability, home = rng.normal(size=(2, n))
    marks = (60 + 10 * ability[:, None] + 8 * rng.normal(size=(n, 5))).clip(0, 100).round()
    x = pd.DataFrame(marks, columns=["algebra", "geometry", "reading", "writing", "science"]).assign(
        absences=rng.poisson(np.exp(1.3 - 0.5 * home)),
        income=rng.lognormal(3.7 + 0.4 * home, 0.4).round(1),
        commute=rng.gamma(3, 8, n).round(),
        siblings=rng.poisson(1.3, n),
        girl=rng.binomial(1, 0.5, n),
        track=rng.choice(["academic", "general", "technical"], n),
    )
    skill = 0.45 * np.minimum(x.algebra, x.geometry) + 0.2 * x.reading + 0.15 * x.science
    base = 5 + skill * (0.75 + 0.25 * np.exp(-x.absences / 6)) + 3 * np.log(x.income)
    base += 3 * (x.track == "academic")
    a = rng.binomial(1, chance(-1.6 - 1.2 * z(base) - 0.4 * z(x.commute)))
    return divide(x, rows, a, base + 2.5 * a + 6 * rng.normal(size=n), 2.5)


def farms_segments(seed: int) -> Tables:
    """Covariates of Chinese rice farms. The effect takes four values, by risk, literacy and area."""
    rng, rows = default_rng([202, seed]), 950
    farms = study("social_insure").drop(columns=["address", "village", "takeup_survey"])
    x = sample(rng, farms, rows)
    area = z(np.log(x.ricearea_2010))
    base = 10 + 1.5 * area - 0.03 * x.disaster_prob + 0.4 * np.sqrt(x.agpop) - 0.4 * z(x.age) ** 2
    exposed, large = x.disaster_prob > 30, x.ricearea_2010 > 12
    effect = np.select([exposed & large, exposed, x.literacy == 0], [2.5, 1.2, -0.8], 0.2)
    a = rng.binomial(1, chance(-0.5 + 0.5 * area + 0.5 * z(x.pre_takeup_rate) + 0.7 * x.default))
    return divide(x, rows, a, base + a * effect + 1.5 * rng.normal(size=len(x)), effect)


def biopsies_slope(seed: int) -> Tables:
    """Thirty collinear measurements of 400 Wisconsin biopsies. The effect is linear in one of them."""
    rng, rows = default_rng([203, seed]), 400
    x = sample(
        rng, load_breast_cancer(as_frame=True).data.rename(columns=lambda c: c.replace(" ", "_")), rows
    )
    size, shape = z(np.log(x.worst_area)), z(x.mean_concavity)
    base = size + 0.6 * np.tanh(shape) + 0.4 * z(x.worst_smoothness) + 0.3 * size * z(x.mean_symmetry)
    effect = -0.8 - 0.6 * z(x.mean_texture)
    a = rng.binomial(1, chance(0.7 * size + 0.3 * shape))
    return divide(x, rows, a, base + a * effect + rng.normal(size=len(x)), effect)


def wards_binary(seed: int) -> Tables:
    """A drug goes to the sickest. It prevents deaths, except where the kidneys are failing."""
    rng, rows = default_rng([204, seed]), 2000
    n = rows + TEST_ROWS
    illness = rng.normal(size=n)
    x = pd.DataFrame(
        {
            "age": 18 + 77 * rng.beta(4, 2.5, n),
            "pressure": rng.normal(78 - 8 * illness, 10),
            "pulse": rng.normal(92 + 10 * illness, 14),
            "lactate": rng.lognormal(0.6 + 0.4 * illness, 0.35),
            "creatinine": rng.lognormal(0.1 + 0.2 * illness, 0.45),
            "temperature": rng.normal(37.6, 1, n),
            "platelets": rng.gamma(6, 38, n),
            "sodium": rng.normal(139, 4, n),
            "ventilated": rng.binomial(1, expit(illness - 1)),
            "diabetic": rng.binomial(1, 0.25, n),
            "admission": rng.choice(["emergency", "planned", "transfer"], n, p=[0.6, 0.25, 0.15]),
        }
    ).round(2)
    shock = 0.7 * z(np.log(x.lactate)) + 0.06 * (72 - x.pressure).clip(0) + 0.6 * x.ventilated
    odds = (
        -1.7 + shock + 0.5 * z(x.age) + 0.3 * (x.temperature - 37.5).abs() - 0.6 * (x.admission == "planned")
    )
    lift = -0.9 + 1.2 * expit(4 * (x.creatinine - 1.8))
    a = rng.binomial(1, chance(-1.1 + 1.7 * shock + 0.3 * z(x.pulse)))
    return divide(x, rows, a, rng.binomial(1, expit(odds + a * lift)), expit(odds + lift) - expit(odds))


def debts_arms(seed: int) -> Tables:
    """Covariates of Taiwanese card holders. Four arms, one of them useless; heavy-tailed noise."""
    rng, rows = default_rng([205, seed]), 1500
    x = sample(rng, study("credit_cards"), rows)
    bill, age, none = z(np.log1p(x.BillApril.clip(0))), z(x.AGE), np.zeros(len(x))
    base = 8 + 2 * bill + 0.6 * np.tanh(age) - 2 * x.LateSept - x.LateApril * (1 + 0.5 * bill)
    gains = np.c_[none, none, 0.8 + 0.5 * np.tanh(age), 0.3 + 0.7 * bill.clip(0) + 1.5 * x.LateSept]
    arm = choose(rng, none, -0.5 * age, -0.3 + 0.6 * bill, -0.7 + 1.3 * x.LateSept + 0.7 * x.LateApril)
    names = np.array(["wait", "text", "call", "plan"])
    units, other = np.arange(len(x)), rng.integers(1, 4, len(x))
    y = base + gains[units, arm] + 1.3 * rng.standard_t(3, len(x))
    return divide(x, rows, names[arm], y, gains[units, other], ("wait", names[other]))


def rooms_dose(seed: int) -> Tables:
    """A price that follows demand, and a count of bookings whose elasticity differs between nights."""
    rng, rows = default_rng([206, seed]), 1200
    n = rows + TEST_ROWS
    x = pd.DataFrame(
        {
            "stars": rng.integers(2, 6, n),
            "rating": (5 + 5 * rng.beta(5, 2, n)).round(1),
            "km_to_centre": rng.gamma(2, 2, n).round(1),
            "day": rng.integers(1, 366, n),
            "weekend": rng.binomial(1, 2 / 7, n),
            "rivals": rng.poisson(6, n),
            "festival": rng.binomial(1, 0.1, n),
            "photos": rng.integers(5, 60, n),
        }
    )
    demand = 0.2 * z(x.rating) - 0.3 * np.log1p(x.km_to_centre) + 0.4 * x.festival
    demand += 0.15 * x.stars - 0.25 * np.cos(2 * np.pi * x.day / 365)
    elasticity = 0.7 + 0.08 * x.rivals + 0.5 * x.weekend - 0.4 * x.festival
    a, a0, a1 = (rng.lognormal(4.6 + 0.45 * demand, 0.22).round() for _ in range(3))

    def bookings(price: np.ndarray) -> Column:
        return 10 * np.exp(demand) * (price / 100) ** -elasticity

    return divide(x, rows, a, overdispersed(rng, bookings(a), 20), bookings(a1) - bookings(a0), (a0, a1))


def coating_smooth(seed: int) -> Tables:
    """A randomised trial, 30% treated. The effect is a curved ridge over three settings; skewed noise."""
    rng, rows = default_rng([207, seed]), 1000
    s = rng.uniform(-1, 1, (rows + TEST_ROWS, 8)).round(3)
    heat, speed, damp = s[:, :3].T
    base = np.exp(0.8 * heat) + 1.2 * speed * s[:, 3] + np.sqrt(1.1 + s[:, 4]) - s[:, 5] ** 2
    effect = 1.8 / (1 + 4 * (heat - 0.6 * np.sin(2 * speed)) ** 2) - 0.8 * damp**2
    a = rng.binomial(1, 0.3, len(s))
    y = base + a * effect + 0.9 * skewed(rng, len(s))
    return divide(pd.DataFrame(s).add_prefix("setting"), rows, a, y, effect)


def kitchens_levels(seed: int) -> Tables:
    """Inspections of 400 Anchorage businesses. The business confounds, and does not move the effect."""
    rng, rows = default_rng([208, seed]), 1800
    visits = study("restaurant_inspections").astype({"Weekend": int})
    code = pd.factorize(visits.business_name, sort=True)[0]
    commonest = np.argsort(-np.bincount(code), kind="stable")[:400]
    visits = visits.assign(business_name=[f"business_{number}" for number in code])
    x = sample(rng, visits[np.isin(code, commonest)], rows)
    business = pd.factorize(x.business_name)[0]
    care, chain = rng.normal(size=400)[business], z(np.log(x.NumberofLocations))
    base = 80 + 2.5 * care + 0.4 * (x.inspection_score - 93) + 0.8 * chain + 0.1 * (x.Year - 2010)
    effect = 1 + 0.2 * (96 - x.inspection_score).clip(0, 15) - 0.6 * chain
    a = rng.binomial(1, chance(-0.4 - 0.7 * care - 0.5 * z(x.inspection_score)))
    return divide(x, rows, a, base + a * effect + 3 * rng.normal(size=len(x)), effect)


FIRST: list[Case] = [
    smokers_constant,
    coupon_segments,
    sensors_slope,
    training_binary,
    outreach_counts,
    fertiliser_dose,
    wages_small,
    stores_levels,
]
SECOND: list[Case] = [
    tutoring_constant,
    farms_segments,
    biopsies_slope,
    wards_binary,
    debts_arms,
    rooms_dose,
    coating_smooth,
    kitchens_levels,
]
