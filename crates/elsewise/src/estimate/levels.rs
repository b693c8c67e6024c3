//! What the models say of a row that is in no level, which fixed effects need.
//!
//! A level's means, or those of two columns of levels together, tell a row's own action. A control that knew it would
//! take the changes inside levels away, and a propensity that knew it would find no overlap.

use super::rows::{changed_rows, rough_mean};
use crate::counterfactual::{Change, Units, in_support};
use crate::data::Rows;
use crate::error::Result;

const ROWS_IN_A_JOB: usize = 512;
/// Level means to try, in standard deviations. Zero stands for no level.
const OTHER_LEVELS: [f32; 4] = [1.0, -1.0, 2.0, -2.0];

fn rows_in_level(units: &Units, change: &Change, level: f32) -> Rows {
    let (encoding, mut rows) = (units.model.encoding(), changed_rows(units, change));
    let level_means = encoding.own_evidence().len()..encoding.evidence.len();
    (0..rows.len()).for_each(|row| rows.row_mut(row)[level_means.clone()].fill(level));
    rows
}

/// Each unit's mean outcome under one action.
pub(super) fn baselines(units: &Units, change: &Change) -> Result<Vec<f64>> {
    let (model, rows) = (&units.model, rows_in_level(units, change, 0.0));
    let all = Vec::from_iter(0..rows.len());
    let jobs = units.runtime.map(&all.chunks(ROWS_IN_A_JOB).collect::<Vec<_>>(), |some| {
        let predictions = model.predictions(&rows.take(some), &units.folds[some[0]..][..some.len()], false);
        Ok(predictions.iter().map(|one| rough_mean(&one.mixture, &model.outcome_scale())).collect::<Vec<_>>())
    })?;
    Ok(jobs.concat())
}

/// Whether each unit's own evidence leaves room for a treatment.
///
/// Where levels alone decide it, as states and years do a law's start, no level may give it even to a typical unit.
/// The evidence is then judged in a level that would.
pub(super) fn support(units: &Units, change: &Change) -> Vec<bool> {
    let (model, encoding) = (&units.model, units.model.encoding());
    let supported = |rows: &Rows| -> Vec<bool> {
        let of_unit = |(unit, chances): (usize, &[f64])| {
            let mut action = units.own_action(unit).to_vec();
            change.apply(&mut action);
            in_support(encoding, &action, chances)
        };
        model
            .assignment
            .chances(encoding, rows, &units.folds)
            .rows()
            .into_iter()
            .enumerate()
            .map(of_unit)
            .collect()
    };
    // Each unit's own support, and that of typical evidence under the same members.
    let in_level = |level: f32| {
        let mut rows = rows_in_level(units, change, level);
        let own = supported(&rows);
        (0..rows.len()).for_each(|row| rows.row_mut(row)[..encoding.own_evidence().len()].fill(0.0));
        (own, supported(&rows))
    };
    let (mut support, mut is_settled) = in_level(0.0);
    for level in OTHER_LEVELS {
        if !is_settled.contains(&false) {
            break;
        }
        let (own, typical) = in_level(level);
        for unit in 0..units.len() {
            if typical[unit] && !is_settled[unit] {
                (support[unit], is_settled[unit]) = (own[unit], true);
            }
        }
    }
    support
}
