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
from typing import Any

RESULTS = Path(__file__).resolve().parent
Json = dict[str, Any]
Rows = Iterator[list[object]]
SEALED = ["confirmatory", "many-terms/sealed", "few-terms/sealed"]
STUDIES = ["study", "all-models"]
MEASURES = {"location_error": "Location error", "nll": "NLL", "crps": "CRPS"}


def bench(*words: object) -> Json:
    return dict(json.loads(subprocess.check_output(["elsewise", "bench", *map(str, words), "--json"])))


def reports() -> dict[str, Json]:
    """Of each sealed run and each study, by its folder."""
    runs = {name: bench("report", RESULTS / name) for name in SEALED}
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


def scores(report: Json) -> Rows:
    yield ["Model", "Role", "CRPS inside", "CRPS outside", "Energy", "Variogram", "90% covers"]
    columns = [("inside", "crps", ".3f"), ("outside", "crps", ".3f"), ("all", "energy", ".2f")]
    columns += [("all", "variogram", ".1f"), ("all", "coverage_90", ".1%")]
    for model, rows in sights(report).items():
        shown = [rows[sight] for sight in ["blind", "informed"] if sight in rows]
        cells = (
            " → ".join(format(row["scores"][region][score], form) for row in shown)
            for region, score, form in columns
        )
        yield [f"`{model}`", rows["informed"]["role"], *cells]


def deltas(report: Json) -> Rows:
    def cell(one: Json) -> str:
        return f"{one['mean']:+.4f} ± {one['mean'] - one['lower_bound']:.4f}"

    test = "equivalence" if report["verdict"]["result"].endswith("equivalent") else "superiority"
    rivals = dict.fromkeys(one["rival"].removeprefix("towers") for one in report["comparisons"])
    yield ["Score", "Threshold", "Power", *(f"`{rival}`" for rival in rivals)]
    for threshold in report["choices"]["thresholds"]:
        at = threshold["endpoint"]
        if at["score"] == "crps" or at["region"] == "all":
            name = f"{at['score'].replace('crps', 'CRPS')}, {at['region']}"
            cells = (cell(one) for one in report["comparisons"] if one["endpoint"] == at)
            yield [name, f"{threshold['least']:.4f}", f"{threshold['power'][test]:.0%}", *cells]


def limit(figure: Json) -> str:
    ends = {"≥": figure.get("at_least"), "≤": figure.get("at_most")}
    return ", ".join(f"{sign} {end:g}" for sign, end in ends.items() if end is not None)


def limited(checks: list[Json]) -> Iterator[tuple[str, str, Json]]:
    """Each figure that has a limit, with the name of its check and its own."""
    for check in checks:
        name = ""
        for figure in check["figures"]:
            is_bound = figure["name"].endswith("its 95% lower bound")
            name = f"{name}, 95% lower bound" if is_bound else figure["name"]
            if limit(figure):
                yield check["name"], name, figure


def side_by_side(first: str, columns: dict[str, Iterable[tuple[str, str, Json]]]) -> Rows:
    """A row for each figure, with the range of its values in each column."""
    rows: dict[tuple[str, str, str], dict[str, list[float]]] = {}
    for column, figures in columns.items():
        for check, name, figure in figures:
            rows.setdefault((check, name, limit(figure)), {}).setdefault(column, []).append(figure["value"])
    yield [first, "Figure", "Passes at", *columns]
    last = ""
    for (check, name, rule), values in rows.items():
        ranges = (
            dict.fromkeys(f"{end(values[one]):.3g}" for end in (min, max) if one in values) for one in columns
        )
        yield ["" if check == last else check, name, rule, *(" to ".join(ends) for ends in ranges)]
        last = check


def gates(runs: dict[str, Json]) -> Rows:
    def figures(report: Json) -> Iterator[tuple[str, str, Json]]:
        for world in report["protocol"]["frozen"]["preflights"]:
            for check, name, figure in limited([*world["gates"][1:3], world["winnability"]]):
                gate = check.partition(":")[0].partition(", ")[2].capitalize()
                yield gate, name.rpartition(": ")[2].removeprefix("that "), figure

    return side_by_side("Gate", {family: figures(report) for family, report in runs.items()})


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


def nine_models(survey: Json) -> Rows:
    """The bounded score in thousandths, in bold where it is clearly below that of `direct`."""

    def cell(arm: Json) -> str:
        text = f"{1000 * arm['bounded']:.1f}"
        return f"**{text}**" if arm["over_direct"]["call"] == "helps" else text

    results = [result for result in survey["results"] if result["region"] == "held-out"]
    yield ["Tails", "Noise", *(f"`{arm['model']}`" for arm in results[0]["arms"])]
    for result in results:
        tails = result["world"].split("-")[2].replace("cauchy", "Cauchy")
        yield [tails if result["noise"] == "gaussian" else "", result["noise"], *map(cell, result["arms"])]


def markdown(rows: Iterable[list[object]]) -> str:
    header, *body = rows
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *body])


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


def tables(found: dict[str, Json]) -> dict[str, Rows]:
    first, many, few = (found[name] for name in SEALED)
    return {
        "first_scores": scores(first),
        "many_scores": scores(many),
        "few_scores": scores(few),
        "many_deltas": deltas(many),
        "few_deltas": deltas(few),
        "trial_coverage": trial_coverage(),
        "trial_rates": trial_rates(),
        "gates": gates(families(found)),
        "gains": gains(found["study"]),
        "nine_models": nine_models(found["all-models"]),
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
