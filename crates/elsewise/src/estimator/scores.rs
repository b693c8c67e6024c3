//! Influence scores: a few numbers a row, whose sums estimate a mean outcome and whose spread gives its error.

use crate::diagnostic::Checks;
use crate::inference::Influence;
use crate::nuisance::Support;

/// One row's [`Influence`] on a mean, with what the checks read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score {
    pub population: f64,
    pub predicted: f64,
    pub weight: f64,
    pub residual: f64,
    /// The α that the row would have had if it had got the action, where the estimator knows it.
    pub weight_if_given: Option<f64>,
    /// The model's own mean.
    pub modelled: f64,
    pub support: Support,
}

impl Score {
    /// Of a row whose mean is taken as it is.
    pub(crate) fn plain(value: f64) -> Self {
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

    /// The row's own estimate of its mean, if the population is all units.
    pub(crate) fn value(&self) -> f64 {
        self.predicted + self.weight * self.residual
    }

    pub(crate) fn influence(&self) -> Influence {
        let Self { population, predicted, weight, residual, .. } = *self;
        Influence { population, predicted, weight, residual }
    }
}

/// The scores of one mean.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scores {
    pub rows: Vec<Score>,
    /// The bias that smoothing may leave. The product of two means' vectors is added to their covariance.
    pub allowance: Vec<f64>,
    /// Whether the rows could not correct the model at all.
    pub is_uncorrected: bool,
    /// What the estimator checked on its way.
    pub checks: Checks,
}

impl FromIterator<Score> for Scores {
    fn from_iter<I: IntoIterator<Item = Score>>(rows: I) -> Self {
        Self { rows: rows.into_iter().collect(), ..Self::default() }
    }
}
