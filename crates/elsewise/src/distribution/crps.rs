//! The closed forms of the continuous ranked probability score.

use std::f64::consts::FRAC_1_PI;

use super::{Family, Mixture, Term, gaussian};

/// The closed form visits every pair of terms, so that quadrature is quicker for more than these.
const MOST_PAIRED: usize = 128;

impl Mixture {
    /// For one Cauchy law and for a mixture of Gaussian laws.
    pub(super) fn exact_crps(&self, y: f64) -> Option<f64> {
        let family =
            |term: &Term| Some(&self.laws[term.law]).filter(|law| law.unit.is_none()).map(|law| &law.event);
        if let [only] = &self.terms[..]
            && matches!(family(only), Some(Family::Cauchy))
        {
            let z = (y - only.at.location) / only.at.scale;
            return Some(2.0 * FRAC_1_PI * only.at.scale * (z * z.atan() - (0.5 * z.hypot(1.0)).ln()));
        }
        let is_gaussian = |term| matches!(family(term), Some(Family::Gaussian));
        if self.terms.len() > MOST_PAIRED || !self.terms.iter().all(is_gaussian) {
            return None;
        }
        // E|Y − y| − ½ E|Y − Y′|.
        let of_term = |(position, Term { weight, at, .. }): (usize, &Term)| {
            let apart = |other: &Term| {
                let deviation = (at.scale.powi(2) + other.at.scale.powi(2)).sqrt();
                other.weight * mean_size(at.location - other.at.location, deviation)
            };
            let pairs =
                0.5 * apart(&self.terms[position]) + self.terms[..position].iter().map(apart).sum::<f64>();
            weight * (mean_size(y - at.location, at.scale) - pairs)
        };
        Some(self.terms.iter().enumerate().map(of_term).sum())
    }
}

/// E|X| for a Gaussian X.
fn mean_size(mean: f64, deviation: f64) -> f64 {
    let z = mean / deviation;
    2.0 * deviation * gaussian::density(z) + mean * (1.0 - 2.0 * gaussian::cdf(-z))
}
