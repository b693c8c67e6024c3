//! Influence scores: a few numbers a row, whose sums estimate a mean outcome and whose spread gives its error.

use super::overlap::Support;
use super::{Among, Method, Row};
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::notes::Notes;

/// Something to estimate over some rows: the mean outcome under each of some changes.
pub(super) trait Estimand {
    fn scores(&self, rows: &[&Row]) -> Result<Vec<Scores>>;
}

/// One row's part in a mean. With w the row's own weight, the mean is
///
/// ```text
/// Σ w·(population·predicted + weight·residual) / Σ w·population
/// ```
#[derive(Debug, Clone, Copy)]
pub(super) struct Score {
    /// How much the row counts in the population. It is the same for all means of one question.
    pub population: f64,
    pub predicted: f64,
    /// α, such as an inverse propensity.
    pub weight: f64,
    pub residual: f64,
    /// The α that the row would have had if it had got the action, where the estimator knows it.
    pub weight_if_given: Option<f64>,
    /// The model's own mean.
    pub modelled: f64,
    pub support: Support,
}

impl Score {
    /// The row's own estimate of its mean, if the population is all units.
    pub(super) fn value(&self) -> f64 {
        self.predicted + self.weight * self.residual
    }

    pub(super) fn plain(value: f64) -> Self {
        Self {
            population: 1.0,
            predicted: value,
            weight: 0.0,
            residual: 0.0,
            weight_if_given: None,
            modelled: value,
            support: Support::AMPLE,
        }
    }
}

/// The scores of one mean.
#[derive(Debug, Clone, Default)]
pub(super) struct Scores {
    pub rows: Vec<Score>,
    /// The bias that smoothing may leave. The product of two means' vectors is added to their covariance.
    pub allowance: Vec<f64>,
    /// Whether the rows could not correct the model at all.
    pub is_uncorrected: bool,
    pub notes: Notes,
}

/// How a variance is made of the scores' spread.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Variance {
    /// With corrections for few rows, clusters and events.
    Corrected,
    /// The same interval about the textbook estimate and standard error, for propensities that the user supplies.
    Plain,
    /// Student's interval on the number of clusters.
    FirstRelease,
}

/// How the sums of some scores are read.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    /// Scores are standardised by it, and estimates are kept within its bounds.
    pub scale: OutcomeScale,
    /// Whether the means are of the outcome itself. A payoff may leave its bounds.
    pub is_bounded: bool,
    pub horizon: Option<f64>,
    /// Whether each mean's weights are scaled to the size of the population.
    pub normalised: bool,
    pub variance: Variance,
    /// Whether two means are divided, and not subtracted.
    pub is_ratio: bool,
    pub among: Among,
    /// Whether each mean rests on the rows that got its treatment.
    pub has_arms: bool,
    /// Whether the same changes could be asked of another population.
    pub has_populations: bool,
    pub method: Method,
}

impl Reading {
    /// For scores that are simply averaged, and need not be of the outcome itself.
    pub(super) fn of_a_plain_mean(scale: OutcomeScale) -> Self {
        Self {
            scale,
            is_bounded: false,
            horizon: None,
            normalised: false,
            variance: Variance::Corrected,
            is_ratio: false,
            among: Among::All,
            has_arms: false,
            has_populations: false,
            method: Method::default(),
        }
    }
}
