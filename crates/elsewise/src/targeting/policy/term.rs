//! A score in a form that can be added and scaled.

use std::ops::{Add, Mul, Sub};

use crate::estimator::Score;
use crate::nuisance::Support;

/// Where weights cancel and their corrections do not, this weight carries the correction.
const TOKEN_WEIGHT: f64 = 1e-12;

/// The parts of a score that add up over actions.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Term {
    pub predicted: f64,
    pub weight: f64,
    /// The weight times the residual.
    pub correction: f64,
}

impl Add for Term {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            predicted: self.predicted + other.predicted,
            weight: self.weight + other.weight,
            correction: self.correction + other.correction,
        }
    }
}

impl Sub for Term {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Term {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            predicted: factor * self.predicted,
            weight: factor * self.weight,
            correction: factor * self.correction,
        }
    }
}

impl Term {
    pub(super) fn known(predicted: f64) -> Self {
        Self { predicted, ..Self::default() }
    }

    pub(super) fn value(self) -> f64 {
        self.predicted + self.correction
    }

    pub(super) fn score(self, support: Support) -> Score {
        let weight = if self.weight == 0.0 && self.correction != 0.0 { TOKEN_WEIGHT } else { self.weight };
        let residual = if weight == 0.0 { 0.0 } else { self.correction / weight };
        Score { weight, residual, support, ..Score::plain(self.predicted) }
    }
}
