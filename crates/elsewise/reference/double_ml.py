"""Writes double_ml.json: DoubleML's figures for the rows and predictions of src/bridge/tests.rs.

pip install doubleml && python crates/elsewise/reference/double_ml.py
"""

import json
from pathlib import Path

import doubleml
import numpy as np
from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor
from scipy.special import expit


def figures(score: str) -> dict[str, float]:
    row = np.arange(400.0)
    x = 1.5 * np.sin(row)
    a = (0.61803398875 * row % 1 < expit(x - 0.3)).astype(float)
    y = x + a * (0.5 + 0.4 * x) + 2 * np.sin(row * row)
    predictions = {"ml_g0": 0.9 * x, "ml_g1": 0.4 + 1.2 * x, "ml_m": expit(0.9 * x - 0.2)}

    data = doubleml.DoubleMLData.from_arrays(x[:, None], y, a)
    model = doubleml.DoubleMLIRM(data, DMLDummyRegressor(), DMLDummyClassifier(), score=score)
    model.fit(external_predictions={"d": {name: values[:, None] for name, values in predictions.items()}})
    found = model.sensitivity_analysis(cf_y=0.05, cf_d=0.05).sensitivity_params
    named = {
        "estimate": model.coef,
        "standard_error": model.se,
        "lower": found["theta"]["lower"],
        "upper": found["theta"]["upper"],
        "error_of_lower": found["se"]["lower"],
        "error_of_upper": found["se"]["upper"],
        "robustness_value": found["rv"],
    }
    return {name: float(values[0]) for name, values in named.items()}


if __name__ == "__main__":
    stored = {"version": doubleml.__version__} | {score: figures(score) for score in ("ATE", "ATTE")}
    Path(__file__).with_suffix(".json").write_text(json.dumps(stored, indent=2) + "\n")
