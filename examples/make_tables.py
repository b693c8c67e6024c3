"""Writes nhefs.csv from the `causaldata` package: pip install causaldata==0.1.5."""

from importlib.metadata import distribution
from pathlib import Path

import pandas as pd

COLUMNS = [
    "seqn",
    "sex",
    "race",
    "age",
    "education",
    "smokeintensity",
    "smokeyrs",
    "exercise",
    "active",
    "wt71",
    "qsmk",
    "wt82_71",
]


def main() -> None:
    source = distribution("causaldata").locate_file("causaldata/nhefs/nhefs.dta")
    table = pd.read_stata(str(source))[COLUMNS]
    table.to_csv(Path(__file__).with_name("nhefs.csv"), index=False, float_format="%.6g")


if __name__ == "__main__":
    main()
