"""How often a panel, an instrument or a cutoff gets a 95% interval, and how often that covers.

    python benchmarks/quasi/run.py target/release/elsewise [--tables 200] [--first-seed 0] [NAME ...]

Each design's own estimator is followed by the familiar ones: their root mean squared error over its own,
on the tables that both answer, and their coverage. Needs pandas.
"""

import argparse
import json
import os
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from designs import KINDS, Design

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

# The exit status of a table that is refused.
REFUSED = 2


def answers(program: Path, design: Design, seed: int) -> list[dict[str, object]]:
    """A row for each estimator that gives a figure."""
    study = design(np.random.default_rng([zlib.crc32(design.__name__.encode()), seed]))
    words = f"estimate - --outcome y --action a {study.flags} --json --threads 1".split()
    table = study.table.to_csv(index=False, float_format="%.8g")
    done = subprocess.run([program, *words], input=table, capture_output=True, text=True, check=False)
    if done.returncode == REFUSED:
        return []
    done.check_returncode()
    found = json.loads(done.stdout)
    named = {"own": found["averages"][0]} | {other["estimator"]: other for other in found["others"]}
    return [
        {
            "seed": seed,
            "estimator": name,
            "error": average["estimate"] - study.truth,
            "covers": average["interval"][0] <= study.truth <= average["interval"][1],
            "width": average["interval"][1] - average["interval"][0],
        }
        for name, average in named.items()
        if average["interval"]
    ]


def typical(errors: pd.Series) -> float:
    return float(np.sqrt((errors**2).mean()))


def measure(program: Path, design: Design, seeds: range) -> dict[str, object]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [row for rows in pool.map(partial(answers, program, design), seeds) for row in rows]
    if not rows:
        return {"tables": len(seeds), "printed": 0}
    tables = {name: own.set_index("seed") for name, own in pd.DataFrame(rows).groupby("estimator")}
    own = tables.pop("own")

    def beside(other: pd.DataFrame) -> dict[str, float]:
        both = own.index.intersection(other.index)
        return {"error": typical(other.error[both]) / typical(own.error[both]), "covers": other.covers.mean()}

    return {
        "tables": len(seeds),
        "printed": len(own),
        "covers": own.covers.mean(),
        "width": own.width.median() / (2 * 1.96 * typical(own.error)),
        "others": {name: beside(other) for name, other in tables.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*", default=list(KINDS), metavar="KIND or DESIGN")
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    known = KINDS | {design.__name__: [design] for designs in KINDS.values() for design in designs}
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no design {', '.join(unknown)}; choose from {', '.join(known)}")
    seeds = range(options.first_seed, options.first_seed + options.tables)
    for design in (design for name in options.names for design in known[name]):
        keep("accuracy/quasi-experiments", design.__name__, measure(options.program.resolve(), design, seeds))


if __name__ == "__main__":
    main()
