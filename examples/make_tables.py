"""Writes the example tables from the `causaldata` package: pip install causaldata==0.1.5."""

from pathlib import Path

import causaldata
import pandas as pd

SMOKERS = [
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
]
MONTHS_FOLLOWED = 120


def tables() -> dict[str, pd.DataFrame]:
    nhefs, thornton, castle = (
        source.load_pandas().data for source in (causaldata.nhefs, causaldata.thornton_hiv, causaldata.castle)
    )
    months = (12 * (nhefs.yrdth - 83) + nhefs.modth).where(nhefs.death == 1, MONTHS_FOLLOWED)
    people = {"villnum": "village", "distvct": "distance", "age": "age"}
    offers = {"any": "offered", "tinc": "amount", "got": "collected"}
    states = {"sid": "state", "year": "year", "unemployrt": "unemployment", "poverty": "poverty"}
    laws = {"post": "law", "l_homicide": "log_homicides"}
    return {
        "nhefs": nhefs[[*SMOKERS, "wt82_71"]],
        "nhefs_deaths": nhefs[SMOKERS].assign(months=months, died=nhefs.death),
        "incentives": renamed(thornton.dropna(), people | offers).round(2),
        "castle": renamed(castle, states | laws),
    }


def renamed(table: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    return table[list(names)].rename(columns=names)


if __name__ == "__main__":
    for name, table in tables().items():
        table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, float_format="%.6g")
