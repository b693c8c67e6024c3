//! Influence scores: one value a row, whose mean estimates a quantity and whose spread gives its error.

use super::Method;
use crate::counterfactual::Units;
use crate::error::Result;

/// Something to estimate over a population, or several such things that share their work.
pub(crate) trait Estimand {
    fn scores(&self, units: &Units) -> Result<Vec<Scores>>;
}

/// What a row's own outcome adds to the model's value for one action.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Correction {
    /// α, such as an inverse propensity, which should average one.
    pub weight: f64,
    /// The outcome less the model's mean, with the sign that the action has in the estimand.
    pub residual: f64,
}

/// One row's influence value: `modelled`, plus each correction's weight times its residual.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score {
    pub modelled: f64,
    /// An effect has one for each of its two actions.
    pub corrections: [Option<Correction>; 2],
    /// How much the row counts in the population.
    pub population_weight: f64,
    pub in_support: bool,
}

impl Score {
    pub(crate) fn plain(value: f64) -> Self {
        Self { modelled: value, corrections: [None; 2], population_weight: 1.0, in_support: true }
    }

    /// The score of the difference between two means, each with at most one correction.
    pub(super) fn minus(self, other: Self) -> Self {
        let negated = other.corrections[0].map(|one| Correction { residual: -one.residual, ..one });
        Self {
            modelled: self.modelled - other.modelled,
            corrections: [self.corrections[0], negated],
            in_support: self.in_support && other.in_support,
            ..self
        }
    }
}

/// How the mean of some scores is read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    /// Scores are of order one. The estimate is `origin + spread · mean`.
    pub origin: f64,
    pub spread: f64,
    /// What the quantity can be. Estimates and intervals are kept within that.
    pub bounds: (f64, f64),
    /// Whether each correction's weights are scaled to a mean of exactly one.
    pub normalised: bool,
    pub method: Method,
}

/// The scores of one quantity: one for each unit that has a complete record.
pub(crate) struct Scores {
    pub rows: Vec<Option<Score>>,
    pub reading: Reading,
}
