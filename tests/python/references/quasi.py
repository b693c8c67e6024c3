"""Writes quasi.json: the peers' figures on the example tables, each with the flags that should give the same.

Needs pyfixest, diff-diff, linearmodels and rdrobust.
"""

import json
from importlib.metadata import version
from pathlib import Path

import diff_diff
import pandas as pd
import pyfixest
from linearmodels import IV2SLS
from rdrobust import rdrobust

EXAMPLES = Path(__file__).parents[3] / "examples"
# What `DataFrame.eval` adds to each table.
COLUMNS = {
    "castle.csv": "size = 1 + state % 7",
    "prisons.csv": "thousands = prisoners / 1000",
    "schooling.csv": "near_and_old = near_college * age",
    "transfers.csv": "took = 1 * ((income * 1e6) % 10 < 2 + 6 * paid)\ntown = (income * 1e6) // 10 % 40",
}
castle, prisons, schooling, transfers = (
    pd.read_csv(EXAMPLES / name).eval(added) for name, added in COLUMNS.items()
)
castle["start"] = castle.year.where(castle.law == 1).groupby(castle.state).transform("min").fillna(0)
prisons["texas"] = (prisons.state == "Texas").astype(int)


def case(table, flags, tolerance=1e-4, **figures):
    return {
        "table": table,
        "columns": COLUMNS[table],
        "flags": flags,
        "tolerance": tolerance,
        "figures": figures,
    }


def of_castle(flags, estimate, error):
    flags = f"--outcome log_homicides --action law {flags}"
    return case("castle.csv", flags, estimate=estimate, standard_error=error)


def fixed_effects(flags, controls="", clusters="state", **options):
    fit = pyfixest.feols(
        f"log_homicides ~ law {controls} | state + year", castle, vcov={"CRV1": clusters}, **options
    )
    return of_castle(f"{flags} --estimator twfe", fit.coef()["law"], fit.se()["law"])


def staggered(name, estimator):
    fit = estimator.fit(castle, "log_homicides", "state", "year", "start")
    return of_castle(f"{PANEL} {PLAIN} --estimator {name}", fit.overall_att, fit.overall_se)


def synthetic_did():
    after = list(range(1993, 2001))
    fit = diff_diff.SyntheticDiD(seed=0).fit(
        prisons, "thousands", "texas", "state", "year", post_periods=after
    )
    flags = f"--outcome thousands --action expanded --ignore prisoners {PANEL} --estimator synthetic-did"
    # The peer's weights stop short of their optimum.
    return case("prisons.csv", flags, 5e-3, estimate=fit.att)


def two_stages(instruments, flags="", **options):
    formula = f"log_wage ~ 1 + black + south + urban + age + [schooling ~ {' + '.join(instruments)}]"
    fit = IV2SLS.from_formula(formula, schooling).fit(**options)
    roles = f"--outcome log_wage --action schooling --instrument {','.join(instruments)}"
    flags = f"{roles} --evidence black,south,urban,age --estimator 2sls {flags}"
    return case(
        "schooling.csv", flags, estimate=fit.params["schooling"], standard_error=fit.std_errors["schooling"]
    )


def local_linear(flags, **options):
    fit = rdrobust(transfers.support, -transfers.income, **options)
    flags = f"--outcome support --running income --cutoff 0 --estimator local-linear {flags}"
    figures = {
        "estimate": fit.coef.iloc[0, 0],
        "standard_error": fit.se.iloc[0, 0],
        "interval": list(fit.ci.iloc[2]),
    }
    return case("transfers.csv", flags, **figures)


PANEL, PLAIN = "--id state --time year", "--ignore unemployment,poverty,size"
CASES = {
    "twfe": fixed_effects(f"{PANEL} {PLAIN}"),
    "weighted twfe": fixed_effects(f"{PANEL} --weight size", "+ unemployment + poverty", weights="size"),
    "two-way clusters": fixed_effects(
        f"--within state,year --cluster state,year {PLAIN}", clusters="state + year"
    ),
    "imputation": staggered("imputation", diff_diff.ImputationDiD()),
    "callaway-santanna": staggered("callaway-santanna", diff_diff.CallawaySantAnna()),
    "synthetic-did": synthetic_did(),
    "2sls": two_stages(["near_college"]),
    "2sls with two instruments": two_stages(["near_college", "near_and_old"]),
    "2sls with clusters": two_stages(
        ["near_college"], "--cluster age", cov_type="clustered", clusters=schooling.age
    ),
    "sharp": local_linear("--action paid --ignore took,town"),
    "fuzzy": local_linear("--action took --ignore paid,town", fuzzy=transfers.took),
    "clustered": local_linear("--action paid --ignore took --cluster town", cluster=transfers.town),
}

if __name__ == "__main__":
    peers = {name: version(name) for name in ("pyfixest", "diff-diff", "linearmodels", "rdrobust")}
    Path(__file__).with_suffix(".json").write_text(
        json.dumps({"peers": peers, "cases": CASES}, indent=1) + "\n"
    )
