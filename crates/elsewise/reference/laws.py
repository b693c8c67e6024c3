"""Writes laws.json: SciPy's values for the laws that the tests in src/distribution/tests check.

Run it with numpy, scipy and scoringrules installed: python crates/elsewise/reference/laws.py
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scoringrules  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy import optimize, special, stats  # type: ignore[import-untyped]

Array = NDArray[np.float64]

LEVELS = (1e-9, 1e-3, 0.05, 0.3, 0.5, 0.8, 0.99, 1 - 1e-6)
NEAR = (-25.0, -6.0, -1.3, 0.0, 0.02, 0.7, 1.7, 3.1, 11.0, 23.9, 35.0)
FAR = (-1e8, -300.0, 1e4)
NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


@dataclass(frozen=True)
class Term:
    """The law of location + spread * U + scale * E. A number for `event` is a t law's degrees of freedom."""

    event: str | float
    location: float = 0.0
    scale: float = 1.0
    unit: str | None = None
    spread: float = 0.0
    weight: float = 1.0

    def log_curve(self, curve: str, y: float) -> float:
        """`curve` is logpdf, logcdf or logsf."""
        of_event = getattr(family(self.event), curve)
        residual = y - self.location
        if self.unit is None:
            return float(of_event(residual, scale=self.scale))
        unit = family(self.unit)
        steps = np.concatenate([[0.0], np.geomspace(1e-6, 1e22, 500), np.arange(0.0, 400.0, 0.5)])
        edges = np.concatenate([steps, -steps, residual + steps, residual - steps])
        return log_integral(
            lambda u: unit.logpdf(u, scale=self.spread) + of_event(residual - u, scale=self.scale), edges
        )


def family(name: str | float) -> Any:
    """SciPy's law, with its shape bound and its scale still free."""
    if isinstance(name, str):
        return {"cauchy": stats.cauchy, "gaussian": stats.norm, "laplace": Laplace}[name]
    return StudentT(name)


class StudentT:
    """SciPy's t law with fixed degrees of freedom."""

    def __init__(self, freedom: float) -> None:
        self.freedom = freedom

    def __getattr__(self, curve: str) -> Callable[..., Any]:
        return lambda y, scale: getattr(stats.t, curve)(y, self.freedom, scale=scale)


class Laplace:
    """SciPy's Laplace law, by way of its exponential law, whose logarithms do not underflow."""

    @staticmethod
    def logpdf(y: Array, scale: float) -> Any:
        return stats.expon.logpdf(np.abs(y), scale=scale) - np.log(2)

    @staticmethod
    def logsf(y: Array, scale: float) -> Any:
        far = stats.expon.logsf(y, scale=scale) - np.log(2)
        return np.where(y > 0, far, stats.laplace.logsf(y, scale=scale))

    @staticmethod
    def logcdf(y: Array, scale: float) -> Any:
        return Laplace.logsf(-y, scale)


def log_integral(log_integrand: Callable[[Array], Array], edges: Array) -> float:
    """Brute force: Gauss-Legendre on every gap between the edges."""
    edges = np.unique(edges)
    middles, halves = (edges[1:, None] + edges[:-1, None]) / 2, np.diff(edges)[:, None] / 2
    return float(special.logsumexp(log_integrand(middles + halves * NODES), b=halves * WEIGHTS))


def log_curve(terms: Sequence[Term], curve: str, y: float) -> float:
    logs = [term.log_curve(curve, y) for term in terms]
    return float(special.logsumexp(logs, b=[term.weight for term in terms]))


def quantile(terms: Sequence[Term], level: float) -> float:
    curve, tail = ("logcdf", level) if level < 0.5 else ("logsf", 1 - level)
    root = optimize.brentq(
        lambda x: max(log_curve(terms, curve, np.sinh(x)), -1e3) - np.log(tail), -25, 25, xtol=1e-11
    )
    return float(np.sinh(root))


def crps(terms: Sequence[Term], y: float) -> float | None:
    """Where a closed form is known."""
    if any(term.unit for term in terms):
        return None
    if all(term.event == "gaussian" for term in terms):
        columns = np.array([[term.location, term.scale, term.weight] for term in terms]).T
        return float(scoringrules.crps_mixnorm(y, *columns))
    if len(terms) > 1:
        return None
    event, location, scale = terms[0].event, terms[0].location, terms[0].scale
    if event == "cauchy":
        z = (y - location) / scale
        return float(scale / np.pi * (2 * z * np.arctan(z) - np.log((1 + z * z) / 4)))
    if event == "laplace":
        return float(scoringrules.crps_laplace(y, location, scale))
    # The gamma functions in scoringrules overflow at many degrees of freedom.
    return float(scoringrules.crps_t(y, event, location, scale)) if float(event) < 100 else None


def is_in_range(terms: Sequence[Term], y: float) -> bool:
    """Whether no event's tail underflows at y, as SciPy's t law does far out."""
    residuals = [(term, abs(y - term.location)) for term in terms]
    return all(
        np.isfinite(family(term.event).logsf(residual, scale=term.scale)) for term, residual in residuals
    )


def law(*terms: Term) -> dict[str, object]:
    rows = [[y] + [log_curve(terms, c, y) for c in ("logpdf", "logcdf", "logsf")] for y in NEAR + FAR]
    return {
        "terms": [asdict(term) for term in terms],
        "points": [row for row in rows if is_in_range(terms, row[0])],
        "quantiles": [[level, quantile(terms, level)] for level in LEVELS],
        "crps": [[y, score] for y in (-40.0, -0.4, 1.0, 5.0) if (score := crps(terms, y)) is not None],
    }


def pinned(low: float, high: float, carried: float, fresh: float) -> dict[str, object]:
    """The law of carried * T + fresh * E, with T a standard normal between low and high."""
    pin, edges = stats.truncnorm(low, high), np.linspace(max(low, -45), min(high, 45), 3001)

    def at(curve: str, z: float) -> float:
        of_fresh = getattr(stats.norm, curve)
        return log_integral(lambda t: pin.logpdf(t) + of_fresh(z, carried * t, fresh), edges)

    centre = carried * pin.median()
    scores = [centre + fresh * step for step in (-45, -20, -9, -4, -1, 0, 0.5, 2, 5, 10, 20, 45)]
    return {
        "pin": [bound if np.isfinite(bound) else None for bound in (low, high)],
        "carried": carried,
        "fresh": fresh,
        "points": [[z] + [at(curve, z) for curve in ("logpdf", "logcdf", "logsf")] for z in scores],
    }


def laws() -> list[dict[str, object]]:
    events: list[str | float] = ["cauchy", "gaussian", "laplace", 2.05, 5.0, 40.0, 1000.0]
    pairs: list[tuple[str, str | float]] = [
        *(("cauchy", event) for event in ("gaussian", "laplace", 4.0)),
        *(("gaussian", event) for event in ("cauchy", "laplace", 3.0, 60.0)),
    ]
    sizes = [(0.8, 0.6), (1.0, 0.002), (0.001, 1.0)]
    return [
        *(law(Term(event, 0.3, 0.8)) for event in events),
        *(law(Term(event, -0.2, scale, unit, spread)) for unit, event in pairs for spread, scale in sizes),
        law(Term("gaussian", -4.0, 0.3, weight=0.3), Term("gaussian", 5.0, 1.0, weight=0.7)),
        law(Term("gaussian", 0.7, 0.002, weight=0.4), Term("gaussian", 0.0, 2.0, weight=0.6)),
        law(Term("gaussian", 0.0, 1.0, weight=0.9995), Term("gaussian", 200.0, 30.0, weight=0.0005)),
        law(Term("cauchy", -1.0, 0.2, weight=0.45), Term("cauchy", 2.0, 1.5, weight=0.55)),
        law(Term(3.0, 0.1, 0.5, weight=0.25), Term(30.0, -0.4, 1.1, weight=0.75)),
        law(Term(5.0, 1.0, 0.4, "gaussian", 0.7, 0.6), Term(5.0, -2.0, 0.4, "gaussian", 0.2, 0.4)),
    ]


def main() -> None:
    voigt = Term("cauchy", 0.0, 0.6, "gaussian", 0.8)
    for y in NEAR:
        if abs(voigt.log_curve("logpdf", y) - np.log(special.voigt_profile(y, 0.8, 0.6))) > 1e-11:
            raise ArithmeticError("the brute-force convolution misses SciPy's Voigt profile")
    pins = [(-np.inf, -0.4), (1.2, np.inf), (0.1, 0.35), (-1.5, 1.0), (7.0, 7.5)]
    couplings = [(0.3, 0.95), (0.75, 0.66), (0.995, 0.1)]
    parts = {"laws": laws(), "pinned": [pinned(*pin, *coupling) for pin in pins for coupling in couplings]}
    lists = (f'"{name}": [\n' + ",\n".join(map(json.dumps, cases)) + "\n]" for name, cases in parts.items())
    Path(__file__).with_suffix(".json").write_text("{" + ",\n".join(lists) + "}\n")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
