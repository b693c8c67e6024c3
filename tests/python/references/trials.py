"""Writes trials.json: the peers' figures on the example tables, with the options that should give them.

Needs lifelines, tea-tasting, and Rscript with the packages survey and survival.
"""

import json
import subprocess
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import tea_tasting as tt
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time

EXAMPLES = Path(__file__).parents[3] / "examples"
# What `DataFrame.eval` adds to each table.
COLUMNS = {
    "colon.csv": "entry = (patient % 4 == 0) * (patient % 23) * 20 - 0.5",
    "liver.csv": "dead = 1 * (ending == 'death')",
    "cholesterol.csv": "person = 1",
    "incentives.csv": "paid = amount * collected",
}
colon, liver, _, incentives = (pd.read_csv(EXAMPLES / name).eval(added) for name, added in COLUMNS.items())
COLON = {"outcome": "days", "observed": "died", "action": "treatment", "randomised": True, "evidence": []}
COLON |= {"from_": {"treatment": "Obs"}, "to": {"treatment": "Lev+5FU"}}
LIVER = {"outcome": "days", "observed": "ending", "action": "treatment", "randomised": True, "evidence": []}
SURVEY = {"outcome": "high_cholesterol", "action": "sex", "strata": "stratum", "cluster": "area"}
SURVEY |= {"weight": "weight", "evidence": [], "estimator": "difference"}


def case(table, options, tolerance, rows=None, **figures):
    return {
        "table": table,
        "columns": COLUMNS[table],
        "rows": rows,
        "options": options,
        "tolerance": tolerance,
        "figures": figures,
    }


def in_r(*lines):
    script = ";".join(["suppressMessages({library(survey); library(survival)})", *lines])
    done = subprocess.run(["Rscript", "-e", script], cwd=EXAMPLES, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def lasting(table, time, entry=None):
    """Each arm's Kaplan-Meier estimate, and Greenwood's variance."""
    for arm in ("Obs", "Lev+5FU"):
        own = table[table.treatment == arm]
        fitted = KaplanMeierFitter().fit(own.days, own.died, entry=own[entry] if entry else None)
        chance = fitted.predict(time)
        yield fitted, chance, chance**2 * fitted._cumulative_sq_.loc[:time].iloc[-1]


def at_five_years(rows=None, **more):
    table = colon.query(rows) if rows else colon
    (_, first, of_first), (_, second, of_second) = lasting(table, 1826, more.get("entry"))
    figures = {"estimate": second - first, "standard_error": np.sqrt(of_first + of_second)}
    return case("colon.csv", COLON | {"at": 1826} | more, 0.005, rows, **figures)


def hazard_ratio(table, event, treated, entry=None):
    table = table.assign(treated=table.treatment == treated)[
        ["days", event, "treated", *filter(None, [entry])]
    ]
    fitted = CoxPHFitter().fit(table, "days", event, entry_col=entry)
    ratio = fitted.hazard_ratios_.treated
    return {"estimate": ratio, "standard_error": ratio * fitted.standard_errors_.treated}


def of_colon():
    two = colon[colon.treatment != "Lev"]
    yield at_five_years()
    yield at_five_years("entry < days", entry="entry")
    means = [restricted_mean_survival_time(fitted, t=1826) for fitted, _, _ in lasting(colon, 1826)]
    yield case("colon.csv", COLON | {"horizon": 1826}, 1e-6, estimate=means[1] - means[0])
    yield case("colon.csv", COLON | {"hazard_ratio": True}, 0.02, **hazard_ratio(two, "died", "Lev+5FU"))
    late = hazard_ratio(
        two.query("entry < days").eval("entry = entry + 1\ndays = days + 1"), "died", "Lev+5FU", "entry"
    )
    yield case("colon.csv", COLON | {"hazard_ratio": True, "entry": "entry"}, 0.02, "entry < days", **late)


def of_liver():
    options = LIVER | {"cause": "death"}
    yield case(
        "liver.csv", options | {"hazard_ratio": True}, 0.02, **hazard_ratio(liver, "dead", "penicillamine")
    )
    treated, control, *errors = in_r(
        "d <- read.csv('liver.csv')",
        "d$ending <- factor(d$ending, c('censored', 'death', 'transplant'))",
        "s <- summary(survfit(Surv(days, ending) ~ treatment, d), times = 2922)",
        "cat(format(c(s$pstate[, 2], s$std.err[, 2]), digits = 12))",
    )
    yield case(
        "liver.csv",
        options | {"at": 2922},
        0.005,
        estimate=treated - control,
        standard_error=np.hypot(*errors),
    )


def of_survey():
    design = (
        "d <- read.csv('cholesterol.csv')",
        "d$race <- factor(d$race)",
        "s <- svydesign(~area, strata = ~stratum, weights = ~weight, nest = TRUE, data = d)",
    )

    def by_glm(formula, of="s", family="gaussian"):
        fit = f"m <- svyglm(high_cholesterol ~ {formula}, {of}, family = {family})"
        return in_r(*design, fit, "cat(format(c(coef(m)[2], SE(m)[2]), digits = 12))")

    def figures(estimate, error):
        return {"estimate": estimate, "standard_error": error}

    yield case("cholesterol.csv", SURVEY, 1e-6, **figures(*by_glm("sex")))
    adjusted = SURVEY | {"estimator": "ols", "evidence": ["age", "race"], "text": ["race"]}
    yield case("cholesterol.csv", adjusted, 1e-5, **figures(*by_glm("sex + age + race")))
    last_group = figures(*by_glm("sex", "subset(s, race == 4)"))
    yield case("cholesterol.csv", SURVEY | {"by": "race"}, 1e-6, **last_group) | {"average": -1}
    log_ratio, error = by_glm("sex", family="quasibinomial")
    odds = figures(np.exp(log_ratio), np.exp(log_ratio) * error)
    yield case("cholesterol.csv", SURVEY | {"odds_ratio": True}, 1e-4, **odds)


def of_incentives():
    metrics = {
        "collected": tt.Mean("collected"),
        "collected/distance": tt.RatioOfMeans("collected", "distance"),
    }
    found = tt.Experiment(metrics, variant="offered").analyze(incentives)
    options = {"outcome": list(metrics), "action": "offered", "randomised": True, "evidence": []}
    for at, result in enumerate(found.values()):
        figures = {"estimate": result.effect_size, "standard_error": result.effect_size / result.statistic}
        yield case("incentives.csv", options, 1e-6, lift=result.rel_effect_size, **figures) | {"average": at}


if __name__ == "__main__":
    peers = {name: version(name) for name in ("lifelines", "tea-tasting")}
    cases = [*of_colon(), *of_liver(), *of_survey(), *of_incentives()]
    Path(__file__).with_suffix(".json").write_text(
        json.dumps({"peers": peers, "cases": cases}, indent=1) + "\n"
    )
