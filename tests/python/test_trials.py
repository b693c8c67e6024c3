"""Experiments and trials: the peers' figures on real tables, closed forms, and the refusals."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import elsewise
from elsewise import DataWarning, UnitRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EXAMPLES = Path(__file__).parents[2] / "examples"
CASES = json.loads((Path(__file__).parent / "references" / "trials.json").read_text())["cases"]
TIMES = {"observed": "seen", "randomised": True}


def estimate(table, **options):
    return elsewise.estimate(table, **{"outcome": "y", "action": "a"} | options)


def figures(study):
    return study.to_frame()[["estimate", "std_error", "ci_low", "ci_high", "p_value"]].to_numpy()


def experiment(rows=3000, arms=2, seed=0):
    rng = np.random.default_rng(seed)
    before, a = rng.normal(size=rows), rng.integers(arms, size=rows)
    views = rng.poisson(3, rows)
    outcomes = {"y": 5 + 2 * before + 0.3 * a + rng.normal(size=rows), "bought": 1 * (rng.random(rows) < 0.2)}
    return pd.DataFrame(
        {"before": before, "a": a, "views": views, "clicks": rng.binomial(views, 0.3)} | outcomes
    )


def lifetimes(rows=1500, seed=0):
    """The hazard is 0.2, and half of that under the action."""
    rng = np.random.default_rng(seed)
    a = rng.integers(2, size=rows)
    own, censoring = rng.exponential(size=rows) / (0.2 * 0.5**a), rng.uniform(0, 15, rows)
    columns = {"id": np.arange(rows), "x": rng.normal(size=rows), "a": a}
    return pd.DataFrame(columns | {"y": np.minimum(own, censoring), "seen": 1 * (own < censoring)})


def in_stretches(table):
    cut = table.y * np.random.default_rng(1).uniform(0.1, 0.9, len(table))
    return pd.concat([table.assign(start=cut), table.assign(start=0.0, y=cut, seen=0)], ignore_index=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['table']}-{len(case['options'])}")
def test_figures_are_those_of_lifelines_tea_tasting_and_r(case):
    table = pd.read_csv(EXAMPLES / case["table"]).eval(case["columns"])
    table = table.query(case["rows"]) if case["rows"] else table
    average = elsewise.estimate(table, **case["options"]).averages[case.get("average", 0)]
    for name, expected in case["figures"].items():
        found = average[name]["estimate"] if name == "lift" else average[name]
        assert found == pytest.approx(expected, rel=case["tolerance"] if name == "standard_error" else 1e-5)


def test_a_scorecard_has_each_outcome_by_each_arm_as_it_would_be_alone():
    table = experiment(arms=3)
    study = estimate(table, outcome="y,bought,clicks/views", split="equal", lower_is_better="y")
    frame = study.to_frame()
    assert frame.outcome.tolist() == ["y", "y", "bought", "bought", "clicks/views", "clicks/views"]
    assert [(arm["action"], arm["units"]) for arm in study.arms] == [
        (str(a), n) for a, n in table.groupby("a").size().items()
    ]
    assert frame.verdict.tolist()[:2] == ["worse", "worse"]
    assert frame.verdict[2:].isna().all()
    assert (frame.p_value <= frame.p_adjusted).all()
    assert (frame.p_adjusted <= 6 * frame.p_value + 1e-12).all()
    assert np.allclose(frame.lift, frame.estimate / frame.mean_from)
    alone = estimate(table, outcome="y", evidence="before", randomised=True)
    assert np.allclose(figures(alone), figures(study)[:2])
    # The earlier measure leaves a fifth of the variance.
    assert frame.std_error[0] == pytest.approx(np.sqrt(2 / 1000), rel=0.06)
    assert "2 of 6 effects are clear" in study.report().finding


def test_learners_take_over_where_a_line_leaves_much():
    table = experiment().assign(y=lambda table: table.y + 3 * table.before**2)
    assert estimate(table, evidence="before", randomised=True).averages[0]["standard_error"] < 1.2 * np.sqrt(
        2 / 1500
    )


def test_copies_of_one_outcome_cost_no_power():
    table = experiment().assign(y=lambda table: table.y - 0.22 * table.a)
    twins = table.assign(y2=2 * table.y, y3=table.y + 1)
    first = estimate(twins, outcome=["y", "y2", "y3"], evidence="before", randomised=True).averages[0]
    assert 1e-4 < first["p_value"] < 0.5
    assert first["p_adjusted"] == pytest.approx(first["p_value"], rel=0.01)


def test_an_observational_scorecard_has_the_figures_of_its_outcomes_alone():
    table = experiment()
    table["a"] = 1 * (table.before + np.random.default_rng(1).logistic(size=len(table)) > 0)
    both = estimate(table, outcome=["y", "bought"], evidence="before")
    assert np.allclose(figures(both)[0], figures(estimate(table, evidence="before"))[0], atol=1e-6)
    assert "overlap" in [check["name"] for check in both.checks]


def test_a_dose_takes_several_outcomes_and_groupings_too():
    table = experiment().assign(a=lambda table: np.random.default_rng(1).normal(size=len(table)))
    study = estimate(table, outcome=["y", "bought"], evidence=["before", "views"], by=["before:2", "views:2"])
    assert len(study.averages) == 10
    assert [one["by"] for one in study.interactions] == ["before", "views"] * 2
    least = min(study.averages, key=lambda one: one["p_value"])
    assert least["p_adjusted"] == pytest.approx(1 - (1 - least["p_value"]) ** 10)


def test_a_split_that_is_off_withholds_and_a_narrow_miss_gets_no_advice():
    table = experiment(20_000)[["before", "a", "y"]]
    broken = table[(table.a == 0) | (table.index % 10 > 0)]
    assert estimate(table, split="equal").averages[0]["withheld"] is None
    withheld = estimate(broken, split={0: 50, 1: 50}).averages[0]
    assert (withheld["withheld"], withheld["estimate"], withheld.get("lift")) == ("split", None, None)
    assert estimate(broken, split={0: 10, 1: 9}).averages[0]["withheld"] is None
    with pytest.warns(DataWarning, match="narrowly but surely"):
        doubted = estimate(broken, randomised=True)
    assert doubted.averages[0]["estimate"] is not None
    assert doubted.report().finding.startswith("The split between the arms looks broken")
    uneven = table[(table.a == 0) | (table.index % 4 == 0)]
    assert all(check["passed"] for check in estimate(uneven, randomised=True).checks)

    report = UnitRegressor("a", randomised=True, epochs=2, members=2).fit(broken, "y").report(broken, "y")
    assert report.finding.startswith("The split between the arms looks broken")
    assert report.policy["value"] is None
    assert [arm["units"] for arm in report.arms] == broken.groupby("a").size().tolist()


def test_a_split_counts_what_was_randomised():
    sizes = np.tile([5, 60], 20)
    a = np.repeat(np.arange(40) % 2, sizes)
    table = pd.DataFrame({"school": np.repeat(np.arange(40), sizes), "a": a})
    table["y"] = np.random.default_rng(0).normal(size=len(table))
    study = estimate(table, split="equal", cluster="school")
    assert study.averages[0]["withheld"] is None
    assert [arm["clusters"] for arm in study.arms] == [20, 20]


def test_a_trial_that_is_sorted_passes_the_check_of_randomisation():
    table = experiment(60_000)[["views", "a", "y"]].sort_values(["a", "views"])
    assert estimate(table[::2], randomised=True).averages[0]["withheld"] is None
    assert estimate(table.assign(a=1 * (table.views + table.a > 3)), randomised=True).averages[0]["withheld"]


def test_counted_rows_are_their_units():
    units = experiment()[["a", "bought"]].assign(old=np.arange(3000) % 3 == 0)
    counted = units.value_counts().reset_index(name="n")
    for options in ({"randomised": True}, {"estimator": "ols"}):
        expected = estimate(units.sort_values([*units]), outcome="bought", **options)
        assert np.allclose(
            figures(estimate(counted, outcome="bought", count="n", **options)), figures(expected), atol=1e-3
        )
    many = counted.assign(n=counted.n * 100_000)
    average = estimate(many, outcome="bought", count="n", evidence=[], estimator="difference").averages[0]
    shares, sizes = units.groupby("a").bought.mean(), 100_000 * units.groupby("a").size()
    assert average["estimate"] == pytest.approx(shares[1] - shares[0])
    assert average["standard_error"] == pytest.approx(
        np.sqrt((shares * (1 - shares) / sizes).sum()), rel=1e-6
    )


@pytest.mark.parametrize("times", [1, 100, 10_000])
def test_no_cell_of_a_large_table_is_lost_to_the_learners(times):
    """Charig and others' kidney stones, 1986."""
    counts = times * np.array([81, 6, 192, 71, 234, 36, 55, 25])
    table = pd.DataFrame({"a": [*"AAAABBBB"], "size": [*"ssllssll"], "y": [1, 0] * 4, "n": counts})
    average = estimate(table, count="n").averages[0]
    standardised = (357 * (234 / 270 - 81 / 87) + 343 * (55 / 80 - 192 / 263)) / 700
    assert average["estimate"] == pytest.approx(standardised, abs=0.2 * average["standard_error"])


@pytest.mark.parametrize("randomised", [True, False])
@pytest.mark.parametrize("counts", [[5e7, 1e6, 200, 30], [5e6, 20, 5e6, 45]])
def test_rare_arms_and_rare_events_are_counted(counts, randomised):
    table = pd.DataFrame({"a": [*"AABB"], "y": [0, 1, 0, 1], "n": counts})
    average = estimate(table, count="n", randomised=randomised).averages[0]
    expected = counts[3] / sum(counts[2:]) - counts[1] / sum(counts[:2])
    assert average["estimate"] == pytest.approx(expected, rel=0.01)


def test_strata_get_neymans_blocked_estimate_and_pairs_the_paired_test():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"s": np.repeat([0, 1], 100), "a": np.repeat([0, 1, 0, 1], [80, 20, 30, 70])})
    table["y"] = 5 * table.s + table.a + rng.normal(size=200)
    average = estimate(table, strata="s", randomised=True, evidence=[]).averages[0]
    cells = table.groupby(["a", "s"]).y
    assert average["estimate"] == pytest.approx(cells.mean()[1].mean() - cells.mean()[0].mean())
    assert average["standard_error"] == pytest.approx(np.sqrt((cells.var() / cells.size()).sum()) / 2)
    assert estimate(table, strata="s", randomised=True).averages[0]["estimate"] == pytest.approx(1, abs=0.4)

    pairs = table.assign(s=np.arange(200) // 2, a=np.arange(200) % 2)
    paired = stats.ttest_rel(pairs.y[pairs.a == 1], pairs.y[pairs.a == 0])
    average = estimate(pairs, strata="s", randomised=True, evidence=[]).averages[0]
    assert average["p_value"] == pytest.approx(paired.pvalue)
    barred = table.assign(a=table.a.where(table.s == 0, 1))
    assert estimate(barred, strata="s", randomised=True).averages[0]["withheld"] == "overlap"


def test_sequential_intervals_are_wider_and_agree_with_their_p_values():
    table = experiment().assign(y=lambda table: table.y - 0.15 * table.a)
    usual = estimate(table, randomised=True).averages[0]
    looked = estimate(table, randomised=True, sequential=True).averages[0]
    assert (looked["estimate"], looked["level"]) == (usual["estimate"], 0.95)
    assert 1.5 < np.ptp(looked["interval"]) / np.ptp(usual["interval"]) < 2
    assert 0.005 < looked["p_value"] < 0.5
    at_its_level = estimate(table, randomised=True, sequential=True, level=1 - looked["p_value"]).averages[0]
    assert at_its_level["interval"][0] == pytest.approx(0, abs=1e-6)


def test_groups_are_tested_for_interaction_and_the_first_table_is_that_of_pandas():
    table = experiment()[["before", "views", "a", "y"]].assign(town=np.tile([*"pqr"], 1000))
    table["y"] += table.a * (table.town == "q")
    study = estimate(table, randomised=True, by=["town", "views:2"])
    by_town, by_views = study.interactions
    assert (by_town["by"], by_views["by"]) == ("town", "views")
    assert by_town["p_value"] < 1e-6 < 0.01 < by_views["p_value"]
    first = study.describe().set_index("characteristic")
    assert np.allclose(first.loc["before", ["0", "1"]], table.groupby("a").before.mean())
    assert np.allclose(first.loc["before", ["0 sd", "1 sd"]], table.groupby("a").before.std())
    assert np.allclose(first.loc["town = q", ["0", "1"]], (table.town == "q").groupby(table.a).mean())
    hindsight = estimate(table.assign(won=table.y > 5), randomised=True, by="won", evidence="views")
    assert hindsight.averages[1]["withheld"] == "hindsight"


def test_curves_start_at_one_hold_the_truth_and_count_those_at_risk():
    table = lifetimes()
    study = estimate(table, id="id", at=5, level=0.999, **TIMES)
    for arm, curve in enumerate(study.survival):
        times, (low, high) = np.array(curve["times"]), np.transpose(curve["band"])
        truth = np.exp(-0.2 * 0.5**arm * times)
        assert (times[0], curve["estimate"][0]) == (0, 1)
        assert np.all(np.diff(curve["estimate"]) <= 0)
        assert np.all((low <= truth) & (truth <= high))
        assert np.all(np.ptp(curve["interval"], axis=1)[1:] < (high - low)[1:])
        assert curve["at_risk"] == [int((table.y[table.a == arm] >= time).sum()) for time in times]
        assert curve["estimate"][curve["times"].index(5)] == pytest.approx(
            study.averages[0]["means"][arm]["estimate"]
        )


def test_a_long_table_on_a_coarse_clock_keeps_its_figures():
    table = lifetimes(60_000).drop(columns=["id", "x"])
    ratio = estimate(table, hazard_ratio=True, **TIMES).averages[0]
    assert ratio["estimate"] == pytest.approx(0.5, abs=2.5 * ratio["standard_error"])
    control = table[table.a == 0].sort_values("y")
    exact = np.prod((1 - control.seen / np.arange(len(control), 0, -1))[control.y <= 5])
    assert estimate(table, at=5, **TIMES).averages[0]["means"][0]["estimate"] == pytest.approx(
        exact, abs=2e-4
    )


@pytest.mark.parametrize("asked", [{"at": 5}, {"hazard_ratio": True}, {"horizon": 8}])
def test_start_and_stop_rows_are_the_follow_up_that_they_cut_up(asked):
    table = lifetimes()
    whole = estimate(table, id="id", **asked, **TIMES)
    assert np.allclose(
        figures(estimate(in_stretches(table), id="id", entry="start", **asked, **TIMES)), figures(whole)
    )


def test_censoring_and_treatment_that_follow_the_evidence_are_allowed_for():
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000)
    a = 1 * (x + rng.logistic(size=6000) > 0)
    own, censoring = (rng.exponential(size=6000) / (rate * np.exp(0.8 * x)) for rate in (0.1, 0.1))
    table = pd.DataFrame({"x": x, "a": a, "y": np.minimum(own, censoring), "seen": 1 * (own < censoring)})
    for asked, nothing in (({"at": 4}, 0), ({"hazard_ratio": True}, 1)):
        study = estimate(table, observed="seen", **asked)
        low, high = study.averages[0]["interval"]
        assert low < nothing < high
        assert study.others[0]["p_value"] < 1e-6


def noiseless(cells, quantile):
    """Each cell of (x, a, rows) has the quantiles of its law, cut at the time 6."""
    parts = []
    for x, a, rows in cells:
        times = quantile(x, -np.log1p(-(np.arange(rows) + 0.5) / rows))
        parts.append(pd.DataFrame({"x": x, "a": a, "y": times.clip(max=6), "seen": 1 * (times < 6)}))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(("asked", "nothing"), [({}, 0), ({"at": 4}, 0), ({"hazard_ratio": True}, 1)])
def test_right_propensities_make_up_for_wrong_hazards(asked, nothing):
    cells = [(0, 0, 3500), (0, 1, 1500), (1, 0, 500), (1, 1, 4500)]
    logged = noiseless(cells, lambda x, hazard: 10**x * hazard)
    logged["p"] = np.array([[0.7, 0.3], [0.1, 0.9]])[logged.pop("x"), logged.a]
    crossing = noiseless(cells, lambda x, hazard: 3 * hazard ** (0.2 if x else 2))
    for table, options in ((logged, {"propensity": "p"}), (crossing, {})):
        average = estimate(table, observed="seen", **asked, **options).averages[0]
        assert average["estimate"] == pytest.approx(nothing, abs=0.25 * average["standard_error"])


@pytest.mark.parametrize("asked", [{"at": 3}, {"horizon": 3}, {"hazard_ratio": True}])
def test_a_group_that_is_censored_sooner_has_the_figures_of_its_own_rows(asked):
    table = lifetimes(1800).drop(columns=["id", "x"]).assign(late=np.arange(1800) % 2)
    end = np.where(table.late, np.random.default_rng(1).uniform(0, 4, 1800), np.inf)
    table["y"] *= np.where(table.late & table.a, 2, 1)
    table = table.assign(y=table.y.clip(upper=end), seen=table.seen * (table.y < end))
    options = {"evidence": [], **asked, **TIMES}
    together = figures(estimate(table, by="late", **options))[1:, :2]
    apart = [figures(estimate(rows, **options))[0, :2] for _, rows in table.groupby("late")]
    assert np.allclose(together, apart, rtol=0.005)


def test_a_group_that_entered_late_borrows_no_early_hazard():
    table = lifetimes(3000).drop(columns="id").assign(late=np.arange(3000) % 2)
    table = table.assign(start=1.0 * table.late).query("y > start")
    study = estimate(table, observed="seen", entry="start", at=3, by="late", evidence=["x"])
    assert [average["withheld"] for average in study.averages[1:]] == [None, "overlap"]


def test_words_for_censoring_are_no_causes():
    table = lifetimes().drop(columns="id")
    worded = table.assign(
        seen=np.where(table.seen, "relapse", np.where(table.a, "Lost to follow-up", "alive"))
    )
    assert np.allclose(
        figures(estimate(worded, cause="relapse", at=3, **TIMES)),
        figures(estimate(table, cause=1, at=3, **TIMES)),
    )


def test_hazards_that_cross_have_no_ratio_but_keep_their_curves():
    table = lifetimes().drop(columns="id")
    table["y"] = np.where(table.a == 1, table.y**0.4 * 2, table.y)
    study = estimate(table, hazard_ratio=True, **TIMES)
    assert study.averages[0]["withheld"] == "proportional_hazards"
    assert len(study.survival) == 2


def test_a_time_beyond_one_arms_follow_up_is_withheld():
    table = lifetimes().drop(columns="id")
    is_cut = (table.a == 1) & (table.y > 4)
    cut = table.assign(y=table.y.mask(is_cut, 4), seen=table.seen.mask(is_cut, 0))
    study = estimate(cut, at=8, **TIMES)
    assert study.averages[0]["withheld"] == "overlap"
    assert "survival" not in study


def refusals():
    table, times = experiment(400), lifetimes(400)
    strays = pd.concat([table.assign(id=range(400)), table[:5].assign(id=range(5), a=1 - table.a[:5])])
    stretches = in_stretches(times)
    of_stretches = {"id": "id", "entry": "start"} | TIMES
    yield strays, {"id": "id", "randomised": True}, "5 of the 400 values of 'id' are in more than one arm"
    yield stretches.assign(a=np.arange(800) // 400), of_stretches, "two arms"
    yield stretches.assign(start=0.0), of_stretches, "overlap in time"
    yield stretches.assign(seen=1), of_stretches, "beyond it"
    no_views = table.assign(views=table.views * table.a, clicks=table.clicks * table.a)
    yield no_views, {"outcome": "clicks/views", "randomised": True}, "denominator of zero"
    yield table, {"outcome": "clicks/veiws"}, "did you mean 'views'"
    yield times, {"cause": 2, "at": 3} | TIMES, "no row of 'seen' has the `cause` '2'"
    yield times.assign(seen=times.seen + 1), {"cause": 2} | TIMES, "has no 0"
    yield (
        times.assign(start=times.y + 1),
        {"entry": "start"} | TIMES,
        "row 1: its entry 'start'.*after its exit",
    )
    endings = np.where(times.seen, "won", np.where(times.x > 0, "lost", "none"))
    yield times.assign(seen=endings), {"cause": "won"} | TIMES, "'lost' in 'seen' may mark a censored time"
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta((100 * times.y).round(), "D")
    yield times.assign(y=days), TIMES, "'y' holds dates"
    yield times, {"at": 1826} | TIMES, "beyond all follow-up"
    yield table, {"at": 3}, "is for censored times"
    yield table, {"odds_ratio": True}, "needs an outcome of 0 or 1"
    yield table, {"outcome": "bought", "action": "before", "odds_ratio": True}, "compares treatments"
    yield table, {"split": {0: 1, 2: 1}}, "which no unit got"
    yield table, {"lower_is_better": "views"}, "none of the outcomes"
    yield table.assign(n=0.5), {"count": "n"}, "whole number"
    yield table.assign(s=table.views.where(table.views > 0)), {"strata": "s"}, "column 's'.*blank"


@pytest.mark.parametrize(
    ("table", "options", "message"), [*refusals()], ids=lambda one: one if isinstance(one, str) else ""
)
def test_bad_input_names_its_cause(table, options, message):
    with pytest.raises(ValueError, match=message):
        estimate(table, **options)


def test_crossovers_and_rows_that_were_randomised_on_their_own_are_no_strays():
    table = experiment(1200)[["a", "y"]]
    crossover = table.assign(id=np.arange(1200) // 2, a=np.arange(1200) % 2)
    visits = table.assign(id=np.random.default_rng(0).integers(2000, size=1200))
    for sound in (crossover, visits):
        assert estimate(sound, id="id", randomised=True).averages[0]["withheld"] is None


def test_a_long_table_is_checked_beyond_its_sample():
    table = experiment(120_000)[["before", "a", "y"]]
    assert estimate(table, randomised=True).averages[0]["withheld"] is None
    assert estimate(table.loc[table.index.repeat(2)], randomised=True).averages[0]["withheld"] == "copies"


def test_power_is_the_textbooks_and_allows_for_evidence_and_clusters():
    table = experiment(6000)[["before", "y"]]
    reach = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
    plain = elsewise.power(table, outcome="y", evidence=[], effect=0.1)
    assert plain.rows == pytest.approx(4 * reach**2 * table.y.var() / 0.1**2, rel=0.002)
    adjusted = elsewise.power(table, outcome="y", effect=0.1)
    assert adjusted.rows / plain.rows == pytest.approx(1 - table.corr().y.before ** 2, rel=0.05)
    assert elsewise.power(table, outcome="y", rows=adjusted.rows).detectable == pytest.approx(0.1, rel=0.02)
    uneven = elsewise.power(table, outcome="y", evidence=[], effect=0.1, split={"A": 90, "B": 10})
    assert uneven.rows / plain.rows == pytest.approx(0.25 / 0.09, rel=0.002)

    schools = table[["y"]].assign(school=np.arange(6000) // 20)
    schools["y"] += np.random.default_rng(0).normal(size=300)[schools.school]
    clustered = elsewise.power(schools, outcome="y", cluster="school", effect=0.1)
    expected = 4 * reach**2 * schools.groupby("school").y.mean().var() / 0.1**2
    assert (clustered.clusters, clustered.rows) == (
        pytest.approx(expected, rel=0.01),
        20 * clustered.clusters,
    )
    with pytest.raises(ValueError, match="give either"):
        elsewise.power(table, outcome="y")


def test_power_for_a_chance_stays_within_its_bounds_and_finds_the_control():
    table = pd.DataFrame({"y": [1, 0], "n": [9_500_000, 500_000]})
    options = {"outcome": "y", "count": "n"}
    assert 0 < elsewise.power(table, rows=2000, **options).detectable < 0.05
    assert elsewise.power(table, rows=100, **options).detectable < 0
    splits = [{"control": 90, "new": 10}, {"new": 10, "control": 90}]
    first, second = (elsewise.power(table, effect=0.03, split=split, **options).rows for split in splits)
    assert first == second
