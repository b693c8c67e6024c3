"""What each unit's outcome would have been under other actions, as a calibrated distribution.

>>> estimate(table, outcome="sales", action="price")  # the average effects, in one step
>>> model = UnitRegressor(action=["price"]).fit(X, y)  # X holds the evidence and the actions
>>> units = model.abduct(X, y)
>>> units.whatif({"price": [5, 10]})

One record per unit cannot tell how a unit's outcomes move together. That coupling is declared in `abduct`,
and is learned only from units that were measured more than once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from elsewise._native import VERSION as _VERSION

if TYPE_CHECKING:
    from elsewise import bench
    from elsewise._averages import Average, Curve, GroupEffects
    from elsewise._compare import compare
    from elsewise._diagnostics import Balance, Calibration, Comparison, Evaluation, Sensitivity
    from elsewise._distribution import Distribution
    from elsewise._estimate import estimate, power
    from elsewise._estimators import UnitClassifier, UnitRegressor, load
    from elsewise._notes import DataWarning, HindsightWarning, SupportWarning
    from elsewise._paper import PaperTable, table
    from elsewise._results import Analysis, Report, Result, Study, UnitsResult
    from elsewise._saved_policy import Assignment, SavedPolicy, load_policy
    from elsewise._targeting import Heterogeneity, Policy
    from elsewise._units import Explanation, Units
else:
    # Importing scikit-learn takes a second, which the `elsewise` command should not pay.
    _MODULES = {
        "Analysis": "_results",
        "Assignment": "_saved_policy",
        "Average": "_averages",
        "Balance": "_diagnostics",
        "Calibration": "_diagnostics",
        "Comparison": "_diagnostics",
        "Curve": "_averages",
        "DataWarning": "_notes",
        "Distribution": "_distribution",
        "Evaluation": "_diagnostics",
        "Explanation": "_units",
        "GroupEffects": "_averages",
        "Heterogeneity": "_targeting",
        "HindsightWarning": "_notes",
        "PaperTable": "_paper",
        "Policy": "_targeting",
        "Report": "_results",
        "Result": "_results",
        "SavedPolicy": "_saved_policy",
        "Sensitivity": "_diagnostics",
        "Study": "_results",
        "SupportWarning": "_notes",
        "UnitClassifier": "_estimators",
        "UnitRegressor": "_estimators",
        "Units": "_units",
        "UnitsResult": "_results",
        "compare": "_compare",
        "estimate": "_estimate",
        "load": "_estimators",
        "load_policy": "_saved_policy",
        "power": "_estimate",
        "table": "_paper",
    }

    def __getattr__(name: str) -> object:
        if name == "bench":
            return import_module("elsewise.bench")
        if name not in _MODULES:
            raise AttributeError(f"module 'elsewise' has no attribute '{name}'")
        return getattr(import_module(f"elsewise.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted([*__all__, *(name for name in globals() if name.startswith("__"))])


__version__ = _VERSION
__all__ = [
    "Analysis",
    "Assignment",
    "Average",
    "Balance",
    "Calibration",
    "Comparison",
    "Curve",
    "DataWarning",
    "Distribution",
    "Evaluation",
    "Explanation",
    "GroupEffects",
    "Heterogeneity",
    "HindsightWarning",
    "PaperTable",
    "Policy",
    "Report",
    "Result",
    "SavedPolicy",
    "Sensitivity",
    "Study",
    "SupportWarning",
    "UnitClassifier",
    "UnitRegressor",
    "Units",
    "UnitsResult",
    "bench",
    "compare",
    "estimate",
    "load",
    "load_policy",
    "power",
    "table",
]
