"""Each shop tried one price. What would it have sold at another, and which price should it keep?

The shops are simulated, so that every answer can be held against the truth.

    python examples/pricing.py [REPORT.html]
"""

import sys

import numpy as np
import pandas as pd

from elsewise import UnitRegressor

SHOPS = 1500
PRICES = [6, 8, 10, 12, 14]
UNIT_COST = 4

random = np.random.default_rng(0)
shops = pd.DataFrame(
    {
        "shop": [f"shop-{number}" for number in range(SHOPS)],
        "district": random.choice(["campus", "suburb", "airport"], SHOPS),
        "footfall": random.normal(1000, 200, SHOPS).round(),
        "price": random.choice(PRICES, SHOPS),
    }
)
sensitivity = shops["district"].map({"campus": 0.25, "suburb": 0.16, "airport": 0.08})
normal_sales = 0.2 * shops["footfall"]
appeal = random.normal(0, 0.2, SHOPS)  # follows a shop to every price, and is in no column
shops.loc[::25, "footfall"] = np.nan  # some counters were broken


def true_sales(price: float | pd.Series) -> pd.Series:
    """One week's sales of every shop, with that week's own luck."""
    return normal_sales * np.exp(appeal - sensitivity * (price - 10) + random.normal(0, 0.1, SHOPS))


sales = true_sales(shops["price"]).rename("sales")

# 1. Fit. The text column and the blanks need no preparation.
model = UnitRegressor(action="price", id="shop", random_state=0).fit(shops, sales)
print(model.evaluate(shops, sales), end="\n\n")

# 2. One week per shop cannot tell appeal from luck. A second week in a few shops can.
# It warns of what so small a design leaves open, but the correlation that answers need is well measured.
second_week = shops.assign(price=random.choice(PRICES, SHOPS))
second_week["sales"] = true_sales(second_week["price"])
model.calibrate(pd.concat([shops.assign(sales=sales).head(200), second_week.head(200)]))
print(model.calibration_, end="\n\n")

# 3. Abduct once, then ask. `repeat` asks about another week, also at the price that the shop had.
units = model.abduct(shops, sales, repeat=True)
print(units.whatif({"price": [8, 12]}).head(4).round(1).to_string(), end="\n\n")

truth = true_sales(12)
for name, belief in [("from its columns alone", model.prior(shops)), ("given its own week", units)]:
    answers = belief.whatif({"price": 12})
    error, covered = (answers["median"] - truth).abs(), truth.between(answers["q0.05"], answers["q0.95"])
    print(f"Sales at 12, {name}: off by {error.mean():.1f}, and the 90% interval covers {covered.mean():.0%}")

# 4. Profit is (price - cost) * sales, so choose from the expected sales at each price.
answers = units.whatif({"price": PRICES})
answers["profit"] = (answers["price"] - UNIT_COST) * answers["mean"]
chosen = answers.sort_values("profit").groupby(level=0)["price"].last()
print("\nBest price for profit", pd.crosstab(shops["district"], chosen), sep="\n")
for name, prices in [("as tried", shops["price"]), ("10 everywhere", 10), ("as chosen", chosen)]:
    print(f"True profit a shop, {name}: {((prices - UNIT_COST) * true_sales(prices)).mean():.0f}")

# 5. `best` does the same for revenue, and says whether the choice depends on the coupling.
best = units.best({"price": PRICES}, revenue="price")
print("\nBest price for revenue", pd.crosstab(shops["district"], best["price"]), sep="\n")
print(f"It depends on the coupling in {best['flips'].mean():.0%} of shops")

if len(sys.argv) > 1:
    model.report(shops, sales, {"price": PRICES}).save(sys.argv[1])
