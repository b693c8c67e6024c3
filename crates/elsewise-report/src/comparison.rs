//! The page of a comparison of models.

use elsewise::internal::level_in_words;
use elsewise::{Comparison, Finding, Lead, Roles, Standing};
use maud::{Markup, html};

use crate::chart::{Axis, Mark, Strip, Strips, Tone};
use crate::number::{Digits, count, counted, fine_percent};
use crate::page::{bullets, document, key_figures, section, table};

/// One self-contained page: which model predicts held-out rows best, and what that says of the mechanism.
pub fn comparison_html(comparison: &Comparison, roles: &Roles) -> String {
    let Comparison { folds, models, findings, notes, .. } = comparison;
    let rows = models.first().map_or(0, |best| best.scores.rows);
    let subject =
        format!("{} of {} · {}", counted(models.len(), "model"), roles.outcome, counted(rows, "row"));
    let body = html! {
        p.lead {
            "Each model was trained " (folds) " times and scored on the rows that it had not seen, the same rows for all. "
            "These scores judge the outcomes that were seen. They say nothing of the coupling, or of hidden confounding."
        }
        @if let Some(best) = models.first() { (leader(best)) }
        (section("ranking", "How far each model is behind the best", &ranking(models, comparison.level)))
        @if !findings.is_empty() {
            (section("findings", "What that says about the mechanism", &html! {
                .columns.cards { @for finding in findings { (answer(finding)) } }
            }))
        }
        (section("calibration", "Are the intervals honest?", &coverage(models)))
        (section("scores", "All scores", &html! { (scores(models)) .caption { (bullets(notes)) } }))
    };
    document(&subject, &headline(comparison), &body)
}

/// The library's headline names every model of a tie, which is too long for a heading.
fn headline(comparison: &Comparison) -> String {
    match comparison.models.iter().filter(|one| one.tied_with_best).count() {
        ..=3 => comparison.headline(),
        tied => format!(
            "A tie: held-out likelihood cannot tell {tied} of the {} models apart.",
            comparison.models.len()
        ),
    }
}

fn leader(best: &Standing) -> Markup {
    let scores = &best.scores;
    key_figures(&[
        ("Lowest NLL", format!("{:.3}", scores.nll), format!("nats a row, by {}", best.model)),
        (
            "Its CRPS",
            Digits::of(scores.crps, 4).show(scores.crps),
            "in the outcome's units; lower is better".into(),
        ),
        (
            "Its coverage",
            fine_percent(scores.coverage),
            "of held-out outcomes lie in its 90% intervals".into(),
        ),
    ])
}

/// A model's own settings go under its name.
fn strip(one: &Standing, marks: Vec<Mark>, figures: Vec<String>) -> Strip {
    let (name, settings) = one.model.split_once(':').unwrap_or((&one.model, ""));
    Strip::new(name, marks, figures).detailed(settings.replace(':', ", "))
}

fn ranking(models: &[Standing], level: f64) -> Markup {
    let interval = format!("{} interval", level_in_words(level));
    let nats = Digits::of(1.0, 4);
    let row = |(place, one): (usize, &Standing)| {
        let (gap, tone) = (one.nll_behind, if one.tied_with_best { Tone::Unit } else { Tone::Muted });
        let figures = match place {
            0 => vec!["best".into(), String::new()],
            _ => vec![nats.show(gap.value), nats.range((gap.low, gap.high))],
        };
        strip(one, Mark::estimate(tone, gap.value, Some((gap.low, gap.high))), figures)
    };
    let rows = models.iter().enumerate().map(row).collect();
    html! {
        p {
            "The negative log-likelihood (NLL) judges a whole predicted distribution. Each gap is paired by row, "
            "and a model whose " (interval) " reaches zero cannot be told from the best."
        }
        (Strips::new("NLL behind the best, in nats a row", &["Model", "Behind", &interval], Some(0.0), rows)
            .keyed(&[(Tone::Unit, "the best, or tied with it"), (Tone::Muted, "clearly behind")]))
    }
}

fn answer(finding: &Finding) -> Markup {
    let (tone, word) = match finding.lead {
        Lead::Model => (Tone::Average, "Yes"),
        Lead::Tie => (Tone::Muted, "A tie"),
        Lead::Baseline => (Tone::Warning, "No"),
    };
    let reason = finding.answer.strip_prefix(&format!("{word}: ")).unwrap_or(&finding.answer);
    html! { .card { h3 { (finding.question) } p { span class={ "badge " (tone) } { (word) } " " (reason) } } }
}

fn coverage(models: &[Standing]) -> Markup {
    let widths = Digits::of(models.first().map_or(1.0, |best| best.scores.width), 3);
    let row = |one: &Standing| {
        let figures = vec![fine_percent(one.scores.coverage), widths.show(one.scores.width)];
        strip(one, vec![Mark::Dot(Tone::Unit, one.scores.coverage)], figures)
    };
    let headings = ["Model", "Coverage", "Width"];
    let strips = Strips::new(
        "outcomes inside the 90% interval",
        &headings,
        Some(0.9),
        models.iter().map(row).collect(),
    );
    let axis = Axis::between(strips.axis.ends().0.min(0.8), 1.0);
    html! {
        p {
            "A 90% interval should hold 90% of held-out outcomes. Left of the line, a model is too sure; "
            "right of it, its intervals are wider than they need be."
        }
        (strips.along(axis).in_hundredths(Some("%")))
    }
}

fn scores(models: &[Standing]) -> Markup {
    let errors = Digits::of(models.first().map_or(1.0, |best| best.scores.crps), 4);
    let row = |Standing { model, parameters, scores, .. }: &Standing| {
        let figures =
            [scores.crps, scores.mae, scores.rmse.unwrap_or(f64::NAN)].map(|error| errors.show(error));
        [model.clone(), format!("{:.4}", scores.nll)]
            .into_iter()
            .chain(figures)
            .chain([count(*parameters)])
            .collect()
    };
    html! {
        (table(&["Model", "NLL", "CRPS", "MAE", "RMSE", "Parameters"], models.iter().map(row)))
        p.caption {
            "Lower is better. MAE is the error of the median and RMSE that of the mean, which a Cauchy law does not have. "
            "Parameters are those of one member."
        }
    }
}
