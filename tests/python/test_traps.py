"""Frames and habits that could give a wrong answer in silence."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

import elsewise
from elsewise import UnitClassifier, UnitRegressor
from shops import QUICK, command_table


def test_an_outcome_in_another_order_is_refused(model, X, y):
    with pytest.raises(ValueError, match="in different orders"):
        model.abduct(X.sort_values("size"), y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.abduct(X.reset_index(drop=True), y)


def test_scores_leave_out_blank_outcomes(model, X, y):
    blanked = y.mask(np.arange(len(y)) % 10 == 0)
    seen = blanked.notna()
    assert model.score(X, blanked) == r2_score(y[seen], model.predict(X[seen]))
    assert model.score(X, y, y.abs()) == r2_score(y, model.predict(X), sample_weight=y.abs())
    with pytest.warns(elsewise.DataWarning):
        scores = cross_val_score(UnitRegressor("price", id="shop", **QUICK), X, blanked, cv=2)
    assert np.isfinite(scores).all()


def test_a_mask_chooses_columns(X, y):
    X = X[["size", "region", "price"]]
    assert UnitRegressor("price", ignore=[True, False, False], **QUICK).fit(X, y).summary().roles[
        "evidence"
    ] == ["region"]
    with pytest.raises(ValueError, match="needs 3 truth values"):
        UnitRegressor("price", ignore=[True, False], **QUICK).fit(X, y)


def test_a_subclass_may_fix_settings_and_add_its_own(X, y):
    class Scaled(UnitRegressor):
        def __init__(self, action=None, scale=1.0):
            super().__init__(action, id="shop", **QUICK)
            self.scale = scale

    assert Scaled("price").fit(X, y).summary().members == QUICK["members"]


def test_a_loaded_model_counts_columns_that_have_no_names(X, y, tmp_path):
    array = X[["size", "price"]].to_numpy()
    model = UnitRegressor(1, **QUICK).fit(array, y)
    model.save(tmp_path / "model")
    loaded = elsewise.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(array), model.predict(array))
    with pytest.raises(ValueError, match="expecting 2 features"):
        loaded.predict(np.c_[array[:, 0], array])


def test_labels_are_named_and_cross_to_the_command_line(X, y, tmp_path):
    X, state = (
        X[["size", "price"]],
        pd.Series(np.where(y > y.median(), "busy", "idle"), X.index, name="state"),
    )
    model = UnitClassifier("price", **QUICK).fit(X, state)
    assert any("chance of 'idle'" in note for note in model.notes_)
    assert model.score(X, state) == np.mean(model.predict(X) == state)
    model.save(tmp_path / "model")
    X.assign(state=state).to_csv(tmp_path / "shops.csv", index=False)
    seen = command_table("whatif", tmp_path / "model", tmp_path / "shops.csv", "--set", "price=own")
    assert seen["mean"].tolist() == (state == "idle").tolist()


def test_a_part_is_read_as_the_training_table_was(X, y):
    rents = [f"{1 + row % 5}.{100 + row}" + ",5" * (row >= 100) for row in range(len(X))]
    X = X[["size", "price"]].assign(rent=rents)
    model = UnitRegressor("price", **QUICK).fit(X, y)
    np.testing.assert_array_equal(model.predict(X[:5]), model.predict(X)[:5])


def test_string_views_and_wide_integers_are_columns_like_any(X, y):
    plain = pl.from_pandas(X[["shop", "size", "price"]]).with_columns(floor=np.arange(len(X)) % 4)
    model = UnitRegressor("price", id="shop", **QUICK).fit(plain, y.to_numpy())
    np.testing.assert_array_equal(model.predict(plain.cast({"floor": pl.Int128})), model.predict(plain))
    views = plain.to_arrow()
    views = views.set_column(0, "shop", views["shop"].cast(pa.string_view()))
    assert model.prior(views).whatif({"price": 5})["shop"].to_pylist() == X["shop"].tolist()


def test_positive_chooses_the_word_that_counts(X, y):
    X, state = X[["size", "price"]], np.where(y > y.median(), "busy", "idle")
    classifier = UnitClassifier("price", positive="busy", **QUICK).fit(X, state)
    regressor = UnitRegressor("price", positive="busy", **QUICK).fit(X, state)
    assert classifier.classes_.tolist() == ["busy", "idle"]
    np.testing.assert_array_equal(classifier.predict_proba(X)[:, 0], regressor.predict(X))
    with pytest.raises(ValueError, match="one of two words"):
        UnitClassifier("price", positive="shut", **QUICK).fit(X, state)
