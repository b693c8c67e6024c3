"""Work on a real Dask cluster of two worker processes equals the local run."""

import os

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import elsewise
from elsewise import bench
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
        run = bench.Run.develop(folder, "tiny", worlds=2).run().enter("guessing", Guessing())
        return run.report(), {path.name: path.read_bytes() for path in (folder / "cells").iterdir()}

    before = tasks_done(client)
    with joblib.parallel_config(backend="dask", n_jobs=-1):
        report, cells = finished(tmp_path / "cluster")
    assert (tasks_done(client) > before).all()
    assert (tasks_done(client) - before).sum() >= len(cells) > 2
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
