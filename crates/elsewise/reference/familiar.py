"""Writes familiar.json: a table, and what SciPy, statsmodels and pyfixest make of it.

pip install statsmodels pyfixest && python crates/elsewise/reference/familiar.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyfixest
import scipy
import statsmodels
import statsmodels.formula.api as smf
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]


def table() -> pd.DataFrame:
    """Thirty firms over up to eight years."""
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.sort(rng.choice(240, 210, replace=False)), 8)
    level = rng.normal(size=30)[firm]
    x, z = rng.normal(size=(2, 210))
    a = rng.binomial(1, expit(0.6 * x + 0.3 * level - 0.4))
    dose = 0.5 * x + rng.normal(size=210)
    y = a * (0.5 + 0.3 * x) + x - 0.5 * z + level + 0.1 * year + (1 + a) * rng.normal(size=210)
    columns = {"firm": firm, "year": year, "x": x, "z": z, "a": a, "dose": dose, "y": y}
    return pd.DataFrame(columns | {"w": rng.uniform(0.5, 3, 210)}).round(3)


def of_statsmodels(fit: Any, term: str) -> list[float]:
    return [fit.params[term], fit.bse[term], fit.pvalues[term], *fit.conf_int().loc[term]]


def of_pyfixest(fit: Any, term: str) -> list[float]:
    return [fit.coef()[term], fit.se()[term], fit.pvalue()[term], *fit.confint().loc[term]]


def welch(rows: pd.DataFrame) -> list[float]:
    treated, untreated = (rows.y[rows.a == arm] for arm in (1, 0))
    test = scipy.stats.ttest_ind(treated, untreated, equal_var=False)
    gap = treated.mean() - untreated.mean()
    return [gap, gap / test.statistic, test.pvalue, *test.confidence_interval()]


def aipw(rows: pd.DataFrame) -> list[float]:
    """The estimate, and the sandwich of its stacked estimating equations with a numerical derivative."""
    x = np.column_stack([np.ones(len(rows)), rows.x, rows.z])
    a, y = rows.a.to_numpy(), rows.y.to_numpy()

    def equations(theta: Floats) -> Floats:
        chance, untreated, treated = expit(x @ theta[:3]), x @ theta[3:6], x @ theta[6:9]
        score = treated - untreated + a * (y - treated) / chance - (1 - a) * (y - untreated) / (1 - chance)
        residuals = [a - chance, (1 - a) * (y - untreated), a * (y - treated)]
        return np.column_stack([*(x * one[:, None] for one in residuals), score - theta[9]])

    fits = [smf.logit("a ~ x + z", rows).fit(disp=False)]
    fits += [smf.ols("y ~ x + z", rows[rows.a == arm]).fit() for arm in (0, 1)]
    theta = np.concatenate([*(fit.params for fit in fits), [0.0]])
    theta[9] = equations(theta)[:, 9].mean()
    slopes = scipy.optimize.approx_fprime(theta, lambda theta: equations(theta).sum(0), 1e-7)
    influences = np.linalg.solve(slopes, equations(theta).T)[9]
    return [theta[9], np.sqrt(influences @ influences)]


def figures(rows: pd.DataFrame) -> dict[str, list[float]]:
    """Each has the estimate, its error, its p-value and its 95% interval."""
    robust = {"cov_type": "HC2", "use_t": True}
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": rows.firm}, "use_t": True}
    by_firm = {"vcov": {"CRV1": "firm"}, "demeaner": pyfixest.MapDemeaner(fixef_tol=1e-12)}
    return {
        "difference": welch(rows),
        "ols": of_statsmodels(smf.ols("y ~ a + x + z", rows).fit(**robust), "a"),
        "ols of a dose": of_statsmodels(smf.ols("y ~ dose + x + z", rows).fit(**robust), "dose"),
        "weighted ols": of_statsmodels(smf.wls("y ~ a + x + z", rows, weights=rows.w).fit(**robust), "a"),
        "clustered ols": of_statsmodels(smf.ols("y ~ a + x + z", rows).fit(**clustered), "a"),
        "aipw": aipw(rows),
        "one-way twfe": of_pyfixest(pyfixest.feols("y ~ a + x + z | firm", rows, **by_firm), "a"),
        "twfe": of_pyfixest(pyfixest.feols("y ~ a + x + z | firm + year", rows, **by_firm), "a"),
        "weighted twfe": of_pyfixest(
            pyfixest.feols("y ~ a + x + z | firm + year", rows, weights="w", **by_firm), "a"
        ),
    }


if __name__ == "__main__":
    versions = {package.__name__: package.__version__ for package in (scipy, statsmodels, pyfixest)}
    stored = {"versions": versions} | figures(table()) | {"table": table().to_dict("list")}
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items())
    Path(__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n")
