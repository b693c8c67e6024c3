"""Results as frames, pictures, displays and tables for a paper."""

import html
import pickle
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.dates import num2date
from numpy.testing import assert_allclose
from sklearn.base import clone

import elsewise
from elsewise import UnitClassifier, UnitRegressor, estimate
from shops import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::elsewise.DataWarning")

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = 900
SWITCH = {"a": 0}, {"a": 1}
PANEL = {"outcome": "log_homicides", "action": "law", "id": "state", "time": "year"}
INTERVAL = "95% confidence interval"
TIDY = ["outcome", "term", "group", "estimate", "std_error", "ci_low", "ci_high", "p_value", "withheld"]


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def trial():
    random = np.random.default_rng(0)
    x, a = random.normal(size=ROWS), random.integers(2, size=ROWS)
    sex = random.choice(["f", "m"], ROWS)
    return pd.DataFrame({"x": x, "sex": sex, "a": a, "y": 20 + a * (1 + 2 * x) + random.normal(size=ROWS)})


@pytest.fixture(scope="module")
def study(trial):
    return estimate(trial, outcome="y", action="a", randomised=True, by="sex")


@pytest.fixture(scope="module")
def withheld(trial):
    return estimate(trial, outcome="y", action="a", split={0: 90, 1: 10})


@pytest.fixture(scope="module")
def fitted(trial):
    return UnitRegressor("a", randomised=True, **QUICK | {"epochs": 30}).fit(trial, "y")


@pytest.fixture(scope="module")
def treated(fitted, trial):
    return fitted.abduct(trial)


@pytest.fixture(scope="module")
def castle():
    return pd.read_csv(EXAMPLES / "castle.csv")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def mark(ax, label):
    [found] = [artist for artist in ax.get_children() if artist.get_label() == label]
    return found


def spans(collection, axis=0):
    return [segment[:, axis] for segment in collection.get_segments() if len(segment)]


def heights_at(band, x):
    corners = np.concatenate([path.vertices for path in band.get_paths()])
    heights = corners[corners[:, 0] == x, 1]
    return [heights.min(), heights.max()]


def of_each(items, key):
    return [item[key] for item in items]


def test_averages_are_drawn_where_they_lie_on_the_callers_axes(study):
    _, (ours, other) = plt.subplots(1, 2)
    assert study.plot(ours) is ours
    assert not other.has_data()
    estimates = of_each(study.averages, "estimate")
    assert mark(ours, "Estimate").get_xydata().tolist() == [[estimates[0], 0]]
    assert mark(ours, "Estimate in a group").get_xydata().tolist() == [[estimates[1], 1], [estimates[2], 2]]
    assert_allclose(spans(mark(ours, INTERVAL)), of_each(study.averages, "interval"))
    assert [tick.get_text() for tick in ours.get_yticklabels()] == ["a: 1 vs 0", "sex = f", "sex = m"]
    assert set(legend(ours)) == {"Estimate", "Estimate in a group", INTERVAL, "No effect"}


def test_a_ratio_is_measured_from_one_at_its_own_level(trial):
    ax = estimate(trial, outcome="y", action="a", randomised=True, ratio=True, level=0.9).plot()
    assert (ax.get_xscale(), mark(ax, "No effect").get_xdata()[0]) == ("log", 1)
    assert "90% confidence interval" in legend(ax)


def test_outcomes_in_different_units_share_an_axis_only_as_lifts(trial):
    table = trial.assign(cents=5000 + np.random.default_rng(1).normal(0, 99, ROWS))
    asked = {"outcome": ["y", "cents"], "action": "a", "randomised": True}
    card = estimate(table, **asked)
    assert_allclose(mark(card.plot(), "Estimate").get_xdata(), card.to_frame()["lift"])
    assert_allclose(mark(card.plot(outcome="cents"), "Estimate").get_xdata(), card.averages[1]["estimate"])
    with pytest.raises(ValueError, match="choose from y, cents"):
        card.plot(outcome="sales")
    ax = estimate(table, **asked, estimator="ols").plot()
    assert (ax.get_xlabel(), ax.get_title("left")) == ("Difference in y", "One of 2 outcomes")


def test_survival_has_steps_bands_and_numbers_at_risk(trial):
    random = np.random.default_rng(2)
    lasts, followed = random.exponential(300 + 200 * trial.a), random.uniform(100, 900, ROWS)
    table = trial[["a"]].assign(days=np.minimum(lasts, followed), died=lasts < followed)
    found = estimate(table, outcome="days", action="a", observed="died", randomised=True, at=365)
    ax = found.plot()
    assert len(set(np.diff(ax.get_xticks()))) == 1
    counts = []
    for arm, band in zip(found.survival, ax.collections, strict=False):
        assert_allclose(mark(ax, f"a = {arm['label']}").get_xydata(), arm["steps"])
        assert_allclose(heights_at(band, arm["times"][3]), arm["band"][3])
        counts += [str(arm["at_risk"][arm["times"].index(time)]) for time in ax.get_xticks()]
    assert [text.get_text() for text in ax.texts] == counts
    assert found.quantity in elsewise.table(found).to_markdown()


def test_a_panel_has_its_event_study_and_its_path(castle):
    found = estimate(castle, **PANEL)
    ax = found.plot()
    dots = [*mark(ax, "Placebo, before the start").get_xydata(), *mark(ax, "Effect").get_xydata()]
    assert_allclose(dots, [(event["period"], event["estimate"]) for event in found.events])
    assert_allclose(
        [span for side in ax.collections for span in spans(side, 1)], of_each(found.events, "band")
    )
    path = found.plot(kind="path")
    assert_allclose(mark(path, "Had they stayed untreated").get_ydata(), of_each(found.path, "untreated"))
    with pytest.raises(ValueError, match="choose from events, path, averages"):
        found.plot(kind="survival")


def test_a_drifting_panel_shows_only_its_placebos(castle):
    drift = 0.2 * (castle.year - 2000) * castle.groupby("state").law.transform("max")
    ax = estimate(castle.assign(log_homicides=castle.log_homicides + drift), **PANEL).plot()
    assert "Effect" not in legend(ax)
    assert ax.get_title("left") == "The effect is withheld: failed pre_trends"


def test_an_instrument_has_both_effects_and_its_first_stage(trial):
    hidden = np.random.default_rng(3).normal(size=ROWS)
    took = (2 * trial.a + hidden > 1).astype(int)
    found = estimate(trial.assign(took=took, y=took + hidden), outcome="y", action="took", instrument="a")
    expected = [found.intention_to_treat, found.averages[0]]
    assert_allclose(spans(mark(found.plot(), INTERVAL)), of_each(expected, "interval"))
    assert_allclose(found.plot(kind="first_stage").lines[0].get_ydata(), of_each(found.bins, "action"))


def test_a_cutoffs_curve_breaks_there_and_dates_stay_dates(trial):
    days = np.random.default_rng(4).integers(-200, 200, ROWS)
    table = pd.DataFrame({"day": days, "a": days >= 0, "y": trial.x + (days >= 0)})
    found = estimate(table, outcome="y", action="a", running="day", cutoff=0)
    ax = found.plot()
    bins = [(one["at"], one["outcome"]) for one in found.bins]
    assert_allclose(mark(ax, "Mean of neighbouring rows").get_xydata(), bins)
    places, heights = mark(ax, "Smooth curve on each side").get_xydata().T
    assert places[np.isnan(heights)].tolist() == [0]

    dated = table.assign(day=pd.Timestamp("2024-09-01") + pd.to_timedelta(days, "D"))
    ax = estimate(dated, outcome="y", action="a", running="day", cutoff="2024-09-01").plot()
    assert str(num2date(mark(ax, "Cutoff").get_xydata()[0, 0]).date()) == "2024-09-01"
    assert "Sep" in [tick.get_text() for tick in ax.get_xticklabels()]


def test_a_withheld_figure_is_nowhere(withheld):
    assert np.isnan(withheld.to_frame()["estimate"][0])
    modelled = withheld.averages[0]["modelled"]
    paper = elsewise.table([withheld], digits=2)
    for shown in (withheld._repr_html_(), paper.to_markdown(), paper.to_latex()):
        assert "withheld: failed split" in shown
        assert f"{modelled:.2f}" not in shown
    assert not np.isclose(paper.to_frame().select_dtypes("number"), modelled).any()
    with pytest.raises(ValueError, match="the check 'split' withholds every figure"):
        withheld.plot()
    assert not plt.get_fignums()


def test_a_figure_despite_a_check_says_so(trial):
    found = estimate(trial, outcome="y", action="a", split={0: 90, 1: 10}, despite="split")
    assert [text.get_text() for text in found.plot().texts] == ["despite failing split"]
    assert "despite failing split" in elsewise.table(found).to_latex()


def test_a_curve_leaves_out_its_withheld_doses(units):
    curve = units.curve({"price": [4, 6, 8, 99]})
    frame, ax = curve.to_frame(), curve.plot()
    pd.testing.assert_frame_equal(
        frame, units.dose_response({"price": [4, 6, 8, 99]}).drop(columns="modelled")
    )
    assert_allclose(mark(ax, "Estimate").get_xydata(), frame[["price", "mean"]])
    assert_allclose(heights_at(ax.collections[0], 6), frame.loc[1, ["ci_low", "ci_high"]].astype(float))
    assert list(mark(ax, "Withheld: failed overlap").get_xdata()) == [99]
    assert f"{curve.points[-1]['modelled']:.4g}" not in repr(curve) + curve._repr_html_()


def test_a_models_averages_have_the_columns_of_a_study(fitted, treated, trial, study):
    average = fitted.average_effect(trial, from_=SWITCH[0], to=SWITCH[1])
    groups = fitted.group_effects(trial, from_=SWITCH[0], to=SWITCH[1], by="sex")
    assert (average, groups) == (treated.average_effect(*SWITCH), treated.group_effects(*SWITCH, "sex"))
    assert list(average.to_frame()) == TIDY
    frame = pd.concat([average.to_frame(), groups.to_frame()], ignore_index=True)
    labels = ["outcome", "term", "group", "by"]
    assert frame[labels].to_csv() == study.to_frame()[labels].to_csv()
    assert frame["estimate"].tolist() == [one.estimate for one in (average, *groups.values())]
    assert_allclose(spans(mark(groups.plot(), INTERVAL)), of_each(groups.values(), "interval"))
    assert repr(pickle.loads(pickle.dumps(groups))) == repr(groups)
    pd.testing.assert_frame_equal(study.report().to_frame()[TIDY], study.to_frame()[TIDY])


def test_a_models_report_names_the_ends_of_its_effects(fitted, trial):
    report = fitted.report(trial)
    row = report.to_frame().iloc[0]
    assert (row["term"], row["estimate"]) == ("a: 1 vs 0", report.sweeps[0]["effects"][0]["estimate"])
    assert_allclose(mark(report.plot(), "Estimate").get_xdata(), row["estimate"])
    assert fitted.report(trial, None, {"a": 1}).to_frame()["term"][0] == "a=1 vs as taken"


def test_balance_and_sensitivity(treated):
    balance = treated.balance(*SWITCH)
    ax = balance.plot()
    rows = balance.to_frame().set_index("name").loc[[tick.get_text() for tick in ax.get_yticklabels()]]
    assert_allclose(mark(ax, "Before weighting").get_xdata(), rows["before"])
    assert_allclose(mark(ax, "After weighting").get_xdata(), rows["after"])
    sensitivity = treated.sensitivity(*SWITCH)
    assert_allclose(spans(mark(sensitivity.plot(), "Bounds on the effect")), [sensitivity.bounds])
    assert sensitivity.to_frame().loc[1, ["ci_low", "ci_high"]].tolist() == sensitivity.bounds_interval


def test_heterogeneity_and_policies(fitted, treated, trial):
    found = treated.heterogeneity(*SWITCH)
    estimates = of_each([found.average, *found.groups], "estimate")
    assert (
        mark(found.plot(), "Estimate").get_xdata().tolist()
        == found.to_frame()["estimate"].tolist()
        == estimates
    )
    policy = treated.policy(budget="30%")
    ax = policy.plot()
    gains = [(point["budget"], point["gain"]["estimate"]) for point in policy.curve]
    assert_allclose(mark(ax, "From the top of the ranking").get_xydata()[1:], gains)
    assert mark(ax, "Budget").get_xdata()[0] == 0.3
    assert policy.to_frame().set_index("term").loc["qini", "estimate"] == policy.qini["estimate"]
    unjudged = fitted.prior(trial).policy()
    assert [bar.get_width() for bar in unjudged.plot().patches] == of_each(unjudged.actions, "share")


def test_scores_comparisons_and_laws(fitted, trial):
    scores = fitted.evaluate(trial, by="sex")
    assert_allclose([bar.get_height() for bar in scores.plot().patches], scores.calibration)
    assert scores.to_frame()["crps"].tolist() == of_each([scores, *scores.groups], "crps")
    compared = elsewise.compare(
        trial[:200], "y", action="a", models=["additive", "direct"], epochs=2, width=8
    )
    assert_allclose(mark(compared.plot(), "Estimate").get_xdata(), compared.to_frame()["nll_behind"])
    laws = fitted.predict_dist(trial[:3])
    assert_allclose(spans(mark(laws.plot(), "Central 90% interval")), laws.to_frame()[["low", "high"]])
    assert f"{laws.median()[2]:.4g}" in laws._repr_html_()


def test_a_result_with_no_picture_says_so(fitted, trial):
    plan = elsewise.power(trial.drop(columns="a"), outcome="y", rows=500)
    assert plan.to_frame()["detectable"].tolist() == [plan.detectable]
    assert html.escape(repr(plan)) in plan._repr_html_()
    for result in (plan, fitted.summary()):
        with pytest.raises(ValueError, match="no picture"):
            result.plot()


def test_frames_are_of_the_tables_kind(fitted, trial):
    units = fitted.abduct(pl.from_pandas(trial))
    for result in (units.average_effect(*SWITCH), units.curve({"a": [0, 1]}), units.balance(*SWITCH)):
        assert isinstance(result.to_frame(), pl.DataFrame)


def test_a_table_for_a_paper(study, withheld):
    paper = elsewise.table({"Main": study, "Unequal": withheld}, digits=2)
    headings, _, *body = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in repr(paper).splitlines()
    )
    rows = [dict(zip(headings, cells, strict=True)) for cells in body]
    assert of_each(rows, "Result") == ["Main", "", "", "Unequal"]
    assert of_each(rows, "Estimate") == [*(f"{one['estimate']:.2f}" for one in study.averages), ""]
    assert rows[1][INTERVAL] == "{:.2f} to {:.2f}".format(*study.averages[1]["interval"])
    latex = paper.to_latex().splitlines()
    assert latex[2].split(" & ")[headings.index(INTERVAL)] == r"95\% confidence interval"
    assert [line.count("&") for line in latex[4:8]] == [len(headings) - 1] * 4


def test_unlike_averages_say_how_they_differ(study, trial):
    other = estimate(trial, outcome="y", action="a", ratio=True, level=0.9, among="treated")
    last = elsewise.table([study, other]).to_markdown().splitlines()[-1]
    for said in ("(2)", "the treated", "ratio", "(90% confidence interval)"):
        assert said in last


def test_a_table_takes_only_averages(fitted, study):
    with pytest.raises(ValueError, match=r"\(2\) has no average effect"):
        elsewise.table([study, fitted.summary()])
    with pytest.raises(TypeError, match="is a DataFrame, not a result"):
        elsewise.table([study.to_frame()])
    with pytest.raises(ValueError, match="at least one"):
        elsewise.table([])


def test_names_stay_text(trial):
    name = r"_$\oops$ <b>|&%"
    found = estimate(trial.rename(columns={"y": name}), outcome=name, action="a", randomised=True)
    paper = elsewise.table(found)
    assert r"\_\$\\oops\$ \<b>\|\&%" in paper.to_markdown()
    assert r"\_\$\textbackslash{}oops\$ \textless{}b\textgreater{}\textbar{}\&\%" in paper.to_latex()
    for shown in (found._repr_html_(), paper._repr_html_()):
        assert "<b>" not in shown
        assert name in html.unescape(re.sub("<[^>]*>", "", shown))
    ax = found.plot()
    # As mathematics, the unknown command would stop the drawing.
    ax.figure.canvas.draw()
    assert ax.get_xlabel().replace(r"\$", "$") == f"Difference in {name}"


def test_completion_lists_keys_and_methods(fitted, treated):
    assert {"average_effect", "group_effects", "curve"} <= set(dir(fitted))
    average = treated.average_effect(*SWITCH)
    assert {*average, "plot", "to_frame"} <= set(dir(average))
    assert isinstance(average, elsewise.Average)


@pytest.mark.parametrize("kind", [UnitRegressor, UnitClassifier])
def test_randomized_is_one_parameter_with_randomised(kind):
    expected = kind("a", randomised=True).get_params()
    assert clone(kind("a", randomized=True)).get_params() == expected
    assert kind("a").set_params(randomized=True).get_params() == expected
    assert not clone(kind("a", randomized=True).set_params(randomised=False)).randomized


def test_randomized_declares_the_design(study, trial):
    assert estimate(trial, outcome="y", action="a", randomized=True, by="sex") == study
    assert UnitRegressor("a", randomized=True, **QUICK).fit(trial, "y").summary().roles["randomised"]
    with pytest.raises(TypeError, match="are one option"):
        estimate(trial, outcome="y", action="a", randomized=True, randomised=False)


def test_only_pictures_need_matplotlib(study, tmp_path):
    (tmp_path / "study").write_bytes(pickle.dumps(study))
    script = """
import pickle, sys
sys.modules["matplotlib"] = None
from elsewise import *
study = pickle.load(open(sys.argv[1], "rb"))
study.to_frame(), study._repr_html_(), table(study).to_latex()
study.plot()
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "study"], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ImportError: plot() needs matplotlib")
