"""Python and the command line give the same bytes and the same numbers."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import elsewise
from elsewise import UnitClassifier, UnitRegressor
from shops import QUICK, QUICK_FLAGS, assert_same_table, command, command_table

ROLES = ["--outcome", "sales", "--action", "price", "--id", "shop"]


@pytest.fixture(scope="module")
def files(table, tmp_path_factory):
    """The model that the command line fits, and its table."""
    folder = tmp_path_factory.mktemp("shops")
    table.to_csv(folder / "shops.csv", index=False)
    command("fit", folder / "shops.csv", *ROLES, *QUICK_FLAGS, "--seed", 7, "--out", folder / "model")
    return folder / "model", folder / "shops.csv"


def with_flags(message):
    """A message of Python's, with its parameters spelt as flags."""
    message = re.sub(r'`(\w+)="(\w+)"`', r"`\1` \2", str(message))
    return re.sub(r"`(\w+)`", lambda name: "--" + name[1].replace("_", "-"), message)


def saved(model, folder):
    model.save(folder / "from-python")
    return (folder / "from-python").read_bytes()


def test_the_default_fit_is_the_same_file(trained, files, tmp_path):
    command("fit", files[1], *ROLES, "--out", tmp_path / "model")
    assert saved(trained, tmp_path) == (tmp_path / "model").read_bytes()


def test_a_frame_is_read_as_its_file_whatever_its_types(X, y, files, tmp_path):
    as_text = pd.read_csv(files[1], dtype=str, keep_default_na=False)
    worded = X.assign(
        parking=X["parking"].map({True: " Yes", False: "no"}), region=X["region"].astype("category")
    )
    zoned = X.assign(opened=X["opened"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    for frame, outcome in [
        (X, y),
        (X.astype({"size": object}), y),
        (as_text, "sales"),
        (worded, y),
        (zoned, y),
    ]:
        fitted = UnitRegressor("price", id="shop", random_state=7, **QUICK).fit(frame, outcome)
        assert saved(fitted, tmp_path) == files[0].read_bytes()


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "bilinear", "abduction": "mixture", "event": "mixture", "event_scale": "heteroscedastic"}
        | {"latent_dim": 2, "components": 2, "event_components": 2, "query": "heads", "inputs": "rich"},
        {"model": "unit", "decoder": "neural", "loading": (0.5, 1), "obs_noise": 0.2, "samples": 4}
        | {"particles": 8, "whiten": 2, "members": 2, "ignore": ("region", "opened")},
        {"model": "nonlinear", "abduction": "point", "event": "flow"},
        {"model": "direct", "event": "implicit", "samples": 4, "particles": 8},
        {"model": "varying", "outcome_type": "continuous", "bounds": (0, np.inf), "penalty": 2.0}
        | {
            "learning_rate": 0.01,
            "context": "parking",
            "evidence": ("size", "staff"),
            "text": "staff",
            "blank": 3,
        },
    ],
)
def test_each_parameter_is_the_flag_of_its_name(settings, X, y, files, tmp_path):
    settings = settings | {"epochs": 1, "width": 4}
    flags = [
        f"--{name.replace('_', '-')}={','.join(map(str, np.ravel(value)))}"
        for name, value in settings.items()
    ]
    command("fit", files[1], *ROLES, *flags, "--skip-overlap", "--out", tmp_path / "model")
    fitted = UnitRegressor("price", id="shop", skip_overlap=True, **settings).fit(X, y)
    assert saved(fitted, tmp_path) == (tmp_path / "model").read_bytes()


def test_every_flag_of_fit_is_a_parameter():
    flags = {
        flag.replace("-", "_")
        for flag in re.findall(r"^ +(?:-\w, )?--([\w-]+)", command("fit", "--help").stdout, re.M)
    }
    about_files = {"out", "encoding", "delimiter", "header_line", "footer", "sheet", "short_rows", "help"}
    renamed = {"seed": "random_state", "threads": "n_jobs", "quiet": "verbose"}
    arguments_of_fit = {"outcome", "weight"}
    assert {renamed.get(flag, flag) for flag in flags - about_files - arguments_of_fit} == set(
        UnitRegressor().get_params()
    )


def test_weights_are_the_weight_column(table, X, y, tmp_path):
    weights = 1 + np.arange(len(table)) % 3
    table.assign(sample_weight=weights).to_parquet(tmp_path / "shops.parquet", index=False)
    flags = [*ROLES, *QUICK_FLAGS, "--weight", "sample_weight", "--out", tmp_path / "model"]
    command("fit", tmp_path / "shops.parquet", *flags)
    fitted = UnitRegressor("price", id="shop", **QUICK).fit(X, y, sample_weight=weights)
    assert saved(fitted, tmp_path) == (tmp_path / "model").read_bytes()


def test_answers(files, model, X, y, tmp_path):
    loaded, grid = elsewise.load(files[0]), {"price": [5, "-10%"]}
    assert_same_table(loaded.prior(X).whatif(), command_table("predict", *files))
    np.testing.assert_array_equal(model.predict(X), command_table("predict", *files)["mean"])
    assert_same_table(
        loaded.abduct(X, y, shared=0.6, reach=0.1, noise_free=True).whatif(grid, quantiles=[0.1, 0.25]),
        command_table(
            "whatif",
            *files,
            "--set=price=5,-10%",
            "--shared=0.6",
            "--reach=0.1",
            "--noise-free",
            "--quantiles=0.1,0.25",
        ),
    )
    assert_same_table(
        model.abduct(X, y, repeat=True).sample(grid, 3, random_state=5),
        command_table("whatif", *files, "--set=price=5,-10%", "--repeat", "--draws=3", "--seed=5"),
    )
    queries = pd.DataFrame({"shop": ["s0009", "s0002", "s0009"], "price": [5, 7, None]})
    queries.to_csv(tmp_path / "queries.csv", index=False)
    assert_same_table(
        model.abduct(X, y).whatif(queries),
        command_table("whatif", *files, "--queries", tmp_path / "queries.csv"),
    )


def test_decisions(files, units):
    low, high, ends = {"price": 4}, {"price": "+1"}, ["--from=price=4", "--to=price=+1"]
    assert_same_table(
        units.effect(low, high, minimize=True), command_table("effect", *files, *ends, "--minimize")
    )
    averages = json.loads(command("effect", *files, *ends, "--by=region", "--json").stdout)["averages"]
    assert [units.average_effect(low, high), *units.group_effects(low, high, "region").values()] == averages
    assert_same_table(
        units.best({"price": "4:10:2"}, revenue="price", cost={"price": 30}, by_quantile=0.2),
        command_table(
            "best", *files, "--set=price=4:10:2", "--revenue=price", "--cost=price=30", "--by-quantile=0.2"
        ),
    )
    assert_same_table(
        units.dose_response({"price": [4, 7]}), command_table("curve", *files, "--set=price=4,7")
    )
    assert_same_table(units.explain().units, command_table("explain", *files))


def test_comparison(files, X, y):
    models = ["additive", "varying:event=gaussian"]
    ours = elsewise.compare(X, y, models=models, action="price", id="shop", epochs=2, width=4, random_state=3)
    flags = [*ROLES, "--models", ",".join(models), "--epochs=2", "--width=4", "--seed=3", "--json"]
    assert ours == json.loads(command("compare", files[1], *flags).stdout)


def test_calibration(files, table, tmp_path):
    repeats = pd.concat([table, table.assign(price=5, sales=table["sales"] + 1)])
    repeats.to_csv(tmp_path / "repeats.csv", index=False)
    theirs = command("calibrate", files[0], tmp_path / "repeats.csv", "--json", "--out", tmp_path / "model")
    with pytest.warns(elsewise.DataWarning, match="the design cannot tell"):
        calibrated = elsewise.load(files[0]).calibrate(repeats)
    assert calibrated.calibration_ == json.loads(theirs.stdout)
    assert saved(calibrated, tmp_path) == (tmp_path / "model").read_bytes()


def test_the_report(files, model, X, y, tmp_path):
    flags = [*ROLES, *QUICK_FLAGS, "--seed=7", "--set=price=4,8", "--shared=0.5", "--out", tmp_path]
    command("analyze", files[1], *flags)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert model.report(X, y, {"price": [4, 8]}, shared=0.5).html == page


def test_documents(files, model, X, y):
    evaluation = model.evaluate(X, y)
    assert evaluation == json.loads(command("evaluate", *files, "--json").stdout)
    assert evaluation.cross_fitted_rows == len(X)
    assert str(evaluation) == command("evaluate", *files).stdout.rstrip()
    assert model.summary() == json.loads(command("inspect", files[0], "--json").stdout)


def test_a_binary_model_loads_as_a_classifier(X, y, tmp_path):
    classifier = UnitClassifier("price", id="shop", **QUICK).fit(X, y > 37)
    classifier.save(tmp_path / "model")
    np.testing.assert_array_equal(
        elsewise.load(tmp_path / "model").predict_proba(X), classifier.predict_proba(X)
    )
    np.testing.assert_array_equal(
        UnitRegressor.load(tmp_path / "model").predict(X), classifier.predict_proba(X)[:, 1]
    )


def test_warnings_are_the_command_lines_each_in_its_own_spelling(files, model, X, y, tmp_path):
    def assert_same_warning(category, words, call, *arguments):
        with pytest.warns(category, match=words) as caught:
            call()
        said = re.findall(r"^warning: (.*)", command(*arguments).stderr, re.M)
        assert [with_flags(warning.message) for warning in caught] == said

    outside = {"price": [5, 500]}
    units, data, support = model.abduct(X, y), elsewise.DataWarning, elsewise.SupportWarning
    curve, whatif = ([name, *files, "--set=price=5,500"] for name in ["curve", "whatif"])
    assert_same_warning(support, "lack of overlap", lambda: units.dose_response(outside), *curve)
    assert_same_warning(support, "outside the support", lambda: units.whatif(outside), *whatif)
    idle = UnitRegressor("price", id="shop", event_components=2, **QUICK | {"event": "gaussian"})
    flags = [*QUICK_FLAGS, "--event-components=2", "--out", tmp_path / "model"]
    assert_same_warning(data, "`event_components`", lambda: idle.fit(X, y), "fit", files[1], *ROLES, *flags)


def test_refusals_have_the_command_lines_words(files, table, units, tmp_path):
    def assert_same_refusal(call, *arguments):
        with pytest.raises(ValueError, match=r"\w") as refusal:
            call()
        said = re.sub(r" \(line \d+\)", "", command(*arguments, status=2).stderr)
        assert with_flags(refusal.value) in said

    def fit(frame, **settings):
        return lambda: UnitRegressor("price", id="shop", **settings).fit(frame, "sales")

    out = ["--out", tmp_path / "model"]
    assert_same_refusal(lambda: units.whatif({"prize": 5}), "whatif", *files, "--set", "prize=5")
    assert_same_refusal(fit(table, members=99), "fit", files[1], *ROLES, "--members=99", *out)
    assert_same_refusal(fit(table, ignore="sise"), "fit", files[1], *ROLES, "--ignore=sise", *out)
    for bad in [table.assign(sales=1.0), table.assign(size=[*table["size"][1:], "large"])]:
        bad.to_csv(tmp_path / "bad.csv", index=False)
        assert_same_refusal(fit(bad), "fit", tmp_path / "bad.csv", *ROLES, *out)
    (tmp_path / "cut").write_bytes(files[0].read_bytes()[:-9])
    assert_same_refusal(lambda: elsewise.load(tmp_path / "cut"), "inspect", tmp_path / "cut")
