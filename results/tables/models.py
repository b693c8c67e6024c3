"""Of the named models and the coupling, in simulated worlds."""

from .stored import Rows, measured, with_error

WORLDS = {
    "one_network": "One tanh network on the state and the action",
    "oblique_bumps": "Folds and cubics along oblique directions, times bumps",
}
ROBUST_MODELS = {
    "cauchy": "`bilinear`, Cauchy",
    "gaussian": "`bilinear`, Gaussian",
    "HuberRegressor": "scikit-learn's `HuberRegressor`",
}


def calibration() -> Rows:
    yield ["True shared", "90% interval covers shared", "noise", "reach", "Typical correlation within 0.1"]
    for shared, found in measured("accuracy/calibration").items():
        yield [shared, *(f"{share:.0%}" for share in found.values())]


def wrong_labels() -> Rows:
    yield ["Model", "Root mean squared error"]
    for name, words in ROBUST_MODELS.items():
        yield [words, with_error(measured("accuracy/wrong-labels")[name])]


def plain_unit() -> Rows:
    yield ["World", "CRPS over the oracle's", "90% covers", "With no bends", "With two"]
    for name, found in measured("accuracy/plain-unit").items():
        yield [f"The first run's, {name}", f"{found['ratio']:.2f}", f"{found['covers']:.1%}", "", ""]
    for name, words in WORLDS.items():
        plain, *forced = measured("accuracy/other-worlds")[name].values()
        yield [
            words,
            f"{plain['ratio']:.2f}",
            f"{plain['covers']:.1%}",
            *(f"{one['ratio']:.2f}" for one in forced),
        ]


def bends() -> Rows:
    yield ["Table", "A plain fit", "`--bends 0`", "`--bends 2`"]
    for name, losses in measured("accuracy/bends").items():
        yield [
            name.replace("wine_red", "red wine"),
            *(f"{loss:.2f}" for loss in losses.values()),
        ]


def noise_laws() -> Rows:
    laws = ["flow", "implicit"]
    yield ["Noise in the world", "State", *(f"`{law}`" for law in laws)]
    for name, losses in measured("accuracy/noise-laws").items():
        gains = (
            [usual - own for usual, own in zip(losses["student-t"], losses[law], strict=True)] for law in laws
        )
        yield [*name.split(", "), *map(with_error, gains)]


def tables() -> dict[str, Rows]:
    return {table.__name__: table() for table in [calibration, wrong_labels, plain_unit, bends, noise_laws]}
