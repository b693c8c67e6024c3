//! The outcome's type, bounds and scale: declared, or guessed and said aloud.

use crate::distribution::OutcomeScale;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{quantile, robust_centre_and_spread, sorted};
use crate::settings::{OutcomeType, Settings};

/// Whole numbers beyond this are amounts, such as prices, rather than counts.
const LARGEST_GUESSED_COUNT: f64 = 1000.0;
/// Whole numbers that go below zero are taken for a rating if they span no more than this.
const WIDEST_GUESSED_RATING: f64 = 10.0;

pub(crate) fn outcome_type(outcome_scale: &OutcomeScale) -> OutcomeType {
    match (outcome_scale.is_binary(), outcome_scale.whole_numbers) {
        (true, _) => OutcomeType::Binary,
        (_, true) => OutcomeType::Count,
        _ => OutcomeType::Continuous,
    }
}

/// `outcomes` has no blanks, and `row_number` gives the place of each in the user's table.
pub(crate) fn learn_scale(
    name: &str,
    outcomes: &[f64],
    row_number: impl Fn(usize) -> usize,
    settings: &Settings,
    notes: &mut Notes,
) -> Result<OutcomeScale> {
    let values = sorted(outcomes.to_vec());
    if values[0] == values[values.len() - 1] {
        refuse!(
            "the outcome '{name}' is {} in every row, so there is nothing to learn: name one that varies",
            values[0]
        );
    }
    // A contract describes a continuous, unbounded outcome.
    let may_guess = settings.contract.is_none();
    let kind = settings.outcome_type.unwrap_or(if may_guess {
        guess_type(&values)
    } else {
        OutcomeType::Continuous
    });
    let (lowest, highest) = match (kind, settings.bounds) {
        (OutcomeType::Binary, _) => (Some(0.0), Some(1.0)),
        (_, Some((lowest, highest))) => (
            lowest.filter(|&bound| bound != f64::NEG_INFINITY),
            highest.filter(|&bound| bound != f64::INFINITY),
        ),
        (OutcomeType::Count, None) => guess_ends_of_a_count(&values),
        (_, None) if may_guess => guess_bounds(&values),
        _ => (None, None),
    };
    let (centre, spread) = robust_centre_and_spread(&values);
    let outcome_scale =
        OutcomeScale { centre, spread, whole_numbers: kind != OutcomeType::Continuous, lowest, highest };

    let (low, high) = outcome_scale.bounds();
    if low.partial_cmp(&high).is_none_or(|order| order.is_ge()) {
        refuse!("the bounds {low} and {high} hold nothing: give the lower one first");
    }
    if outcome_scale.whole_numbers && [lowest, highest].iter().flatten().any(|bound| bound.fract() != 0.0) {
        refuse!(
            "the bounds of a count must be whole numbers; if '{name}' is no count, set the outcome type to continuous"
        );
    }
    if let Some(row) = outcomes.iter().position(|&y| outcome_scale.nearest_possible(y) != y) {
        refuse!(
            "row {}, column '{name}': {} is impossible for {}; correct it, or change the outcome type or bounds",
            row_number(row),
            outcomes[row],
            describe(&outcome_scale)
        );
    }
    if settings.outcome_type.is_none() || (settings.bounds.is_none() && kind != OutcomeType::Binary) {
        let kind = describe(&outcome_scale);
        let guess = format!("'{name}' is taken to be {kind}; `outcome_type` and `bounds` change that");
        notes.add(Note::new(NoteKind::Guess, guess));
    }
    Ok(outcome_scale)
}

fn describe(outcome_scale: &OutcomeScale) -> String {
    let kind = match outcome_type(outcome_scale) {
        OutcomeType::Binary => return "a binary outcome, 0 or 1".into(),
        OutcomeType::Count => "a count",
        OutcomeType::Continuous => "a continuous outcome",
    };
    match (outcome_scale.lowest, outcome_scale.highest) {
        (Some(lowest), Some(highest)) => format!("{kind} between {lowest} and {highest}"),
        (Some(lowest), None) => format!("{kind} of at least {lowest}"),
        (None, Some(highest)) => format!("{kind} of at most {highest}"),
        (None, None) => format!("{kind} with no bounds"),
    }
}

fn guess_type(sorted: &[f64]) -> OutcomeType {
    let distinct = sorted.chunk_by(|a, b| a == b).count();
    let (least, greatest) = (sorted[0], sorted[sorted.len() - 1]);
    let is_small = if least < 0.0 {
        greatest - least <= WIDEST_GUESSED_RATING
    } else {
        quantile(sorted, 0.99) <= LARGEST_GUESSED_COUNT
    };
    if !sorted.iter().all(|&y| y.fract() == 0.0) {
        OutcomeType::Continuous
    } else if (least, greatest) == (0.0, 1.0) {
        OutcomeType::Binary
    } else if is_small && 2 * distinct <= sorted.len() {
        OutcomeType::Count
    } else {
        OutcomeType::Continuous
    }
}

fn is_common(run: &[f64], rows: usize) -> bool {
    run.len() >= 8.max(rows / 50)
}

/// The tail of an open count thins out to single rows, so a common extreme is the end of a scale.
fn guess_ends_of_a_count(sorted: &[f64]) -> (Option<f64>, Option<f64>) {
    let end = |run: Option<&[f64]>| run.filter(|run| is_common(run, sorted.len())).map(|run| run[0] + 0.0);
    let mut runs = sorted.chunk_by(|a, b| a == b);
    (end(runs.next()).or((sorted[0] >= 0.0).then_some(0.0)), end(runs.next_back()))
}

/// A heap of rows at an extreme marks a floor or a cap. Otherwise an outcome that is never negative is
/// taken not to be, and a share to stop at one.
fn guess_bounds(sorted: &[f64]) -> (Option<f64>, Option<f64>) {
    let heap = |runs: &mut dyn Iterator<Item = &[f64]>| {
        let extreme = runs.next()?;
        let next_largest = runs.take(3).map(<[f64]>::len).max()?;
        (is_common(extreme, sorted.len()) && extreme.len() >= 3 * next_largest).then_some(extreme[0] + 0.0)
    };
    let (least, greatest) = (sorted[0], sorted[sorted.len() - 1]);
    let runs = || sorted.chunk_by(|a, b| a == b);
    (
        heap(&mut runs()).or((least >= 0.0).then_some(0.0)),
        heap(&mut runs().rev()).or((least >= 0.0 && greatest > 0.9 && greatest <= 1.0).then_some(1.0)),
    )
}

/// The typical gap between distinct outcomes, on the standardised scale.
pub(crate) fn resolution(outcomes: &[f64], outcome_scale: &OutcomeScale) -> f64 {
    let gaps =
        sorted(outcomes.to_vec()).windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).collect();
    quantile(&sorted(gaps), 0.5) / outcome_scale.spread
}
