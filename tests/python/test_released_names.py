"""A program written against the first release: every public name, method and parameter.

Later releases may add names, parameters and warnings, and their fits may differ. They must pass this file as
it is.
"""

import dataclasses
import inspect
import pickle
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor

import elsewise
from elsewise import (
    DataWarning,
    Distribution,
    Explanation,
    Report,
    Result,
    SupportWarning,
    UnitClassifier,
    UnitRegressor,
    Units,
    bench,
    compare,
    load,
)

pytestmark = pytest.mark.filterwarnings("ignore")

ROOT = Path(__file__).parents[2]
STORED = ROOT / "crates" / "elsewise-cli" / "tests" / "stored"
SMALL = {"members": 2, "epochs": 3, "width": 8}
QUICK = {"model": "direct", "event": "gaussian", **SMALL}
SHARES = {"shared": 0.5, "noise": 0.2, "reach": 0.4}
LOW, HIGH, BOTH = {"price": 4}, {"price": 8}, {"price": [4, 8]}
ROWS = 120

# Each parameter of the estimators, with its default.
DEFAULTS = {
    **dict.fromkeys(["action", "evidence", "ignore", "id", "context", "abduction", "event", "event_scale"]),
    **dict.fromkeys(["query", "decoder", "inputs", "latent_dim", "components", "event_components", "width"]),
    **dict.fromkeys(["whiten", "members", "epochs", "penalty", "learning_rate", "samples", "particles"]),
    **dict.fromkeys(["outcome_type", "bounds", "loading", "obs_noise", "text", "number", "blank"]),
    **dict.fromkeys(["decimal", "dates", "n_jobs"]),
    **{"model": "auto", "skip_overlap": False, "random_state": 0, "verbose": False},
}


@pytest.fixture(scope="module")
def X():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "shop": [f"s{number}" for number in range(ROWS)],
            "size": random.normal(size=ROWS),
            "region": random.choice(["north", "south"], ROWS),
            "price": random.choice([4.0, 6.0, 8.0], ROWS),
        }
    )


@pytest.fixture(scope="module")
def y(X):
    return (3 * X["size"] - 2 * X["price"] + np.random.default_rng(1).normal(size=ROWS)).rename("sales")


@pytest.fixture(scope="module")
def model(X, y):
    return UnitRegressor("price", id="shop", **QUICK).fit(X, y)


@pytest.fixture(scope="module")
def units(model, X, y):
    return model.abduct(X, y)


def call(function, *positional, **keywords):
    """Calls with the (name, value) pairs both by position and by keyword, which must agree."""
    first = function(*(value for _, value in positional), **keywords)
    second = function(**dict(positional), **keywords)
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second)
    elif isinstance(first, Units):
        pd.testing.assert_frame_equal(first.whatif(BOTH), second.whatif(BOTH))
    elif isinstance(first, Distribution):
        np.testing.assert_array_equal(first.median(), second.median())
    else:
        np.testing.assert_equal(first, second)
    return first


def test_every_name_is_exported():
    names = {"DataWarning", "Distribution", "Explanation", "Report", "Result", "SupportWarning", "Units"}
    assert names | {"UnitClassifier", "UnitRegressor", "bench", "compare", "load"} <= set(elsewise.__all__)
    assert {"Contract", "Entrant", "Records", "Rerun", "Run", "preflight"} <= set(bench.__all__)
    assert elsewise.__version__[0].isdigit()


@pytest.mark.parametrize("kind", [UnitRegressor, UnitClassifier])
def test_estimators_keep_their_parameters(kind):
    assert DEFAULTS.items() <= kind().get_params().items()
    given = {name: f"a {name}" for name in DEFAULTS}
    assert given.items() <= clone(kind(**given)).get_params(deep=False).items()
    assert given.items() <= vars(kind().set_params(**given)).items()
    assert kind("price").action == "price"
    assert (is_regressor(kind()), is_classifier(kind())) == (kind is UnitRegressor, kind is UnitClassifier)


@pytest.mark.parametrize(
    ("told", "untold"),
    [
        ({"model": "direct", "event": "mixture", "inputs": "rich"}, {"event_components": 2, "whiten": 1}),
        ({"model": "direct", "event_scale": "global", "query": "heads"}, {"skip_overlap": True}),
        ({"model": "bilinear", "abduction": "mixture"}, {"latent_dim": 2, "components": 2}),
        ({"model": "unit", "decoder": "neural"}, {"samples": 4, "particles": 16}),
        ({"model": "direct", "outcome_type": "continuous"}, {"learning_rate": 0.01, "n_jobs": 1}),
    ],
)
def test_settings_reach_the_fit(X, y, told, untold):
    fitted = UnitRegressor("price", id="shop", penalty=2.0, random_state=5, **SMALL, **told, **untold)
    summary = fitted.fit(X, y).summary()
    assert {name: summary[name] for name in told} == told
    assert (summary.members, summary.training["penalty"], summary.training["seed"]) == (2, 2.0, 5)
    assert np.isfinite(fitted.predict(X)).all()


def test_roles_bounds_and_a_contract(X, y, capsys):
    roles = {"action": ["price"], "evidence": [1], "id": "shop", "context": "region"}
    summary = UnitRegressor(**roles, bounds=(None, 99), verbose=True, **QUICK).fit(X, y).summary()
    expected = {"outcome": "sales", "actions": ["price"], "evidence": ["size"], "context": ["region"]}
    assert expected.items() <= summary.roles.items()
    assert (summary.roles["id"], summary.bounds) == ("shop", [None, 99])
    assert capsys.readouterr().err

    bound = UnitRegressor("price", ignore="shop", model="unit", loading=(1, 2), obs_noise=1, **SMALL).fit(
        X, y
    )
    assert bound.summary().roles["evidence"] == ["size", "region"]
    assert bound.abduct(X, y).coupling.source == "contract"


def test_spellings_are_read_as_told(X, y):
    days = pd.Series(pd.date_range("2020-01-01", periods=ROWS))
    plain = X.assign(
        size=X["size"].round(2).mask(X.index == 3), opened=days, zone=pd.Categorical(X.index % 3)
    )
    spelled = plain.assign(
        size=[f"{size:.2f}".replace(".", ",").replace("nan", "unsure") for size in plain["size"]],
        opened=days.dt.strftime("%d/%m/%Y"),
        zone=X.index % 3,
    )
    reading = {"text": "zone", "number": "size", "blank": "unsure", "decimal": "comma", "dates": "day-first"}
    np.testing.assert_allclose(
        UnitRegressor("price", id="shop", **reading, **QUICK).fit(spelled, y).predict(spelled),
        UnitRegressor("price", id="shop", **QUICK).fit(plain, y).predict(plain),
    )


def test_a_regressor_fits_predicts_and_scores(X, y):
    weights, fitted = 1.0 + X.index % 2, UnitRegressor("price", id="shop", **QUICK)
    assert call(fitted.fit, ("X", X), ("y", y), ("sample_weight", weights)) is fitted
    assert (fitted.n_features_in_, list(fitted.feature_names_in_)) == (4, list(X))
    assert isinstance(fitted.notes_, list)
    centres = call(fitted.predict, ("X", X))
    score = call(fitted.score, ("X", X), ("y", y), ("sample_weight", np.ones(ROWS)))
    assert score == pytest.approx(1 - np.mean((y - centres) ** 2) / np.var(y))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), centres)
    np.testing.assert_allclose(fitted.predict_dist(X).mean(), centres)
    assert len(call(fitted.predict_dist, ("X", X), ("questions", BOTH))) == 2 * ROWS


def test_the_default_model_takes_arrays_and_learns_the_effect(X, y):
    array = X[["size", "price"]].to_numpy()
    units = UnitRegressor(1).fit(array, y.to_numpy()).abduct(array, y.to_numpy())
    assert {"x1", "mean", "median", "in_support"} <= set(units.whatif({1: 4}).dtype.names)
    assert units.average_effect({"x1": 4}, {"x1": 8}).estimate == pytest.approx(-8, abs=2)


def test_a_classifier(X, y, tmp_path):
    labels = np.where(y > y.median(), "high", "low")
    fitted = UnitClassifier("price", id="shop", **QUICK)
    assert call(fitted.fit, ("X", X), ("y", labels), ("sample_weight", None)) is fitted
    assert list(fitted.classes_) == ["high", "low"]
    chances, classes = call(fitted.predict_proba, ("X", X)), call(fitted.predict, ("X", X))
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(classes, fitted.classes_[chances.argmax(axis=1)])
    np.testing.assert_allclose(fitted.predict_dist(X).mean(), chances[:, 1])
    np.testing.assert_allclose(fitted.prior(X).whatif()["mean"], chances[:, 1])
    assert fitted.score(X, labels) == np.mean(classes == labels)
    assert {"p_necessity", "p_sufficiency"} <= set(fitted.abduct(X, labels).effect(LOW, HIGH))
    assert (fitted.evaluate(X, labels).rows, fitted.summary().outcome_type) == (ROWS, "binary")
    assert isinstance(fitted.report(X, labels), Report)

    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(UnitClassifier.load(tmp_path / "model").predict_proba(X), chances)
    assert (
        fitted.calibrate(pd.concat([X, X.assign(price=6.0)]), np.tile(labels, 2)).calibration_.units == ROWS
    )


def test_models_are_saved_and_loaded(model, X, tmp_path):
    path = tmp_path / "model"
    call(model.save, ("path", path))
    for loaded in [load(path), load(path=str(path)), UnitRegressor.load(path), UnitRegressor.load(path=path)]:
        assert isinstance(loaded, UnitRegressor)
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert isinstance(load(STORED / "binary.model"), UnitClassifier)
    assert isinstance(UnitRegressor.load(STORED / "binary.model"), UnitRegressor)


def test_a_released_model_answers_in_python_as_it_did():
    units = load(STORED / "auto.model").abduct(pd.read_csv(STORED / "units.csv"), shared=0.3)
    expected = pd.read_csv(STORED / "auto.csv")
    found = units.whatif({"price": [10, 30]})[list(expected)].reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-3, atol=1e-3)


def test_beliefs_rest_on_the_declared_coupling(model, X, y):
    after = call(model.abduct, ("X", X), ("y", y), **SHARES, repeat=True, noise_free=False, particles=32)
    before = call(model.prior, ("X", X), **SHARES, noise_free=True, particles=32)
    for units, flags in [(after, (True, False)), (before, (False, True))]:
        assert isinstance(units, Units)
        assert len(units) == ROWS
        assert (SHARES | {"source": "declared"}).items() <= dict(units.coupling).items()
        assert (units.coupling.repeat, units.coupling.noise_free) == flags
        assert isinstance(units.notes, tuple)
    np.testing.assert_allclose(model.abduct(X.assign(sales=y)).whatif()["median"], y)


def test_evaluation_and_calibration(model, X, y):
    twice = pd.concat([X, X.assign(price=12 - X["price"])], ignore_index=True)
    sales = pd.concat([y, y + 4 * (X["price"] - 6) + np.cos(7 * X.index)], ignore_index=True)
    scores = call(model.evaluate, ("X", twice), ("y", sales), **SHARES)
    assert {"nll", "crps", "coverage", "width", "rmse", "mae", "calibration", "notes"} <= set(scores)
    assert (scores.rows, scores.whatif["rows"], scores.whatif_baseline["rows"]) == (2 * ROWS, ROWS, ROWS)
    assert model.evaluate(X.assign(sales=y)).cross_fitted_rows == ROWS

    copy = pickle.loads(pickle.dumps(model))
    assert call(copy.calibrate, ("X", twice), ("y", sales)) is copy
    coupling = copy.prior(X).coupling
    assert (coupling.source, coupling.shared) == ("calibrated", copy.calibration_.shared["value"])
    assert copy.calibrate(twice.assign(sales=sales)).calibration_.units == ROWS


def test_results_and_reports(model, X, y, tmp_path):
    summary = model.summary()
    assert isinstance(summary, Result)
    assert isinstance(summary, Mapping)
    assert summary.model == summary["model"] == summary.get("model") == "direct"
    assert list(summary.items()) == list(zip(summary.keys(), summary.values(), strict=True))
    assert len(summary) == len(list(summary))
    assert "direct" in str(summary)
    assert not hasattr(summary, "nothing")

    asked = [("X", X), ("y", y), ("questions", BOTH)]
    report = call(model.report, *asked, **SHARES, repeat=True, noise_free=False)
    assert isinstance(report, Report)
    assert isinstance(report, Result)
    assert "<svg" in model.report(X.assign(sales=y)).html
    call(report.save, ("path", tmp_path / "page.html"))
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == report.html


def test_whatif_and_draws(units, X):
    answers = call(units.whatif, ("questions", BOTH), quantiles=[0.1, 0.9])
    assert {"shop", "price", "mean", "in_support", "median_low", "median_high"} <= set(answers)
    assert list(answers.index) == list(X.index.repeat(2))
    assert (answers["q0.1"].le(answers["median"]) & answers["median"].le(answers["q0.9"])).all()
    listed = units.whatif(X[["shop"]].assign(price=8.0))
    assert {"q0.05", "q0.95"} <= set(listed)
    np.testing.assert_allclose(listed["median"], answers["median"][1::2])

    draws = call(units.sample, ("questions", BOTH), ("draws", 3), random_state=4)
    assert {"shop", "price", "draw", "sales", "in_support"} <= set(draws)
    assert (len(draws), len(units.sample())) == (6 * ROWS, 100 * ROWS)
    assert not draws.equals(units.sample(BOTH, 3))


def test_effects(units, X):
    ends = ("from_", LOW), ("to", HIGH)
    effects, means = units.effect(LOW, HIGH), units.whatif(BOTH)["mean"].to_numpy()
    assert {"price_from", "price_to", "median", "q0.05", "q0.95", "in_support", "flips"} <= set(effects)
    np.testing.assert_allclose(effects["mean"], means[1::2] - means[::2], atol=0.05)
    reverse = call(units.effect, *ends, quantiles=0.25, minimize=True)
    assert "q0.25" in reverse
    np.testing.assert_allclose(reverse["p_benefit"], effects["p_harm"])

    average = call(units.average_effect, *ends)
    assert {"standard_error", "modelled", "supported", "method"} <= set(average)
    assert average.interval[0] < average.estimate < average.interval[1]
    groups = call(units.group_effects, *ends, ("by", "region"))
    assert {name: group.units for name, group in groups.items()} == X["region"].value_counts().to_dict()
    assert units.group_effects(LOW, HIGH, X["region"]) == groups

    curve = call(units.dose_response, ("questions", BOTH))
    assert {"price", "ci_low", "ci_high", "modelled", "supported"} <= set(curve)
    assert curve["mean"].diff().iloc[1] == pytest.approx(average.estimate, abs=0.05)


def test_best_actions(model, units, X):
    prior = model.prior(X)
    answers = prior.whatif(BOTH, quantiles=0.2)
    means, lows = (answers[name].to_numpy().reshape(ROWS, 2) for name in ["mean", "q0.2"])
    chances = 1 - prior.distribution(BOTH).cdf(-12).reshape(ROWS, 2)
    for goal, values in [
        ({"minimize": True}, means.min(axis=1)),
        ({"revenue": "price", "cost": {"price": 0.5}}, ((means - 0.5) * [4, 8]).max(axis=1)),
        ({"cost": {"price": {4: 3}}}, (means - [3, 0]).max(axis=1)),
        ({"by_quantile": 0.2}, lows.max(axis=1)),
        ({"chance_above": -12}, chances.max(axis=1)),
    ]:
        best = call(prior.best, ("questions", BOTH), allow_unsupported=True, quantiles=[0.3], **goal)
        np.testing.assert_allclose(best["value"], values, atol=1e-3)
        assert "q0.3" in best
    assert {"price", "gain", "candidates", "flips", "regret", "q0.05"} <= set(units.best(BOTH))


def test_explanations(X, y):
    explanation = UnitRegressor("price", id="shop", model="varying", **SMALL).fit(X, y).prior(X).explain()
    assert isinstance(explanation, Explanation)
    table, spectrum = explanation
    assert table is explanation.units
    assert spectrum is explanation.spectrum
    assert {"shop", "location", "scale", "intercept", "slope_price"} <= set(table)
    assert (len(table), spectrum.ndim) == (ROWS, 1)
    assert Explanation(units=1, spectrum=2) == Explanation(1, 2)


def test_distributions(model, X):
    prior = model.prior(X)
    laws = call(prior.distribution, ("questions", HIGH))
    assert isinstance(laws, Distribution)
    assert len(laws) == len(prior.distribution()) == ROWS
    median = laws.median()
    np.testing.assert_allclose(laws.mean(), prior.whatif(HIGH)["mean"])
    np.testing.assert_allclose(call(laws.quantile, ("level", 0.5)), median)
    np.testing.assert_allclose(call(laws.cdf, ("y", median)), 0.5, atol=1e-3)
    np.testing.assert_allclose(call(laws.interval, ("confidence", 0.5)), laws.quantile([0.25, 0.75]).T)
    np.testing.assert_allclose(laws.interval(), laws.quantile([0.05, 0.95]).T)
    slope = (laws.cdf(median + 0.01) - laws.cdf(median - 0.01)) / 0.02
    np.testing.assert_allclose(np.exp(call(laws.logpdf, ("y", median))), slope, rtol=0.01)
    assert (call(laws.crps, ("y", median)) < laws.crps(median + 20)).all()
    assert call(laws.sample, ("draws", 3), random_state=4).shape == (ROWS, 3)
    assert laws.sample().shape == (ROWS, 100)


def test_warnings_and_refusals(units, X, y):
    assert issubclass(DataWarning, UserWarning)
    assert issubclass(SupportWarning, UserWarning)
    with pytest.warns(SupportWarning):
        units.whatif({"price": 1000})
    with pytest.warns(DataWarning):
        UnitRegressor("price", id="shop", **QUICK).fit(X, y.mask(y.index == 0))
    with pytest.raises(ValueError, match="colour"):
        units.whatif({"colour": 1})


def test_comparisons(X, y):
    names, common = ["additive", "bilinear:abduction=gaussian"], {"action": "price", "id": "shop", **SMALL}
    found = call(compare, ("X", X), ("y", y), models=names, sample_weight=np.ones(ROWS), n_jobs=1, **common)
    assert isinstance(found, Report)
    assert {"folds", "findings", "notes"} <= set(found)
    assert sorted(standing["model"] for standing in found.models) == names


class Carrying:
    """Carries a unit's outcome to every action."""

    def fit(self, train, validation, contract):
        for records in (train, validation):
            assert isinstance(records, bench.Records)
            assert len(records.evidence) == len(records.action) == len(records.outcome)
        assert isinstance(contract, bench.Contract)
        assert 0 < contract.loading[0] <= contract.loading[1]
        self.noise = contract.obs_noise

    def sample_blind(self, evidence, queries, draws):
        return np.random.default_rng(0).normal(0, self.noise, (len(evidence), draws, queries.shape[1]))

    def sample(self, test, queries, draws):
        return test.outcome[:, None, None] + self.sample_blind(test.evidence, queries, draws)


def test_the_benchmarks_records():
    assert bench.Records(1, 2, 3) == bench.Records(evidence=1, action=2, outcome=3)
    assert bench.Contract((1, 2), 3) == bench.Contract(loading=(1, 2), obs_noise=3)
    assert dataclasses.replace(bench.Contract((1, 2), 3), obs_noise=4).obs_noise == 4
    assert bench.Rerun(same_bytes=True, largest_change=0.5) == bench.Rerun(True, 0.5) == (True, 0.5)
    for name in ["fit", "sample"]:
        ours, theirs = (inspect.signature(getattr(kind, name)) for kind in (Carrying, bench.Entrant))
        assert list(ours.parameters) == list(theirs.parameters)


def test_preflight():
    gates = call(bench.preflight, ("seed", 1), size="tiny")
    assert gates.passed == all(gate["passed"] for gate in gates.gates)


def test_a_benchmark_run(tmp_path):
    run = bench.Run.develop(tmp_path / "run", "tiny", family="few-terms", worlds=1, budget={"epochs": 2})
    assert run.folder == bench.Run(run.folder).folder == bench.Run(folder=str(run.folder)).folder
    assert run.protocol["plan"]["budget"]["epochs"] == 2
    assert "1.main.unit" in run.cells
    assert call(run.run, ("cells", ["1.main.unit"]), n_jobs=1) is run
    again = call(run.rerun, ("cell", "1.main.unit"))
    assert (again.same_bytes, again.largest_change) == (True, 0)

    assert run.enter("first", Carrying()) is run
    assert run.enter(name="second", entrant=Carrying(), worlds=[1], control="main", n_jobs=1) is run
    report = run.score().report()
    assert isinstance(report, Report)
    rows = {(row["model"], row["sight"]): row["scores"] for row in report.rows}
    assert rows["first", "informed"] == rows["second", "informed"] != rows["first", "blind"]
    assert ("unit", "informed") in rows

    # A freeze that succeeds needs a run of the full size.
    with pytest.raises(ValueError, match="finished"):
        run.freeze(tmp_path / "frozen")
    with pytest.raises(ValueError, match="finished"):
        run.freeze(folder=tmp_path / "frozen", control_worlds=1)
    assert run.run().report().problems == []
