"""A saved policy gives each unit the action that was judged, in any table."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import elsewise
from shops import command, command_table

BOTH = {"a": [0, 1]}


@pytest.fixture(scope="module")
def trial():
    """The action gains `x`, and 1 more in the north."""
    rng = np.random.default_rng(0)
    x, town, a = (
        rng.normal(size=2000).round(2),
        rng.choice(["north", "south"], 2000),
        rng.integers(2, size=2000),
    )
    columns = {"id": [f"u{at}" for at in range(2000)], "x": x, "town": town, "a": a}
    table = pd.DataFrame(
        columns | {"fee": rng.uniform(0, 2, 2000).round(2), "grade": rng.integers(4, size=2000)}
    )
    return table.assign(y=a * (x + (town == "north")) + rng.normal(size=2000))


@pytest.fixture(scope="module")
def fitted(trial):
    return elsewise.UnitRegressor("a", id="id", evidence=["x", "town"], randomised=True, members=3).fit(
        trial, "y"
    )


def saved(policy, folder):
    policy.save(folder / "policy")
    return elsewise.load_policy(folder / "policy")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"budget": "20%"},
        {"depth": 2},
        {"depth": 1, "budget": "7%"},
        {"score": "grade", "budget": "30%"},
        {"cost_column": "fee", "budget": 150},
    ],
    ids=str,
)
def test_a_unit_gets_the_same_action_in_any_company(trial, fitted, options, tmp_path):
    options = {
        name: trial[value] if name in ("score", "cost_column") else value for name, value in options.items()
    }
    policy = fitted.abduct(trial).policy(BOTH, **options)
    assert policy.units.a.nunique() == 2
    kept = pickle.loads(pickle.dumps(saved(policy, tmp_path)))
    evidence = trial.drop(columns=["a", "y"])
    assigned = kept.assign(evidence)
    pd.testing.assert_frame_equal(assigned.units, policy.units)
    assert assigned.judged["gain_over_baseline"] == policy.gain_over_baseline
    some = evidence[evidence.x > 0].sample(frac=0.5, random_state=0)
    assert kept.assign(some).units.a.equals(policy.units.a[some.index])


def test_the_command_line_reads_pythons_file_and_writes_the_same(trial, fitted, tmp_path):
    fitted.save(tmp_path / "model")
    trial.to_csv(tmp_path / "t.csv", index=False)
    policy = fitted.abduct(trial).policy(depth=2, cost_column=trial.fee, min_leaf=100)
    policy.save(tmp_path / "ours")
    flags = ["--depth", 2, "--cost-column", "fee", "--min-leaf", 100, "--save", tmp_path / "theirs"]
    command("policy", tmp_path / "model", tmp_path / "t.csv", *flags)
    for name in ("ours", "theirs"):
        assert [*command_table("assign", tmp_path / name, tmp_path / "t.csv").a] == [*policy.units.a]
    assert (
        "gain over a = 0 for all"
        in json.loads(command("assign", tmp_path / "ours", tmp_path / "t.csv", "--json").stdout)["verdict"]
    )
    assert "is no saved policy" in command("assign", tmp_path / "model", tmp_path / "t.csv", status=2).stderr
    assert "is a saved policy" in command("predict", tmp_path / "ours", tmp_path / "t.csv", status=2).stderr
    command("policy", tmp_path / "model", tmp_path / "t.csv", "--save", tmp_path / "model", status=2)
    twice = ["--save", tmp_path / "new.csv", "--out", tmp_path / "new.csv"]
    assert "two files" in command("policy", tmp_path / "model", tmp_path / "t.csv", *twice, status=2).stderr


def test_a_units_own_cost_comes_off_its_gain(trial, fitted):
    units = fitted.abduct(trial)
    policy = units.policy(BOTH, cost_column=trial.fee)
    earned = policy.units.a * (trial.x + (trial.town == "north") - trial.fee)
    low, high = policy.gain_over_baseline["interval"]
    assert low < earned.mean() < high
    assert policy.cost == pytest.approx((policy.units.a * trial.fee).sum())

    alike = units.policy(BOTH, cost_column=np.full(2000, 0.5))
    expected = units.policy(BOTH, cost={"a": 0.5})
    for figure in ("value", "gain_over_baseline", "gain_over_current", "gain_over_random"):
        assert alike[figure]["interval"] == pytest.approx(expected[figure]["interval"])
    with pytest.raises(ValueError, match=r"row 1, column 'fee'.*at least zero"):
        units.policy(BOTH, cost_column=-trial.fee)


def test_no_leaf_is_smaller_than_was_asked(trial, fitted):
    for table in (trial, pd.concat([trial.assign(id=trial.id + str(copy)) for copy in range(5)])):
        least = len(table) // 4
        free, held = (fitted.prior(table).policy(BOTH, depth=3, min_leaf=size).rule for size in (None, least))
        assert min(leaf["units"] for leaf in free) < least <= min(leaf["units"] for leaf in held)
        assert len(held) > 1


def test_what_the_judged_table_did_not_show_is_told(trial, fitted, tmp_path):
    units = fitted.abduct(trial)
    with pytest.warns(UserWarning, match="met no line of the rule"):
        blank = saved(units.policy(BOTH, depth=1), tmp_path).assign(trial.assign(x=np.nan))
    assert (blank.units.a == 0).all()
    with pytest.warns(UserWarning, match="where the budget was 20%"):
        saved(units.policy(BOTH, budget="20%"), tmp_path).assign(trial[trial.x > 1])
    with pytest.warns(UserWarning, match="not shown to do better"):
        assert "not measured" in saved(fitted.prior(trial).policy(BOTH), tmp_path).assign(trial).verdict


def test_a_damaged_file_is_refused(trial, fitted, tmp_path):
    fitted.prior(trial).policy(BOTH).save(tmp_path / "policy")
    (tmp_path / "cut").write_bytes((tmp_path / "policy").read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged or cut short"):
        elsewise.load_policy(tmp_path / "cut")


def test_with_no_id_a_lottery_follows_the_evidence_and_a_rule_speaks_of_dates(trial, tmp_path):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((100 * trial.x).round(), "D")
    table = trial[["a", "y"]].assign(day=days, noise=np.random.default_rng(1).normal(size=2000))
    model = elsewise.UnitRegressor("a", randomised=True, members=3).fit(table, "y")
    policy = model.abduct(table).policy(BOTH, depth=1, budget="0.5%")
    assert any(
        re.match(r"day is after 2024-\d\d-\d\d, and drawn by lot", leaf["when"]) for leaf in policy.rule
    )
    shuffled = table.sample(frac=1, random_state=0)
    assert saved(policy, tmp_path).assign(shuffled).units.a.equals(policy.units.a[shuffled.index])
