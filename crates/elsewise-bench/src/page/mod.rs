//! The page of a run of the one-record benchmark: the verdict, what it rests on, and its limits.

mod checks;
mod scores;
#[cfg(test)]
mod tests;

use crate::{Budget, Check, Report, Size};
use maud::{Markup, html};

use elsewise_report::number::{count, counted};
use elsewise_report::page::{bullets, document, facts, key_figures, section, table};

/// One self-contained page: the verdict and its limits, Δ, the scores between the oracles, controls and gates.
pub fn bench_html(report: &Report) -> String {
    let stage = if report.protocol.frozen.is_some() { "confirmatory" } else { "development" };
    let subject = format!(
        "The one-record benchmark · {stage} run on {}",
        counted(report.protocol.plan.worlds, "world")
    );
    let body = html! {
        (opening(report))
        (section("limits", "What a win may say, and what it may not", &limits(report)))
        @if !report.rows.is_empty() { (section("scores", "Scores between the oracles", &scores::between_oracles(report))) }
        @if !report.comparisons.is_empty() { (section("delta", "The candidate against each rival", &scores::deltas(report))) }
        (section("controls", "Negative controls", &checks::controls(report)))
        (section("gates", "Gates", &checks::gates(report)))
        @if !report.learners.is_empty() { (section("learners", "Was the contest fair?", &learners(report))) }
        (section("protocol", "Protocol", &protocol(report)))
    };
    document(&subject, headline(report), &body)
}

fn is_confirmed(report: &Report) -> bool {
    report.verdict.as_ref().is_some_and(|verdict| verdict.result == "confirmed")
}

fn headline(report: &Report) -> &'static str {
    match (&report.verdict, &report.protocol.frozen) {
        _ if is_confirmed(report) => {
            "Confirmed: under the declared coupling, the candidate beat every rival."
        }
        (Some(_), _) => "Not confirmed: the candidate did not meet all five criteria.",
        (None, Some(_)) => "No verdict: the run is not complete.",
        (None, None) => "No verdict: these are the development seeds.",
    }
}

fn opening(report: &Report) -> Markup {
    let tally =
        |passed: usize, all: usize| if all == 0 { "none yet".into() } else { format!("{passed} of {all}") };
    let passed = |checks: &[Check]| tally(checks.iter().filter(|check| check.passed).count(), checks.len());
    let met = report.comparisons.iter().filter(|comparison| comparison.missed.is_empty()).count();
    let verdict = report.verdict.as_ref().map_or("none", |verdict| verdict.result);
    html! {
        p.lead {
            "Given one record of a unit, does the structured model predict its outcomes under other actions better "
            "than rivals with the same information and budget? The worlds are simulated, so the answers are known."
        }
        @if report.protocol.plan.size != Size::FULL { p.alert { "This is not the full size, so it is no result of the benchmark." } }
        @for problem in &report.problems { p.alert { (problem) } }
        (key_figures(&[
            ("Verdict", verdict.replace('_', " "), "only a complete run on sealed seeds gives one".into()),
            ("Comparisons", tally(met, report.comparisons.len()), "meet the first four criteria".into()),
            ("Controls", passed(&report.controls), "pass their rule".into()),
            ("Learners", passed(&report.soundness), "pass the checks of soundness".into()),
        ]))
        @if let Some((verdict, choices)) = report.verdict.as_ref().zip(report.choices.as_ref()) {
            p { "The candidate is " (choices.candidate) ". " (verdict.reading) }
        }
        @for criterion in report.verdict.iter().flat_map(|verdict| &verdict.failed) {
            p.alert {
                b { "Criterion " (criterion.number) " fails. " } "It asks that " (criterion.demand) ". "
                small { "Missed by: " (criterion.failures.join("; ")) "." }
            }
        }
        @for equivalence in report.verdict.iter().flat_map(|verdict| &verdict.equivalence) { p { (equivalence) } }
    }
}

fn limits(report: &Report) -> Markup {
    html! {
        @if !is_confirmed(report) { p { "This run is not a win, so none of this may be said of it." } }
        .columns.cards {
            .card { h3 { "A win may say" } (bullets(report.a_win_may_say)) }
            .card { h3 { "It may not say" } (bullets(report.a_win_may_not_say)) }
        }
    }
}

fn learners(report: &Report) -> Markup {
    let fits = report.learners.iter().map(|fit| {
        let likelihood = format!("{:.4}", fit.validation_log_likelihood);
        vec![
            fit.learner.to_string(),
            count(fit.width),
            count(fit.parameters),
            report.trial_of(fit.learner),
            likelihood,
        ]
    });
    let sweep = report.sweep.iter().map(|point| {
        let figures = [point.validation_log_likelihood, point.scores.inside.crps, point.scores.outside.crps];
        [count(point.latent_dim)].into_iter().chain(figures.map(|figure| format!("{figure:.4}"))).collect()
    });
    html! {
        p { "Every learner has the same budget, and is tuned and chosen on the likelihood of factual validation records alone." }
        (table(&["Learner", "Width", "Parameters", "Penalty, rate", "Validation log-likelihood"], fits))
        @if !report.soundness.is_empty() {
            h3 { "Soundness" }
            p { "A crippled rival would hand the candidate a false win, so each learner's update and likelihood are checked." }
            @for check in &report.soundness { (checks::check(check)) }
        }
        @if !report.sweep.is_empty() {
            h3 { "The size of the unit state" }
            (table(&["Dimensions", "Validation log-likelihood", "CRPS inside", "CRPS outside"], sweep))
        }
    }
}

fn protocol(report: &Report) -> Markup {
    let (protocol, contract) = (&report.protocol, report.contract);
    let Size { train, validation, test, draws, .. } = protocol.plan.size;
    let Budget { parameters, members, epochs, samples, particles, latent_dim, whiten, trials, .. } =
        &protocol.plan.budget;
    let [train, validation, test] = [train, validation, test].map(count);
    let seeds: Vec<String> = report.seeds.iter().map(u64::to_string).collect();
    let budget = [
        (*parameters, "parameter"),
        (*members, "member"),
        (*epochs, "epoch"),
        (trials.len(), "tuning trial"),
        (*whiten, "whitened component"),
        (*latent_dim, "state dimension"),
        (*samples, "sample"),
        (*particles, "particle"),
    ];
    let (low, high) = contract.loading;
    let mut lines = vec![
        (
            "Units",
            format!("{train} train, {validation} validation and {test} test, with {draws} joint draws each"),
        ),
        (
            "Contract",
            format!(
                "loading {low} to {high}, record noise {}: declared to every learner alike",
                contract.obs_noise
            ),
        ),
        ("Budget", budget.map(|(number, noun)| counted(number, noun)).join(", ")),
        ("Seeds", if seeds.is_empty() { "not drawn yet".into() } else { seeds.join(", ") }),
        ("Versions", format!("world {}, elsewise {}", protocol.world_version, protocol.software)),
        ("SHA-256", report.protocol_digest.clone()),
    ];
    lines.extend((!protocol.plan.family.is_first()).then(|| ("Family", protocol.plan.family.to_string())));
    lines.extend(report.sealed_by.iter().map(|commit| ("Sealed by", commit.clone())));
    lines.extend(report.commits.iter().map(|commit| ("Run from", commit.clone())));
    facts(&lines)
}
