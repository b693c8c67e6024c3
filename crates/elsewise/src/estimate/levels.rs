//! What the models say of a row that is in no level, which fixed effects need.
//!
//! A level's means, or those of two columns of levels together, tell a row's own action. A control that knew it would
//! take the changes inside levels away, and a propensity that knew it would find no overlap.

use super::rows::{changed_rows, rough_mean};
use crate::counterfactual::{Change, Units, in_support};
use crate::data::Rows;
use crate::error::Result;

const ROWS_IN_A_JOB: usize = 512;

fn rows_in_no_level(units: &Units, change: &Change) -> Rows {
    let (encoding, mut rows) = (units.model.encoding(), changed_rows(units, change));
    let level_means = encoding.own_evidence().len()..encoding.evidence.len();
    (0..rows.len()).for_each(|row| rows.row_mut(row)[level_means.clone()].fill(0.0));
    rows
}

/// Each unit's mean outcome under one action.
pub(super) fn baselines(units: &Units, change: &Change) -> Result<Vec<f64>> {
    let (model, rows) = (&units.model, rows_in_no_level(units, change));
    let all = Vec::from_iter(0..rows.len());
    let jobs = units.runtime.map(&all.chunks(ROWS_IN_A_JOB).collect::<Vec<_>>(), |some| {
        let predictions = model.predictions(&rows.take(some), &units.folds[some[0]..][..some.len()], false);
        Ok(predictions.iter().map(|one| rough_mean(&one.mixture, &model.outcome_scale())).collect::<Vec<_>>())
    })?;
    Ok(jobs.concat())
}

/// Whether each unit's own evidence leaves room for a treatment.
pub(super) fn support(units: &Units, change: &Change) -> Vec<bool> {
    let (model, encoding) = (&units.model, units.model.encoding());
    let chances = model.assignment.chances(encoding, &rows_in_no_level(units, change), &units.folds);
    let of_unit = |(unit, chances): (usize, &Vec<f64>)| {
        let mut action = units.own_action(unit).to_vec();
        change.apply(&mut action);
        in_support(encoding, &action, chances)
    };
    chances.iter().enumerate().map(of_unit).collect()
}
