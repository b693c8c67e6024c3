//! Confounding: the balance of the evidence, and what a hidden confounder could do.

use elsewise::internal::findings::Contrast;
use elsewise::{Balance, ColumnBalance, Sensitivity};
use maud::{Markup, html};

use crate::analysis::Analysis;
use crate::chart::{Axis, Mark, Plot, Strip, Strips, Tone};
use crate::number::count;

const MOST_COLUMNS: usize = 15;
const POINTS_OF_A_CONTOUR: usize = 60;

pub(super) fn balance(balance: &Balance) -> Markup {
    let mut columns: Vec<&ColumnBalance> = balance.columns.iter().collect();
    let size = |column: &ColumnBalance| column.before.abs().max(column.after.abs());
    columns.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let row = |column: &&ColumnBalance| {
        let marks = vec![
            Mark::Zone(Tone::Unit, (-0.1, 0.1)),
            Mark::Dot(Tone::Muted, column.before),
            Mark::Dot(Tone::Average, column.after),
        ];
        Strip::new(
            &column.name,
            marks,
            [column.before, column.after].map(|gap| format!("{gap:+.2}").replace('-', "−")).into(),
        )
    };
    let ((from, to), (rows_from, rows_to)) = (balance.effective_rows_of_each, balance.rows_of_each);
    html! {
        p { (balance.sentence()) }
        @if !columns.is_empty() {
            (Strips::new("Standardised mean difference", &["", "Before", "After"], Some(0.0), columns.iter().take(MOST_COLUMNS).map(row).collect())
                .keyed(&[(Tone::Muted, "as they are"), (Tone::Average, "under the average's weights"), (Tone::Unit, "a gap that is too small to matter")]))
        }
        p.caption {
            @if columns.len() > MOST_COLUMNS { "These are the " (MOST_COLUMNS) " largest of " (count(columns.len())) ". " }
            "The weights leave " (count(from.round() as usize)) " effective rows of " (count(rows_from)) " for the first action, and "
            (count(to.round() as usize)) " of " (count(rows_to)) " for the second."
        }
    }
}

/// The pairs of strengths, up to `most` each, that allow as much bias as `equal` of both does.
fn contour(equal: f64, most: f64) -> impl Iterator<Item = (f64, f64)> {
    let odds = |share: f64| share / (1.0 - share);
    let product = equal * odds(equal);
    let least = product / (most + product);
    (0..=POINTS_OF_A_CONTOUR).map(move |point| {
        let of_action = least * (most / least).powf(point as f64 / POINTS_OF_A_CONTOUR as f64);
        (of_action, product / odds(of_action))
    })
}

impl Analysis {
    pub(super) fn contours(&self, found: &Sensitivity, contrast: &Contrast) -> Markup {
        let most = (2.5 * found.robustness_value).max(0.05).min(0.5 + 0.5 * found.robustness_value);
        let axis = || Axis::between(0.0, most).in_hundredths(Some("%"));
        let (mut plot, mut entries) = (Plot::new(axis(), axis()), Vec::new());
        for (tone, equal, meaning) in [
            (Tone::Warning, found.robustness_value, "beyond this line the estimate could be zero"),
            (Tone::Muted, found.robustness_value_interval, "beyond this its interval could hold zero"),
        ] {
            if equal > 0.0 {
                plot.line(tone, contour(equal, most));
                plot.dot(tone, (equal, equal), 0.0);
                entries.push((tone, meaning));
            }
        }
        let digits = self.effect_digits(contrast);
        html! {
            p { (found.sentence()) }
            (plot.keyed(&entries).render(220, ["Its share of the outcome's unexplained variance", "Its share of the action's"]))
            p.caption {
                "With " (format!("{:.0}%", 100.0 * found.strength)) " of each, the difference could be " (digits.range(found.bounds)) ". "
                code { "elsewise sensitivity" } " compares such a confounder with columns of the evidence."
            }
        }
    }
}
