"""Heterogeneity and policies, held to the command line."""

import json

import numpy as np
import pandas as pd
import pytest

import elsewise
from shops import assert_same_table, command


@pytest.fixture(scope="module")
def files(trained, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("targeting")
    trained.save(folder / "model")
    table.assign(guess=-table["size"]).to_parquet(folder / "table.parquet", index=False)
    return folder / "model", folder / "table.parquet"


@pytest.mark.parametrize(
    ("call", "ask"),
    [
        (
            "heterogeneity --from price=4 --to price=8",
            lambda units, _: units.heterogeneity({"price": 4}, {"price": 8}),
        ),
        (
            "policy --set price=4,8,10 --revenue price --unit-cost 3 --budget 30% --depth 2",
            lambda units, _: units.policy(
                {"price": [4, 8, 10]}, revenue="price", unit_cost=3, budget=0.3, depth=2
            ),
        ),
        (
            "policy --set price=8,4 --cost price:4=2 --budget 100 --score guess",
            lambda units, X: units.policy(
                {"price": [8, 4]}, cost={"price": {4: 2}}, budget=100, score=-X["size"].rename("guess")
            ),
        ),
    ],
    ids=["heterogeneity", "tree", "score"],
)
def test_findings_and_rows_are_the_command_lines(trained, X, y, files, call, ask, tmp_path):
    name, *flags = call.split()
    found = ask(trained.abduct(X, y), X)
    assert dict(found) == json.loads(
        command(name, *files, *flags, "--json", "--out", tmp_path / "rows.csv").stdout
    )
    assert_same_table(found.units, pd.read_csv(tmp_path / "rows.csv", engine="pyarrow"))
    assert found.units.index.equals(X.index)


def test_units_with_no_records_are_assigned_and_not_judged(trained, X, y):
    asked = {"questions": {"price": [4, 10]}, "revenue": "price", "budget": "25%"}
    blind = trained.prior(X.drop(columns="price")).policy(**asked)
    pd.testing.assert_frame_equal(blind.units, trained.abduct(X, y).policy(**asked).units)
    assert blind.value is None
    assert np.mean(blind.units["price"] == 10) == 0.25


def test_hindsight_has_a_warning_of_its_own(trained, X, y):
    units, ends = trained.abduct(X, y), ({"price": 4}, {"price": 8})
    with pytest.warns(elsewise.HindsightWarning, match="policy"):
        units.best({"price": [4, 8]})
    surprise = y - trained.predict(X)
    with pytest.warns(elsewise.HindsightWarning, match="'lucky' seems to be derived from the outcome"):
        units.group_effects(*ends, (surprise > 0).rename("lucky"))


def test_scores_come_by_arm_and_a_report_takes_a_goal(trained, X, y):
    groups = trained.evaluate(X, y, by="price").groups
    assert [group["observed"] for group in groups] == pytest.approx(list(y.groupby(X["price"]).mean()))
    assert trained.report(X, y).policy["best_single"] == "price = 4"
    assert trained.report(X, y, revenue="price").policy["best_single"] == "price = 10"
