"""What the numbers mean, against the table's known law and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from elsewise import SupportWarning, UnitRegressor
from shops import QUICK, expected_sales, make_shops


def test_one_gaussian_member_is_scipys_normal_law(X, y):
    fitted = UnitRegressor("price", id="shop", bounds=(None, None), **QUICK | {"members": 1}).fit(X, y)
    fresh = make_shops(20, seed=1)
    laws, seen = fitted.predict_dist(fresh), fresh["sales"].to_numpy()
    explained = fitted.prior(fresh).explain().units
    normal = stats.norm(explained["location"], explained["scale"])
    np.testing.assert_allclose(laws.mean(), normal.mean(), rtol=1e-6)
    np.testing.assert_allclose(laws.quantile([0.1, 0.7]), normal.ppf([[0.1], [0.7]]).T, rtol=1e-6)
    np.testing.assert_allclose(laws.interval(0.8), normal.interval(0.8), rtol=1e-6)
    np.testing.assert_allclose(laws.cdf(seen), normal.cdf(seen), atol=1e-6)
    np.testing.assert_allclose(laws.cdf([[30, 40]]), normal.cdf([[30], [40]]).T, atol=1e-6)
    np.testing.assert_allclose(laws.logpdf(seen), normal.logpdf(seen), rtol=1e-5)
    z = (seen - normal.mean()) / normal.std()
    crps = normal.std() * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - 1 / np.sqrt(np.pi))
    np.testing.assert_allclose(laws.crps(seen), crps, rtol=1e-4)
    assert stats.kstest(normal.cdf(laws.sample(200).T).ravel(), "uniform").pvalue > 0.001
    assert np.isnan(laws.cdf(np.nan)).all()
    with pytest.raises(ValueError, match="20 laws but 3 points"):
        laws.cdf([1, 2, 3])


def test_the_record_is_the_answer_at_the_action_taken_and_informs_the_others(trained, X, y):
    np.testing.assert_array_equal(trained.abduct(X, y).whatif()["median"], y)
    truth = y - 2 * (7 - X["price"])
    errors = [
        (units.whatif({"price": 7})["mean"] - truth).abs().mean()
        for units in (trained.abduct(X, y, shared=1), trained.prior(X))
    ]
    assert errors[0] < 0.5 * errors[1]


def test_draws_are_joint_over_a_units_questions(trained, X):
    def correlation(shared):
        units = trained.prior(X.head(1), shared=shared, noise=1 - shared)
        return np.corrcoef(units.distribution({"price": [5, 9]}).sample(2000))[0, 1]

    assert [correlation(0.0), correlation(0.8)] == pytest.approx([0.0, 0.8], abs=0.08)


def test_averages_find_the_slope(trained, X, y):
    units, low, high = trained.abduct(X, y), {"price": 4}, {"price": 8}
    average = units.average_effect(low, high)
    assert average.interval[0] < -8 < average.interval[1] < -7
    assert units.effect(low, high)["p_harm"].mean() > 0.99
    groups = units.group_effects(low, high, by="region")
    assert {name: group.units for name, group in groups.items()} == X["region"].value_counts().to_dict()
    assert groups == units.group_effects(low, high, by=X["region"])
    with pytest.raises(ValueError, match="known before the action"):
        units.group_effects(low, high, by=X["price"])
    curve = units.dose_response({"price": [4, 10]})
    np.testing.assert_allclose(
        curve["mean"], [expected_sales(X, price).mean() for price in (4, 10)], atol=0.5
    )


def test_best_follows_the_goal(trained, X):
    units = trained.prior(X.head(30))

    def chosen(**goal):
        return set(units.best({"price": [4, 10]}, allow_unsupported=True, **goal)["price"])

    assert chosen() == chosen(by_quantile=0.1) == {4}
    assert chosen(minimize=True) == chosen(revenue="price") == chosen(cost={"price": {4: 30}}) == {10}
    assert chosen(revenue="price", cost={"price": 100}) == {4}
    chances = units.best({"price": 4}, chance_above=43, allow_unsupported=True)["value"]
    np.testing.assert_allclose(chances, 1 - units.distribution({"price": 4}).cdf(43))


def test_an_extrapolation_is_flagged_and_warned_of(model, units, X):
    with pytest.warns(SupportWarning, match="240 of 240 answers"):
        assert not units.whatif({"price": 90})["in_support"].any()
    with pytest.warns(SupportWarning, match="240 units had no candidate"):
        units.best({"price": 90})
    with pytest.warns(SupportWarning):
        model.predict(X.assign(price=90))


@pytest.mark.filterwarnings("ignore:the design cannot tell")
def test_calibration_finds_a_wholly_shared_surprise(X, y):
    fitted = UnitRegressor(
        "price", id="shop", model="additive", abduction="point", event="gaussian", members=2
    ).fit(X, y)
    earlier = fitted.abduct(X, y)
    prices = np.random.default_rng(1).choice([4.0, 6.0, 8.0, 10.0], len(X))
    fitted.calibrate(pd.concat([X, X.assign(price=prices)]), pd.concat([y, y - 2 * (prices - X["price"])]))
    assert fitted.calibration_.typical_correlation["value"] > 0.85
    assert (earlier.coupling.source, fitted.abduct(X, y).coupling.source) == ("default", "calibrated")
