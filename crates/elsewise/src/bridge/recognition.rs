//! Noticing the training table where its rows are not recognised, as when it was saved again with other digits or ids.
//!
//! Members that have learned those very outcomes would answer them, and every test would find what they learned.

use crate::counterfactual::Units;
use crate::data::Coding;
use crate::error::{Result, refuse};
use crate::numeric::summary::{robust_centre_and_spread, sorted};

/// In spreads. Another sample of as many rows matches a centre and a spread so closely about once in a million tries.
const SAME: f64 = 1e-3;

/// Whether standardised values are those that they were standardised by.
fn are_standard(values: impl Iterator<Item = f64>) -> bool {
    let values = sorted(values.filter(|value| !value.is_nan()).collect());
    if values.first() == values.last() {
        return true;
    }
    let (centre, spread) = robust_centre_and_spread(&values);
    let tolerance = SAME.min(0.03 / (values.len() as f64).sqrt());
    centre.abs() < tolerance && (spread - 1.0).abs() < tolerance
}

impl Units {
    pub(super) fn check_recognised(&self) -> Result<()> {
        let complete = Vec::from_iter((0..self.len()).filter(|&unit| !self.records_of(unit).is_empty()));
        let known = |units: &Self| complete.iter().filter(|&&unit| units.folds[unit].is_some()).count();
        let training = self.model.training();
        if complete.len() != training.rows || !training.cross_fitted || 2 * known(self) > complete.len() {
            return Ok(());
        }
        let scale = self.model.outcome_scale();
        let outcomes = complete.iter().map(|&unit| scale.latent(self.records_of(unit)[0].outcome));
        let evidence = self.model.encoding().own_evidence().iter().enumerate();
        let mut amounts = evidence.filter(|(_, one)| matches!(one.coding, Coding::Numbers(_))).peekable();
        let cells = |column: usize| complete.iter().map(move |&unit| f64::from(self.rows.row(unit)[column]));
        let is_the_table = amounts.peek().is_some()
            && are_standard(outcomes)
            && amounts.all(|(column, _)| are_standard(cells(column)));
        if is_the_table && 2 * known(&self.in_training_folds().0) <= complete.len() {
            refuse!(
                "this seems to be the training table, but its rows are not recognised, so their own outcomes would flatter \
                 every figure: give it with the ids and the digits that it was fitted with, or fit again"
            );
        }
        Ok(())
    }
}
