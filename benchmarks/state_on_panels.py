"""Whether the state of `unit` helps on real panels, when the coupling is declared and not learned.

    python benchmarks/state_on_panels.py target/release/elsewise FOLDER [PANEL ...]

FOLDER and the panels are those of panels.py. Half of the units are new to a fit on the other half, whose
units are only clusters, so that no coupling can be learned. One record of a new unit is shown, and another
is predicted. `auto` is told the default shares, and `unit` gets them as a contract, with a variance for
each coordinate or with one. "shares" is the first of those fits under the shares, which parts the coupling
from the mean. Each panel's result goes to results/state-on-panels, and one that is there is kept.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from panels import PANELS, QUANTILES, coverage, crps
from program import Program

RESULTS = Path(__file__).resolve().parents[1] / "results" / "state-on-panels"
SHARED, NOISE = 0.3, 0.25
# The contract's range reaches this share of its middle to either side, as in the benchmark.
RANGE = 1 / 3
MOST_TRAINING_ROWS = 2000
PAIRS_OF_A_UNIT = 4


def pairs(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Records to show, and for each another record of its unit. Every pair gets an id of its own."""
    both = table.reset_index().merge(table.reset_index()[["index", "unit", "a", "y"]], on="unit")
    both = both.query("index_x != index_y").sample(frac=1, random_state=0)
    both = both.groupby("unit").head(PAIRS_OF_A_UNIT)
    both = both.assign(pair=np.arange(len(both)))
    shown = both.rename(columns={"a_x": "a", "y_x": "y"})[["pair", *table.columns.drop("unit")]]
    return shown, both.rename(columns={"a_y": "a", "y_y": "y"})[["pair", "unit", "a", "y"]]


def contract(program: Program, training: pd.DataFrame) -> str:
    """The default shares in the outcome's units, from the default model's cross-fitted residuals."""
    medians = program.frame("predict auto training --quantiles 0.5")["q0.5"].to_numpy()
    variance = np.mean((training.y.to_numpy() - medians) ** 2)
    loading = np.sqrt(SHARED * variance)
    return (
        f"--loading {loading * (1 - RANGE)},{loading * (1 + RANGE)} --obs-noise {np.sqrt(NOISE * variance)}"
    )


def half(program: Program, table: pd.DataFrame, side: int) -> pd.DataFrame:
    is_new = table.unit % 2 == side
    training = table[~is_new].sample(frac=1, random_state=0).head(MOST_TRAINING_ROWS)
    training = training.assign(pair=-1 - np.arange(len(training)))
    shown, hidden = pairs(table[is_new])
    fit = "fit training --outcome y --action a --id pair --cluster unit --skip-overlap"
    program.run(f"{fit} --out auto", training=training)
    declared = contract(program, training)
    for variance in ("each", "one"):
        program.run(f"{fit} --model unit --state-variance {variance} {declared} --out {variance}")

    outcomes, scores = hidden.y.to_numpy(), {"unit": hidden.unit.to_numpy()}
    shares = f"--shared {SHARED} --noise {NOISE}"
    arms = {
        "auto": f"auto shown {shares}",
        "shares": f"each shown {shares}",
        "each": "each shown",
        "one": "one shown",
    }
    for model, words in arms.items():
        call = f"whatif {words} --queries queries --repeat --quantiles {QUANTILES}"
        quantiles = (
            program.frame(call, shown=shown, queries=hidden[["pair", "a"]]).filter(regex="^q0").to_numpy()
        )
        scores |= {
            f"{model} crps": crps(quantiles, outcomes),
            f"{model} covers": coverage(quantiles, outcomes),
        }
    return pd.DataFrame(scores)


def summary(scores: pd.DataFrame) -> dict[str, float]:
    """Means over units, and the standard error of the logarithm of each CRPS over that of `each`."""
    units = scores.groupby("unit").mean()
    relative = units / units.mean()
    errors = {
        f"{other} error": float((relative[f"{other} crps"] - relative["each crps"]).sem())
        for other in ("auto", "shares", "one")
    }
    return {"units": len(units), **units.mean().to_dict(), **errors}


def main() -> None:
    program, folder = Program(Path(sys.argv[1])), Path(sys.argv[2])
    RESULTS.mkdir(exist_ok=True)
    for name in sys.argv[3:] or PANELS:
        path = RESULTS / f"{name}.json"
        if not path.exists():
            table = PANELS[name](folder)
            found = summary(pd.concat(half(program, table, side) for side in (0, 1)))
            path.write_text(json.dumps(found, indent=2) + "\n", encoding="utf-8")
        print(name, path.read_text(encoding="utf-8"), flush=True)


if __name__ == "__main__":
    main()
