"""Writes the verdict, the study's findings and the manual's tables from the published cells.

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
MEASURES = {"location_error": "Location error", "nll": "NLL", "crps": "CRPS"}


def bench(*words: object) -> Json:
    return dict(json.loads(subprocess.check_output(["elsewise", "bench", *map(str, words), "--json"])))


def reports() -> tuple[Json, Json, Json]:
    """Of development, the confirmatory run and the mechanism study."""
    development, confirmatory = (bench("report", RESULTS / run) for run in ["development", "confirmatory"])
    return development, confirmatory, bench("study", RESULTS / "study", "--report-only")


def sights(report: Json) -> dict[str, dict[str, Json]]:
    """Each model's rows by sight, the best informed first."""
    informed = [row for row in report["rows"] if row["sight"] == "informed"]
    informed.sort(key=lambda row: row["scores"]["all"]["crps"])
    return {
        model: {row["sight"]: row for row in report["rows"] if row["model"] == model}
        for model in (row["model"] for row in informed)
    }


def scores(report: Json) -> Rows:
    yield ["Model", "Role", "CRPS inside", "CRPS outside", "Energy", "Variogram", "90% covers"]
    columns = [("inside", "crps", ".3f"), ("outside", "crps", ".3f"), ("all", "energy", ".2f")]
    columns += [("all", "variogram", ".1f"), ("all", "coverage_90", ".1%")]
    for model, rows in sights(report).items():
        cells = (
            " → ".join(format(rows[sight]["scores"][region][score], form) for sight in ["blind", "informed"])
            for region, score, form in columns
        )
        yield [f"`{model}`", rows["informed"]["role"], *cells]


def deltas(report: Json) -> Rows:
    def cell(one: Json) -> str:
        text = f"{one['mean']:+.3f} ({one['lower_bound']:+.3f}), {one['wins']}/{len(one['deltas'])}"
        return f"**{text}**" if one["missed"] else text

    rivals = dict.fromkeys(one["rival"] for one in report["comparisons"])
    yield ["Score", "Headroom", "Threshold", *(f"Against `{rival}`" for rival in rivals)]
    for threshold in report["choices"]["thresholds"]:
        at = threshold["endpoint"]
        name = f"{at['score'].replace('crps', 'CRPS')}, {at['region']}"
        cells = (cell(one) for one in report["comparisons"] if one["endpoint"] == at)
        yield [name, f"{threshold['headroom']:.3f}", f"{threshold['least']:.4f}", *cells]


def limit(figure: Json) -> str:
    ends = {"≥": figure.get("at_least"), "≤": figure.get("at_most")}
    return ", ".join(f"{sign} {end:g}" for sign, end in ends.items() if end is not None)


def controls(report: Json) -> Rows:
    yield ["Control", "Passed", "Figure", "Measured", "Passes at"]
    prefix = f"{report['choices']['candidate']}: "
    for check in report["controls"]:
        label = [f"`{check['name']}`", "yes" if check["passed"] else "**no**"]
        for figure in check["figures"]:
            if figure["name"].startswith((prefix, "oracle: relative gain")):
                yield [*label, figure["name"].removeprefix(prefix), f"{figure['value']:.3f}", limit(figure)]
                label = ["", ""]


def gates(report: Json) -> Rows:
    yield ["Gate", "Figure", "Over the five seeds", "Passes at"]
    for checks in zip(*(world["gates"] for world in report["protocol"]["frozen"]["preflights"]), strict=True):
        label, name = checks[0]["name"].partition(":")[0].partition(", ")[2].capitalize(), ""
        for figures in zip(*(check["figures"] for check in checks), strict=True):
            is_bound = figures[0]["name"].endswith("its 95% lower bound")
            name = f"{name}, 95% lower bound" if is_bound else figures[0]["name"]
            if rule := limit(figures[0]):
                ends = dict.fromkeys(f"{end(one['value'] for one in figures):.3g}" for end in (min, max))
                yield [label, name, " to ".join(ends), rule]
                label = ""


def tuning(report: Json) -> Rows:
    trials = report["protocol"]["plan"]["budget"]["trials"]
    yield ["Learner", "Width", "Parameters", *(f"Penalty {one['penalty']:g}" for one in trials), "Ensemble"]
    for fit in report["learners"]:
        tried = (f"**{one:.3f}**" if one == max(fit["tuning"]) else f"{one:.3f}" for one in fit["tuning"])
        sizes = [fit["width"], f"{fit['parameters']:,}"]
        yield [f"`{fit['learner']}`", *sizes, *tried, f"{fit['validation_log_likelihood']:.3f}"]


def sweep(report: Json) -> Rows:
    yield ["d", "Parameters", "Validation log-likelihood", "CRPS inside", "CRPS outside", "90% covers"]
    for point in report["sweep"]:
        size = point["latent_dim"]
        name = "unit" if size == report["protocol"]["plan"]["budget"]["latent_dim"] else f"unit-d{size}"
        paths = RESULTS.glob(f"development/cells/*.main.{name}.json")
        cells = [json.loads(path.read_bytes())["content"] for path in paths]
        crps = (
            f"{fmean(cell['scores']['blind'][region]['crps'] for cell in cells):.3f}"
            f" → {point['scores'][region]['crps']:.3f}"
            for region in ["inside", "outside"]
        )
        fit = [
            f"{cells[0]['lock']['fit']['summary']['parameters']:,}",
            f"{point['validation_log_likelihood']:.3f}",
        ]
        yield [size, *fit, *crps, f"{point['scores']['all']['coverage_90']:.1%}"]


def held_out(findings: Json) -> dict[str, Json]:
    results = (result for result in findings["results"] if result["region"] == "held-out")
    return {one["world"].replace("-rank-", " rank, ").replace("-", " ").capitalize(): one for one in results}


def arms(findings: Json) -> Rows:
    worlds = held_out(findings)
    yield ["Model", "Likelihood", *worlds]
    for across in zip(*(result["arms"] for result in worlds.values()), strict=True):
        cells = (f"{arm['crps']:.3f}, {arm['coverage']:.0%}" for arm in across)
        yield [f"`{across[0]['model']}`", across[0]["likelihood"].capitalize(), *cells]


def gains(findings: Json) -> Rows:
    def cell(gain: Json) -> str:
        text = f"{gain['mean']:+.3f} ± {gain['margin']:.3f}"
        return text if gain["call"] == "ties" else f"**{text}**"

    yield ["World", "Part", *MEASURES.values()]
    for world, result in held_out(findings).items():
        for position, part in enumerate(result["gains"]):
            name = part["part"].replace("-", " ").replace("cauchy", "Cauchy")
            yield ["" if position else world, name, *(cell(part[measure]) for measure in MEASURES)]


def markdown(rows: Iterable[list[object]]) -> str:
    header, *body = rows
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *body])


def files() -> dict[Path, str]:
    development, confirmatory, study = reports()
    tables = {table.__name__: markdown(table(confirmatory)) for table in [scores, deltas, controls, gates]}
    tables |= {table.__name__: markdown(table(development)) for table in [tuning, sweep]}
    tables |= {table.__name__: markdown(table(study)) for table in [arms, gains]}
    tables["development"] = markdown(scores(development))
    marked = re.compile(r"(<!-- table: (\w+) -->\n)\n*(?:\|.*\n)*\n*")
    pages = {page: page.read_text(encoding="utf-8") for page in RESULTS.parent.glob("docs/*.md")}
    verdict = {key: confirmatory[key] for key in ["protocol_digest", "seeds", "verdict"]}
    said = [{key: one[key] for key in ["world", "region", "seeds", "finding"]} for one in study["results"]]
    return {
        page: marked.sub(lambda mark: f"{mark[1]}\n{tables[mark[2]]}\n", text) for page, text in pages.items()
    } | {
        RESULTS / name: json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        for name, content in {"confirmatory/verdict.json": verdict, "study/findings.json": said}.items()
    }


def main() -> None:
    for path, text in files().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            if "--check" in sys.argv:
                sys.exit(f"{path} is out of date: run results/publish.py")
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
