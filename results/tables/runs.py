"""Of the one-record benchmark."""

from collections.abc import Iterable
from statistics import fmean

from .stored import RESULTS, Json, Rows, bench, read

# Each sealed run's folder, by its name in the manual.
SEALED = {
    "The unit-state run": "unit-state/sealed",
    "`few-terms`, one variance": "few-terms/sealed",
    "`many-terms`, one variance": "many-terms/sealed",
    "The first run": "confirmatory",
}
# The gate and the manual's name for a figure, by the end of its name in a protocol.
GATE_FIGURES = {
    "its 95% lower bound": ("The record helps", "the oracle's relative gain in CRPS, 95% lower bound"),
    "median rank": ("High rank", "rank"),
    "median rank on squared singular values": ("High rank", "rank on squares"),
    "median energy of the top four directions": ("High rank", "share of the four largest squares"),
    "share of what U drives that is nonlinear in U": ("Nonlinear", "nonlinear share of what U drives"),
}
SCORES = [
    ("CRPS inside", "inside", "crps", ".3f"),
    ("CRPS outside", "outside", "crps", ".3f"),
    ("Energy", "all", "energy", ".2f"),
    ("Variogram", "all", "variogram", ".1f"),
    ("90% covers", "all", "coverage_90", ".1%"),
]


def report(folder: str) -> Json:
    return bench("report", folder)


def sights(report: Json) -> dict[str, dict[str, Json]]:
    """Each model's rows by sight, the best informed first."""
    informed = [row for row in report["rows"] if row["sight"] == "informed"]
    informed.sort(key=lambda row: row["scores"]["all"]["crps"])
    return {
        model: {row["sight"]: row for row in report["rows"] if row["model"] == model}
        for model in (row["model"] for row in informed)
    }


def verdicts() -> Rows:
    def listed(names: Iterable[str]) -> str:
        return ", ".join(f"`{name}`" for name in names) or "none"

    yield ["Run", "Verdict", "Criteria missed", "The candidate beats", "It does not beat", "Controls passed"]
    for name, folder in SEALED.items():
        verdict, comparisons, controls = (
            report(folder)[key] for key in ["verdict", "comparisons", "controls"]
        )
        rivals = dict.fromkeys(one["rival"] for one in comparisons)
        unbeaten = dict.fromkeys(one["rival"] for one in comparisons if one["missed"])
        yield [
            name,
            f"`{verdict['result']}`",
            ", ".join(str(criterion["number"]) for criterion in verdict["failed"]) or "none",
            listed(rival for rival in rivals if rival not in unbeaten),
            listed(unbeaten),
            f"{sum(check['passed'] for check in controls)} of {len(controls)}",
        ]


def scores(report: Json) -> Rows:
    yield ["Model", "Role", *(title for title, *_ in SCORES)]
    for model, rows in sights(report).items():
        shown = [rows[sight] for sight in ["blind", "informed"] if sight in rows]
        cells = (
            " → ".join(format(row["scores"][region][score], form) for row in shown)
            for _, region, score, form in SCORES
        )
        yield [f"`{model}`", rows["informed"]["role"], *cells]


def endpoint(at: Json) -> str:
    return f"{at['score'].replace('crps', 'CRPS')}, {at['region']}"


def deltas(report: Json) -> Rows:
    def cell(one: Json) -> str:
        return f"{one['mean']:+.4f} ± {one['mean'] - one['lower_bound']:.4f} ({one['wins']})"

    def is_shown(one: Json) -> bool:
        return bool(one["endpoint"]["score"] == "crps" or one["endpoint"]["region"] == "all")

    thresholds = list(filter(is_shown, report["choices"]["thresholds"]))
    comparisons = list(filter(is_shown, report["comparisons"]))
    yield ["Δ over", *(endpoint(one["endpoint"]) for one in thresholds)]
    for rival in dict.fromkeys(one["rival"] for one in comparisons):
        yield [f"`{rival}`", *(cell(one) for one in comparisons if one["rival"] == rival)]
    yield ["Threshold", *(f"{one['least']:.4f}" for one in thresholds)]
    yield ["Power for a win", *(f"{one['power']['superiority']:.0%}" for one in thresholds)]


def equivalence(report: Json) -> Rows:
    """Each score against the rival that may be furthest ahead, whether or not the test counts it."""
    left_out = [one["endpoint"] for one in report["verdict"]["equivalence"]["left_out"]]
    yield ["Score", "Power", "Counted", "Lowest bound of Δ", "Against", "Must be above", "Holds"]
    for threshold in report["choices"]["thresholds"]:
        at, least, power = threshold["endpoint"], threshold["least"], threshold["power"]["equivalence"]
        here = [one for one in report["comparisons"] if one["endpoint"] == at]
        worst = min(here, key=lambda one: one["lower_bound"])
        yield [
            endpoint(at),
            f"{power:.0%}",
            "**no**" if at in left_out else "yes",
            f"{worst['lower_bound']:+.4f}",
            f"`{worst['rival']}`",
            f"{-least:+.4f}",
            "yes" if worst["lower_bound"] > -least else "**no**",
        ]


def state_sizes(report: Json) -> Rows:
    sweep = report["sweep"]
    yield ["Coordinates of the state", *(one["latent_dim"] for one in sweep)]
    yield ["CRPS inside, with the record", *(f"{one['scores']['inside']['crps']:.3f}" for one in sweep)]
    yield ["Validation log-likelihood", *(f"{one['validation_log_likelihood']:.4f}" for one in sweep)]


def means_of_cells(title: str, patterns: dict[str, str]) -> Rows:
    """Scores with the record, over the cells that match each pattern."""
    yield [title, *(title for title, *_ in SCORES)]
    for name, pattern in patterns.items():
        cells = [read(path)["content"]["scores"]["informed"] for path in RESULTS.glob(pattern)]
        yield [
            name,
            *(format(fmean(one[region][score] for one in cells), form) for _, region, score, form in SCORES),
        ]


def ceiling() -> Rows:
    """At the noise of `few-terms`, and last for `many-terms`."""

    def lead(one: Json) -> str:
        text = f"{one['mean']:+z.4f}"
        return f"**{text}**" if one["can_be_won"] else text

    families = bench("ceiling", "ceiling")["families"]
    shown = [one for one in families if one["view_noise"] == 2]
    shown += [one for one in families if (one["terms"], one["view_noise"]) == (64, 0.6)]
    leads = {"kernels": "over_kernels", "stateless rivals": "over_stateless", "all rivals": "over_all"}
    yield [
        "Terms",
        "Noise",
        "Rank",
        "On squares",
        "The record gains",
        "Threshold",
        *(f"Δ over {name}" for name in leads),
    ]
    for one in shown:
        yield [
            one["terms"],
            f"{one['view_noise']:g}",
            f"{one['rank']:.1f}",
            f"{one['rank_on_squares']:.1f}",
            f"{one['record_gain']:.0%}",
            f"{one['threshold']:.4f}",
            *(lead(one[key]) for key in leads.values()),
        ]


def limit(figure: Json) -> str:
    ends = {"≥": figure.get("at_least"), "≤": figure.get("at_most")}
    return ", ".join(f"{sign} {end:g}" for sign, end in ends.items() if end is not None)


def gates(runs: dict[str, Json]) -> Rows:
    """The range of each figure over the public seeds, and over the ways in which a gate takes it."""

    def figures(report: Json, name: str) -> list[Json]:
        worlds = report["protocol"]["frozen"]["preflights"]
        checks = [check for world in worlds for check in world["gates"][1:3]]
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


def tables() -> dict[str, Rows]:
    latest, _, many, first = map(report, SEALED.values())
    shares = {share: f"unit-state/particle-share/{share}/cells/*" for share in ["0.25", "0.5", "0.75", "1"]}
    variances = {
        "one variance": "unit-state/many-terms-one-variance/cells/*",
        "a variance for each coordinate": "unit-state/many-terms/cells/*",
        "the same, tuned over the default trials": "unit-state/many-terms-other-trials/cells/*",
    }
    return {
        "verdicts": verdicts(),
        "state_scores": scores(latest),
        "state_deltas": deltas(latest),
        "state_sizes": state_sizes(report("unit-state/development")),
        "particle_shares": means_of_cells("Share", shares),
        "ceiling": ceiling(),
        "many_scores": scores(many),
        "many_deltas": deltas(many),
        "many_variances": means_of_cells("`unit` with", variances),
        "equivalence": equivalence(many),
        "gates": gates({"`many-terms`": many, "`few-terms`": latest}),
        "first_scores": scores(first),
    }
