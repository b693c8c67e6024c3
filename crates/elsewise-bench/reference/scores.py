"""Writes scores.json: what the scoringrules package gives on the draws that the score tests use.

Run it with numpy and scoringrules installed: python crates/elsewise-bench/reference/scores.py
"""

import json
from pathlib import Path

import numpy as np
import scoringrules  # type: ignore[import-untyped]
from numpy.typing import NDArray

QUERIES = 32
REGIONS = (slice(0, 16), slice(16, 32), slice(0, 32))


def numbers(count: int, offset: float) -> NDArray[np.float64]:
    """Multiples of 1/1024 from the MINSTD generator, which the Rust test repeats exactly."""
    state, values = count, []
    for _ in range(count):
        state = state * 48_271 % 2_147_483_647
        values.append(offset + state % 8192 / 1024)
    return np.array(values)


def case(draws: int, offset: float) -> dict[str, object]:
    """The three fair scores inside, outside and over all queries."""
    table = numbers((draws + 1) * QUERIES, offset).reshape(-1, QUERIES)
    pairs = [(table[0, region], table[1:, region]) for region in REGIONS]
    return {
        "draws": draws,
        "offset": offset,
        "crps": [float(scoringrules.crps_ensemble(y, x.T, estimator="fair").mean()) for y, x in pairs],
        "energy": [float(scoringrules.es_ensemble(y, x, estimator="fair")) for y, x in pairs],
        "variogram": [float(scoringrules.vs_ensemble(y, x, p=0.5, estimator="fair")) for y, x in pairs],
    }


if __name__ == "__main__":
    cases = [case(2, -4.0), case(7, 0.0), case(61, 1000.0), case(256, -4.0)]
    lines = ",\n".join(json.dumps(each) for each in cases)
    Path(__file__).with_suffix(".json").write_text(f"[\n{lines}\n]\n")
