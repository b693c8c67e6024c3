//! Evidence that seems to follow from the outcome or the action. Adjusting for it would hide or turn the effect.

use super::sample::{Sample, Series, is_constant, levels, picked};
use super::times;
use crate::data::screening::counts_rows;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{correlation, extremes, mean};
use crate::settings::Roles;

const FEWEST_ON_A_SIDE: usize = 20;
/// A split that explains this share of the outcome's variance gives it away.
const TELLING_SHARE: f64 = 0.8;
/// In nats: how unlikely a pattern must be.
const BEYOND_CHANCE: f64 = 20.0;
/// With smaller categories, one may hold a range of the outcome by being one unit.
const ROWS_A_CATEGORY: usize = 5;

/// Why a column is in doubt, as words that follow its name.
enum Doubt {
    /// No study should adjust for it.
    Proven(&'static str),
    /// It may have been known before the action after all.
    Open(&'static str),
}

/// A trial needs no evidence, so it loses a doubtful column. Any other study may need it, and is refused.
pub(super) fn leave_out(sample: &Sample, settled: &mut Roles, notes: &mut Notes) -> Result<()> {
    let roles = sample.roles;
    if sample.is_evidence_named {
        return Ok(());
    }
    let arms = sample.arms();
    for column in sample.evidence().filter(|column| !roles.trusts(column.name)) {
        let name = column.name;
        times::judge_event_flag(sample, &column, notes)?;
        let reason = match doubt(sample, &column, &arms) {
            None => continue,
            Some(Doubt::Proven(reason)) => reason,
            Some(Doubt::Open(reason)) if roles.has_known_propensities() => reason,
            Some(Doubt::Open(reason)) if roles.actions.is_empty() => {
                let text =
                    format!("evidence '{name}' {reason}: if it is not known beforehand, pass it to `ignore`");
                notes.add(Note::new(NoteKind::Role, text));
                continue;
            }
            Some(Doubt::Open(reason)) => refuse!(
                "evidence '{name}' {reason}, and adjusting for such a column spoils the effect. Pass it to `ignore`, or \
                 if it must be adjusted for and was known before the action, to `trust`"
            ),
        };
        settled.leave_out(name);
        let text = format!("'{name}' {reason}, so it is left out of the evidence; `trust` keeps it");
        notes.add(Note::new(NoteKind::Guess, text));
    }
    Ok(())
}

fn doubt(sample: &Sample, column: &Series, arms: &[Vec<usize>]) -> Option<Doubt> {
    let (values, outcomes) = (&column.values, &sample.outcomes);
    let is_trial = sample.roles.has_known_propensities();
    if column.is_numeric && counts_rows(column.name, values, sample.len()) {
        let is_sorted_in = |arm: &Vec<usize>| orders(&picked(values, arm), &picked(outcomes, arm), true);
        let large = || arms.iter().filter(|arm| arm.len() >= FEWEST_ON_A_SIDE);
        if orders(values, outcomes, true) || (large().count() > 0 && large().all(is_sorted_in)) {
            return Some(Doubt::Proven("numbers the rows in the order of their outcomes"));
        }
        if is_trial && orders(&sample.actions[0].values, values, false) {
            return Some(Doubt::Proven("numbers the rows in the order of their actions"));
        }
    }
    let reason = if tells(&Vec::from_iter(values.iter().map(|value| value.is_nan())), outcomes) {
        "gives the outcome away by where it is blank"
    } else if follows(values, outcomes) || orders(values, outcomes, column.is_numeric) {
        "gives the outcome away by its value"
    } else if is_trial && arms.iter().any(|arm| is_pure(values, arm)) {
        "never varies in one arm, as if it followed from the action"
    } else if column.is_numeric && times::decides_censoring(sample, values) {
        "decides when a time is censored, as a date of entry does"
    } else {
        return None;
    };
    Some(Doubt::Open(reason))
}

/// The rows on each side.
fn split(sides: &[bool]) -> [Vec<usize>; 2] {
    [false, true].map(|side| (0..sides.len()).filter(|&row| sides[row] == side).collect())
}

/// Whether some rows all have one value, beyond chance.
fn is_pure(values: &[f64], rows: &[usize]) -> bool {
    if rows.len() < FEWEST_ON_A_SIDE || !is_constant(values, rows) {
        return false;
    }
    let alike = values.iter().filter(|value| value.total_cmp(&values[rows[0]]).is_eq()).count();
    rows.len() as f64 * (values.len() as f64 / alike as f64).ln() > BEYOND_CHANCE
}

/// Whether one side of a split has a single outcome, or the sides all but tell it.
fn tells(sides: &[bool], outcomes: &[f64]) -> bool {
    let parts = split(sides);
    let share = || correlation(&Vec::from_iter(sides.iter().map(|&side| f64::from(side))), outcomes).powi(2);
    parts.iter().any(|part| is_pure(outcomes, part))
        || (parts.iter().all(|part| part.len() >= FEWEST_ON_A_SIDE) && share() > TELLING_SHARE)
}

/// Whether a flag or an amount stays at its least until the outcome happens.
fn follows(values: &[f64], outcomes: &[f64]) -> bool {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let [_, above] = split(&Vec::from_iter(values.iter().map(|&value| value > least)));
    is_pure(outcomes, &above)
}

/// In nats, how many ways there are to deal the rows into groups of these sizes.
fn arrangements(groups: &[Vec<usize>]) -> f64 {
    let rows: usize = groups.iter().map(Vec::len).sum();
    groups.iter().map(|group| group.len() as f64 * (rows as f64 / group.len() as f64).ln()).sum()
}

/// Whether each value of a column has a range of the outcomes to itself, beyond chance. Those of numbers must also
/// rise or fall with them.
fn orders(values: &[f64], outcomes: &[f64], is_numeric: bool) -> bool {
    let mut groups = levels(values);
    if !is_numeric {
        if ROWS_A_CATEGORY * groups.len() > values.len() {
            return false;
        }
        let centre = |group: &Vec<usize>| mean(&picked(outcomes, group));
        groups.sort_by(|a, b| centre(a).total_cmp(&centre(b)));
    }
    let range = |group: &Vec<usize>| {
        let of_group = group.iter().map(|&row| outcomes[row]);
        extremes(of_group)
    };
    let ranges = Vec::from_iter(groups.iter().map(range));
    let rises = ranges.is_sorted_by(|one, next| one.1 <= next.0);
    let falls = ranges.is_sorted_by(|one, next| one.0 >= next.1);
    // Where both are mostly one value, that alone puts them in order.
    let varied = || Vec::from_iter(groups.iter().flatten().copied());
    let is_telling = || {
        let rows = varied();
        let ranks = Vec::from_iter(
            groups.iter().enumerate().flat_map(|(rank, group)| vec![rank as f64; group.len()]),
        );
        let outcomes = picked(outcomes, &rows);
        let surprise = -0.5 * rows.len() as f64 * (-correlation(&ranks, &outcomes).powi(2).min(1.0)).ln_1p();
        arrangements(&groups).min(arrangements(&levels(&outcomes))).min(surprise) > BEYOND_CHANCE
    };
    (rises || falls) && groups.len() > 1 && is_telling()
}
