"""Writes the verdicts, the studies' findings and the manual's tables from the published cells.

    python results/publish.py [--check]

Needs `elsewise` on the path. With --check it writes nothing, and fails if anything is out of date.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

RESULTS = Path(__file__).resolve().parent
Json = dict[str, Any]
Rows = Iterator[list[object]]
SEALED = ["confirmatory", "many-terms/sealed", "few-terms/sealed"]
STUDIES = ["study", "all-models"]
MEASURES = {"location_error": "Location error", "nll": "NLL", "crps": "CRPS"}
# A joint score with less power takes no part in the test of equivalence, as in `bench report`.
LEAST_POWER = 0.8
# The gate and the manual's name for a figure, by the end of its name in a protocol.
GATE_FIGURES = {
    "its 95% lower bound": ("The record helps", "the oracle's relative gain in CRPS, 95% lower bound"),
    "median rank": ("High rank", "rank"),
    "median rank on squared singular values": ("High rank", "rank on squares"),
    "median energy of the top four directions": ("High rank", "share of the four largest squares"),
    "share of what U drives that is nonlinear in U": ("Nonlinear", "nonlinear share of what U drives"),
    "that Δ in practical thresholds": ("Can be won", "the oracle's Δ over the plain rivals, in thresholds"),
    "its Δ over the covariance of other units' means": ("Can be won", "its Δ over `towers+covariance`"),
}


def bench(*words: object) -> Json:
    return dict(json.loads(subprocess.check_output(["elsewise", "bench", *map(str, words), "--json"])))


def reports() -> dict[str, Json]:
    """Of each sealed run, the first run's development and each study, by its folder."""
    runs = {name: bench("report", RESULTS / name) for name in [*SEALED, "development"]}
    return runs | {name: bench("study", RESULTS / name, "--report-only") for name in STUDIES}


def families(found: dict[str, Json]) -> dict[str, Json]:
    """The reports of the second run, by the family of their worlds."""
    return {f"`{name.partition('/')[0]}`": found[name] for name in SEALED[1:]}


def sights(report: Json) -> dict[str, dict[str, Json]]:
    """Each model's rows by sight, the best informed first."""
    informed = [row for row in report["rows"] if row["sight"] == "informed"]
    informed.sort(key=lambda row: row["scores"]["all"]["crps"])
    return {
        model: {row["sight"]: row for row in report["rows"] if row["model"] == model}
        for model in (row["model"] for row in informed)
    }


def missed_criteria(report: Json) -> set[int]:
    """CRPS is judged by the first four. The fifth is for the joint scores and the checks."""
    missed = {
        number if one["endpoint"]["score"] == "crps" else 5
        for one in report["comparisons"]
        for number in one["missed"]
    }
    is_sound = all(check["passed"] for check in report["controls"] + report["soundness"])
    return missed if is_sound else missed | {5}


def verdicts(runs: dict[str, Json]) -> Rows:
    """By the five criteria, even where a run's protocol tests equivalence instead."""

    def listed(names: Iterable[str]) -> str:
        return ", ".join(f"`{name}`" for name in names) or "none"

    yield ["Worlds", "Verdict", "Criteria missed", "`unit` beats", "It does not beat", "Controls passed"]
    for name, report in runs.items():
        missed, controls = sorted(missed_criteria(report)), report["controls"]
        rivals = dict.fromkeys(one["rival"] for one in report["comparisons"])
        unbeaten = dict.fromkeys(one["rival"] for one in report["comparisons"] if one["missed"])
        yield [
            name,
            "`not_confirmed`" if missed else "`confirmed`",
            ", ".join(map(str, missed)) or "none",
            listed(rival for rival in rivals if rival not in unbeaten),
            listed(unbeaten),
            f"{sum(check['passed'] for check in controls)} of {len(controls)}",
        ]


def scores(report: Json, only: list[str] | None = None) -> Rows:
    yield ["Model", "Role", "CRPS inside", "CRPS outside", "Energy", "Variogram", "90% covers"]
    columns = [("inside", "crps", ".3f"), ("outside", "crps", ".3f"), ("all", "energy", ".2f")]
    columns += [("all", "variogram", ".1f"), ("all", "coverage_90", ".1%")]
    for model, rows in sights(report).items():
        shown = [rows[sight] for sight in ["blind", "informed"] if sight in rows]
        cells = (
            " → ".join(format(row["scores"][region][score], form) for row in shown)
            for region, score, form in columns
        )
        if only is None or model in only:
            yield [f"`{model}`", rows["informed"]["role"], *cells]


def endpoint(at: Json) -> str:
    return f"{at['score'].replace('crps', 'CRPS')}, {at['region']}"


def deltas(report: Json) -> Rows:
    def cell(one: Json) -> str:
        return f"{one['mean']:+.4f} ± {one['mean'] - one['lower_bound']:.4f} ({one['wins']})"

    test = "equivalence" if report["verdict"]["result"].endswith("equivalent") else "superiority"
    rivals = dict.fromkeys(one["rival"].removeprefix("towers") for one in report["comparisons"])
    yield ["Score", "Threshold", "Power", *(f"`{rival}`" for rival in rivals)]
    for threshold in report["choices"]["thresholds"]:
        at = threshold["endpoint"]
        if at["score"] == "crps" or at["region"] == "all":
            cells = (cell(one) for one in report["comparisons"] if one["endpoint"] == at)
            yield [endpoint(at), f"{threshold['least']:.4f}", f"{threshold['power'][test]:.0%}", *cells]


def equivalence(report: Json) -> Rows:
    """Each score against the rival that may be furthest ahead, whether or not the test counts it."""
    yield ["Score", "Power", "Counted", "Lowest bound of Δ", "Against", "Must be above", "Holds"]
    for threshold in report["choices"]["thresholds"]:
        at, least, power = threshold["endpoint"], threshold["least"], threshold["power"]["equivalence"]
        here = [one for one in report["comparisons"] if one["endpoint"] == at]
        worst = min(here, key=lambda one: one["lower_bound"])
        yield [
            endpoint(at),
            f"{power:.0%}",
            "yes" if at["score"] == "crps" or power >= LEAST_POWER else "**no**",
            f"{worst['lower_bound']:+.4f}",
            f"`{worst['rival']}`",
            f"{-least:+.4f}",
            "yes" if worst["lower_bound"] > -least else "**no**",
        ]


def state_sizes(report: Json) -> Rows:
    sweep = report["sweep"]
    yield ["Coordinates of the state", *(one["latent_dim"] for one in sweep)]
    yield ["CRPS inside, with the record", *(f"{one['scores']['inside']['crps']:.3f}" for one in sweep)]


def limit(figure: Json) -> str:
    ends = {"≥": figure.get("at_least"), "≤": figure.get("at_most")}
    return ", ".join(f"{sign} {end:g}" for sign, end in ends.items() if end is not None)


def gates(runs: dict[str, Json]) -> Rows:
    """The range of each figure over the public seeds, and over the ways in which a gate takes it."""

    def figures(report: Json, name: str) -> list[Json]:
        worlds = report["protocol"]["frozen"]["preflights"]
        checks = [check for world in worlds for check in [*world["gates"][1:3], world["winnability"]]]
        return [one for check in checks for one in check["figures"] if one["name"].endswith(name)]

    def span(found: list[Json]) -> str:
        values = [one["value"] for one in found]
        digits = 3 if max(values) < 1 else 1
        return " to ".join(dict.fromkeys(f"{end(values):z.{digits}f}" for end in (min, max)))

    yield ["Gate", "Figure", "Passes at", *runs]
    last = ""
    for name, (gate, label) in GATE_FIGURES.items():
        columns = [figures(report, name) for report in runs.values()]
        rule = max(limit(one) for column in columns for one in column) or "no limit"
        yield ["" if gate == last else gate, label, rule, *map(span, columns)]
        last = gate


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
    return [json.loads(cell.read_text(encoding="utf-8"))["content"]["outcome"]["held_out"] for cell in cells]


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


def markdown(rows: Iterable[list[object]]) -> str:
    header, *body = rows
    rule: list[object] = ["---"] * len(header)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, rule, *body])


def of_trials() -> dict[str, Json]:
    files = sorted((RESULTS / "trials").glob("*.json"))
    return {file.stem.replace("_", " "): json.loads(file.read_text(encoding="utf-8")) for file in files}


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


def tables(found: dict[str, Json]) -> dict[str, Rows]:
    first, many, few = (found[name] for name in SEALED)
    return {
        "verdicts": verdicts({"`few-terms`": few, "`many-terms`": many, "The first run": first}),
        "equivalence": equivalence(many),
        "decoders": scores(found["development"], only=["unit", "unit-neural", "latent"]),
        "state_sizes": state_sizes(found["development"]),
        "first_scores": scores(first),
        "many_scores": scores(many),
        "few_scores": scores(few),
        "many_deltas": deltas(many),
        "few_deltas": deltas(few),
        "trial_coverage": trial_coverage(),
        "trial_rates": trial_rates(),
        "scorecard_speed": scorecard_speed(),
        "gates": gates(families(found)),
        "gains": gains(found["study"]),
        "likelihoods": likelihoods(found["study"]),
        "nine_models": nine_models(found["all-models"]),
        "noises": noises(found["all-models"]),
    }


def summaries(found: dict[str, Json]) -> Iterator[tuple[Path, object]]:
    for name in SEALED:
        keys = ["protocol_digest", "sealed_by", "seeds", "verdict"]
        yield RESULTS / name / "verdict.json", {key: found[name][key] for key in keys if key in found[name]}
    for name in STUDIES:
        keys = ["world", "region", "noise", "seeds", "finding"]
        said = [{key: one[key] for key in keys if key in one} for one in found[name]["results"]]
        yield RESULTS / name / "findings.json", said


def files() -> dict[Path, str]:
    found = reports()
    written = {name: markdown(rows) for name, rows in tables(found).items()}
    marked = re.compile(r"(<!-- table: (\w+) -->\n)\n*(?:\|.*\n)*\n*")
    pages = {page: page.read_text(encoding="utf-8") for page in RESULTS.parent.glob("docs/*/*.md")}
    return {
        page: marked.sub(lambda mark: f"{mark[1]}\n{written[mark[2]]}\n", text)
        for page, text in pages.items()
    } | {path: json.dumps(content, indent=2, ensure_ascii=False) + "\n" for path, content in summaries(found)}


def main() -> None:
    for path, text in files().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            if "--check" in sys.argv:
                sys.exit(f"{path} is out of date: run results/publish.py")
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
