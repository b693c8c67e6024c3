//! How noisy each row's outcome is. Quiet rows count more, and the effect may be proportional to the noise.

use nalgebra::{Matrix3, Vector3};

use super::case::Case;
use crate::distribution::OutcomeScale;
use crate::nuisance::Covariates;
use crate::numeric::summary::{mean, quantile, sorted};

const FEWEST_ROWS: usize = 100;
/// The least and the greatest noise, relative to its mean.
const RELATIVE_NOISE: (f64, f64) = (0.25, 12.0);
/// Weights are used if they cut the variance to this share.
const WORTHWHILE: f64 = 0.9;

/// The mean size of a residual over that of all, as a line in the model's mean and scale.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    slopes: Vector3<f64>,
    scale: OutcomeScale,
    is_weighted: bool,
}

impl Noise {
    pub(super) fn new(cases: &[Case], scale: OutcomeScale, is_plain: bool) -> Self {
        let mut noise = Self { slopes: Vector3::x(), scale, is_weighted: false };
        let sizes: Vec<f64> = cases.iter().map(|case| case.row.residual().abs()).collect();
        let wildest = 2.0 * quantile(&sorted(sizes.clone()), 0.995);
        let sizes: Vec<f64> = sizes.iter().map(|size| size.min(wildest)).collect();
        if is_plain || cases.len() < FEWEST_ROWS || wildest <= 0.0 {
            return noise;
        }
        let (typical, mut gram, mut products) = (mean(&sizes), Matrix3::identity() * 1e-6, Vector3::zeros());
        for (case, size) in cases.iter().zip(&sizes) {
            let inputs = noise.inputs(case.row.mean, case.covariates.own_spread);
            gram += inputs * inputs.transpose();
            products += inputs * (size / typical);
        }
        noise.slopes = gram.cholesky().map_or(noise.slopes, |factor| factor.solve(&products));
        let variance = |is_weighted: bool| {
            let weights: Vec<f64> =
                cases.iter().map(|case| Self { is_weighted, ..noise }.precision(case)).collect();
            weights.iter().zip(&sizes).map(|(weight, size)| (weight * size).powi(2)).sum::<f64>()
                / mean(&weights).powi(2)
        };
        Self { is_weighted: variance(true) < WORTHWHILE * variance(false), ..noise }
    }

    fn inputs(&self, mean: f64, scale: f64) -> Vector3<f64> {
        let chance = self.scale.centre + self.scale.spread * mean;
        Vector3::new(
            1.0,
            if self.scale.is_binary() { chance * (1.0 - chance) } else { mean },
            if self.scale.is_binary() { 0.0 } else { scale },
        )
    }

    fn at(&self, mean: f64, scale: f64) -> f64 {
        self.slopes.dot(&self.inputs(mean, scale))
    }

    /// Under an action drawn at random.
    pub(super) fn of_unit(&self, covariates: &Covariates) -> f64 {
        self.at(covariates.mean_at_random, covariates.spread_at_random).clamp(0.0, RELATIVE_NOISE.1)
    }

    /// One over the noise. Its square would be more precise for one effect, but would leave the noisy units' own to
    /// be extrapolated from the quiet ones.
    pub(super) fn precision(&self, case: &Case) -> f64 {
        if self.is_weighted {
            self.at(case.row.mean, case.covariates.own_spread)
                .clamp(RELATIVE_NOISE.0, RELATIVE_NOISE.1)
                .recip()
        } else {
            1.0
        }
    }
}
