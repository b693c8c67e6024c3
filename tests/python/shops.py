"""A small table with a known answer, and the command line to hold Python against."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd

# Enough training to agree or differ; tests of accuracy use the defaults.
QUICK = {"model": "direct", "event": "gaussian", "members": 2, "epochs": 3, "width": 8}
QUICK_FLAGS = [part for name, value in QUICK.items() for part in (f"--{name}", value)]


def expected_sales(table, price):
    return 50 + 3 * table["size"] + 4 * (table["region"] == "north") - 2 * price


def make_shops(rows=240, seed=0):
    """Every kind of column, with blanks. Sales have standard normal noise."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "shop": [f"s{number:04}" for number in range(rows)],
            "size": random.normal(size=rows).round(3),
            "region": random.choice(["north", "south", "east"], rows),
            "staff": pd.array(random.integers(1, 9, rows), dtype="Int64"),
            "parking": random.random(rows) < 0.5,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 9999, rows), unit="h"),
            "rent": random.random(rows).round(2).astype("float32"),
            "price": random.choice([4.0, 6.0, 8.0, 10.0], rows),
        }
    )
    table["sales"] = (expected_sales(table, table["price"]) + random.normal(size=rows)).round(3)
    for start, name in enumerate(["staff", "opened", "rent"]):
        table.loc[start::17, name] = None
    return table.set_axis(pd.Index([f"r{number}" for number in random.permutation(rows)], name="key"))


def command(*arguments, status=0):
    """Runs the `elsewise` command of this package."""
    line = [sys.executable, "-m", "elsewise", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def command_table(*arguments):
    return pd.read_csv(io.BytesIO(command(*arguments).stdout.encode()), engine="pyarrow")


def assert_same_table(ours, theirs):
    pd.testing.assert_frame_equal(ours.reset_index(drop=True), theirs, check_exact=True, check_dtype=False)
