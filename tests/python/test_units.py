"""All of a unit's records, any coupling and censored times, held to the command line."""

import json

import numpy as np
import pandas as pd
import pytest

from elsewise import UnitRegressor
from shops import QUICK, assert_same_table, command, command_table


@pytest.fixture(scope="module")
def visits(table):
    """Three rows for each of 20 shops, far apart."""
    return table.head(60).assign(shop=[f"v{row % 20}" for row in range(60)])


@pytest.fixture(scope="module")
def files(model, visits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    model.save(folder / "model")
    visits.to_parquet(folder / "visits.parquet", index=False)
    return folder / "model", folder / "visits.parquet"


@pytest.mark.parametrize(
    ("call", "ask"),
    [
        ("whatif --set price=5,own", lambda units: units.whatif({"price": [5, "own"]})),
        ("effect --from price=5 --to price=9", lambda units: units.effect({"price": 5}, {"price": 9})),
        ("best --set price=5,9", lambda units: units.best({"price": [5, 9]})),
    ],
    ids=["whatif", "effect", "best"],
)
@pytest.mark.filterwarnings("ignore:.*hindsight")
def test_all_records_are_the_command_lines(model, visits, files, call, ask):
    name, *flags = call.split()
    units = model.abduct(visits.drop(columns="sales"), visits["sales"], all_records=True, any_coupling=True)
    found = ask(units)
    assert len(units) == found["shop"].nunique() == 20
    assert set(found.index) == set(visits.index[40:])
    assert_same_table(found, command_table(name, *files, *flags, "--all-records", "--any-coupling"))


def test_questions_name_a_unit_that_has_several_rows(model, visits, files, tmp_path):
    queries = pd.DataFrame({"shop": ["v7", "v2", "v7"], "price": [5.0, 7.0, 9.0]})
    queries.to_csv(tmp_path / "queries.csv", index=False)
    units = model.abduct(visits.drop(columns="sales"), visits["sales"], all_records=True)
    theirs = command_table("whatif", *files, "--queries", tmp_path / "queries.csv", "--all-records")
    assert_same_table(units.whatif(queries), theirs)


def test_a_restricted_mean_is_the_command_lines_and_near_the_truth(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.normal(size=1500), "drug": random.integers(2, size=1500)})
    lasts, stays = random.exponential(1 + X["drug"]), random.exponential(3, size=1500)
    X, time = X.assign(died=lasts <= stays), np.minimum(lasts, stays)
    model = UnitRegressor("drug", observed="died", randomised=True, **{**QUICK, "epochs": 30}).fit(X, time)
    ours = model.abduct(X, time).average_effect({"drug": 0}, {"drug": 1}, horizon=2)
    low, high = ours.interval
    assert low < 2 * (1 - np.exp(-1)) - (1 - np.exp(-2)) < high < low + 0.2

    model.save(tmp_path / "model")
    X.assign(y=time).to_parquet(tmp_path / "trial.parquet")
    flags = ["--from", "drug=0", "--to", "drug=1", "--horizon", 2, "--json"]
    done = command("effect", tmp_path / "model", tmp_path / "trial.parquet", *flags)
    theirs = json.loads(done.stdout)["averages"][0]
    assert (theirs["estimate"], theirs["horizon"]) == (ours.estimate, 2)
