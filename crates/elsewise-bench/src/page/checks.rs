//! Gates and controls: measured figures beside their limits.

use crate::{Check, Figure, Report};
use maud::{Markup, html};

use elsewise_report::chart::Tone;
use elsewise_report::page::table;

fn badge(passed: bool) -> Markup {
    let (tone, word) = if passed { (Tone::Average, "pass") } else { (Tone::Warning, "fail") };
    html! { span class={ "badge " (tone) } { (word) } }
}

fn value(figure: &Figure) -> String {
    let value = figure.value;
    let text =
        if value != 0.0 && value.abs() < 1e-4 { format!("{value:.1e}") } else { format!("{value:.4}") };
    if figure.passes() { text } else { format!("✗ {text}") }
}

fn limits(figure: &Figure) -> String {
    match (figure.at_least, figure.at_most) {
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("≥ {low}"),
        (None, Some(high)) => format!("≤ {high}"),
        (None, None) => "–".into(),
    }
}

/// Folded away if it passed, and open if it failed.
fn folded(name: &str, passed: bool, figures: &Markup) -> Markup {
    html! { details.check open[!passed] { summary { (badge(passed)) " " (name) } (figures) } }
}

pub(super) fn check(check: &Check) -> Markup {
    let rows = check.figures.iter().map(|figure| vec![figure.name.clone(), value(figure), limits(figure)]);
    folded(&check.name, check.passed, &table(&["", "Measured", "Passes at"], rows))
}

pub(super) fn controls(report: &Report) -> Markup {
    html! {
        p {
            "In the main world no learner may beat the oracle. Each other control changes the world so that a gain "
            "must vanish or appear. The rules are frozen with the protocol; a figure with no limit is only reported."
        }
        @if report.controls.is_empty() { p.caption { "No control has all its results yet." } }
        @for control in &report.controls { (check(control)) }
    }
}

/// Each gate as one table, with a column for each development seed.
pub(super) fn gates(report: &Report) -> Markup {
    let preflights = report.protocol.frozen.as_ref().map_or(&[][..], |frozen| &frozen.preflights);
    let Some(first) = preflights.first() else {
        return html! {
            p { "The gates run when a protocol is frozen. To see them now, run " code { "elsewise bench preflight" } "." }
        };
    };
    let seeds: Vec<String> = preflights.iter().map(|preflight| format!("Seed {}", preflight.seed)).collect();
    let headings: Vec<&str> = ["", "Passes at"].into_iter().chain(seeds.iter().map(String::as_str)).collect();
    let gate = |(position, gate): (usize, &Check)| {
        let on_seeds = || {
            preflights
                .iter()
                .map(move |preflight| preflight.gates.iter().chain(&preflight.winnability).nth(position))
        };
        let row = |(row, figure): (usize, &Figure)| {
            let values =
                on_seeds().map(|gate| gate.and_then(|gate| gate.figures.get(row)).map_or("–".into(), value));
            [figure.name.clone(), limits(figure)].into_iter().chain(values).collect()
        };
        let passed = on_seeds().all(|gate| gate.is_some_and(|gate| gate.passed));
        folded(&gate.name, passed, &table(&headings, gate.figures.iter().enumerate().map(row)))
    };
    html! {
        p { "Before the protocol was frozen, the world had to pass the four gates on every development seed." }
        @for one in first.gates.iter().chain(&first.winnability).enumerate() { (gate(one)) }
    }
}
