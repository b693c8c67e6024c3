"""NumPy, pandas, Polars and Arrow in, and the same kind out."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from elsewise import DataWarning, UnitRegressor
from shops import QUICK

GRID = {"price": [5, 9]}
KINDS = {
    "polars": (pl.from_pandas, pl.DataFrame),
    "arrow": (lambda frame: pa.Table.from_pandas(frame, preserve_index=False), pa.Table),
    "arrow batch": (lambda frame: pa.RecordBatch.from_pandas(frame, preserve_index=False), pa.Table),
    "pandas on arrow": (lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
    "nullable pandas": (lambda frame: frame.convert_dtypes(), pd.DataFrame),
    "records": (lambda frame: frame.astype({"rent": str}).to_records(index=False), np.ndarray),
    "mapping": (lambda frame: dict(frame.items()), np.ndarray),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_gives_the_same_numbers_in_its_own_kind(kind, table, units):
    convert, expected_kind = KINDS[kind]
    fitted = UnitRegressor("price", id="shop", random_state=7, **QUICK).fit(convert(table), "sales")
    answers, expected = fitted.abduct(convert(table)).whatif(GRID), units.whatif(GRID)
    assert isinstance(answers, expected_kind)
    for name in expected:
        np.testing.assert_array_equal(np.asarray(answers[name]), expected[name])


def test_an_array_names_its_columns_by_position(X, y):
    frame = X[["size", "price"]]
    by_name = UnitRegressor("price", **QUICK).fit(frame, y)
    by_position = UnitRegressor(1, **QUICK).fit(frame.to_numpy(), y.to_list())
    answers = by_position.abduct(frame.to_numpy(), y.to_numpy()).whatif({1: [5, 9]})
    assert answers.dtype.names[:3] == ("row", "x1", "mean")
    np.testing.assert_array_equal(answers["q0.95"], by_name.abduct(frame, y).whatif(GRID)["q0.95"])
    with pytest.warns(DataWarning, match="matched by position"):
        np.testing.assert_array_equal(by_name.predict(frame.to_numpy()), by_position.predict(frame))


def test_pandas_keeps_its_index_in_every_answer(units, X):
    assert units.whatif(GRID).index.equals(X.index.repeat(2))
    assert units.sample(GRID, 3).index.equals(X.index.repeat(6))
    for answers in [units.best(GRID), units.effect({"price": 4}, {"price": 8}), units.explain().units]:
        pd.testing.assert_series_equal(answers["shop"], X["shop"])
    assert "not learned" in units.whatif(GRID).attrs["coupling"]


@pytest.mark.parametrize("id", [None, "shop"])
def test_queries_find_their_units_by_index_or_by_position(id, X, y):
    X = X.set_index([X.index, "region"], drop=False)
    units = UnitRegressor("price", id=id, evidence="size", **QUICK).fit(X, y).abduct(X, y)
    everyone = units.whatif({"price": 5})
    some = X[["price"]].assign(price=5.0).iloc[[7, 2, 7]]
    pd.testing.assert_frame_equal(units.whatif(some), everyone.iloc[[7, 2, 7]])
    assert units.best(some).index.equals(X.index[[2, 7]])
    pd.testing.assert_frame_equal(units.whatif(pl.DataFrame({"price": [5] * len(X)})), everyone)
    with pytest.raises(ValueError, match="must name their units"):
        units.whatif(some.reset_index(drop=True))
    for prices in [X["price"] + 1, X["price"].to_numpy()]:
        with pytest.raises(TypeError, match="a value for each unit"):
            units.whatif({"price": prices})


def test_a_saved_model_remembers_the_codes_for_a_blank(X, y, tmp_path):
    coded = X.fillna({"staff": -99})
    fitted = UnitRegressor("price", id="shop", blank=-99, **QUICK).fit(coded, y)
    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(UnitRegressor.load(tmp_path / "model").predict(coded), fitted.predict(X))


@pytest.mark.filterwarnings("ignore::elsewise.DataWarning")
def test_an_average_of_no_records_is_refused(model, X, y):
    with pytest.raises(ValueError, match="nothing to average"):
        model.abduct(X, y * np.nan).average_effect({"price": 4}, {"price": 6})


def test_long_ids_and_truth_values_come_back_as_they_went_in(X, y):
    ids = pl.Series("shop", [None, *range(2**60, 2**60 + len(X) - 1)])
    frame = pl.from_pandas(X).with_columns(ids)
    fitted = UnitRegressor(["parking", "region"], id="shop", **QUICK).fit(frame, y)
    assert not any("repeat" in note for note in fitted.notes_)
    answers = fitted.abduct(frame, y).whatif({"parking": True, "region": "east"})
    assert answers["shop"].equals(ids)
    assert answers.select("parking", "region").unique().rows() == [(True, "east")]


def test_no_mean_is_a_null_and_predict_gives_the_median(X, y):
    frame = pl.from_pandas(X)
    cauchy = UnitRegressor("price", id="shop", model="bilinear", members=2, epochs=2).fit(frame, y)
    answers = cauchy.prior(frame).whatif()
    assert answers["mean"].null_count() == len(X)
    np.testing.assert_array_equal(cauchy.predict(frame), answers["median"])


def test_columns_are_matched_by_name(model, X):
    shuffled = X[X.columns[::-1]].rename(columns=str.upper).assign(notes=[[]] * len(X))
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(X))
    with pytest.raises(ValueError, match="no column 'size'"):
        model.predict(X.drop(columns="size"))


def test_the_outcome_is_never_evidence(table, y):
    with pytest.warns(DataWarning, match="X has a column 'sales'"):
        fitted = UnitRegressor("price", id="shop", **QUICK).fit(table, np.log(y))
    assert "sales" not in fitted.summary().roles["evidence"]


def test_unseen_categories_and_new_blanks_are_counted_at_the_callers_line(model, X):
    with pytest.warns(DataWarning) as caught:
        predictions = model.predict(X.head(3).assign(region=["west", "west", "north"], size=[0, 1, None]))
    assert sorted(str(warning.message)[:24] for warning in caught if warning.category is DataWarning) == [
        "1 row had a blank 'size'",
        "2 rows had a category of",
    ]
    assert {warning.filename for warning in caught} == {__file__}
    assert np.isfinite(predictions).all()


def test_units_do_not_change_with_the_callers_table(X, y):
    array = X[["size", "price"]].assign(shop=range(len(X))).to_numpy().copy()
    units = UnitRegressor(1, id=2, **QUICK).fit(array, y).abduct(array, y)
    before = units.whatif({1: 5})
    array[:] = 0
    np.testing.assert_array_equal(units.whatif({1: 5}), before)


def test_no_rows_give_no_answers_with_the_usual_columns(model, units, table):
    assert model.abduct(table.head(0)).whatif(GRID).dtypes.equals(units.whatif(GRID).dtypes)
    assert model.predict_dist(table.head(0)).quantile([0.1, 0.9]).shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda X, y: UnitRegressor().fit(X, y[:5]),
            ValueError,
            r"\(5,\), not one value for each of 240 rows",
        ),
        (lambda X, y: UnitRegressor().fit(pl.from_pandas(X).lazy(), y), TypeError, "collect"),
        (lambda X, y: UnitRegressor().fit(X["size"], y), TypeError, "one column"),
        (lambda X, y: UnitRegressor().fit(X[["size", "size"]], y), ValueError, "'size' 2 times"),
        (
            lambda X, y: UnitRegressor().fit(X.assign(tags=[[1]] * len(X)), y),
            TypeError,
            "'tags' holds a list",
        ),
        (lambda X, y: UnitRegressor().fit(X.assign(size=np.inf), y), ValueError, "row 1, column 'size'"),
        (lambda X, y: UnitRegressor(99).fit(X, y), ValueError, "no column 99"),
        (lambda X, y: UnitRegressor(model="forest").fit(X, y), ValueError, "there is no model 'forest'"),
        (lambda X, y: UnitRegressor(width=2.5).fit(X, y), ValueError, "^width: "),
        (lambda X, y: UnitRegressor(penalty=np.nan).fit(X, y), ValueError, "^penalty: "),
        (lambda X, y: UnitRegressor(loading=(0, 1)).fit(X, y), ValueError, "both loading and obs_noise"),
        (lambda X, y: UnitRegressor(n_jobs=0).fit(X, y), ValueError, "n_jobs"),
        (lambda X, y: UnitRegressor(random_state=-1).fit(X, y), ValueError, "random_state"),
    ],
)
def test_bad_input_is_named(call, error, words, X, y):
    with pytest.raises(error, match=words):
        call(X, y)
