"""The first release's models give the answers that they gave then, and its flags are still there.

Later releases may add keys, columns and flags.
test_manual.py holds the published benchmark runs to their stored verdict.
"""

import json
import runpy
from pathlib import Path

import pytest

from shops import command

RELEASED = Path(__file__).parents[1] / "released"
RECORDER = runpy.run_path(str(RELEASED / "record.py"))
RECORDED = json.loads((RELEASED / "answers.json").read_text(encoding="utf-8"))

# Networks run in single precision, on vector units that differ between processors.
TOLERANCE = 1e-3


def run(*words):
    return command(*words).stdout


def upgraded(line):
    """CHANGELOG.md's step for the same answers: declare the coupling that was the default."""
    name, model, *_ = line.split()
    if name not in ("whatif", "effect", "best") or "--shared" in line:
        return line
    coupling = json.loads(run("inspect", RECORDER["STORED"] / model, "--json"))["coupling"]
    return f"{line} --shared 0.3" if coupling["source"] == "default" else line


def assert_holds(found, expected, where):
    if isinstance(expected, dict):
        assert expected.keys() <= found.keys(), where
        for key, item in expected.items():
            assert_holds(found[key], item, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for position, item in enumerate(expected):
            assert_holds(found[position], item, f"{where}[{position}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=TOLERANCE, abs=TOLERANCE), where
    else:
        assert (found, type(found)) == (expected, type(expected)), where


@pytest.mark.parametrize("line", RECORDED["answers"])
def test_a_stored_model_answers_as_it_did(line, tmp_path):
    found, expected = RECORDER["answer"](run, upgraded(line), tmp_path), RECORDED["answers"][line]
    assert_holds(found, expected, "answer")
    if "--json" not in line:
        assert [column for column in found if column in expected] == list(expected)


@pytest.mark.parametrize("name", RECORDED["help"], ids=lambda name: name or "elsewise")
def test_a_command_offers_what_it_did(name):
    found = RECORDER["offered"](run, name)
    for kind, expected in RECORDED["help"][name].items():
        assert set(expected) <= set(found[kind]), kind
