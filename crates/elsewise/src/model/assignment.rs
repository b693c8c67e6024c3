//! The model of which units got which actions. It gives propensities, and tells where the data have support.

use crate::crossfit::CrossFit;
use crate::data::{Encoding, Rows};
use crate::learner::neural::Classifier;

#[derive(Default)]
pub(crate) struct AssignmentModel {
    pub network: Option<CrossFit<Classifier>>,
}

impl AssignmentModel {
    pub(crate) fn is_fitted(&self) -> bool {
        self.network.is_some()
    }

    /// For each row, the chance of each class of each action column, given the evidence and the columns
    /// before it. If nothing was fitted, these are the classes' overall shares.
    pub(crate) fn chances(&self, encoding: &Encoding, rows: &Rows, folds: &[Option<u8>]) -> Vec<Vec<f64>> {
        let overall: Vec<f64> =
            encoding.actions.iter().flat_map(|action| &action.class_shares).copied().collect();
        let Some(network) = &self.network else { return vec![overall; rows.len()] };
        let mut pooled = vec![vec![0.0; overall.len()]; rows.len()];
        network.predict(rows, folds, |row, weight, chances| {
            pooled[row].iter_mut().zip(chances).for_each(|(sum, chance)| *sum += weight * chance);
        });
        pooled
    }
}
