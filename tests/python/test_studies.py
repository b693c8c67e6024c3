"""Designs, balance and sensitivity in Python and on the command line, and estimators of one's own."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import elsewise
from elsewise import DataWarning, SupportWarning, UnitRegressor
from shops import command

SMALL = {"event": "student-t", "penalty": 1.0, "members": 3, "width": 8}
SMALL_FLAGS = [f"--{name}={value}" for name, value in SMALL.items()]
ENDS, END_FLAGS = ({"a": 0}, {"a": 1}), ["--from=a=0", "--to=a=1"]


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    x, z, firm = rng.normal(size=900), rng.normal(size=900), np.arange(900) // 6
    chance = expit(0.8 * x)
    a = rng.binomial(1, chance)
    columns = {"x": x, "z": z, "firm": firm, "w": 1 + firm % 3, "p": np.where(a, chance, 1 - chance), "a": a}
    return pd.DataFrame(columns | {"y": 10 + 2 * x + a * (1 + z) + 0.5 * rng.normal(size=900)})


@pytest.fixture(scope="module")
def units(study):
    return UnitRegressor("a", evidence=["x", "z"], **SMALL).fit(study, "y").abduct(study)


# Half of a firm's six rows are so few that adjusting for x gives some treated rows a negative weight.
@pytest.mark.filterwarnings("ignore:in the group .* serve as controls")
@pytest.mark.parametrize(
    ("design", "flags"),
    [
        ({"cluster": "firm"}, ["--cluster=firm"]),
        ({"within": "firm"}, ["--within=firm"]),
        ({"propensity": "p"}, ["--propensity=p"]),
        ({"propensity": 0.5, "evidence": "z"}, ["--propensity=0.5", "--evidence=z"]),
        ({"randomised": True, "evidence": "z"}, ["--randomised", "--evidence=z"]),
    ],
)
def test_a_design_gives_the_command_lines_model_and_findings(study, design, flags, tmp_path):
    files = tmp_path / "model", tmp_path / "study.parquet"
    study.to_parquet(files[1], index=False)
    evidence = [] if "evidence" in design else ["--evidence=x,z"]
    command(
        "fit",
        files[1],
        "--outcome=y",
        "--action=a",
        "--weight=w",
        *flags,
        *evidence,
        *SMALL_FLAGS,
        "--out",
        files[0],
    )
    model = UnitRegressor("a", **{"evidence": ["x", "z"]} | design, **SMALL).fit(
        study, "y", sample_weight="w"
    )
    model.save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == files[0].read_bytes()
    assert all(
        elsewise.load(files[0]).get_params()[name] in (value, [value]) for name, value in design.items()
    )

    def printed(name, *more):
        return json.loads(command(name, *files, *END_FLAGS, *more, "--json").stdout)

    units, options = model.abduct(study), {"among": "overlap", "ratio": True}
    groups = units.group_effects(*ENDS, "z:2", **options)
    assert [units.average_effect(*ENDS, **options), *groups.values()] == printed(
        "effect", "--among=overlap", "--ratio", "--by=z:2"
    )["averages"]
    assert units.sensitivity(*ENDS, strength=0.1, benchmark="z") == printed(
        "sensitivity", "--strength=0.1", "--benchmark=z"
    )
    balance = units.balance(*ENDS)
    assert balance == printed("balance", "--out", tmp_path / "rows.parquet")
    pd.testing.assert_frame_equal(balance.units, pd.read_parquet(tmp_path / "rows.parquet"))


def test_the_weights_of_a_fit_go_with_its_own_records_and_no_others(study):
    X, y, weights = study[["x", "z", "a"]], study.y, np.where(study.z > 0, 9, 1)
    model = UnitRegressor("a", **SMALL).fit(X, y, sample_weight=weights)
    found = model.abduct(X, y).average_effect(*ENDS)
    assert found.estimate == pytest.approx(np.average(1 + study.z, weights=weights), abs=0.12)
    assert model.abduct(X[::-1], y[::-1], sample_weight=weights[::-1]).average_effect(
        *ENDS
    ).estimate == pytest.approx(found.estimate)
    with pytest.warns(DataWarning, match="each counts the same"):
        model.abduct(X[::-1], y[::-1]).average_effect(*ENDS)


def test_without_overlap_a_warning_offers_a_population_in_pythons_spelling(study):
    table = study.assign(a=study.a * (study.z > 0))
    units = UnitRegressor("a", evidence=["x", "z"], **SMALL).fit(table, "y").abduct(table)
    with pytest.warns(SupportWarning, match='among="treated"'):
        assert units.average_effect(*ENDS).interval is None
    with warnings.catch_warnings(action="error"):
        assert units.average_effect(*ENDS, among="treated").interval
    with pytest.raises(ValueError, match="among"):
        units.average_effect(*ENDS, among="everyone")


def test_ones_own_estimators_take_the_models_place_and_either_may_be_wrong(study, units):
    truth, plain = 1 + study.z.mean(), np.diff(study.groupby("a").y.mean())[0]
    for propensity, outcome in [
        (LogisticRegression(), DummyRegressor()),
        (DummyClassifier(), LinearRegression()),
        (LogisticRegression(), None),
        (None, LinearRegression()),
    ]:
        found = units.average_effect(*ENDS, propensity=propensity, outcome=outcome)
        assert abs(found.estimate - truth) < 2.5 * found.standard_error < plain - truth
    both_blind = units.average_effect(*ENDS, propensity=DummyClassifier(), outcome=DummyRegressor())
    assert both_blind.estimate == pytest.approx(plain, abs=0.02)
    with pytest.raises(ValueError, match="needs a classifier"):
        units.average_effect(*ENDS, propensity=LinearRegression())


def test_weights_reach_the_last_step_of_a_pipeline(study):
    X, y = study[["x", "z", "a"]], study.y
    units = UnitRegressor("a", **SMALL).fit(X, y, sample_weight=study.w).abduct(X, y)
    piped = units.average_effect(*ENDS, outcome=make_pipeline(StandardScaler(), LinearRegression()))
    assert piped.estimate == pytest.approx(units.average_effect(*ENDS, outcome=LinearRegression()).estimate)


def test_ones_own_estimators_serve_a_dose(study):
    dose = 10 + study.x + np.random.default_rng(1).normal(size=900)
    table = study[["x", "z"]].assign(a=dose, y=30 + 3 * study.x - dose + study.z)
    table["y"] += 0.3 * np.random.default_rng(2).normal(size=900)
    units = UnitRegressor("a", **SMALL).fit(table, "y").abduct(table)
    ends = {"a": "own"}, {"a": "own+0.5"}
    found = units.average_effect(*ends, propensity=LinearRegression(), outcome=LinearRegression())
    assert found.estimate == pytest.approx(-0.5, abs=0.02)
    assert found.estimate != units.average_effect(*ends).estimate
    assert units.dose_response({"a": 10}, elasticity=True).elasticity[0] == pytest.approx(-0.5, abs=0.04)
