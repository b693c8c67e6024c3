"""The estimators inside scikit-learn's own machinery."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from elsewise import UnitClassifier, UnitRegressor
from shops import QUICK

CANNOT_APPLY = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a row of weight two is one unit in one fold and one minibatch, and two rows are two units: "
        "the fits agree in expectation, not to seven digits"
    ),
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [UnitRegressor(), UnitClassifier()], expected_failed_checks=lambda estimator: CANNOT_APPLY
)
def test_conformance(estimator, check):
    check(estimator)


def test_weights_move_the_fit_as_they_move_a_mean():
    random = np.random.default_rng(0)
    X, is_high = random.normal(size=(400, 1)), np.arange(400) % 2
    y = 2.0 * is_high + random.normal(size=400)
    weights = np.where(is_high, 9, 1)
    fitted = UnitRegressor(model="direct", event="gaussian", members=2).fit(X, y, sample_weight=weights)
    assert fitted.predict(X).mean() == pytest.approx(np.average(y, weights=weights), abs=0.2)
    assert np.average(y, weights=weights) - y.mean() > 0.6


def test_pickles_answer_alike(model, units, X):
    question = {"price": [5, 9]}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(units)).whatif(question), units.whatif(question))
    laws = units.distribution(X[["shop", "price"]].assign(price=5))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(laws)).sample(3), laws.sample(3))
    assert pickle.loads(pickle.dumps(units.coupling)) == units.coupling


def test_a_clone_is_unfitted_and_refits_alike(model, X, y):
    fresh = clone(model)
    with pytest.raises(NotFittedError):
        fresh.abduct(X, y)
    np.testing.assert_array_equal(fresh.set_params(n_jobs=1).fit(X, y).predict(X), model.predict(X))


def test_grid_search_over_a_pipeline_in_two_processes(X, y):
    scaling = make_column_transformer(
        (StandardScaler(), ["size"]), remainder="passthrough", verbose_feature_names_out=False
    )
    estimator = UnitRegressor("price", id="shop", **QUICK)
    pipeline = make_pipeline(scaling.set_output(transform="pandas"), estimator)
    searches = [
        GridSearchCV(pipeline, {"unitregressor__epochs": [1, 60]}, cv=2, n_jobs=jobs, error_score="raise")
        for jobs in (2, 1)
    ]
    parallel, serial = (search.fit(X, y).cv_results_["mean_test_score"] for search in searches)
    np.testing.assert_array_equal(parallel, serial)
    assert searches[0].best_params_ == {"unitregressor__epochs": 60}


def test_a_refused_fit_leaves_the_model_as_it_was(X, y):
    classifier = UnitClassifier("price", id="shop", **QUICK).fit(X, np.where(y > 37, "high", "low"))
    before = classifier.predict(X)
    with pytest.raises(ValueError, match="too few rows"):
        classifier.fit(X.head(4), [0, 1, 0, 1])
    np.testing.assert_array_equal(classifier.predict(X), before)


def test_a_classifier_counts_its_second_class_as_one(X, y):
    labels = pd.Series(np.where(y > 37, "won", "lost"), name="bid").mask(np.arange(len(y)) == 3)
    with pytest.warns(UserWarning, match="1 row left out for a blank outcome 'bid'"):
        classifier = UnitClassifier("price", id="shop").fit(X, labels)
    assert classifier.classes_.tolist() == ["lost", "won"]
    assert (classifier.predict(X) == labels).mean() > 0.85
    np.testing.assert_array_equal(classifier.predict_proba(X)[:, 1], classifier.prior(X).whatif()["mean"])
    with pytest.warns(UserWarning, match="blank outcome"):
        units = classifier.abduct(X, labels)
    np.testing.assert_array_equal(units.whatif()["mean"].iloc[4:], labels[4:] == "won")
    assert "p_necessity" in units.effect({"price": 10}, {"price": 4})
    with pytest.raises(ValueError, match="row 1: the outcome 'drawn' is not one of"):
        classifier.abduct(X.head(1), ["drawn"])
