"""Of panels, instruments and cutoffs."""

from statistics import fmean

from .stored import Rows, measured

# Those of benchmarks/quasi/designs.py, each with the familiar estimator that stands beside it.
DESIGNS = {
    "placebo_with_heavy_tails": ("A placebo with heavy tails", "imputation"),
    "action_that_stops": ("An action that stops again", "twfe"),
    "effect_that_outlasts_the_action": ("An effect that outlasts the action", "twfe"),
    "dose_that_switches_on": ("A dose that switches on", "twfe"),
    "price_that_is_never_zero": ("A price that is never zero", "twfe"),
    "sales_that_grow_in_percent": ("Sales that grow in percent", "imputation"),
    "rare_events": ("Rare events in a panel", "imputation"),
    "stores_in_few_treated_regions": ("Stores in a few treated regions", "imputation"),
    "few_staggered_starts_with_factors": ("A few staggered starts, with hidden factors", "synthetic-did"),
    "six_units": ("Six units", "imputation"),
    "weighted_counties": ("Weighted counties", "imputation"),
    "many_weak_instruments": ("Many weak instruments", "2sls"),
    "judges": ("Judges as instruments", "2sls"),
    "offer_to_whole_villages": ("An offer to whole villages", "2sls"),
    "several_instruments_in_clusters": ("Several instruments, in clusters", "2sls"),
    "instrument_with_fixed_effects": ("An instrument with fixed effects", "2sls"),
    "placebo_with_curved_evidence": ("A placebo whose instrument needs curved evidence", "2sls"),
    "weighted_offer_with_a_rare_outcome": ("A weighted offer with a rare outcome", "2sls"),
    "elections": ("Imbens and Kalyanaraman's election curves, 500 rows", "local-linear"),
    "many_elections": ("The same, 5,000 rows", "local-linear"),
    "placebo_on_a_steep_slope": ("A placebo on a steep slope", "local-linear"),
    "heaps_of_rounding": ("Heaps of rounding, one at the cutoff", "local-linear"),
    "pupils_in_schools_at_a_cutoff": ("Pupils in schools at a cutoff", "local-linear"),
    "clusters_that_span_the_cutoff": ("Clusters that span the cutoff", "local-linear"),
    "aid_below_a_whole_score": ("Aid below a whole score", "local-linear"),
    "few_rows_with_a_binary_outcome": ("Few rows and a 0/1 outcome at a cutoff", "local-linear"),
    "evidence_that_cuts_the_noise": ("Evidence that cuts the noise at a cutoff", "local-linear"),
}
# Those of benchmarks/quasi/speed.py.
JOBS = {
    "twfe": "Two-way fixed effects on 1,000,000 rows, with `--id` and `--time`",
    "within": "The same for a price, with `--within`",
    "staggered": "Staggered starts, 100,000 units by 20 periods",
    "cutoff": "A cutoff on 1,000,000 rows",
    "instrument": "An instrument on 50,000 rows of 10 covariates",
}
PEERS = {
    "pyfixest_twfe": "pyfixest",
    "callaway_santanna": "diff-diff, Callaway and Sant'Anna",
    "imputation": "diff-diff, imputation",
    "rdrobust": "rdrobust",
    "doubleml": "DoubleML, with small LightGBM trees",
}


def quasi_experiments() -> Rows:
    designs = measured("accuracy/quasi-experiments")
    yield ["Design", "Printed", "Cover", "Width", "Beside it", "Its error", "It covers"]
    for name, (words, familiar) in DESIGNS.items():
        own, other = designs[name], designs[name]["others"][familiar]
        ours = [f"{own['printed'] / own['tables']:.0%}", f"{own['covers']:.0%}", f"{own['width']:.2f}"]
        yield [words, *ours, f"`{familiar}`", f"{other['error']:.2f}", f"{other['covers']:.0%}"]


def untreated_paths() -> Rows:
    panels = measured("accuracy/untreated-paths").values()
    yield ["Treated", "Mean coverage", "Lowest panel", "Highest panel"]
    for key, words in {"one": "One unit", "a tenth": "A tenth of the units", "half": "Half of them"}.items():
        shares = [panel[key] for panel in panels]
        yield [words, *(f"{of(shares):.1%}" for of in (fmean, min, max))]


def quasi_speed() -> Rows:
    jobs = measured("speed/quasi-experiments")
    yield ["Job", "elsewise, seconds", "Its peak memory", "Peer", "Seconds"]
    for name, words in JOBS.items():
        own = jobs[name].pop("elsewise")
        ours = [words, f"{own['seconds']:.2f}", f"{own['megabytes']} MB"]
        for peer, found in jobs[name].items():
            yield [*ours, PEERS[peer], f"{found['seconds']:.2f}"]
            ours = ["", "", ""]


def tables() -> dict[str, Rows]:
    return {table.__name__: table() for table in [quasi_experiments, untreated_paths, quasi_speed]}
