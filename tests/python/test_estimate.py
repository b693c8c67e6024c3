"""`elsewise.estimate`, and the options that it shares with a model's averages."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import elsewise
from shops import command

COLUMNS = ["outcome", "term", "group", "estimate", "std_error", "ci_low", "ci_high", "p_value", "withheld"]


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    x, arm = rng.normal(size=900), rng.choice(["ad", "control", "mail"], 900)
    spent = x + (arm == "mail") + rng.normal(size=900)
    town = rng.choice(["coast", "inland"], 900)
    return pd.DataFrame({"x": x, "town": town, "w": rng.uniform(1, 2, 900), "arm": arm, "spent": spent})


def estimate(table, **options):
    return elsewise.estimate(table, outcome="spent", action="arm", **options)


def test_it_gives_what_the_command_does(trial, tmp_path):
    trial.to_csv(tmp_path / "t.csv", index=False)
    flags = (
        "--outcome spent --action arm --weight w --ignore town --by town --level 0.9 --control ad --seed 3"
    )
    study = estimate(trial, weight="w", ignore="town", by="town", level=0.9, control="ad", seed=3)
    run = command("estimate", tmp_path / "t.csv", *flags.split(), "--json", "--out", tmp_path / "tidy.csv")
    assert dict(study) == json.loads(run.stdout)
    assert f"{study}\n" == command("estimate", tmp_path / "t.csv", *flags.split()).stdout
    tidy = pd.read_csv(tmp_path / "tidy.csv")
    assert list(study.to_frame()) == list(tidy) == [*COLUMNS, "by", "p_adjusted"]
    np.testing.assert_allclose(study.to_frame()[COLUMNS[3:8]], tidy[COLUMNS[3:8]])
    assert list(tidy.term) == 3 * ["arm: control vs ad"] + 3 * ["arm: mail vs ad"]


def test_a_difference_is_scipys_welch_test(trial):
    found = estimate(trial, from_={"arm": "control"}, to={"arm": "ad"}, estimator="difference", level=0.9)
    test = stats.ttest_ind(*(trial.spent[trial.arm == arm] for arm in ("ad", "control")), equal_var=False)
    assert found.averages[0]["p_value"] == pytest.approx(test.pvalue)
    assert found.averages[0]["interval"] == pytest.approx(test.confidence_interval(0.9))


def test_its_frame_is_of_the_tables_kind_and_it_pickles(trial):
    expected = estimate(trial).to_frame()
    of_polars = estimate(pl.from_pandas(trial)).to_frame()
    assert isinstance(of_polars, pl.DataFrame)
    assert of_polars["estimate"].to_list() == list(expected.estimate)
    assert estimate(trial.to_dict("list")).to_frame().equals(expected)
    assert pickle.loads(pickle.dumps(estimate(trial))).to_frame().equals(expected)


def test_a_withheld_figure_is_none_and_a_warning_gives_the_way_on(trial):
    broken = trial.assign(arm=trial.arm == "mail")
    with pytest.warns(elsewise.DataWarning, match='`despite="split"`'):
        study = estimate(broken, propensity=0.5)
    assert [study.averages[0][key] for key in ("estimate", "p_value", "withheld")] == [None, None, "split"]
    assert study.to_frame().estimate.isna().all()
    with pytest.warns(elsewise.DataWarning, match="given despite"):
        assert estimate(broken, propensity=0.5, despite="split").averages[0]["p_value"] < 0.001


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"levle": 0.9}, TypeError, "no option 'levle'"),
        ({"level": "high"}, ValueError, "level: invalid type"),
        ({"estimator": "lasso"}, ValueError, "choose from dml"),
        ({"from_": {"arm": "ad"}}, ValueError, "`from_`"),
        ({"epochs": 3}, ValueError, "fits no network"),
        ({"seed": 1, "random_state": 1}, TypeError, "one option"),
    ],
)
def test_a_wrong_option_is_named(trial, options, error, words):
    with pytest.raises(error, match=words):
        estimate(trial, **options)


def test_its_help_has_each_of_the_librarys_options():
    assert all(
        f"\n{name}\n" in elsewise.estimate.__doc__ for name in ("from_", "control", "despite", "horizon")
    )


def test_a_models_averages_take_the_same_options(trial):
    model = elsewise.UnitRegressor("arm", evidence="x", members=2, width=8).fit(trial, "spent")
    units, ends = model.abduct(trial), ({"arm": "control"}, {"arm": "mail"})
    by_ols = estimate(trial, evidence="x", from_=ends[0], to=ends[1], estimator="ols", level=0.8).averages[0]
    assert units.average_effect(*ends, estimator="ols", level=0.8).interval == pytest.approx(
        by_ols["interval"]
    )
    assert units.policy(control="mail", level=0.8).actions[0]["action"] == "arm = mail"
    report = model.report(trial, control="ad", by="town", level=0.8)
    assert [group["group"] for group in report.sweeps[0]["effects"][0]["groups"]] == ["coast", "inland"]
    with pytest.raises(TypeError, match="no option 'ratio'"):
        units.balance(*ends, ratio=True)
