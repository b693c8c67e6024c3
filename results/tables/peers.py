"""Of the default model beside other tools and other models."""

from math import log, sqrt
from statistics import fmean, geometric_mean, stdev, variance

from .stored import RESULTS, Json, Rows, read, with_error

TOOLS = ["elsewise", "DoubleML", "EconML", "grf"]
SIZES = [5000, 50_000]
SETS_OF_CASES = {"tuning-1": "Used in tuning", "tuning-2": "Also used in tuning", "held-back": "Held back"}
# In the order of each set of benchmarks/effects/cases.py.
KINDS_OF_CASE = [
    "A constant effect",
    "Segments",
    "One slope among many columns",
    "A 0/1 outcome, strongly confounded",
    "Three or four arms",
    "A dose",
    "A smooth effect",
    "A category with hundreds of levels",
]


def sets_of_cases() -> list[list[list[Json]]]:
    """For each set and each of its cases, the figures of its tables."""
    return [list(read(RESULTS / "effects" / f"{name}.json").values()) for name in SETS_OF_CASES]


def conditional_effects() -> Rows:
    def ratio(tables: list[Json]) -> float:
        return fmean(table["error"] for table in tables) / fmean(table["peer's error"] for table in tables)

    def overall(cases: list[list[Json]]) -> str:
        """The standard error is over the tables of these cases, and not over other cases."""
        logs = ([log(ratio([table])) for table in tables] for tables in cases)
        error = sqrt(sum(variance(of_case) / len(of_case) for of_case in logs)) / len(cases)
        mean = geometric_mean(map(ratio, cases))
        return f"{mean:.2f} ± {mean * error:.2f}"

    sets = sets_of_cases()
    yield ["Kind of case", *SETS_OF_CASES.values()]
    for kind, *cases in zip(KINDS_OF_CASE, *sets, strict=True):
        yield [kind, *(f"{ratio(tables):.2f}" for tables in cases)]
    yield ["Geometric mean", *map(overall, sets)]


def conditional_intervals() -> Rows:
    def covered(tables: list[Json]) -> float:
        return fmean(table["covers"] for table in tables)

    def cell(tables: list[Json]) -> str:
        needed = 2 * 1.96 * sqrt(fmean(table["training error"] ** 2 for table in tables))
        return f"{covered(tables):.0%}, {fmean(table['width'] for table in tables) / needed:.1f}"

    kinds = zip(KINDS_OF_CASE, zip(*sets_of_cases(), strict=True), strict=True)
    with_intervals = {kind: cases for kind, cases in kinds if "covers" in cases[0][0]}
    yield ["Kind of case", *SETS_OF_CASES.values()]
    for kind, cases in with_intervals.items():
        yield [kind, *map(cell, cases)]
    yield [
        "Mean",
        *(f"{fmean(map(covered, cases)):.0%}" for cases in zip(*with_intervals.values(), strict=True)),
    ]


def mean_with_error(tables: list[Json], key: str, digits: int = 3) -> str:
    return with_error([table[key] for table in tables], digits)


def error_of_the_average(tables: list[Json]) -> str:
    """The root mean square, with the delta method's standard error."""
    squares = [table["average"] ** 2 for table in tables]
    root = sqrt(fmean(squares))
    return f"{root:.3f} ± {stdev(squares) / sqrt(len(squares)) / (2 * root):.3f}"


def studies() -> list[tuple[int, str, list[Json]]]:
    files = [
        (rows, tool, RESULTS / "whole-study" / f"{rows}.{tool}.json") for rows in SIZES for tool in TOOLS
    ]
    return [(rows, tool, read(file)) for rows, tool, file in files if file.exists()]


def whole_study() -> Rows:
    times = ["CPU seconds", "For the ATE alone"]
    errors = ["Error of the ATE", "Its intervals that cover", "Error of the CATE", "For new units"]
    yield ["Rows", "Tool", "Tables", *times, *errors, "Regret of the policy"]
    for rows, tool, tables in studies():
        yield [
            f"{rows:,}" if tool == TOOLS[0] else "",
            tool,
            len(tables),
            *(f"{fmean(one[key] for one in tables):.1f}" for key in ["seconds", "seconds of the average"]),
            error_of_the_average(tables),
            f"{sum(table['covers'] for table in tables):.0f}",
            mean_with_error(tables, "conditional"),
            mean_with_error(tables, "on new units"),
            mean_with_error(tables, "regret", digits=4),
        ]


def study_in_brief() -> Rows:
    header, *rows = whole_study()
    shown = ["Rows", "Tool", "Tables", "CPU seconds", "Error of the ATE", "Error of the CATE"]
    for row in [header, *rows]:
        yield [row[header.index(name)] for name in shown]


def state_on_panels() -> Rows:
    """The CRPS of `unit` under its contract over that of each other arm."""
    arms = {"auto": "`auto`", "shares": "its own fit under shares", "one": "one variance"}
    panels = {file.stem: read(file) for file in sorted((RESULTS / "state-on-panels").glob("*.json"))}

    def ratio(found: Json, arm: str) -> float:
        return float(found["each crps"] / found[f"{arm} crps"])

    yield ["Panel", *(f"Over {name}" for name in arms.values()), "`unit` covers", "`auto` covers"]
    for name, found in panels.items():
        ratios = (
            f"{ratio(found, arm):.2f} ± {ratio(found, arm) * found[f'{arm} error']:.2f}" for arm in arms
        )
        yield [name, *ratios, f"{found['each covers']:.0%}", f"{found['auto covers']:.0%}"]
    means = (geometric_mean(ratio(found, arm) for found in panels.values()) for arm in arms)
    covered = (fmean(found[f"{arm} covers"] for found in panels.values()) for arm in ["each", "auto"])
    yield ["Mean", *(f"{mean:.2f}" for mean in means), *(f"{share:.0%}" for share in covered)]


def tables() -> dict[str, Rows]:
    return {
        "conditional_effects": conditional_effects(),
        "conditional_intervals": conditional_intervals(),
        "whole_study": whole_study(),
        "study_in_brief": study_in_brief(),
        "state_on_panels": state_on_panels(),
    }
