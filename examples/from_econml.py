"""Moving over from EconML: the same questions, and one that it does not ask.

The data are simulated, so that every answer can be held against the truth. If EconML is installed, its
causal forest runs too.

    python examples/from_econml.py
"""

from importlib.util import find_spec

import numpy as np
import pandas as pd

from elsewise import UnitRegressor

ROWS = 2000

# In EconML's letters: X modifies the effect, W confounds it, T is the treatment and Y the outcome.
random = np.random.default_rng(0)
X, W = random.normal(size=(ROWS, 2)), random.normal(size=(ROWS, 3))
T = (random.random(ROWS) < 1 / (1 + np.exp(-W[:, 0]))).astype(int)
true_effect = 1 + X[:, 0]
# Of what no column explains, 64% is the unit's own under both treatments.
unexplained = 0.8 * random.normal(size=(ROWS, 1)) + 0.6 * random.normal(size=(ROWS, 2))
outcomes = (2 * W[:, 0] + np.sin(W[:, 1]))[:, None] + np.outer(true_effect, [0, 1]) + unexplained
Y, unseen = outcomes[np.arange(ROWS), T], outcomes[np.arange(ROWS), 1 - T]


def show(name: str, average: float, interval: tuple[float, float], effects: np.ndarray) -> None:
    error = np.sqrt(np.mean((effects - true_effect) ** 2))
    low, high = interval
    print(
        f"{name}: on average {average:.2f} ({low:.2f} to {high:.2f}); given the evidence, off by {error:.2f}"
    )


print(f"Truth: on average {true_effect.mean():.2f}; raw difference {Y[T == 1].mean() - Y[T == 0].mean():.2f}")

if find_spec("econml"):
    from econml.dml import CausalForestDML

    forest = CausalForestDML(discrete_treatment=True, random_state=0).fit(Y, T, X=X, W=W)
    show(
        "EconML", forest.ate(X, T0=0, T1=1), forest.ate_interval(X, T0=0, T1=1), forest.effect(X, T0=0, T1=1)
    )

# Here X and W are both evidence, T is the action, and all of them go into one table.
table = pd.DataFrame(np.column_stack([X, W]), columns=["x0", "x1", "w0", "w1", "w2"]).assign(treated=T)
model = UnitRegressor(action="treated", random_state=0).fit(table, Y)
untreated, treated = {"treated": 0}, {"treated": 1}

# `effect(X, T0, T1)` is the effect given the evidence alone. `ate` and `ate_interval` also use the outcomes.
conditional = model.prior(table).effect(untreated, treated)
average = model.abduct(table, Y).average_effect(untreated, treated)
show("elsewise", average.estimate, average.interval, conditional["mean"].to_numpy())

# New: what would this very unit have had under the other treatment? That rests on a coupling, which the
# data cannot tell. Declare it, and see what a wrong one costs.
print("\nEach unit's unseen outcome (the true share is 0.64)")
other_treatment = pd.DataFrame({"treated": 1 - T})
for shared in (0.0, 0.64, 0.95):
    answers = model.abduct(table, Y, shared=shared, noise=1 - shared).whatif(other_treatment)
    error = np.sqrt(np.mean((answers["mean"] - unseen) ** 2))
    covered = np.mean((answers["q0.05"] <= unseen) & (unseen <= answers["q0.95"]))
    print(f"shared {shared:.2f}: off by {error:.2f}, and the 90% interval covers {covered:.0%}")
