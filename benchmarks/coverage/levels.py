"""The average effect where a column of many small levels drives the action, and perhaps the outcome too.

    python benchmarks/coverage/levels.py target/release/elsewise [--tables 30]

Each table has 3,000 rows, which fall into shops at random. Its figure is asked for despite the check
`small_levels`, so that the bias shows whether or not the check would withhold it. Needs pandas.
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
from typing import NamedTuple

import numpy as np
import pandas as pd
from designs import Study, frame

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

ROWS = 3000


class Shops(NamedTuple):
    kind: str
    rows_a_shop: int
    confounds: bool

    def __str__(self) -> str:
        return f"{self.kind}, {self.rows_a_shop}, {'yes' if self.confounds else 'no'}"

    def study(self, seed: int) -> Study:
        rng = np.random.default_rng([zlib.crc32(str(self).encode()), seed])
        shop, x = rng.integers(ROWS // self.rows_a_shop, size=ROWS), rng.normal(size=(ROWS, 3))
        habit, other = rng.normal(size=(2, ROWS))[:, shop]
        level = habit if self.confounds else other
        leaning = 0.5 * x[:, 0] + 0.8 * habit
        a = leaning + rng.normal(size=ROWS) if self.kind == "A dose" else rng.logistic(size=ROWS) < leaning
        table = frame(x, shop=[f"shop {number}" for number in shop], a=1 * a)
        if self.kind != "Censored times":
            return Study(table.assign(y=x[:, 0] + np.sin(x[:, 1]) + level + a + rng.normal(size=ROWS)), 1)
        time, left = rng.exponential(np.exp(-0.3 * x[:, 0] - 0.5 * level)), rng.exponential(2, ROWS)
        table = table.assign(y=np.minimum(time, left), seen=1 * (time < left))
        return Study(table, 0, "--observed seen --horizon 1.5")


SIZES = {"A treatment": [2, 4, 6, 10], "A dose": [4, 10], "Censored times": [4, 10, 30, 100]}
CONFOUNDED = [Shops(kind, size, True) for kind, sizes in SIZES.items() for size in sizes]
SOUND = [Shops("A treatment", 2, False), Shops("Censored times", 4, False)]


def answer(program: Path, shops: Shops, seed: int) -> dict[str, float]:
    study = shops.study(seed)
    words = f"estimate - --outcome y --action a {study.design} --despite small_levels --json --threads 1"
    table = study.table.to_csv(index=False)
    found = json.loads(
        subprocess.check_output([program, *words.split()], input=table, text=True, stderr=subprocess.DEVNULL)
    )
    average = found["averages"][0]
    low, high = average["interval"] or (np.nan, np.nan)
    return {
        "bias": (average["estimate"] - study.truth) / average["standard_error"]
        if average["interval"]
        else np.nan,
        "covers": low <= study.truth <= high,
        "printed": all(check["passed"] or check["name"] != "small_levels" for check in found["checks"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--tables", type=int, default=30)
    options = parser.parse_args()
    for shops in CONFOUNDED + SOUND:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = pd.DataFrame(
                pool.map(partial(answer, options.program, shops), range(options.tables))
            ).dropna()
        printed = found[found.printed]
        counts = {"tables": options.tables, "printed": len(printed), "cover": int(printed.covers.sum())}
        keep(
            "accuracy/small-levels",
            str(shops),
            counts | {"bias": found.bias.mean(), "error": found.bias.sem()},
        )


if __name__ == "__main__":
    main()
