//! What is summed of each row.

use crate::data::Stratum;
use crate::numeric::Key;

/// A row of the population.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member {
    /// Its place in its part of the table.
    pub row: usize,
    /// The number that the user knows it by.
    pub number: usize,
    pub arm: usize,
    pub weight: f64,
    /// How many identical units it stands for.
    pub count: f64,
    /// In proportion to the inverse of its arm's share in its stratum, where the strata were randomised apart.
    pub boost: f64,
    pub cluster: Option<Key>,
    pub second_cluster: Option<Key>,
    pub stratum: Option<Stratum>,
}

/// A member's part in one column. With w its weight, an arm's mean is
///
/// ```text
/// Σ w·population·predicted / Σ w·population  +  Σ w·correction / Σ w·weight
/// ```
///
/// where the last two sums are over that arm's own members.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RowScore {
    pub population: f64,
    /// α, such as an inverse propensity. It is zero if the outcome was lost.
    pub weight: f64,
    /// α times the residual.
    pub correction: f64,
    /// Standardised, for the checks and for intervals of few events. NaN if it was lost.
    pub outcome: f64,
}

impl RowScore {
    pub(crate) fn new(outcome: f64, predicted: f64, weight: f64) -> Self {
        let weight = if outcome.is_nan() { 0.0 } else { weight };
        let correction = if outcome.is_nan() { 0.0 } else { weight * (outcome - predicted) };
        Self { population: 1.0, weight, correction, outcome }
    }
}

/// One quantity of some members, standardised.
#[derive(Debug, Clone, Default)]
pub(crate) struct ColumnScores {
    pub rows: Vec<RowScore>,
    /// Each member's mean in every arm, one member after another.
    pub predicted: Vec<f64>,
}

impl ColumnScores {
    pub(crate) fn predicted(&self, at: usize) -> &[f64] {
        let arms = self.predicted.len() / self.rows.len();
        &self.predicted[at * arms..][..arms]
    }
}
