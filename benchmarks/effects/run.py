"""The error of elsewise's conditional effects, beside the best peer of each case in peers.json.

    python benchmarks/effects/run.py target/release/elsewise [--set SET] [CASE ...]

Each table's figures go to results/effects, once a whole set is run. The intervals are those of
`heterogeneity` for the training rows, in the cases with two treatments.
Needs pandas, scikit-learn and causaldata.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean

import pandas as pd
from cases import SETS
from tables import Case, Tables, rmse

FIGURES = Path(__file__).with_name("peers.json")
RESULTS = Path(__file__).parents[2] / "results" / "effects"

Figures = dict[str, float]


def call(program: Path, words: str, folder: Path) -> None:
    command = [str(program), *words.split(), "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{words}: {done.stderr}")


def intervals(program: Path, tables: Tables, folder: Path) -> Figures:
    """Of the training rows' effects, or nothing if the intervals are withheld."""
    call(program, "heterogeneity model train.csv --from a=0 --to a=1 --out effects.csv", folder)
    units, truth = pd.read_csv(folder / "effects.csv"), tables.training_truth
    if units.ci_low.isna().any():
        return {}
    return {
        "covers": float(((units.ci_low <= truth) & (truth <= units.ci_high)).mean()),
        "width": float((units.ci_high - units.ci_low).mean()),
        "training error": rmse(units.cate.to_numpy(), truth),
    }


def measure(program: Path, tables: Tables) -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables.train.to_csv(folder / "train.csv", index=False)
        call(program, "fit train.csv --outcome y --action a --out model", folder)
        means = {}
        for action in "a0", "a1":
            asked = tables.test.drop(columns=["a0", "a1"]).assign(a=tables.test[action])
            asked.to_csv(folder / "asked.csv", index=False)
            call(program, "predict model asked.csv --out means.csv", folder)
            means[action] = pd.read_csv(folder / "means.csv")["mean"].to_numpy()
        figures = {"error": rmse(means["a1"] - means["a0"], tables.truth)}
        has_two_treatments = set(tables.train.a) == {0, 1}
        return figures | (intervals(program, tables, folder) if has_two_treatments else {})


def report(program: Path, title: str, cases: list[Case]) -> None:
    figures = json.loads(FIGURES.read_text())["rmse"]
    if missing := [case.__name__ for case in cases if case.__name__ not in figures]:
        sys.exit(f"{FIGURES.name} has no figures for {', '.join(missing)}; run peers.py")
    print(f"{title:18} {'ratio':>6} {'covers':>7}  best peer")
    found, ratios = {}, []
    for case in cases:
        best, theirs = min(figures[case.__name__].items(), key=lambda peer: fmean(peer[1]))
        ours = [measure(program, case(seed)) for seed in SETS[title].seeds]
        found[case.__name__] = [
            own | {"peer's error": error} for own, error in zip(ours, theirs, strict=True)
        ]
        means = pd.DataFrame(ours).mean()
        ratios.append(means["error"] / fmean(theirs))
        print(
            f"{case.__name__:18} {ratios[-1]:6.2f} {means.get('covers', float('nan')):7.2f}  {best}",
            flush=True,
        )
    print(f"{title}: geometric mean {geometric_mean(ratios):.2f}, worst {max(ratios):.2f}\n")
    if cases == SETS[title].cases:
        RESULTS.mkdir(exist_ok=True)
        (RESULTS / f"{title}.json").write_text(json.dumps(found, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--set", choices=[*SETS, "all"], default="all")
    parser.add_argument("cases", nargs="*", default=[], metavar="CASE")
    options = parser.parse_intermixed_args()
    if not options.program.is_file():
        parser.error(f"{options.program} is not a file")
    sets = {title: cases for title, (cases, _) in SETS.items() if options.set in (title, "all")}
    known = [case.__name__ for cases in sets.values() for case in cases]
    if unknown := [name for name in options.cases if name not in known]:
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(known)}")
    for title, cases in sets.items():
        if chosen := [case for case in cases if case.__name__ in (options.cases or known)]:
            report(options.program.resolve(), title, chosen)


if __name__ == "__main__":
    main()
