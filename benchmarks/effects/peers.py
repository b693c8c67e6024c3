"""Runs the peers of learners.py on every case, and writes their errors, seed by seed, to peers.json.

    OMP_NUM_THREADS=1 python benchmarks/effects/peers.py [CASE ...]

Figures already in the file are kept, so a stopped run resumes. Delete a case's entry after changing it.
Needs causaldata, econml, lightgbm and stochtree, and `Rscript` on the PATH with the package grf.
"""

import argparse
import json
import subprocess
import sys
from importlib.metadata import version

from cases import SETS
from learners import PEERS, Problem
from run import FIGURES
from tables import rmse

PACKAGES = ["causaldata", "econml", "lightgbm", "numpy", "pandas", "scikit-learn", "stochtree"]


def versions() -> dict[str, str]:
    script = 'cat(format(getRversion()), format(packageVersion("grf")))'
    r, grf = subprocess.check_output(["Rscript", "-e", script], text=True).split()
    return {"R": r, "grf": grf} | {package: version(package) for package in PACKAGES}


def main() -> None:
    cases = {case.__name__: (case, seeds) for of_set, seeds in SETS.values() for case in of_set}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    names = parser.parse_args().cases or list(cases)
    if unknown := [name for name in names if name not in cases]:
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(cases)}")
    installed = versions()
    figures = json.loads(FIGURES.read_text()) if FIGURES.exists() else {"versions": installed, "rmse": {}}
    if figures["versions"] != installed:
        sys.exit(f"{FIGURES.name} was made with other versions. Install those, or delete it to start again.")
    for name in names:
        errors = figures["rmse"].setdefault(name, {})
        case, seeds = cases[name]
        draws = [case(seed) for seed in seeds]
        problems = [(Problem(train, test), truth) for train, test, truth, _ in draws]
        for peer, learn in PEERS.items():
            if peer not in errors:
                errors[peer] = [round(rmse(learn(problem), truth), 5) for problem, truth in problems]
                draft = FIGURES.with_suffix(".part")
                draft.write_text(json.dumps(figures, indent=1) + "\n")
                draft.replace(FIGURES)
                print(name, peer, flush=True)


if __name__ == "__main__":
    main()
