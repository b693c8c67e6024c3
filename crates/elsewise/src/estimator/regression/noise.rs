//! How noisy each row's outcome is. Quiet rows count more, and the effect may be proportional to the noise.

use nalgebra::{Matrix3, Vector3};

use super::case::Case;
use crate::distribution::OutcomeScale;
use crate::nuisance::Covariates;
use crate::numeric::summary::{mean, quantile, sorted};

/// With fewer, all rows are taken to be equally noisy.
const FEWEST_ROWS: usize = 100;
/// The least and the greatest noise, relative to its mean. They bound every weight.
const LEAST_NOISE: f64 = 0.25;
const GREATEST_NOISE: f64 = 12.0;
/// A residual counts as at most so many times this quantile of their sizes, so that an outlier cannot decide the line.
const WILDEST_MULTIPLE: f64 = 2.0;
const WILDEST_QUANTILE: f64 = 0.995;
/// Keeps the line defined where one of its inputs is constant.
const RIDGE: f64 = 1e-6;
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
        let wildest = WILDEST_MULTIPLE * quantile(&sorted(sizes.clone()), WILDEST_QUANTILE);
        let sizes: Vec<f64> = sizes.iter().map(|size| size.min(wildest)).collect();
        if is_plain || cases.len() < FEWEST_ROWS || wildest <= 0.0 {
            return noise;
        }
        noise.slopes = noise.line(cases, &sizes).unwrap_or(noise.slopes);
        let weighted = Self { is_weighted: true, ..noise };
        let is_worthwhile = weighted.variance(cases, &sizes) < WORTHWHILE * noise.variance(cases, &sizes);
        if is_worthwhile { weighted } else { noise }
    }

    /// The slopes of the residuals' relative sizes, by least squares.
    fn line(&self, cases: &[Case], sizes: &[f64]) -> Option<Vector3<f64>> {
        let typical = mean(sizes);
        let mut gram = Matrix3::identity() * RIDGE;
        let mut products = Vector3::zeros();
        for (case, size) in cases.iter().zip(sizes) {
            let inputs = self.inputs(case.row.mean, case.covariates.own_spread);
            gram += inputs * inputs.transpose();
            products += inputs * (size / typical);
        }
        Some(gram.cholesky()?.solve(&products))
    }

    /// That of a mean under these weights, up to a factor.
    fn variance(&self, cases: &[Case], sizes: &[f64]) -> f64 {
        let weights = Vec::from_iter(cases.iter().map(|case| self.precision(case)));
        let squares: f64 = weights.iter().zip(sizes).map(|(weight, size)| (weight * size).powi(2)).sum();
        squares / mean(&weights).powi(2)
    }

    fn inputs(&self, mean: f64, scale: f64) -> Vector3<f64> {
        if !self.scale.is_binary() {
            return Vector3::new(1.0, mean, scale);
        }
        let chance = self.scale.centre + self.scale.spread * mean;
        Vector3::new(1.0, chance * (1.0 - chance), 0.0)
    }

    fn at(&self, mean: f64, scale: f64) -> f64 {
        self.slopes.dot(&self.inputs(mean, scale))
    }

    /// Under an action drawn at random.
    pub(super) fn of_unit(&self, covariates: &Covariates) -> f64 {
        self.at(covariates.mean_at_random, covariates.spread_at_random).clamp(0.0, GREATEST_NOISE)
    }

    /// One over the noise. Its square would be more precise for one effect, but would leave the noisy units' own to
    /// be extrapolated from the quiet ones.
    pub(super) fn precision(&self, case: &Case) -> f64 {
        if !self.is_weighted {
            return 1.0;
        }
        let noise = self.at(case.row.mean, case.covariates.own_spread);
        noise.clamp(LEAST_NOISE, GREATEST_NOISE).recip()
    }
}
