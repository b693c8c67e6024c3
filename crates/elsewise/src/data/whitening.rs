//! Principal components of the numeric evidence, scaled to unit variance.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::Rows;
use crate::numeric::summary::{mean, quantile, sorted, standard_deviation};
use crate::numeric::{dot, normal_slices};

/// The covariance is estimated from at most this many evenly spaced rows.
const MOST_ROWS: usize = 20_000;
/// A component with this many times the variance of the next is the last to stand out from the noise.
const CLEAR_GAP: f64 = 3.0;
/// Columns are scaled by a winsorised spread, which leaves a normal one a variance of 1.04.
const VARIANCE_OF_A_LONG_TAIL: f64 = 1.15;
const POINTS_OF_A_CURVE: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Whitening {
    /// The input columns that are replaced.
    pub columns: Vec<usize>,
    /// For each component, a weight on each of those columns.
    pub components: Vec<Vec<f32>>,
    /// For each column, the points of the curve through which it goes first, or none. Format 1 has no curves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    curves: Vec<Vec<(f32, f32)>>,
}

impl Whitening {
    /// With no count, keeps the components above the last clear gap in the first half, if there is one.
    pub(super) fn learn(rows: &Rows, columns: Vec<usize>, count: Option<usize>) -> Option<Self> {
        let stride = rows.len().div_ceil(MOST_ROWS);
        let sampled = |column: usize| (0..rows.len() / stride).map(move |row| rows.row(row * stride)[column]);
        let curves: Vec<_> = columns.iter().map(|&column| curve(sampled(column))).collect();
        let sample = DMatrix::from_fn(rows.len() / stride, columns.len(), |row, column| {
            f64::from(along(&curves[column], rows.row(row * stride)[columns[column]]))
        });
        let eigen = (sample.transpose() * &sample / sample.nrows() as f64).symmetric_eigen();
        let mut order: Vec<usize> =
            (0..columns.len()).filter(|&axis| eigen.eigenvalues[axis] > 1e-6).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let is_gap =
            |&kept: &usize| eigen.eigenvalues[order[kept - 1]] >= CLEAR_GAP * eigen.eigenvalues[order[kept]];
        let count = count.or_else(|| (1..order.len().div_ceil(2)).rev().find(is_gap))?;
        let weights = |&axis: &usize| {
            eigen
                .eigenvectors
                .column(axis)
                .iter()
                .map(|entry| (entry / eigen.eigenvalues[axis].sqrt()) as f32)
                .collect()
        };
        Some(Self { components: order.iter().take(count).map(weights).collect(), columns, curves })
    }

    pub(super) fn project(&self, evidence: &[f32], components: &mut [f32]) {
        let curves = self.curves.iter().map(Vec::as_slice).chain(std::iter::repeat(&[][..]));
        let values: Vec<f32> =
            self.columns.iter().zip(curves).map(|(&column, curve)| along(curve, evidence[column])).collect();
        for (component, weights) in components.iter_mut().zip(&self.components) {
            *component = dot(weights, &values) as f32;
        }
    }
}

/// A long-tailed column would make a component of its few largest cells. Its curve gives it normal scores, with a
/// mean of zero and a variance of one.
fn curve(values: impl Iterator<Item = f32>) -> Vec<(f32, f32)> {
    let values = sorted(values.filter(|value| !value.is_nan()).map(f64::from).collect());
    if values.is_empty() || standard_deviation(&values).powi(2) < VARIANCE_OF_A_LONG_TAIL {
        return Vec::new();
    }
    let at_slice = |(slice, score): (usize, f64)| {
        (quantile(&values, (slice as f64 + 0.5) / POINTS_OF_A_CURVE as f64) as f32, score)
    };
    let points: Vec<(f32, f64)> = normal_slices(POINTS_OF_A_CURVE).enumerate().map(at_slice).collect();
    let tied =
        |run: &[(f32, f64)]| (run[0].0, mean(&run.iter().map(|point| point.1).collect::<Vec<_>>()) as f32);
    let mut curve: Vec<(f32, f32)> = points.chunk_by(|a, b| a.0 == b.0).map(tied).collect();
    if let [(only, _)] = curve[..] {
        // Nearly all cells are the same, and what is left to tell is on which side the others lie.
        curve = vec![(only - 1.0, -1.0), (only, 0.0), (only + 1.0, 1.0)];
    }
    let scores: Vec<f64> = values.iter().map(|&value| along(&curve, value as f32).into()).collect();
    let (centre, spread) = (mean(&scores) as f32, standard_deviation(&scores).max(1e-6) as f32);
    curve.into_iter().map(|(value, score)| (value, (score - centre) / spread)).collect()
}

/// A curve is flat beyond its ends. A blank is the average.
fn along(curve: &[(f32, f32)], value: f32) -> f32 {
    let above = curve.partition_point(|point| point.0 < value);
    match (curve.get(above.wrapping_sub(1)), curve.get(above)) {
        _ if value.is_nan() => 0.0,
        (Some(low), Some(high)) => low.1 + (high.1 - low.1) * (value - low.0) / (high.0 - low.0),
        (Some(end), None) | (None, Some(end)) => end.1,
        (None, None) => value,
    }
}
