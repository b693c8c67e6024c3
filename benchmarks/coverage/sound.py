"""How many sound tables `estimate` refuses, or answers with no figure.

    python benchmarks/coverage/sound.py target/release/elsewise FOLDER

FOLDER holds the public tables that docs/experiments/accuracy.md lists. Needs pandas and SciPy.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from designs import DESIGNS, ineligible_fifth, threshold

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

# A name, a table, and the flags of its study.
Case = tuple[str, pd.DataFrame, str]

EXAMPLES = Path(__file__).parents[2] / "examples"
SEEDS = range(300, 310)
USUAL = "--outcome y --action a"
OF_EXAMPLES = {
    "nhefs": "--outcome wt82_71 --action qsmk --id seqn",
    "nhefs_deaths": "--outcome months --observed died --action qsmk --id seqn --horizon 120",
    "castle": "--outcome log_homicides --action law --id state --within state,year",
    "incentives": "--outcome collected --action offered --ignore amount --randomised --cluster village",
}
OUTCOMES = {
    "california_housing": "median_house_value",
    "uci_concrete": "strength",
    "uci_energy": "heating_load",
    "uci_kin8nm": "y",
    "uci_power": "PE",
    "uci_wine_red": "quality",
    "uci_yacht": "resistance",
}


def simulated() -> Iterator[Case]:
    for design in DESIGNS:
        if design in (ineligible_fifth, threshold):
            continue
        for seed in SEEDS:
            study = design(np.random.default_rng([zlib.crc32(design.__name__.encode()), seed]))
            yield design.__name__, study.table, f"{USUAL} {study.design} {study.question}"


def studies(folder: Path) -> Iterator[Case]:
    for name, flags in OF_EXAMPLES.items():
        yield name, pd.read_csv(EXAMPLES / f"{name}.csv"), flags
    yield "lalonde", pd.read_csv(folder / "lalonde_nsw.csv"), "--outcome re78 --action treat"
    mailing = pd.read_csv(folder / "hillstrom.csv.gz")
    outcomes = ["visit", "conversion", "spend"]
    for outcome in outcomes:
        table = mailing.drop(columns=[other for other in outcomes if other != outcome])
        yield f"hillstrom {outcome}", table, f"--outcome {outcome} --action segment"
    for number in range(1, 11):
        table = pd.read_csv(folder / f"ihdp_{number:02}.csv").drop(columns=["y_cfactual", "mu0", "mu1"])
        yield "ihdp", table, "--outcome y_factual --action treatment --among treated"
    evidence = pd.read_csv(folder / "acic2016_x.csv")
    for number in range(1, 4):
        world = pd.read_csv(folder / f"acic2016_zymu_{number:02}.csv")
        table = evidence.assign(a=world.z, y=np.where(world.z, world.y1, world.y0))
        yield "acic", table, f"{USUAL} --among treated"


def placebos(folder: Path) -> Iterator[Case]:
    """Real evidence and outcomes, with an action that leans on each of the first three columns in turn."""
    for name, outcome in OUTCOMES.items():
        table = pd.read_csv(folder / f"{name}.csv")
        for position in range(3):
            chances = 0.25 + 0.5 * table.iloc[:, position].rank(pct=True)
            treated = np.random.default_rng(position).random(len(table)) < chances
            yield name, table.assign(treated=treated.astype(int)), f"--outcome {outcome} --action treated"


def objection(program: Path, case: Case) -> str | None:
    _, table, flags = case
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder) / "t.csv", index=False)
        command = [str(program), "estimate", "t.csv", *flags.split(), "--json", "--threads", "1"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stderr.splitlines()[-1]
    withheld: str | None = json.loads(done.stdout)["averages"][0]["withheld"]
    return withheld


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    kinds = {
        "simulated": simulated(),
        "studies": studies(options.folder),
        "placebos": placebos(options.folder),
    }
    for kind, of_kind in kinds.items():
        cases = list(of_kind)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = list(pool.map(lambda case: objection(options.program.resolve(), case), cases))
        pairs = zip(cases, found, strict=True)
        objections = [[name, text] for (name, _, _), text in pairs if text is not None]
        keep("accuracy/sound-tables", kind, {"tried": len(cases), "objections": objections})


if __name__ == "__main__":
    main()
