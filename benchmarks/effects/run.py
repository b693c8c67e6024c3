"""The error of elsewise's conditional effects, beside the best peer of each case in peers.json.

    python benchmarks/effects/run.py target/release/elsewise [--set tuning|held-back|all] [CASE ...]

Errors and CPU seconds are means over the seeds. A whole set's figures go to results/effects.
Needs pandas, scikit-learn and causaldata.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean

import pandas as pd
from cases import SEEDS, SETS, Case, Tables, rmse

FIGURES = Path(__file__).with_name("peers.json")
RESULTS = Path(__file__).parents[2] / "results" / "effects"


def call(program: Path, words: str, folder: Path) -> float:
    """Runs the program on one thread, and returns its CPU seconds."""
    start = os.times()
    command = [str(program), *words.split(), "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{words}: {done.stderr}")
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def measure(program: Path, tables: Tables) -> tuple[float, float]:
    """The error of the effects, and the CPU seconds of the fit."""
    train, test, truth = tables
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.to_csv(folder / "train.csv", index=False)
        seconds = call(program, "fit train.csv --outcome y --action a --out model", folder)
        means = {}
        for action in "a0", "a1":
            test.drop(columns=["a0", "a1"]).assign(a=test[action]).to_csv(folder / "asked.csv", index=False)
            call(program, "predict model asked.csv --out means.csv", folder)
            means[action] = pd.read_csv(folder / "means.csv")["mean"].to_numpy()
    return rmse(means["a1"] - means["a0"], truth), seconds


def report(program: Path, title: str, cases: list[Case]) -> None:
    figures = json.loads(FIGURES.read_text())["rmse"]
    if missing := [case.__name__ for case in cases if case.__name__ not in figures]:
        sys.exit(f"{FIGURES.name} has no figures for {', '.join(missing)}; run peers.py")
    print(f"{title:18} {'RMSE':>8} {'peer':>8} {'ratio':>6} {'fit, s':>7}  best peer")
    ratios = {}
    for case in cases:
        peers = {peer: fmean(errors) for peer, errors in figures[case.__name__].items()}
        best = min(peers, key=peers.__getitem__)
        error, seconds = map(fmean, zip(*(measure(program, case(seed)) for seed in SEEDS), strict=True))
        ratio = ratios[case.__name__] = error / peers[best]
        print(
            f"{case.__name__:18} {error:8.4f} {peers[best]:8.4f} {ratio:6.2f} {seconds:7.1f}  {best}",
            flush=True,
        )
    print(
        f"{title}: geometric mean {geometric_mean(ratios.values()):.2f}, worst {max(ratios.values()):.2f}\n"
    )
    if cases == SETS[title]:
        RESULTS.mkdir(exist_ok=True)
        (RESULTS / f"{title}.json").write_text(json.dumps(ratios, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--set", choices=[*SETS, "all"], default="all")
    parser.add_argument("cases", nargs="*", default=[], metavar="CASE")
    options = parser.parse_intermixed_args()
    if not options.program.is_file():
        parser.error(f"{options.program} is not a file")
    sets = {title: cases for title, cases in SETS.items() if options.set in (title, "all")}
    known = [case.__name__ for cases in sets.values() for case in cases]
    if unknown := [name for name in options.cases if name not in known]:
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(known)}")
    for title, cases in sets.items():
        if chosen := [case for case in cases if case.__name__ in (options.cases or known)]:
            report(options.program.resolve(), title, chosen)


if __name__ == "__main__":
    main()
