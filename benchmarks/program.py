"""The elsewise program, driven with data frames in a scratch folder."""

import io
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.scratch = tempfile.TemporaryDirectory()

    def run(self, call: str, **tables: pd.DataFrame) -> str:
        """Each table is written under its keyword, which `call` can then name."""
        for name, table in tables.items():
            table.to_csv(Path(self.scratch.name, name), index=False)
        words = [str(self.path), *call.split()]
        done = subprocess.run(words, cwd=self.scratch.name, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{call}: {done.stderr}")
        return done.stdout

    def frame(self, call: str, **tables: pd.DataFrame) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.run(call, **tables)))

    def json(self, call: str, **tables: pd.DataFrame) -> Any:
        return json.loads(self.run(f"{call} --json", **tables))
