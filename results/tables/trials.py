"""Of what the scripts in benchmarks/trials measured."""

from .stored import RESULTS, Json, Rows, read


def of_trials() -> dict[str, Json]:
    files = sorted((RESULTS / "trials").glob("*.json"))
    return {file.stem.replace("_", " "): read(file) for file in files}


def trial_coverage() -> Rows:
    yield ["Design", "Tables", "Covers", "Withheld"]
    for name, found in of_trials().items():
        if "covers" in found:
            yield [name, found["tables"], f"{found['covers']:.1%}", f"{found['withheld']:.1%}"]


def trial_rates() -> Rows:
    yield ["Simulation", "Tables", "Measured"]
    for name, found in of_trials().items():
        if "tables" in found and "covers" not in found:
            figures = (
                f"{key.replace('_', ' ')} {value:.3f}" for key, value in found.items() if key != "tables"
            )
            yield [name, found["tables"], ", ".join(figures)]


def scorecard_speed() -> Rows:
    trial, long = (of_trials()["speed"][part] for part in ("hillstrom", "long_file"))
    ours, theirs = trial["seconds"], trial["seconds_of_least_squares"]
    yield ["Measure", "Measured"]
    yield ["CPU seconds, beside least squares", f"{ours:.2f} and {theirs:.2f}, or {ours / theirs:.1f} times"]
    for name, key in (("Standard errors", "errors"), ("Widths", "widths")):
        ratios = trial[f"{key}_over_least_squares"]
        yield [f"{name} over those of least squares", f"{min(ratios):.3f} to {max(ratios):.3f}"]
    yield [f"A file of {long['rows']:,} rows", f"{long['seconds']:.0f} seconds, in {long['megabytes']} MB"]


def tables() -> dict[str, Rows]:
    return {
        "trial_coverage": trial_coverage(),
        "trial_rates": trial_rates(),
        "scorecard_speed": scorecard_speed(),
    }
