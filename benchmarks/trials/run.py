"""Coverage, false alarms and power in simulated experiments and trials.

    python benchmarks/trials/run.py [NAME ...] [--tables 1000]

A name is a design of designs.py or a rate of rates.py. Each result is kept in results/trials, and a name that
has one is passed over unless it is asked for, so a run can be resumed.
"""

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from designs import DESIGNS, Case
from joblib import Parallel, delayed
from rates import RATES

import elsewise

RESULTS = Path(__file__).parents[2] / "results" / "trials"


def judged(case: Case) -> tuple[float, float] | None:
    """Whether the interval covers, and the error in standard errors. None if the figure is withheld."""
    study = elsewise.estimate(case.table, **{"outcome": "y", "action": "a", "threads": 1} | case.options)
    average = study.averages[case.average]
    if average["withheld"]:
        return None
    if case.figure == "band":
        curve = study.survival[0]
        low, high = np.transpose(curve["band"])
        truth = np.exp(-case.truth * np.array(curve["times"]))
        return float(np.all((low <= truth) & (truth <= high))), 0.0
    figure = {None: average, "lift": average.get("lift"), "mean": average.get("means", [None])[-1]}[
        case.figure
    ]
    low, high = figure["interval"]
    return float(low <= case.truth <= high), (figure["estimate"] - case.truth) / figure["standard_error"]


def once(name: str, seed: int) -> Any:
    warnings.simplefilter("ignore", UserWarning)
    rng = np.random.default_rng([seed, *name.encode()])
    return RATES[name](rng) if name in RATES else judged(DESIGNS[name](rng))


def summary(name: str, tables: int) -> dict[str, Any]:
    found = Parallel(-1)(delayed(once)(name, seed) for seed in range(tables))
    given = [one for one in found if one is not None]
    if name in RATES:
        return {"tables": tables} | {key: float(np.mean([one[key] for one in given])) for key in given[0]}
    covers, errors = np.transpose(given)
    return {
        "tables": tables,
        "covers": covers.mean(),
        "withheld": 1 - len(given) / tables,
        "bias": errors.mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--results", type=Path, default=RESULTS)
    asked = parser.parse_args()
    asked.results.mkdir(parents=True, exist_ok=True)
    for name in asked.names or [*DESIGNS, *RATES]:
        file = asked.results / f"{name}.json"
        if asked.names or not file.exists():
            rounded = {key: round(value, 4) for key, value in summary(name, asked.tables).items()}
            file.write_text(json.dumps(rounded) + "\n")
        print(f"{name:40}", file.read_text(), end="", flush=True)


if __name__ == "__main__":
    main()
