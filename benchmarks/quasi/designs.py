"""Simulated panels, instruments and cutoffs whose effect is known. The outcome is `y` and the action `a`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PANEL = "--id unit --time t"
INSTRUMENT = "--instrument z"
CUTOFF = "--running r --cutoff 0"
NEVER = 1000


@dataclass
class Study:
    table: pd.DataFrame
    flags: str
    truth: float


Design = Callable[[Generator], Study]


def wandering(rng: Generator, shape: tuple[int, int], persistence: float) -> Floats:
    """Autoregressions with a variance of one, a row for each unit."""
    paths = rng.normal(size=shape)
    for period in range(1, shape[1]):
        fresh = np.sqrt(1 - persistence**2) * paths[:, period]
        paths[:, period] = persistence * paths[:, period - 1] + fresh
    return paths


def two_way(rng: Generator, shape: tuple[int, int], persistence: float = 0.5) -> Floats:
    return rng.normal(0, 3, (shape[0], 1)) + rng.normal(size=shape[1]) + wandering(rng, shape, persistence)


def switched_on(starts: NDArray[np.int64], periods: int) -> Floats:
    return (np.arange(periods) >= starts[:, None]).astype(float)


def panel(
    untreated: Floats, action: Floats, effects: Floats | float, flags: str = "", **of_units: Floats
) -> Study:
    """`effects` are those of one unit of the action."""
    unit, period = np.indices(untreated.shape).reshape(2, -1)
    gains = action * effects
    columns = {"unit": unit, "t": period, "a": action.ravel(), "y": (untreated + gains).ravel()}
    columns |= {name: values[unit] for name, values in of_units.items()}
    return Study(pd.DataFrame(columns), f"{PANEL} {flags}", gains.sum() / action.sum())


def placebo_with_heavy_tails(rng: Generator) -> Study:
    untreated = two_way(rng, (80, 10)) + rng.standard_t(3, (80, 10)) * rng.lognormal(0, 0.5, (80, 1))
    return panel(untreated, switched_on(rng.choice([4, 7, NEVER], 80), 10), 0.0)


def action_that_stops(rng: Generator) -> Study:
    starts = rng.choice([2, 4, 6, NEVER], 120)
    action = switched_on(starts, 12) - switched_on(starts + 3, 12)
    return panel(two_way(rng, (120, 12)), action, 1.0)


def effect_that_outlasts_the_action(rng: Generator) -> Study:
    starts = rng.choice([3, 5, NEVER], 120)
    after = switched_on(starts + 2, 12)
    return panel(two_way(rng, (120, 12)) + after, switched_on(starts, 12) - after, 1.0)


def dose_that_switches_on(rng: Generator) -> Study:
    doses = rng.lognormal(0, 0.5, (150, 1))
    action = doses * switched_on(rng.choice([3, 6, NEVER], 150), 9)
    return panel(two_way(rng, (150, 9)), action, 0.5 + 0.1 * np.arange(9))


def price_that_is_never_zero(rng: Generator) -> Study:
    untreated = two_way(rng, (100, 10))
    prices = 20 + 0.3 * untreated.mean(axis=1, keepdims=True) + 2 * wandering(rng, (100, 10), 0.5)
    return panel(untreated, prices, -0.5)


def sales_that_grow_in_percent(rng: Generator) -> Study:
    sizes = rng.lognormal(4, 0.7, 100)
    starts = np.where(rng.random(100) < 0.2 + 0.5 * (sizes > np.median(sizes)), 4, NEVER)
    means = sizes[:, None] * np.exp(0.08 * np.arange(8))
    return panel(rng.poisson(means).astype(float), switched_on(starts, 8), 0.1 * means)


def rare_events(rng: Generator) -> Study:
    action = switched_on(rng.choice([2, 4, NEVER], 600), 6)
    chances = rng.uniform(0.02, 0.15, (600, 1)) + 0.01 * np.arange(6) + 0.04 * action
    study = panel((rng.random(action.shape) < chances).astype(float), action, 0.0)
    return Study(study.table, study.flags, 0.04)


def stores_in_few_treated_regions(rng: Generator) -> Study:
    regions = np.repeat(np.arange(24), rng.integers(3, 15, 24))
    untreated = two_way(rng, (len(regions), 10)) + wandering(rng, (24, 10), 0.7)[regions]
    action = switched_on(np.where(regions < 2, 6, NEVER), 10)
    return panel(untreated, action, 2.0, "--cluster region", region=regions.astype(float))


def few_staggered_starts_with_factors(rng: Generator) -> Study:
    loadings = rng.normal(size=(45, 2))
    untreated = 0.5 * two_way(rng, (45, 30)) + loadings @ rng.normal(0, 0.4, (2, 30)).cumsum(axis=1)
    starts = np.full(45, NEVER)
    starts[np.argsort(loadings[:, 0] + rng.normal(size=45))[-4:]] = [18, 20, 23, 25]
    return panel(untreated, switched_on(starts, 30), 1.5)


def six_units(rng: Generator) -> Study:
    return panel(two_way(rng, (6, 12)), switched_on(np.array([6, 8] + [NEVER] * 4), 12), 2.0)


def weighted_counties(rng: Generator) -> Study:
    people = rng.lognormal(0, 1, 150)
    untreated = two_way(rng, (150, 8)) + rng.normal(size=(150, 8)) / np.sqrt(people)[:, None]
    return panel(
        untreated, switched_on(rng.choice([3, 5, NEVER], 150), 8), 1.0, "--weight people", people=people
    )


def instrumented(
    rng: Generator, push: Floats, effect: float, flags: str, shared: Floats | float = 0.0, **columns: object
) -> Study:
    """A hidden cause drives both the dose and the outcome. `shared` adds to it."""
    hidden = rng.normal(size=len(push)) + shared
    dose = push + hidden + 0.6 * rng.normal(size=len(push))
    outcome = effect * dose + hidden + 0.6 * rng.normal(size=len(push))
    return Study(pd.DataFrame({"y": outcome, "a": dose, **columns}), flags, effect)


def many_weak_instruments(rng: Generator) -> Study:
    instruments = {f"z{number}": rng.normal(size=1000) for number in range(60)}
    push = 0.05 * np.sum(list(instruments.values()), axis=0)
    return instrumented(rng, push, 1.0, f"--instrument {','.join(instruments)}", **instruments)


def judges(rng: Generator) -> Study:
    judge = rng.integers(80, size=4000)
    hidden = rng.normal(size=4000)
    jailed = (rng.normal(0, 0.35, 80)[judge] + hidden > 0).astype(int)
    table = {
        "y": 0.5 * jailed + hidden + rng.normal(size=4000),
        "a": jailed,
        "z": [f"judge {one}" for one in judge],
    }
    return Study(pd.DataFrame(table), INSTRUMENT, 0.5)


def offer_to_whole_villages(rng: Generator) -> Study:
    village = np.repeat(np.arange(40), rng.integers(10, 60, 40))
    offered = rng.permutation(np.arange(40) % 2)[village]
    hidden = rng.normal(0, 0.5, 40)[village] + rng.normal(size=len(village))
    took = (1.6 * offered + hidden > 1).astype(int)
    table = {"y": took + hidden + rng.normal(size=len(village)), "a": took, "z": offered, "village": village}
    return Study(pd.DataFrame(table), f"{INSTRUMENT} --cluster village", 1.0)


def several_instruments_in_clusters(rng: Generator) -> Study:
    market = np.repeat(np.arange(60), 25)
    instruments = {
        f"z{number}": rng.normal(size=60)[market] + 0.5 * rng.normal(size=1500) for number in range(5)
    }
    push = 0.25 * np.sum(list(instruments.values()), axis=0)
    flags = f"--instrument {','.join(instruments)} --cluster market"
    return instrumented(rng, push, -1.0, flags, rng.normal(size=60)[market], market=market, **instruments)


def instrument_with_fixed_effects(rng: Generator) -> Study:
    firm, year = np.indices((150, 8)).reshape(2, -1)
    levels = rng.normal(size=150)[firm] + rng.normal(size=8)[year]
    shock = levels + wandering(rng, (150, 8), 0.6).ravel()
    return instrumented(
        rng, 0.5 * shock, 0.7, f"{INSTRUMENT} --within firm,year", levels, z=shock, firm=firm, year=year
    )


def placebo_with_curved_evidence(rng: Generator) -> Study:
    evidence = {f"x{number}": rng.normal(size=2000) for number in range(5)}
    curve = evidence["x0"] ** 2 + np.sin(2 * evidence["x1"])
    shock = curve + rng.normal(size=2000)
    return instrumented(rng, 0.6 * shock, 0.0, INSTRUMENT, curve, z=shock, **evidence)


def weighted_offer_with_a_rare_outcome(rng: Generator) -> Study:
    offered, is_keen, hidden = rng.integers(2, size=4000), rng.random(4000) < 0.5, rng.random(4000)
    took = offered * (hidden > 0.4)
    outcome = rng.random(4000) < 0.08 * hidden + 0.08 * took * is_keen
    table = {"y": outcome.astype(int), "a": took, "z": offered, "w": 1 + 2 * is_keen}
    return Study(pd.DataFrame(table), f"{INSTRUMENT} --weight w", 0.06)


def sharp(running: Floats, untreated: Floats, effect: float, flags: str = "", **columns: object) -> Study:
    action = (running >= 0).astype(int)
    table = pd.DataFrame({"y": untreated + effect * action, "a": action, "r": running, **columns})
    return Study(table, f"{CUTOFF} {flags}", effect)


def elections(rng: Generator, rows: int = 500) -> Study:
    """The curves that Imbens and Kalyanaraman (2012) fitted to Lee's elections."""
    running = 2 * rng.beta(2, 4, rows) - 1
    below = polyval(running, [0, 1.27, 7.18, 20.21, 21.54, 7.33])
    above = polyval(running, [0, 0.84, -3, 7.99, -9.01, 3.56])
    return sharp(running, np.where(running < 0, below, above) + rng.normal(0, 0.1295, rows), 0.04)


def many_elections(rng: Generator) -> Study:
    return elections(rng, 5000)


def placebo_on_a_steep_slope(rng: Generator) -> Study:
    running = rng.normal(0, 0.4, 3000)
    return sharp(running, np.tanh(5 * running) + rng.normal(0, 0.5, 3000), 0.0)


def heaps_of_rounding(rng: Generator) -> Study:
    """Poorer hospitals round a weight to the nearest hundred grams, of which the cutoff is one."""
    grams, is_poor = rng.uniform(-450, 450, 6000).round(), rng.random(6000) < 0.2
    recorded = np.where(is_poor, grams.round(-2), grams) + 0.0
    return sharp(recorded, grams / 400 - 1.5 * is_poor + rng.normal(size=6000), 0.5)


def pupils_in_schools_at_a_cutoff(rng: Generator) -> Study:
    school = np.repeat(np.arange(150), rng.integers(5, 40, 150))
    running = rng.uniform(-1, 1, 150)[school]
    untreated = running**2 + rng.normal(0, 0.5, 150)[school] + rng.normal(size=len(school))
    return sharp(running, untreated, 1.0, "--cluster school", school=school)


def clusters_that_span_the_cutoff(rng: Generator) -> Study:
    town = rng.integers(30, size=3000)
    running = rng.uniform(-1, 1, 3000)
    untreated = running + rng.normal(size=30)[town] * (1 + 0.5 * (running >= 0)) + rng.normal(size=3000)
    return sharp(running, untreated, 1.0, "--cluster town", town=town)


def aid_below_a_whole_score(rng: Generator) -> Study:
    running, hidden = rng.integers(-12, 13, 5000), rng.normal(size=5000)
    aided = (1.8 * (running <= 0) + hidden > 1).astype(int)
    outcome = 2 * aided + 0.1 * running + 0.004 * running**2 + hidden + rng.normal(size=5000)
    return Study(pd.DataFrame({"y": outcome, "a": aided, "r": running}), CUTOFF, 2.0)


def few_rows_with_a_binary_outcome(rng: Generator) -> Study:
    running = rng.uniform(-1, 1, 200)
    outcome = rng.random(200) < 0.25 + 0.2 * running + 0.3 * (running >= 0)
    return Study(sharp(running, outcome.astype(float), 0.0).table, CUTOFF, 0.3)


def evidence_that_cuts_the_noise(rng: Generator) -> Study:
    running = rng.normal(size=2000)
    evidence = {f"x{number}": 0.5 * running + rng.normal(size=2000) for number in range(4)}
    untreated = np.sin(running) + 2 * evidence["x0"] + evidence["x1"] ** 2 + rng.normal(0, 0.5, 2000)
    return sharp(running, untreated, 0.5, **evidence)


KINDS: dict[str, list[Design]] = {
    "panels": [
        placebo_with_heavy_tails,
        action_that_stops,
        effect_that_outlasts_the_action,
        dose_that_switches_on,
        price_that_is_never_zero,
        sales_that_grow_in_percent,
        rare_events,
        stores_in_few_treated_regions,
        few_staggered_starts_with_factors,
        six_units,
        weighted_counties,
    ],
    "instruments": [
        many_weak_instruments,
        judges,
        offer_to_whole_villages,
        several_instruments_in_clusters,
        instrument_with_fixed_effects,
        placebo_with_curved_evidence,
        weighted_offer_with_a_rare_outcome,
    ],
    "cutoffs": [
        elections,
        many_elections,
        placebo_on_a_steep_slope,
        heaps_of_rounding,
        pupils_in_schools_at_a_cutoff,
        clusters_that_span_the_cutoff,
        aid_below_a_whole_score,
        few_rows_with_a_binary_outcome,
        evidence_that_cuts_the_noise,
    ],
}
