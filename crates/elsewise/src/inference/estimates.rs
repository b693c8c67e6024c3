//! K terms with their covariance, and the figure that any smooth function of them gives.

use nalgebra::{DMatrix, DVector};

use super::measured::Measured;
use crate::numeric::{student_chance_above, student_quantile};
use crate::settings::Confidence;

/// Beyond this, Student's law is the normal one to four digits, and slower to compute.
const MOST_FREEDOM: f64 = 1e4;

#[derive(Debug, Clone)]
pub(crate) struct Estimates {
    pub values: DVector<f64>,
    pub covariance: DMatrix<f64>,
    /// Student's degrees of freedom, at least one.
    pub freedom: f64,
}

/// An estimate that has an interval.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Figure {
    pub measured: Measured,
    /// Two-sided, against no effect. A lone mean has none.
    pub p_value: Option<f64>,
}

impl Figure {
    /// With Student's interval. No effect is zero.
    pub(crate) fn new(estimate: f64, variance: f64, freedom: f64, confidence: &Confidence) -> Self {
        let covariance = DMatrix::repeat(1, 1, variance);
        Estimates { values: DVector::repeat(1, estimate), covariance, freedom }.figure(
            estimate,
            &[1.0],
            confidence,
        )
    }
}

impl Estimates {
    /// Of the sum of the terms, each times its slope.
    pub(crate) fn variance_along(&self, slopes: &[f64]) -> f64 {
        let slopes = DVector::from_column_slice(slopes);
        slopes.dot(&(&self.covariance * &slopes)).max(0.0)
    }

    fn freedom(&self) -> f64 {
        if self.freedom == f64::INFINITY { self.freedom } else { self.freedom.clamp(1.0, MOST_FREEDOM) }
    }

    /// How many standard errors an interval reaches.
    pub(crate) fn reach(&self, confidence: &Confidence) -> f64 {
        student_quantile(confidence.upper_quantile(), self.freedom())
    }

    /// The chance of lying so many standard errors from the truth, on either side.
    pub(crate) fn chance_beyond(&self, errors: f64) -> f64 {
        if errors.is_finite() { 2.0 * student_chance_above(errors.abs(), self.freedom()) } else { 0.0 }
    }

    /// By the delta method, for a function of the terms that has this value and these slopes. No effect is zero.
    pub(crate) fn figure(&self, estimate: f64, slopes: &[f64], confidence: &Confidence) -> Figure {
        let standard_error = self.variance_along(slopes).sqrt();
        let margin = self.reach(confidence) * standard_error;
        let measured =
            Measured { estimate, interval: (estimate - margin, estimate + margin), standard_error };
        Figure { measured, p_value: Some(self.chance_beyond(measured.z_score())) }
    }
}
