//! The prior of the covariance over periods: a level, a trend, waves, noise and drifting slopes, each with a weight.
//!
//! The marginal likelihood of the controls sets those weights, and how much the prior counts beside the controls.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use statrs::function::gamma::{digamma, ln_gamma};

use crate::numeric::minimise;

const PERSISTENCES_OF_NOISE: [f64; 3] = [0.0, 0.5, 0.8];
const PERSISTENCES_OF_STEPS: [f64; 4] = [0.0, 0.5, 0.8, 0.95];
/// In periods.
const WAVE: f64 = 5.0;
/// A level and a trend are usually far larger than a step.
const SIZE_OF_A_LINE: f64 = 100.0;
/// The logarithm of the prior's weight in controls, and of each part's size, are drawn gently to these.
const USUAL_WEIGHT: f64 = 3.0;
const USUAL_SIZE: f64 = -2.0;
const SPREAD_OF_THE_WEIGHT: f64 = 2.0;
const SPREAD_OF_A_SIZE: f64 = 4.0;
/// In nats.
const TOLERANCE: f64 = 5e-3;

/// Each is a covariance over so many periods.
fn kernels(periods: usize) -> Vec<DMatrix<f64>> {
    let of_lags =
        |value: &dyn Fn(i32) -> f64| DMatrix::from_fn(periods, periods, |a, b| value(a.abs_diff(b) as i32));
    let centred =
        DVector::from_fn(periods, |period, _| (period as f64 - 0.5 * (periods - 1) as f64) / periods as f64);
    // Sums each column up to each period, about its mean, and turns the matrix over.
    let summed = |mut steps: DMatrix<f64>| {
        for mut column in steps.column_iter_mut() {
            (1..periods).for_each(|period| column[period] += column[period - 1]);
            column.add_scalar_mut(-column.mean());
        }
        steps.transpose()
    };
    let mut all = vec![of_lags(&|_| SIZE_OF_A_LINE), &centred * centred.transpose() * SIZE_OF_A_LINE];
    all.push(of_lags(&|lag| (-0.5 * (f64::from(lag) / WAVE).powi(2)).exp()));
    all.extend(PERSISTENCES_OF_NOISE.map(|persistence| of_lags(&|lag| persistence.powi(lag))));
    all.extend(
        PERSISTENCES_OF_STEPS
            .map(|persistence| summed(summed(of_lags(&|lag| persistence.powi(lag) * (1.0 - persistence))))),
    );
    all
}

pub(super) struct Prior {
    kernels: Vec<DMatrix<f64>>,
    /// The periods that it learns from, and the kernels in those.
    window: Range<usize>,
    /// Of its weight, and then of each kernel's size.
    logarithms: DVector<f64>,
}

fn mixed(kernels: &[DMatrix<f64>], logarithms: &DVector<f64>) -> DMatrix<f64> {
    let mut sum = DMatrix::zeros(kernels[0].nrows(), kernels[0].ncols());
    for (kernel, size) in kernels.iter().zip(logarithms.iter().skip(1)) {
        let factor = (logarithms[0] + size).exp();
        sum.zip_apply(kernel, |sum, entry| *sum += factor * entry);
    }
    sum
}

impl Prior {
    pub(super) fn new(periods: usize, window: Range<usize>) -> Self {
        let kernels = kernels(periods);
        let logarithms =
            DVector::from_fn(1 + kernels.len(), |at, _| if at == 0 { USUAL_WEIGHT } else { USUAL_SIZE });
        Self { kernels, window, logarithms }
    }

    /// The scale of the inverse-Wishart law, which is added to the controls' scatter.
    pub(super) fn scale(&self) -> DMatrix<f64> {
        mixed(&self.kernels, &self.logarithms)
    }

    /// Makes the scatter of so many paths likeliest.
    pub(super) fn fit(&mut self, scatter: &DMatrix<f64>, paths: f64) {
        let (first, periods) = (self.window.start, self.window.len());
        let inside = |whole: &DMatrix<f64>| whole.view((first, first), (periods, periods)).into_owned();
        let (kernels, scatter) = (Vec::from_iter(self.kernels.iter().map(inside)), inside(scatter));
        let loss = |logarithms: &DVector<f64>| {
            let weight = logarithms[0].exp();
            let freedom = weight + periods as f64 - 1.0;
            let scale = mixed(&kernels, logarithms);
            let (after, before) = ((&scale + &scatter).cholesky()?, scale.cholesky()?);
            let halves = || (0..periods).map(|rank| 0.5 * (weight + rank as f64));
            let value = halves().map(|half| ln_gamma(half + 0.5 * paths) - ln_gamma(half)).sum::<f64>()
                + 0.5 * (freedom * before.ln_determinant() - (freedom + paths) * after.ln_determinant());

            let by_scale = (before.inverse() * freedom - after.inverse() * (freedom + paths)) * 0.5;
            let by_size = |at: usize| {
                if at == 0 {
                    0.0
                } else {
                    (logarithms[0] + logarithms[at]).exp() * by_scale.dot(&kernels[at - 1])
                }
            };
            let mut gradient = DVector::from_fn(logarithms.len(), |at, _| by_size(at));
            let by_freedom = halves().map(|half| digamma(half + 0.5 * paths) - digamma(half)).sum::<f64>();
            gradient[0] = gradient.sum()
                + 0.5 * weight * (by_freedom + before.ln_determinant() - after.ln_determinant());

            let (usual, spread) = (
                |at| if at == 0 { USUAL_WEIGHT } else { USUAL_SIZE },
                |at| if at == 0 { SPREAD_OF_THE_WEIGHT } else { SPREAD_OF_A_SIZE },
            );
            let strays =
                logarithms.map_with_location(|at, _, logarithm| (logarithm - usual(at)) / spread(at));
            let pulls = strays.map_with_location(|at, _, stray| stray / spread(at));
            Some((0.5 * strays.norm_squared() - value, pulls - gradient)).filter(|(loss, _)| loss.is_finite())
        };
        self.logarithms = minimise(loss, self.logarithms.clone(), TOLERANCE);
    }
}
