//! The fitted models that an average reads. Any model of the outcome will do.

use super::assignment::AssignmentModel;
use super::hazards::Hazards;
use super::level_shifts::LevelShifts;
use crate::data::Rows;

/// A cross-fitted model of the outcome: the unit model, or the cheap learners of a study.
pub(crate) trait Forecaster: Sync {
    /// What it says of one row under one action.
    type Law;

    /// A row of a fold is answered by a model that never read that fold.
    fn laws(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<Self::Law>;

    /// The standardised mean of the outcome, cut at any horizon.
    fn mean(&self, law: &Self::Law) -> f64;

    /// About the same. A regression's control need not be exact, and may be much cheaper.
    fn rough_mean(&self, law: &Self::Law) -> f64 {
        self.mean(law)
    }

    /// About how far a standardised outcome lies from its mean.
    fn spread(&self, law: &Self::Law) -> f64;

    /// The chance of lasting beyond each time. At the horizon it is that of lasting so long.
    fn lasting(&self, law: &Self::Law, times: &[f64]) -> Vec<f64>;

    /// About how many numbers one law holds.
    fn size_of_a_law(&self) -> usize {
        1
    }
}

pub(crate) struct Nuisances<'a, F> {
    pub outcome: &'a F,
    pub assignment: &'a AssignmentModel,
    /// Only censored times have one.
    pub censoring: Option<&'a Hazards>,
    pub shifts: Option<&'a LevelShifts>,
}
