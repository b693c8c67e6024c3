"""Of what the scripts in benchmarks/speed and benchmarks/scale.py timed."""

from statistics import median

from .stored import Rows, measured, with_error

NETWORKS = {"small": "Small: `bilinear`", "sampled": "Sampled: `nonlinear`, 16 samples a row"}


def commands() -> Rows:
    yield ["Job", "CPU seconds", "Peak memory"]
    for job, cost in measured("speed/commands").items():
        yield [job, f"{cost['seconds']:.2f}", f"{cost['megabytes']} MB"]


def ngboost() -> Rows:
    yield ["Table", "elsewise, on two cores", "Its CPU time", "NGBoost"]
    for name, found in measured("speed/ngboost").items():
        times = [found["elsewise"]["wall"], found["elsewise"]["cpu"], found["NGBoost"]["wall"]]
        yield [name, *(f"{seconds:.2f}" for seconds in times)]


def large_tables() -> Rows:
    yield ["Rows", "`fit`", "`whatif`"]
    for rows, costs in measured("speed/large-tables").items():
        yield [rows, *(f"{seconds:.0f} s, {megabytes:.0f} MB" for seconds, megabytes in costs.values())]


def training() -> Rows:
    yield ["Model", "Parameters", "elsewise, rows a second", "JAX", "Ratio", "Share of the core's peak"]
    for name, words in NETWORKS.items():
        found = measured("speed/training")[name]
        ours, theirs = (found["rows a second"][engine] for engine in ["elsewise", "jax"])
        rates = (f"{round(median(rates), -2):,.0f}" for rates in (ours, theirs))
        ratio = with_error([own / other for own, other in zip(ours, theirs, strict=True)], digits=2)
        yield [words, f"{found['parameters']:,}", *rates, ratio, f"{found['share of the peak']:.0%}"]


def tables() -> dict[str, Rows]:
    return {table.__name__: table() for table in [commands, ngboost, large_tables, training]}
