"""Reading what is stored."""

import json
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).resolve().parents[1]
Json = dict[str, Any]
Rows = Iterator[list[object]]


def read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


@cache
def bench(command: str, folder: str) -> Json:
    """What `elsewise bench` reports of a folder. No cell is run."""
    flags = ["--json"] if command == "report" else ["--json", "--report-only"]
    return dict(json.loads(subprocess.check_output(["elsewise", "bench", command, RESULTS / folder, *flags])))
