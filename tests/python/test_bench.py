"""The benchmark from Python, and a model entered into it."""

import json

import numpy as np
import pandas as pd
import pytest

from elsewise import bench
from shops import command


class Carrying:
    """Carries a unit's outcome to every action, and keeps what it was given."""

    given = None

    def fit(self, train, validation, contract):
        self.outcomes = train.outcome
        Carrying.given = {"train": train, "validation": validation, "contract": contract}

    def sample_blind(self, evidence, queries, draws):
        return np.random.default_rng(0).choice(self.outcomes, (len(evidence), draws, queries.shape[1]))

    def sample(self, test, queries, draws):
        Carrying.given |= {"test": test, "queries": queries}
        Carrying.drawn = test.outcome[:, None, None] + self.sample_blind(test.evidence, queries, draws)
        return Carrying.drawn


@pytest.fixture
def run(tmp_path):
    return bench.Run.develop(tmp_path / "run", "tiny", family="many-terms")


def test_cells_score_as_on_the_command_line(run, tmp_path):
    command("bench", "develop", tmp_path / "other", "--size", "tiny", "--family", "many-terms")
    theirs = command("bench", "report", tmp_path / "other", "--json", "--html", tmp_path / "page").stdout
    report = run.run().report()
    assert (report, report.html) == (json.loads(theirs), (tmp_path / "page").read_text(encoding="utf-8"))
    assert report.problems == []
    assert run.rerun("1.main.unit") == (True, 0)


def test_an_entrant_gets_the_exported_tables_and_scores_as_its_submitted_draws(run, tmp_path):
    run.enter("carrying", Carrying())
    command("bench", "export", run.folder, "--world", 1, "--format", "csv", "--out", tmp_path / "public")
    given = Carrying.given
    for name in ("train", "validation", "test"):
        exported = pd.read_csv(tmp_path / "public" / f"{name}.csv", engine="pyarrow")
        np.testing.assert_array_equal(np.column_stack(list(vars(given[name]).values())), exported.iloc[:, 1:])
    queries = pd.read_csv(tmp_path / "public" / "queries.csv", engine="pyarrow")
    np.testing.assert_array_equal(given["queries"][1], queries[queries["unit"] == 2].iloc[:, 1:])
    terms = json.loads((tmp_path / "public" / "contract.json").read_text())
    assert given["contract"] == bench.Contract(tuple(terms["loading"]), terms["obs_noise"])

    Carrying.drawn.astype("<f4").tofile(tmp_path / "draws")
    command(
        "bench", "submit", run.folder, "--world", 1, "--name", "by-file", "--informed", tmp_path / "draws"
    )
    scores = {(row["model"], row["sight"]): row["scores"] for row in run.score().report().rows}
    assert scores["carrying", "informed"] == scores["by-file", "informed"] != scores["carrying", "blind"]


def test_wrong_entries_are_refused(run):
    class Transposed(Carrying):
        def sample(self, test, queries, draws):
            return super().sample(test, queries, draws).transpose(0, 2, 1)

    with pytest.raises(ValueError, match=r"shape \(8, 8, 32\)"):
        run.enter("mine", Transposed())
    run.enter("mine", Carrying())
    # An entrant with no methods shows that these come before any fit.
    for name, words in [("mine", "locked"), ("unit", "built-in"), ("../mine", "cannot name")]:
        with pytest.raises(ValueError, match=words):
            run.enter(name, object())
    with pytest.raises(ValueError, match="the protocol has no cell"):
        run.run(["2.main.unit"])
    with pytest.raises(ValueError, match="development is not finished"):
        run.freeze(run.folder.parent / "frozen")


@pytest.mark.parametrize("plan", [{}, {"family": "first"}])
def test_the_first_protocol_is_not_started(tmp_path, plan):
    with pytest.raises(ValueError, match="name a family"):
        bench.Run.develop(tmp_path / "run", "tiny", **plan)
    assert not (tmp_path / "run").exists()


def test_preflight_is_the_command_lines():
    gates = bench.preflight(2, size="tiny")
    line = ["bench", "preflight", "--seed", 2, "--size", "tiny", "--json"]
    assert [gates] == json.loads(command(*line, status=0 if gates.passed else 1).stdout)["worlds"]


def test_a_family_on_one_fit_is_run_and_gated_as_on_the_command_line(tmp_path):
    run = bench.Run.develop(tmp_path / "run", "tiny", family="few-terms").run()
    command("bench", "develop", tmp_path / "other", "--size", "tiny", "--family", "few-terms")
    assert run.report() == json.loads(command("bench", "report", tmp_path / "other", "--json").stdout)
    assert "1.main.towers+covariance" in run.cells
    with pytest.raises(ValueError, match="development run"):
        run.seal("a" * 40)

    gates = bench.preflight(1, size="small", family="few-terms")
    theirs = command("bench", "preflight", "--seed=1", "--size=small", "--family=few-terms", "--json").stdout
    assert [gates] == json.loads(theirs)["worlds"]
    assert gates["passed"]
    assert not gates["winnability"]["passed"]
    assert "winnability" not in bench.preflight(1, size="tiny")
