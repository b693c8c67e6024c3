//! One estimate over another that may be near zero, as under an instrument or at a fuzzy cutoff.
//!
//! The interval holds the values β at which the first less β times the second is not clearly off zero (Anderson and
//! Rubin, 1949). That is right however small the second is, and is bounded just where the second is clearly not zero.

use nalgebra::{DMatrix, DVector};

use super::estimates::{Estimates, Figure};
use super::masses::Masses;
use super::measured::Measured;
use crate::settings::Confidence;

/// The numerator, and then the denominator.
#[derive(Debug, Clone)]
pub(crate) struct Ratio(pub Estimates);

impl Ratio {
    /// Of two weighted means. Each cluster gives its weight and its two weighted sums.
    pub(crate) fn of_means(clusters: &[[f64; 3]]) -> Self {
        let masses = Masses::from_iter(clusters.iter().map(|[weight, ..]| *weight));
        let values = DVector::from_fn(2, |term, _| clusters.iter().map(|sums| sums[1 + term]).sum::<f64>());
        let values = values / masses.total();
        let mut covariance = DMatrix::zeros(2, 2);
        for &[weight, above, below] in clusters {
            let parts = DVector::from([above, below].to_vec()) - weight * &values;
            covariance.ger(masses.total().powi(-2), &parts, &parts, 1.0);
        }
        let freedom = masses.freedom().max(1.0);
        Self(Estimates { values, covariance: covariance * (1.0 + 1.0 / freedom), freedom })
    }

    pub(crate) fn estimate(&self) -> f64 {
        self.0.values[0] / self.0.values[1]
    }

    pub(crate) fn numerator(&self, confidence: &Confidence) -> Figure {
        self.0.figure(self.0.values[0], &[1.0, 0.0], confidence)
    }

    pub(crate) fn denominator(&self, confidence: &Confidence) -> Figure {
        self.0.figure(self.0.values[1], &[0.0, 1.0], confidence)
    }

    /// None if the interval is unbounded. The standard error is the delta method's.
    pub(crate) fn figure(&self, confidence: &Confidence) -> Option<Figure> {
        let Self(terms) = self;
        let estimate = self.estimate();
        let below = terms.values[1];
        let squared_reach = terms.reach(confidence).powi(2);
        // The ends are the estimate plus the roots of a·x² + 2b·x − c.
        let variance = terms.variance_along(&[1.0, -estimate]);
        let a = below * below - squared_reach * terms.covariance[(1, 1)];
        let b = squared_reach * (terms.covariance[(0, 1)] - estimate * terms.covariance[(1, 1)]);
        let root = (b * b + a * squared_reach * variance).sqrt();
        let interval = (estimate - (b + root) / a, estimate + (root - b) / a);
        let measured = Measured { estimate, interval, standard_error: variance.sqrt() / below.abs() };
        (a > 0.0 && root.is_finite()).then(|| Figure { measured, ..self.numerator(confidence) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::checks::assert_near;

    fn ratio(below: f64) -> Ratio {
        let covariance = DMatrix::from_row_slice(2, 2, &[0.09, 0.02, 0.02, 0.04]);
        Ratio(Estimates { values: DVector::from(vec![0.8, below]), covariance, freedom: 30.0 })
    }

    #[test]
    fn the_ends_are_where_the_test_just_rejects_and_a_doubtful_denominator_has_none() {
        let confidence = Confidence::default();
        for below in [0.5, -0.5] {
            let (low, high) = ratio(below).figure(&confidence).unwrap().measured.interval;
            assert!(low < 0.8 / below && 0.8 / below < high);
            for end in [low, high] {
                let error = (0.09 - 2.0 * end * 0.02 + end * end * 0.04f64).sqrt();
                // Student's 97.5% point for 30 degrees of freedom.
                assert_near!((0.8 - end * below).abs() / error, 2.042_272, 1e-5);
            }
        }
        assert!(ratio(0.4).figure(&confidence).is_none());
    }
}
