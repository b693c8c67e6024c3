"""Reading what is stored, and writing a figure."""

import json
import subprocess
from collections.abc import Iterator
from functools import cache
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

RESULTS = Path(__file__).resolve().parents[1]
Json = dict[str, Any]
Rows = Iterator[list[object]]


def read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def measured(name: str) -> Json:
    """What a script kept, by benchmarks/stored.py."""
    return dict(read(RESULTS / f"{name}.json"))


def with_error(values: list[float], digits: int = 3) -> str:
    """The mean and its standard error."""
    return f"{fmean(values):.{digits}f} ± {stdev(values) / sqrt(len(values)):.{digits}f}"


@cache
def bench(command: str, folder: str) -> Json:
    """What `elsewise bench` reports of a folder. No cell is run."""
    flags = ["--json"] if command == "report" else ["--json", "--report-only"]
    return dict(json.loads(subprocess.check_output(["elsewise", "bench", command, RESULTS / folder, *flags])))
