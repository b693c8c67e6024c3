//! Where each model lies between the two oracles, and the candidate's lead over its rivals.

use crate::{Comparison, Control, Region, Report, Row, Sight};
use maud::{Markup, html};

use elsewise_report::chart::{Axis, Mark, Strip, Strips, Tone};
use elsewise_report::number::{count, fine_percent, percent};
use elsewise_report::page::table;

const SCORES: [(Tone, &str); 4] = [
    (Tone::Muted, "blind"),
    (Tone::Seen, "informed"),
    (Tone::Unit, "the candidate, informed"),
    (Tone::Average, "from the ex-post to the ex-ante oracle"),
];
const DELTAS: [(Tone, &str); 3] =
    [(Tone::Unit, "passes"), (Tone::Warning, "fails"), (Tone::Seen, "the practical threshold")];
const REGIONS: [(Region, &str); 3] = [
    (Region::Inside, "Inside the support"),
    (Region::Outside, "Outside the support"),
    (Region::All, "All queries"),
];

fn name(row: &Row) -> String {
    if row.control == Control::Main { row.model.clone() } else { format!("{} ({})", row.model, row.control) }
}

pub(super) fn between_oracles(report: &Report) -> Markup {
    let is_charted = |row: &&Row| row.control == Control::Main && row.sight != Sight::Clairvoyant;
    let charted: Vec<&Row> = report.rows.iter().filter(is_charted).collect();
    let axis =
        Axis::covering(charted.iter().flat_map(|row| [row.scores.inside.crps, row.scores.outside.crps]));
    html! {
        p {
            "The oracles know the world's true law. The ex-ante one sees a unit's evidence, and the ex-post one its "
            "record too: no learner can do better than that. Each learner is shown blind to the record, and informed of it."
        }
        @for (region, title) in &REGIONS[..2] { h3 { (title) } (region_chart(&charted, *region, &axis)) }
        details {
            summary { "Every score" }
            @for (region, title) in REGIONS { h3 { (title) } (region_table(&report.rows, region)) }
        }
    }
}

fn region_chart(rows: &[&Row], region: Region, axis: &Axis) -> Markup {
    let crps = |row: &Row| row.scores.region(region).crps;
    let blind = |informed: &Row| {
        rows.iter().find(|row| row.model == informed.model && row.sight == Sight::Blind).map(|row| crps(row))
    };
    let mut informed: Vec<&Row> = rows.iter().copied().filter(|row| row.sight == Sight::Informed).collect();
    informed.sort_by(|a, b| crps(a).total_cmp(&crps(b)));
    let oracle = informed.iter().find(|row| row.role == "ceiling");
    let oracles = oracle.and_then(|oracle| Some((crps(oracle), blind(oracle)?)));
    let strip = |row: &&Row| {
        let tone = if row.role == "candidate" { Tone::Unit } else { Tone::Seen };
        let mut marks = Vec::from_iter(oracles.map(|ends| Mark::Zone(Tone::Average, ends)));
        if let Some(blind) = blind(row) {
            marks.extend(Mark::estimate(Tone::Muted, blind, Some((blind, crps(row)))));
        }
        marks.push(Mark::Dot(tone, crps(row)));
        let figures = vec![
            blind(row).map_or("–".into(), |blind| format!("{blind:.4}")),
            format!("{:.4}", crps(row)),
            fine_percent(row.scores.region(region).coverage_90),
        ];
        Strip::new(&row.model, marks, figures).detailed(row.role)
    };
    html! {
        (Strips::new("CRPS; lower is better", &["Model", "Blind", "Informed", "90% covers"], None,
            informed.iter().map(strip).collect()).along(axis.clone()).keyed(&SCORES))
    }
}

fn region_table(rows: &[Row], region: Region) -> Markup {
    let cells = |row: &Row| {
        let scores = row.scores.region(region);
        vec![
            format!("{}, {}", name(row), row.sight),
            count(row.worlds.len()),
            format!("{:.4}", scores.crps),
            format!("{:.4}", scores.energy),
            format!("{:.3}", scores.variogram),
            fine_percent(scores.coverage_50),
            fine_percent(scores.coverage_90),
            row.effective_particles.map_or("–".into(), |particles| format!("{particles:.0}")),
        ]
    };
    let headings =
        ["Model", "Worlds", "CRPS", "Energy", "Variogram", "50% covers", "90% covers", "Effective particles"];
    table(&headings, rows.iter().map(cells))
}

fn delta_strip(comparison: &Comparison) -> Strip {
    let Comparison { threshold, deltas, mean, lower_bound, wins, missed, .. } = comparison;
    let tone = if missed.is_empty() { Tone::Unit } else { Tone::Warning };
    let mut marks = vec![Mark::Rule(Tone::Seen, threshold.least)];
    marks.extend(Mark::estimate(tone, *mean, comparison.interval()));
    let missed: Vec<String> = missed.iter().map(u8::to_string).collect();
    let figures = vec![
        format!("{mean:.4}"),
        lower_bound.map_or("–".into(), |bound| format!("{bound:.4}")),
        format!("{wins}/{}", deltas.len()),
        if missed.is_empty() { "none".into() } else { missed.join(", ") },
    ];
    let detail = (threshold.power).map_or(format!("headroom {:.3}", threshold.headroom), |power| {
        format!("power {}", percent(power.superiority))
    });
    Strip::new(threshold.endpoint.to_string(), marks, figures)
        .detailed(format!("threshold {:.4}, {detail}", threshold.least))
}

pub(super) fn deltas(report: &Report) -> Markup {
    let rules = &report.protocol.rules;
    html! {
        p {
            "Δ is the logarithm of a rival's score over the candidate's"
            @if let Some(choices) = &report.choices { " (" (choices.candidate) ")" }
            ", so 0.01 is a lead of about 1%. The intervals hold jointly at " (percent(rules.confidence)) ". "
            "Each comparison needs (1) a mean above 0, (2) a lower bound above 0, (3) " (percent(rules.least_wins))
            " of the worlds won, and (4) a mean above its threshold. Headroom is the ex-post oracle's lead over the ex-ante one."
        }
        (against_each_rival(&report.comparisons))
        @if let Some(other) = &report.other_decoder {
            p { (other.learner) " was not chosen, and has no part in the verdict. " (other.reading) }
            details { summary { "Every Δ of " (other.learner) } (against_each_rival(&other.comparisons)) }
        }
    }
}

fn against_each_rival(comparisons: &[Comparison]) -> Markup {
    let ends = |one: &Comparison| {
        let (low, high) = one.interval().unwrap_or((one.mean, one.mean));
        [0.0, low, high, one.threshold.least]
    };
    let axis = Axis::covering(comparisons.iter().flat_map(ends));
    html! {
        @for against in comparisons.chunk_by(|a, b| a.rival == b.rival) {
            h3 { "Against " (against[0].rival) }
            (Strips::new("Δ; above 0 favours the candidate", &["Score and region", "Mean Δ", "Lower bound", "Won", "Missed"], Some(0.0),
                against.iter().map(delta_strip).collect()).along(axis.clone()).keyed(&DELTAS))
        }
    }
}
