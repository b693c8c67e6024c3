"""Of the mechanism studies."""

from statistics import fmean

from .stored import RESULTS, Json, Rows, bench, read

STUDIES = ["study", "all-models", "axes"]
MEASURES = {"location_error": "Location error", "nll": "NLL", "crps": "CRPS"}


def held_out(findings: Json) -> dict[str, Json]:
    results = (result for result in findings["results"] if result["region"] == "held-out")
    return {one["world"].replace("-rank-", " rank, ").replace("-", " ").capitalize(): one for one in results}


def gains(findings: Json) -> Rows:
    def cell(gain: Json) -> str:
        text = f"{gain['mean']:+.3f} ± {gain['margin']:.3f}"
        return text if gain["call"] == "ties" else f"**{text}**"

    yield ["World", "Part", *MEASURES.values()]
    for world, result in held_out(findings).items():
        for position, part in enumerate(result["gains"]):
            name = part["part"].replace("-", " ").replace("cauchy", "Cauchy")
            yield ["" if position else world, name, *(cell(part[measure]) for measure in MEASURES)]


def by_seed(study: str, world: str, model: str, noise: str) -> list[Json]:
    """A model's measures on held-out actions, with the seeds in the same order for every model."""
    cells = sorted((RESULTS / study / "cells").glob(f"*.{world}.{model}.{noise}.json"))
    return [read(cell)["content"]["outcome"]["held_out"] for cell in cells]


def paired(before: list[Json], after: list[Json], measure: str, scale: int = 1, digits: int = 3) -> str:
    """The mean fall in a measure, and the number of seeds in which it fell."""
    falls = [one[measure] - other[measure] for one, other in zip(before, after, strict=True)]
    return f"{scale * fmean(falls):+z.{digits}f} ({sum(fall > 0 for fall in falls)})"


def likelihoods(findings: Json) -> Rows:
    """What `gains` averages: the four models under each likelihood on its own."""
    models = ["direct", "varying", "low-rank", "bilinear"]
    yield ["World", "Likelihood", *(f"`{model}`" for model in models), "Gain in CRPS", "Gain in NLL"]
    for world, result in held_out(findings).items():
        for position, noise in enumerate(["gaussian", "cauchy"]):
            fits = {model: by_seed("study", result["world"], model, noise) for model in models}
            means = (f"{fmean(seed['crps'] for seed in fit):.3f}" for fit in fits.values())
            falls = (paired(fits["low-rank"], fits["bilinear"], measure) for measure in ["crps", "nll"])
            yield ["" if position else world, noise.capitalize(), *means, *falls]


def noises(survey: Json) -> Rows:
    """The gain over Gaussian noise in thousandths of the bounded score, for `bilinear` and on average."""
    yield ["Tails", "Noise", "Gain of `bilinear`", "Mean gain of the nine"]
    last = ""
    for result in survey["results"]:
        world, noise, gain = result["world"], result["noise"], result["over_gaussian"]
        if result["region"] == "held-out" and noise != "gaussian":
            before, after = (by_seed("all-models", world, "bilinear", one) for one in ["gaussian", noise])
            own = paired(before, after, "bounded", scale=1000, digits=1)
            mean = f"{1000 * gain['mean']:+z.1f} ± {1000 * gain['margin']:.1f}"
            yield ["" if world == last else tails(world), noise, own, mean]
            last = world


def tails(world: str) -> str:
    return world.split("-")[2].replace("cauchy", "Cauchy")


def nine_models(survey: Json) -> Rows:
    """The bounded score in thousandths, in bold where it is clearly below that of `direct`."""

    def cell(arm: Json) -> str:
        text = f"{1000 * arm['bounded']:.1f}"
        return f"**{text}**" if arm["over_direct"]["call"] == "helps" else text

    results = [result for result in survey["results"] if result["region"] == "held-out"]
    yield ["Tails", "Noise", *(f"`{arm['model']}`" for arm in results[0]["arms"])]
    for result in results:
        first = tails(result["world"]) if result["noise"] == "gaussian" else ""
        yield [first, result["noise"], *map(cell, result["arms"])]


def contests(axis: str, regions: list[str]) -> Rows:
    """Each arm's CRPS. It is bold if clearly below that of the first arm, and in italics if clearly above."""

    def cell(arm: Json) -> str:
        mark = {"helps": "**", "hurts": "*", "ties": ""}[arm["gain_in_crps"]["call"]]
        return f"{mark}{arm['crps']:.3f}{mark}"

    results = [
        one for one in bench("study", "axes")["results"] if one["axis"] == axis and one["region"] in regions
    ]
    yield ["World", "Actions", *(f"`{arm['name']}`" for arm in results[0]["arms"])]
    for one in results:
        world = one["world"].replace("-own-evidence", ", own evidence").replace("-", " ")
        yield [world if one["region"] == regions[0] else "", one["region"], *map(cell, one["arms"])]


def tables() -> dict[str, Rows]:
    study, survey = bench("study", "study"), bench("study", "all-models")
    return {
        "gains": gains(study),
        "likelihoods": likelihoods(study),
        "nine_models": nine_models(survey),
        "noises": noises(survey),
        "abduction_laws": contests("abduction", ["held-out"]),
        "queries": contests("query", ["held-out"]),
        "other_worlds": contests("mechanism", ["seen", "held-out"]),
    }
