"""Work on a real Dask cluster of two worker processes equals the local run."""

import os
from collections.abc import Mapping

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import elsewise
from elsewise import bench
from elsewise.dask import PartitionedUnits, fit_abduct
from shops import QUICK


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        client.run(lambda: __import__("elsewise").compare.__name__)
        yield client


def tasks_done(client):
    return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))


def test_the_benchmark(client, tmp_path):
    class Guessing:
        def fit(self, train, validation, contract):
            self.outcomes = train.outcome

        def sample(self, test, queries, draws):
            return np.random.default_rng(0).choice(self.outcomes, (len(queries), draws, queries.shape[1]))

    def finished(folder):
        run = bench.Run.develop(folder, "tiny", family="few-terms", worlds=2)
        run.run().enter("guessing", Guessing())
        return run.report(), {path.name: path.read_bytes() for path in (folder / "cells").iterdir()}

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask", n_jobs=-1):
        report, cells = finished(tmp_path / "cluster")
    assert (tasks_done(client) > before).all()
    # Each world has seven tasks: the oracle, the entrant, and five fits, of which six learners share one.
    assert (tasks_done(client) - before).sum() >= 2 * 7
    assert len(cells) == 2 * 12
    assert report.problems == []
    assert (report, cells) == finished(tmp_path / "local")


def test_compare(client, X, y):
    def compared():
        models = ["evidence-only", "additive", "bilinear:abduction=gaussian:event=gaussian"]
        return elsewise.compare(X, y, models=models, action="price", id="shop", epochs=40, width=8)

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask", n_jobs=-1):
        comparison = compared()
    assert tasks_done(client).sum() > before.sum()
    assert comparison == compared()
    assert comparison.models[-1]["model"] == "evidence-only"


def test_answers_over_partitions(client, model, table):
    def answer(part, model):
        return model.abduct(part).whatif({"price": [5, 10]})

    table = table.reset_index(drop=True)
    parts = dd.from_pandas(table, npartitions=4)
    answers = parts.map_partitions(answer, model, meta=answer(table.head(0), model)).compute()
    pd.testing.assert_frame_equal(answers, answer(table, model), check_dtype=False, check_exact=True)


@pytest.mark.parametrize(
    ("action", "asked"), [("price", [5, 10]), ("region", ["north", "east"]), ("parking", [True, False])]
)
def test_the_manuals_recipe_writes_answers_for_every_kind_of_action(action, asked, table, tmp_path):
    def answer(part, model):
        return model.abduct(part).whatif({action: asked})

    model = elsewise.UnitRegressor(action, id="shop", **QUICK).fit(table, "sales")
    with dask.config.set(scheduler="synchronous"):
        parts = dd.from_pandas(table.reset_index(drop=True), npartitions=3)
        parts.map_partitions(answer, model, meta=answer(parts.head(0), model)).to_parquet(tmp_path)
    written, expected = pd.read_parquet(tmp_path), answer(table, model)
    assert written[[action, "mean"]].to_numpy().tolist() == expected[[action, "mean"]].to_numpy().tolist()


def assert_same(found, expected):
    if isinstance(expected, Mapping):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_same(found[key], expected[key])
    elif isinstance(expected, list):
        assert len(found) == len(expected)
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other)
    else:
        assert found == (
            pytest.approx(expected, rel=1e-9, abs=1e-12) if isinstance(expected, float) else expected
        )


def towns(rows, seed):
    """Each town's rows are spread over the whole table, and share a shock."""
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.normal(size=(rows, 2)), columns=["age", "income"])
    town, shocks = generator.integers(30, size=rows), generator.normal(size=30)
    mailed = (generator.logistic(size=rows) < 0.7 * table.age).astype(int)
    price = 5 + 0.5 * table.age + generator.normal(size=rows)
    spent = (
        table.age + mailed * (0.5 + table.income + shocks[town]) - 0.3 * price + generator.normal(size=rows)
    )
    lost = generator.random(rows) < 0.05
    return table.assign(
        town=town + 30 * seed,
        stands_for=generator.uniform(0.5, 2, rows),
        mailed=mailed,
        price=price,
        spent=spent.mask(lost),
    )


def in_parts(table):
    """One part is empty, and there are more than are merged at once."""
    parts = [table[start : start + 100] for start in range(0, len(table), 100)]
    return dd.from_delayed([dask.delayed(part) for part in [*parts, table[:0]]], meta=table[:0])


@pytest.fixture(scope="module")
def town_model():
    # Some rows have no town, and each is a cluster of its own.
    design = {"cluster": "town", "trust": "town"}
    model = elsewise.UnitRegressor(["mailed", "price"], **design, members=3, epochs=30, width=8)
    with pytest.warns(elsewise.DataWarning, match="blank outcome"):
        return model.fit(towns(1000, seed=0), "spent", sample_weight="stands_for")


@pytest.mark.filterwarnings("ignore::elsewise.DataWarning")
@pytest.mark.parametrize("seed", [0, 1], ids=["training rows", "new rows"])
@pytest.mark.parametrize(("action", "ends"), [("mailed", (0, 1)), ("mailed", ("own", 1)), ("price", (4, 6))])
def test_sums_over_partitions_equal_one_process(client, town_model, action, ends, seed):
    table, (from_, to) = towns(1000, seed), ({action: end} for end in ends)
    whole, parts = town_model.abduct(table), PartitionedUnits(town_model, in_parts(table))
    before, among = tasks_done(client), "treated" if ends == (0, 1) and seed else "all"

    average = parts.average_effect(from_, to, among=among)
    assert (tasks_done(client) > before).all()
    assert average.interval is not None
    for found, expected in [
        (average, whole.average_effect(from_, to, among=among)),
        (parts.balance(from_, to), whole.balance(from_, to)),
    ]:
        assert_same(without_warnings(found), without_warnings(expected))
    curves = (units.dose_response({action: list(ends)}) for units in (parts, whole))
    pd.testing.assert_frame_equal(*curves, check_dtype=False, rtol=1e-9)


def without_warnings(result):
    """Those of a table in parts include what `abduct` warns of."""
    return {
        key: without_warnings(value) if isinstance(value, Mapping) else value
        for key, value in result.items()
        if key != "warnings"
    }


def test_a_warning_counts_the_rows_of_all_partitions_once(client, town_model):
    table = towns(1000, seed=1)
    with pytest.warns(elsewise.DataWarning) as told:
        PartitionedUnits(town_model, in_parts(table)).average_effect({"mailed": 0}, {"mailed": 1})
    blanks = [str(one.message) for one in told if "blank outcome" in str(one.message)]
    assert [sentence.split()[0] for sentence in blanks] == [str(table.spent.isna().sum())]


@pytest.mark.filterwarnings("ignore::elsewise.DataWarning")
def test_a_policys_value_over_partitions_is_that_of_its_ranking(client, town_model):
    table, asked, goal = towns(1000, seed=1), {"mailed": [0, 1]}, {"cost": {"mailed": 0.3}}
    whole = town_model.abduct(table)
    expected = whole.policy(asked, score=whole.policy(asked, **goal).units.priority, **goal)
    found = PartitionedUnits(town_model, in_parts(table)).policy_value(asked, **goal)
    assert 100 < found.actions[1]["units"] < 900
    for key in "actions", "value", "gain_over_baseline", "gain_over_current", "judged_rows":
        assert_same(found[key], expected[key])


@pytest.mark.filterwarnings("ignore::elsewise.DataWarning")
@pytest.mark.parametrize(
    ("asked", "goal"),
    [({"mailed": [0, 1]}, {"chance_above": -1.0}), ({"price": [4, 5, 6]}, {"revenue": "price"})],
)
def test_a_policys_value_does_not_depend_on_the_partitions(client, town_model, asked, goal):
    table = towns(1000, seed=0)
    many, one = (
        PartitionedUnits(town_model, frame).policy_value(asked, **goal)
        for frame in (in_parts(table), dd.from_pandas(table, npartitions=1))
    )
    assert many.value is not None
    assert_same(dict(many), dict(one))


def test_one_call_fits_on_a_sample_and_scores_every_row(client):
    table = towns(3000, seed=2).dropna().drop(columns=["town", "stands_for"])
    table = table.assign(person=np.arange(len(table)) // 2)
    model = elsewise.UnitRegressor("mailed", id="person", members=3, epochs=30, width=8)
    units = fit_abduct(model, dd.from_pandas(table, npartitions=5), "spent", rows=800)
    assert 650 < model.summary().training["rows"] < 950

    with pytest.warns(elsewise.DataWarning, match="ids repeat"):
        average = units.average_effect({"mailed": 0}, {"mailed": 1})
    assert average.units == len(table)
    expected = model.abduct(table)
    assert_same(average.interval, expected.average_effect({"mailed": 0}, {"mailed": 1}).interval)
    answers = units.whatif({"mailed": [0, 1]}, shared=0.5).compute()
    assert (
        answers["mean"].tolist()
        == model.abduct(table, shared=0.5).whatif({"mailed": [0, 1]})["mean"].tolist()
    )


@pytest.mark.filterwarnings("ignore::elsewise.DataWarning")
def test_a_sample_holds_whole_clusters_and_its_share_of_rows_with_none(monkeypatch):
    table, samples = towns(3000, seed=0), []
    table = table.assign(town=table.town.mask(table.index >= 2000))
    model = elsewise.UnitRegressor("mailed", cluster="town", trust="town", **QUICK)
    fit = model.fit
    monkeypatch.setattr(model, "fit", lambda sample, y: samples.append(sample) or fit(sample, y))
    with dask.config.set(scheduler="synchronous"):
        fit_abduct(model, dd.from_pandas(table, npartitions=5), "spent", rows=1800)
        with pytest.raises(ValueError, match="whole clusters"):
            fit_abduct(model, dd.from_pandas(table, npartitions=5), "spent", rows=300)
    sizes = samples[0].town.value_counts()
    assert 10 <= len(sizes) < 30
    assert (sizes == table.town.value_counts()[sizes.index]).all()
    assert 540 < samples[0].town.isna().sum() < 660


def test_what_partitions_cannot_do_is_refused(town_model):
    frame = dd.from_pandas(towns(100, seed=0), npartitions=2)
    with pytest.raises(TypeError, match="needs a Dask DataFrame"):
        PartitionedUnits(town_model, frame.compute())
    with pytest.raises(ValueError, match="all_records"):
        PartitionedUnits(town_model, frame).whatif({"mailed": 1}, all_records=True)
    with pytest.raises(ValueError, match="drawn by 'city'"):
        fit_abduct(elsewise.UnitRegressor("mailed", cluster="city"), frame, "spent")
    with pytest.raises(ValueError, match="within"):
        fit_abduct(elsewise.UnitRegressor("mailed", within="town"), frame, "spent")


@pytest.mark.parametrize(
    "options",
    [
        {
            "outcome": ["spend", "clicks/views"],
            "randomised": True,
            "by": ["town", "before:3"],
            "ignore": "user",
        },
        {"outcome": "spend", "randomised": True, "id": "user", "strata": "town", "evidence": "before"},
        {"outcome": ["spend", "views"], "cluster": "user", "evidence": "before", "sequential": True},
    ],
)
def test_a_scorecard_is_that_of_one_process(client, options):
    rng = np.random.default_rng(0)
    user = rng.integers(90_000, size=130_000)
    before, views = rng.normal(size=130_000), rng.poisson(3, 130_000)
    arm = np.array(["control", "b", "c"])[rng.integers(3, size=90_000)][user]
    table = pd.DataFrame({"user": user, "arm": arm, "town": np.array([*"pq"])[user % 2], "before": before})
    table = table.assign(
        views=views, clicks=rng.binomial(views, 0.2), spend=before + rng.normal(size=130_000)
    )

    tasks_before = tasks_done(client)
    spread = elsewise.estimate(dd.from_pandas(table, npartitions=11), action="arm", **options)
    assert (tasks_done(client) > tasks_before).all()
    local = elsewise.estimate(table, action="arm", **options)
    assert local.averages[0]["withheld"] is None
    pd.testing.assert_frame_equal(spread.to_frame(), local.to_frame(), rtol=1e-7)
    pd.testing.assert_frame_equal(spread.describe(), local.describe(), rtol=1e-7)
    assert (spread.arms, spread.checks) == (local.arms, local.checks)
