"""Of the default model's intervals and tests in simulated designs."""

from collections import Counter
from statistics import fmean

from .stored import RESULTS, Json, Rows, measured, read

# Those of benchmarks/coverage/designs.py.
DESIGNS = {
    "placebo": "A placebo, with a bent baseline that drives the action",
    "tiny_trial": "A trial of 24 rows with heavy tails",
    "rare_events": "About seven events in 600 rows",
    "mostly_zero_spending": "Spending that is mostly zero",
    "rate_ratio": "A ratio of rates",
    "three_arms_untreated": "Three arms, among the untreated",
    "strong_selection": "One propensity in seven beyond 0.05 or 0.95",
    "ineligible_fifth": "A fifth never get the action: no answer is right",
    "threshold": "A threshold decides the action: no answer is right",
    "oversampled_treated": "Survey weights",
    "lost_by_arm": "Outcomes lost by arm and evidence",
    "bandit_log": "Logged propensities",
    "twelve_uneven_clinics": "Twelve uneven clusters",
    "events_in_villages": "Events in thirty randomised villages",
    "staggered_states": "Staggered starts in twenty states",
    "shops_set_prices": "A price, with fixed effects",
    "step_down": "A fifth less of a skewed dose",
    "bump": "A dose with a narrow peak",
    "gentle_wave": "A dose with a bend too gentle to detect",
    "late_takeoff": "A chance that climbs only at high doses",
    "doses_follow_need": "Higher doses for those who gain most",
    "uneven_spread": "Doses that vary most among those who gain most",
    "early_leavers": "Half of the times censored, by arm and evidence",
}
# Those of benchmarks/coverage/sound.py.
KINDS_OF_TABLE = {
    "simulated": "Ten of each design above that has an answer",
    "studies": "Real studies, IHDP and ACIC",
    "placebos": "Real evidence and outcomes, with a confounded placebo",
}
# The columns of benchmarks/targeting/run.py.
SHARES_OF_TARGETING = {
    "rejects": "The test rejects at the 5% level",
    "drivers": "The true drivers come first",
    "cate": "Units whose conditional effect is in its 95% interval",
    "value": "The policy's value is in its interval",
    "random": "So is its gain over a random choice",
    "single": "So is its gain over the best single action",
    "false": "A gain that is truly zero has an interval above zero",
    "earned": "The share of the best choice's gain that the policy earns",
}


def coverage() -> Rows:
    runs = [read(RESULTS / "coverage" / f"{command}.json") for command in ["estimate", "fit"]]

    def cells(found: Json) -> list[object]:
        if not found["printed"]:
            return [0, "", ""]
        return [found["printed"], f"{found['cover'] / found['printed']:.0%}", f"{found['width']:.2f}"]

    def in_all(run: Json) -> list[object]:
        printed, cover = (sum(found[key] for found in run.values()) for key in ["printed", "cover"])
        return [f"{printed:,}", f"{cover / printed:.1%}", ""]

    yield ["Design", "`estimate` prints", "Cover", "Width", "A model prints", "Cover", "Width"]
    for name, words in DESIGNS.items():
        yield [words, *(cell for run in runs for cell in cells(run[name]))]
    yield ["All", *(cell for run in runs for cell in in_all(run))]


def targeting() -> Rows:
    kinds = [read(RESULTS / "targeting" / f"{kind}.json") for kind in ["constant", "varying"]]

    def share(tables: list[Json], key: str) -> str:
        values = [table[key] for table in tables if table.get(key) is not None]
        return f"{fmean(values):.0%}" if values else ""

    yield ["", "Ten designs with a constant effect, or none", "Eight in which it varies"]
    for key, words in SHARES_OF_TARGETING.items():
        yield [words, *(share(tables, key) for tables in kinds)]


def sound_tables() -> Rows:
    kinds = measured("accuracy/sound-tables")
    yield ["Tables", "Tried", "With no figure"]
    for kind, words in KINDS_OF_TABLE.items():
        names = Counter(name for name, _ in kinds[kind]["objections"])
        which = ", ".join(f"{count} of `{name}`" for name, count in names.items())
        yield [words, kinds[kind]["tried"], which or 0]


def small_levels() -> Rows:
    yield [
        "Study",
        "Rows a shop",
        "Shops drive the outcome",
        "Bias, in standard errors",
        "Printed",
        "Of those, cover",
    ]
    for name, found in measured("accuracy/small-levels").items():
        bias = f"{abs(found['bias']):.1f} ± {found['error']:.1f}"
        yield [*name.split(", "), bias, found["printed"], found["cover"] if found["printed"] else ""]


def tables() -> dict[str, Rows]:
    return {table.__name__: table() for table in [coverage, targeting, sound_tables, small_levels]}
