"""Panels, instruments and cutoffs in Python, beside the command line and beside their references."""

import datetime
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import elsewise
from elsewise import UnitRegressor, estimate
from shops import command, command_table

EXAMPLES = Path(__file__).parents[2] / "examples"
REFERENCES = json.loads((Path(__file__).parent / "references" / "quasi.json").read_text())
SWITCH = {"law": 0}, {"law": 1}


@pytest.fixture(scope="module")
def castle():
    return pd.read_csv(EXAMPLES / "castle.csv")


@pytest.fixture(scope="module")
def panel(castle):
    return UnitRegressor("law", id="state", time="year").fit(castle, "log_homicides")


@pytest.mark.parametrize("name", REFERENCES["cases"])
def test_a_familiar_estimator_is_its_reference(name, tmp_path):
    case = REFERENCES["cases"][name]
    table = pd.read_csv(EXAMPLES / case["table"]).eval(case["columns"])
    table.to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(command("estimate", tmp_path / "t.csv", *case["flags"].split(), "--json").stdout)[
        "averages"
    ][0]
    for figure, expected in case["figures"].items():
        assert found[figure] == pytest.approx(expected, rel=case["tolerance"]), figure


def test_a_panel_answers_as_the_command_line_does(panel, castle, tmp_path):
    panel.save(tmp_path / "model")
    paths = panel.abduct(castle).whatif({"law": 0})
    theirs = command_table("whatif", tmp_path / "model", EXAMPLES / "castle.csv", "--set", "law=0")
    assert list(paths) == list(theirs)
    np.testing.assert_allclose(paths.astype(float), theirs.astype(float))
    assert paths[["state", "year"]].equals(castle[["state", "year"]])

    study = estimate(castle, outcome="log_homicides", action="law", id="state", time="year")
    assert panel.abduct(castle).average_effect(*SWITCH).interval == study.averages[0]["interval"]
    effects = panel.abduct(castle).effect(*SWITCH)
    assert effects["mean"].mean() == pytest.approx(study.averages[0]["estimate"])
    report = panel.report(castle)
    assert report.events == study.events
    assert "How did the effect unfold?" in report.html


def test_its_model_is_saved_pickled_and_asked_in_any_frame(panel, castle, tmp_path):
    panel.save(tmp_path / "model")
    loaded = elsewise.load(tmp_path / "model")
    assert (loaded.time, loaded.summary().design) == ("year", "panel")
    expected = panel.abduct(castle).whatif()["mean"].to_numpy()
    for model, table in [(loaded, castle), (pickle.loads(pickle.dumps(panel)), pl.from_pandas(castle))]:
        np.testing.assert_array_equal(model.abduct(table).whatif()["mean"], expected)
    indexed = castle.set_index(["state", "year"])
    assert panel.abduct(indexed).whatif().index.equals(indexed.index)


def test_groups_are_named_by_a_column_or_by_its_values(panel, castle):
    table = castle.assign(half=np.where(castle.state % 2, "odd", "even"))
    units = panel.abduct(table)
    by_name, by_values = (units.group_effects(*SWITCH, by) for by in ("half", table.half))
    assert list(by_name) == ["even", "odd"]
    assert by_name["odd"].interval == by_values["odd"].interval


def test_what_would_assume_no_hidden_confounding_is_refused(panel, castle):
    units = panel.abduct(castle)
    questions = [
        lambda: panel.predict(castle),
        lambda: panel.evaluate(castle),
        lambda: units.best({"law": [0, 1]}),
        lambda: units.sample({"law": 0}),
        lambda: units.sensitivity(*SWITCH),
        lambda: units.dose_response({"law": [0, 1]}),
    ]
    for question in questions:
        with pytest.raises(ValueError, match="nothing hidden drove the action"):
            question()
    with pytest.raises(ValueError, match="no coupling to declare"):
        panel.abduct(castle, shared=0.5).whatif()
    with pytest.raises(ValueError, match="set law=0"):
        units.whatif({"law": 1})


def test_an_offer_tells_who_gains_and_whom_to_offer():
    rng = np.random.default_rng(0)
    x, offer, hidden = rng.normal(size=4000), rng.integers(2, size=4000), rng.normal(size=4000)
    took = (2 * offer + hidden > 1).astype(int)
    table = pd.DataFrame({"x": x, "offer": offer, "took": took, "y": 2 * x * took + hidden})
    units = UnitRegressor("took", instrument="offer").fit(table, "y").abduct(table)
    assert np.corrcoef(units.heterogeneity({"took": 0}, {"took": 1}).units["cate"], x)[0, 1] > 0.9
    assert np.mean(units.policy().units["offer"] == (x > 0)) > 0.9


def test_a_cutoff_may_be_a_date():
    rng = np.random.default_rng(1)
    days = rng.integers(-200, 200, 3000)
    table = pd.DataFrame(
        {"days": days, "a": days >= 0, "y": days / 100 + (days >= 0) + rng.normal(size=3000)}
    )
    start = datetime.date(2024, 9, 1)
    dated = table.assign(days=pd.Timestamp(start) + pd.to_timedelta(days, "D"))
    by_number = estimate(table, outcome="y", action="a", running="days", cutoff=0)
    for cutoff in (start, pd.Timestamp(start), "2024-09-01"):
        by_date = estimate(dated, outcome="y", action="a", running="days", cutoff=cutoff)
        assert by_date.averages[0]["interval"] == pytest.approx(by_number.averages[0]["interval"])


def test_two_columns_of_clusters_are_a_list(castle):
    flags = {"outcome": "log_homicides", "action": "law", "within": ["state", "year"], "estimator": "twfe"}
    found = estimate(castle, cluster=["state", "year"], evidence=[], **flags).averages[0]
    expected = REFERENCES["cases"]["two-way clusters"]["figures"]["standard_error"]
    assert found["standard_error"] == pytest.approx(expected, rel=1e-4)
