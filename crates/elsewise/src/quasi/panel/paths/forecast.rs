//! Forecasting a path from some of its periods, and how far that misses for the controls.

use nalgebra::{DMatrix, DVector};

use super::controls::Controls;
use crate::quasi::panel::roughness::{Excess, Roughness};

/// Beside the largest variance of a period: that of a level which is taken to be free.
const FREE: f64 = 1e4;
/// A control with more leverage is fitted exactly.
const HIGHEST_LEVERAGE: f64 = 0.999;
/// So many placebos settle an interval.
const MOST_PLACEBOS: usize = 1000;

/// This is a ridge regression across the controls, so each one's error without itself needs no refit.
pub(super) struct Forecast<'a> {
    controls: &'a Controls,
    pub known: Vec<usize>,
    /// The controls' paths in those periods.
    pasts: DMatrix<f64>,
    inverse: DMatrix<f64>,
    /// A row for each period, with the weight of each known one.
    pub weights: DMatrix<f64>,
    /// The inverse of the prior's scale in the known periods, over the controls' mean roughness.
    roughness: DMatrix<f64>,
    /// A row for each placebo: its errors, and the same over the spread that was expected of them.
    pub errors: DMatrix<f64>,
    pub standardised: DMatrix<f64>,
}

impl<'a> Forecast<'a> {
    /// With `is_level_free`, a path that is shifted gets a forecast that is shifted as much.
    pub(super) fn new(controls: &'a Controls, known: Vec<usize>, is_level_free: bool) -> Option<Self> {
        let level = if is_level_free { FREE * controls.covariance.diagonal().max() } else { 0.0 };
        let of_known = |whole: &DMatrix<f64>| {
            whole.select_rows(&known).select_columns(&known).add_scalar(level).cholesky()
        };
        let factor = of_known(&controls.covariance)?;
        let weights = factor.solve(&controls.covariance.select_rows(&known).add_scalar(level)).transpose();
        let pasts = controls.paths.select_columns(&known);
        let roughness = of_known(&controls.prior)?.inverse();
        let usual = (&pasts * &roughness).dot(&pasts) / pasts.nrows() as f64;
        let mut found = Self {
            controls,
            inverse: factor.inverse(),
            roughness: roughness / usual.max(f64::MIN_POSITIVE),
            errors: DMatrix::zeros(0, 0),
            standardised: DMatrix::zeros(0, 0),
            known,
            pasts,
            weights,
        };
        found.try_on_controls(is_level_free);
        Some(found)
    }

    fn try_on_controls(&mut self, is_level_free: bool) {
        let Controls { paths, weights, sizes, .. } = self.controls;
        // A lone period with a free level shows nothing of a path's roughness.
        if is_level_free && self.known.len() == 1 {
            self.roughness = DMatrix::zeros(1, 1);
        }
        let taken = Vec::from_iter((0..paths.nrows()).step_by(paths.nrows().div_ceil(MOST_PLACEBOS)));
        self.errors = paths.select_rows(&taken) - self.pasts.select_rows(&taken) * self.weights.transpose();
        self.standardised = self.errors.clone();
        for (row, &path) in taken.iter().enumerate() {
            let past = self.pasts.row(path).transpose();
            let doubt = self.doubt(&past);
            let kept = 1.0 - (weights[path] * doubt).min(HIGHEST_LEVERAGE);
            let spread = (self.variance(&past, sizes[path], Excess::NONE) + doubt / kept).sqrt();
            self.errors.row_mut(row).unscale_mut(kept);
            self.standardised.row_mut(row).unscale_mut(kept * spread);
        }
    }

    /// A path's own, and the mean of that among controls of its size.
    pub(super) fn roughness_of(&self, past: &DVector<f64>, size: f64) -> (Roughness, f64) {
        let own =
            Roughness { mean: past.dot(&(&self.roughness * past)), count: self.known.len() as f64 - 1.0 };
        (own, self.controls.by_size.variance(size))
    }

    /// The variance of a path's own noise, from its past and its size. That of a usual control is about one.
    pub(super) fn variance(&self, past: &DVector<f64>, size: f64, excess: Excess) -> f64 {
        let (own, expected) = self.roughness_of(past, size);
        self.controls.shrinkage.variance(own, excess.factor * expected)
    }

    /// The variance that comes from having learned from few controls, and from none with such a past.
    pub(super) fn doubt(&self, past: &DVector<f64>) -> f64 {
        past.dot(&(&self.inverse * past)).max(0.0) + self.controls.weights.sum().recip()
    }

    /// For each period, how much higher its forecast would be if the path's level were its own for good.
    pub(super) fn shifts(&self, past: &DVector<f64>) -> DVector<f64> {
        let shares = self.inverse.column_sum();
        self.weights.column_sum().map(|kept| (1.0 - kept) * shares.dot(past) / shares.sum())
    }

    /// The weight of each control's later outcomes in the forecast.
    pub(super) fn donors(&self, past: &DVector<f64>) -> DVector<f64> {
        let weights = &self.controls.weights;
        (&self.pasts * (&self.inverse * past)).add_scalar(weights.sum().recip()).component_mul(weights)
    }
}
