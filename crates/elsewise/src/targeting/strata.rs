//! Judging what was learned from the same table.
//!
//! A row is judged by what the other folds taught. Each fold's member has a level of its own, which runs against
//! that fold's outcomes, so the predictions of two members are never compared.
//!
//! Folds also teach each other, which the rows' scores do not show. If all that was learned is noise, every pair of
//! rows counts twice, and a variance doubles. With d noisy directions and a signal of b standard errors it grows by
//! the share d / (d + b²), and the estimate's z-score is about b² / √(d + b²).

use std::collections::BTreeMap;

use crate::counterfactual::Units;
use crate::numeric::Key;

/// The d above. Sparse learners have fewer.
const NOISY_DIRECTIONS: f64 = 20.0;
/// The usual critical z-score, where the variance has doubled.
const REACHED_BY_NOISE: f64 = 1.96 * std::f64::consts::SQRT_2;

/// Some units, by the fold that answers them. New units are one more stratum.
#[derive(Default)]
pub(super) struct Strata {
    /// Positions among those units.
    pub members: Vec<Vec<usize>>,
    /// The share of them that the model was trained on.
    pub trained: f64,
}

impl Strata {
    pub(super) fn new(units: &Units, among: impl ExactSizeIterator<Item = usize>) -> Self {
        let count = among.len();
        let mut strata = BTreeMap::<Option<u8>, Vec<usize>>::new();
        for (at, unit) in among.enumerate() {
            strata.entry(units.folds[unit]).or_default().push(at);
        }
        let new = strata.get(&None).map_or(0, Vec::len);
        let trained = 1.0 - new as f64 / count.max(1) as f64;
        Self { members: strata.into_values().collect(), trained }
    }
}

/// The share by which a variance grows on training rows, given how clear the learned thing is. It is all of it up to
/// the z-score that noise alone can reach.
pub(super) fn instability(z_score: f64) -> f64 {
    let square = (z_score - REACHED_BY_NOISE).max(0.0).powi(2);
    let signal = 0.5 * (square + (square * (square + 4.0 * NOISY_DIRECTIONS)).sqrt());
    NOISY_DIRECTIONS / (NOISY_DIRECTIONS + signal)
}

/// Orders units that tie, by nothing that a table's order could have to do with the outcome.
pub(super) fn lot(unit: usize) -> Key {
    Key(0).with(unit as u64)
}
