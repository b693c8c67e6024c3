//! What the control paths teach: their mean, their covariance over periods, and how much each counts.

use nalgebra::{DMatrix, DVector};

use super::prior::Prior;
use super::series::{Paths, Series};
use crate::numeric::summary::{correlation, mean, standard_deviation};
use crate::quasi::panel::roughness::{Roughness, Shrinkage};

/// The prior learns from so many periods around the first start. Its cost grows with their cube.
const MOST_PERIODS_OF_THE_PRIOR: usize = 90;
/// A control counts for at most so many times a usual one.
const HEAVIEST: f64 = 10.0;

pub(super) struct Controls {
    /// A row for each, about their weighted mean and in `unit`s.
    pub paths: DMatrix<f64>,
    pub weights: DVector<f64>,
    pub sizes: Vec<f64>,
    centre: DVector<f64>,
    /// The size of a usual step.
    pub unit: f64,
    pub prior: DMatrix<f64>,
    /// That plus the weighted scatter.
    pub covariance: DMatrix<f64>,
    /// The share of a path's variance that goes with the inverse of its size.
    pub by_size: BySize,
    pub shrinkage: Shrinkage,
}

/// A path of few records or of a small unit is rougher by their noise (Ferman and Pinto, 2019).
#[derive(Clone, Copy)]
pub(super) struct BySize {
    share: f64,
    mean_inverse: f64,
}

impl BySize {
    fn new(sizes: &[f64], roughness: &[f64]) -> Self {
        let inverses = Vec::from_iter(sizes.iter().map(|size| size.recip()));
        let slope =
            correlation(&inverses, roughness) * standard_deviation(roughness) / standard_deviation(&inverses);
        let share = slope * mean(&inverses) / mean(roughness);
        let varies = standard_deviation(&inverses) > 1e-6 * mean(&inverses);
        Self {
            share: if varies && share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 },
            mean_inverse: mean(&inverses),
        }
    }

    /// Over the mean of the controls.
    pub(super) fn variance(self, size: f64) -> f64 {
        1.0 - self.share + self.share / size / self.mean_inverse
    }
}

fn about_their_mean(raw: &DMatrix<f64>, weights: &DVector<f64>) -> (DVector<f64>, DMatrix<f64>) {
    let centre = raw.tr_mul(weights) / weights.sum();
    let paths = raw.map_with_location(|_, period, value| value - centre[period]);
    (centre, paths)
}

fn scatter(paths: &DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    paths.transpose() * paths.map_with_location(|path, _, value| weights[path] * value)
}

impl Controls {
    /// None if their numbers overflow.
    pub(super) fn new(Paths { controls, treated }: &Paths) -> Option<Self> {
        let (count, periods) = (controls.len(), controls[0].values.len());
        let raw = DMatrix::from_fn(count, periods, |path, period| controls[path].values[period]);
        let even = DVector::repeat(count, 1.0);
        let (_, paths) = about_their_mean(&raw, &even);
        let steps = paths.columns(1, periods - 1) - paths.columns(0, periods - 1);
        // Controls that move exactly alike still need a unit.
        let unit = steps.variance().sqrt().max(1e-7 * raw.amax()).max(f64::MIN_POSITIVE.sqrt());
        let (raw, paths) = (raw / unit, paths / unit);

        let start = treated.iter().map(|series| series.start).min()?;
        let end = periods.min((start + MOST_PERIODS_OF_THE_PRIOR / 3).max(MOST_PERIODS_OF_THE_PRIOR));
        let mut prior = Prior::new(periods, end.saturating_sub(MOST_PERIODS_OF_THE_PRIOR)..end);
        prior.fit(&scatter(&paths, &even), count as f64 - 1.0);

        let whitened = prior.scale().cholesky()?.l().solve_lower_triangular(&paths.transpose())?;
        let squares = Vec::from_iter(whitened.column_iter().map(|path| path.norm_squared()));
        let sizes = Vec::from_iter(controls.iter().map(|series| series.size));
        let by_size = BySize::new(&sizes, &squares);
        let usual = mean(&squares).max(f64::MIN_POSITIVE);
        let roughness = |path: usize| Roughness {
            mean: squares[path] / usual / by_size.variance(sizes[path]),
            count: periods as f64,
        };
        let shrinkage = Shrinkage::of(&Vec::from_iter((0..count).map(roughness)));
        let variance = |path: usize| shrinkage.variance(roughness(path), 1.0) * by_size.variance(sizes[path]);
        let weights = DVector::from_fn(count, |path, _| variance(path).recip().min(HEAVIEST));

        let (centre, paths) = about_their_mean(&raw, &weights);
        let scatter = scatter(&paths, &weights);
        prior.fit(&scatter, count as f64 - 1.0);
        let prior = prior.scale();
        Some(Self {
            covariance: &prior + scatter,
            paths,
            weights,
            sizes,
            centre,
            unit,
            prior,
            by_size,
            shrinkage,
        })
    }

    /// A series' values in some periods, as the controls' paths have theirs.
    pub(super) fn path_of(&self, series: &Series, periods: &[usize]) -> DVector<f64> {
        DVector::from_iterator(
            periods.len(),
            periods.iter().map(|&period| self.standardised(series.values[period], period)),
        )
    }

    pub(super) fn standardised(&self, value: f64, period: usize) -> f64 {
        value / self.unit - self.centre[period]
    }
}
