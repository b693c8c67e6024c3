"""Times whole commands: against NGBoost, on one thread and two, and against scoringrules.

    python benchmarks/speed/whole_process.py target/release/elsewise FOLDER [ngboost] [threads] [scores]

FOLDER holds the tables that docs/experiments/accuracy.md lists.
Needs pandas, ngboost, scoringrules and numba.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from timer import Seconds, Timer

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

# Numba would take benchmarks/coverage for the package of that name.
sys.path.pop()

PEER = Path(__file__).resolve().with_name("peer_ngboost.py")
QUERIES, DRAWS = 32, 256


def write_case(records: pd.DataFrame, actions: list[str]) -> None:
    """Shows one record of each unit, and asks about every record of a fifth of them."""
    shown = records.sample(frac=1, random_state=0).drop_duplicates("id")
    units, train = shown[: len(shown) // 5], shown[len(shown) // 5 :]
    queries = records.loc[records.id.isin(units.id), ["id", *actions]]
    for name, table in {"train": train, "units": units, "queries": queries}.items():
        table.to_csv(f"{name}.csv", index=False)


def write_regression(path: Path, outcome: str | None = None) -> None:
    table = pd.read_csv(path)
    write_case(table.rename(columns={outcome or table.columns[-1]: "y"}).assign(id=table.index), [])


def time_of_ngboost() -> Seconds:
    return Seconds(*map(float, subprocess.check_output([sys.executable, PEER]).split()))


def ngboost(timer: Timer, folder: Path) -> None:
    def race(name: str, action: str, answer: str) -> None:
        fit = timer.command(f"fit train.csv --outcome y --id id {action} --out model")
        commands = fit, timer.command(f"{answer} --out answers.csv")
        rounds = [(timer.once(*commands), time_of_ngboost()) for _ in range(timer.rounds)]
        ours, theirs = map(Seconds.median, zip(*rounds, strict=True))
        keep("speed/ngboost", name, {"elsewise": ours._asdict(), "NGBoost": theirs._asdict()})

    drinks = pd.read_csv(folder / "panel_alcohol_demand.csv").rename(columns={"drinks": "y"})
    write_case(drinks, ["price"])
    race("alcohol", "--action price", "whatif model units.csv --queries queries.csv")
    write_regression(folder / "uci_concrete.csv")
    race("concrete", "", "predict model units.csv")
    write_regression(folder / "california_housing.csv", "median_house_value")
    race("california", "", "predict model units.csv")


def threads(timer: Timer, _: Path) -> None:
    generator, rows = np.random.default_rng(0), 6000
    table = pd.DataFrame(generator.normal(size=(rows, 9)), columns=[*"bcdefghi", "a"])
    table["y"] = table.b + table.c * np.sin(table.a) + generator.normal(size=rows)
    table.to_csv("table.csv", index_label="id")
    for work, call in {
        "an ensemble": "fit table.csv --outcome y --action a --id id --out model",
        "answers": "whatif model table.csv --set a=-1.55:1.55:0.1 --out answers.csv",
    }.items():
        one, two = timer.in_turn(*([timer.command(f"{call} --threads {count}")] for count in (1, 2)))
        print(f"{work}: one thread {one}, two {two}: {one.wall / two.wall:.2f} times as fast", flush=True)


def scores(timer: Timer, _: Path) -> None:
    """elsewise also makes the world, reads and hashes the draws, and gives the CRPS and both regions."""
    import scoringrules

    units, peer_units, generator = 4000, 200, np.random.default_rng(0)
    draws = generator.standard_normal((units, DRAWS, QUERIES), dtype=np.float32)
    draws.tofile("draws.f32")
    Path("plan.json").write_text(json.dumps({"size": {"test": units, "draws": DRAWS}}))
    timer.once(timer.command("bench develop run --family many-terms --plan plan.json --plan-only"))

    def ours(name: int) -> float:
        timer.once(timer.command(f"bench submit run --name round-{name} --informed draws.f32"))
        return timer.once(timer.command("bench score run --threads 1")).cpu / units

    def theirs(score: Callable[..., object]) -> float:
        answers, forecasts = generator.normal(size=(peer_units, QUERIES)), draws[:peer_units].astype(float)
        # Its default estimators are its faster ones: its fair variogram score is quadratic in the draws.
        score(answers[:2], forecasts[:2], backend="numba")
        start = time.process_time()
        score(answers, forecasts, backend="numba")
        return (time.process_time() - start) / peer_units

    both = (scoringrules.es_ensemble, scoringrules.vs_ensemble)
    rounds = [(ours(name), *map(theirs, both)) for name in range(timer.rounds)]
    own, energy, variogram = (1e3 * median(times) for times in zip(*rounds, strict=True))
    print(
        f"scores, ms of CPU a unit: elsewise {own:.2f}, scoringrules {energy:.2f} for energy and "
        f"{variogram:.2f} for variogram: {(energy + variogram) / own:.1f} times as fast"
    )


def main() -> None:
    parts = {part.__name__: part for part in [ngboost, threads, scores]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    timer, folder = Timer(asked.program.resolve(), asked.rounds), asked.folder.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in asked.parts:
            parts[part](timer, folder)


if __name__ == "__main__":
    main()
