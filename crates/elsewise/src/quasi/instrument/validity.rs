//! What a table can say against an instrument of two values.

use crate::diagnostic::{Check, CheckName};
use crate::estimator::Scores;
use crate::inference::Ratio;
use crate::nuisance::Row;
use crate::numeric::summary::{quantile, sorted};
use crate::quasi::scored::Scored;
use crate::settings::Confidence;

/// A sound instrument fails each check with at most this chance.
const BEYOND_CHANCE: f64 = 0.002;
/// The outcomes are cut into so many ranges.
const RANGES: usize = 6;
/// Fewer units cannot show which way they are moved.
const FEWEST_UNITS: usize = 30;

/// Whether a mean is below zero, by a test that is one of so many.
fn is_clearly_negative(mean: &Ratio, tests: usize) -> bool {
    let figure = mean.numerator(&Confidence::default());
    figure.measured.estimate < 0.0
        && figure.p_value.is_some_and(|p_value| 0.5 * p_value * (tests as f64) < BEYOND_CHANCE)
}

/// Whether the units that held-out learners expect to move the other way do so. `direction` is the sign of the first stage.
pub(super) fn monotonicity(scored: &Scored, predicted: &[f64], direction: f64) -> Option<Check> {
    let contrary = predicted.iter().filter(|&&shift| shift < 0.0).count();
    let first_stage = || {
        scored.ratio_of(|unit| (predicted[unit] < 0.0).then(|| [direction * scored.denominators[unit], 1.0]))
    };
    let fault = (contrary >= FEWEST_UNITS && is_clearly_negative(&first_stage(), 1)).then(|| {
        format!(
            "the instrument moves the action the other way for about {:.0}% of the units, so the ratio is no average of effects: \
             study the two kinds of unit apart",
            100.0 * contrary as f64 / predicted.len() as f64
        )
    });
    let otherwise = "no group in the evidence is seen to move the other way";
    (!scored.evidence.names().is_empty()).then(|| Check::of(CheckName::Monotonicity, fault, otherwise))
}

/// The compliers' outcomes have a law under each treatment, so no range of them has a negative share (Balke and Pearl,
/// 1997; Kitagawa, 2015).
pub(super) fn exclusion(
    scored: &Scored,
    rows: &[&Row],
    [from, to]: [&Scores; 2],
    amounts: &[f64],
    direction: f64,
) -> Check {
    let outcomes = sorted(rows.iter().filter_map(|row| row.outcome).collect());
    let edges = Vec::from_iter((1..RANGES).map(|range| quantile(&outcomes, range as f64 / RANGES as f64)));
    let range_of = |row: &&Row| row.outcome.map(|outcome| edges.partition_point(|&edge| edge < outcome));
    let ranges = Vec::from_iter(rows.iter().map(range_of));
    let is_negative = |range: usize, treatment: f64| {
        let sign = if treatment == 1.0 { direction } else { -direction };
        let share = |unit: usize| {
            let is_in = ranges[unit] == Some(range) && amounts[unit] == treatment;
            Some([sign * f64::from(is_in) * (to.rows[unit].weight - from.rows[unit].weight), 1.0])
        };
        is_clearly_negative(&scored.ratio_of(share), 2 * RANGES)
    };
    let fault = (0..RANGES).any(|range| is_negative(range, 0.0) || is_negative(range, 1.0)).then(|| {
        "the instrument moves outcomes that its effect on the action cannot account for: it reaches the outcome in another way, \
         or is not as good as random given the evidence"
            .into()
    });
    Check::of(
        CheckName::Exclusion,
        fault,
        "the instrument's effect on the action can account for all that it does to the outcomes",
    )
}
