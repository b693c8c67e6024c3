//! Principal components of the numeric evidence, scaled to unit variance.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::Rows;
use crate::numeric::dot;

/// The covariance is estimated from at most this many evenly spaced rows.
const MOST_ROWS: usize = 20_000;
/// A component with this many times the variance of the next is the last to stand out from the noise.
const CLEAR_GAP: f64 = 3.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Whitening {
    /// The input columns that are replaced.
    pub columns: Vec<usize>,
    /// For each component, a weight on each of those columns.
    pub components: Vec<Vec<f32>>,
}

impl Whitening {
    /// With no count, keeps the components above the last clear gap in the first half, if there is one.
    pub(super) fn learn(rows: &Rows, columns: Vec<usize>, count: Option<usize>) -> Option<Self> {
        let stride = rows.len().div_ceil(MOST_ROWS);
        let sample = DMatrix::from_fn(rows.len() / stride, columns.len(), |row, column| {
            f64::from(or_average(rows.row(row * stride)[columns[column]]))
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
        Some(Self { components: order.iter().take(count).map(weights).collect(), columns })
    }

    pub(super) fn project(&self, evidence: &[f32], components: &mut [f32]) {
        let values: Vec<f32> = self.columns.iter().map(|&column| or_average(evidence[column])).collect();
        for (component, weights) in components.iter_mut().zip(&self.components) {
            *component = dot(weights, &values) as f32;
        }
    }
}

fn or_average(standardised: f32) -> f32 {
    if standardised.is_nan() { 0.0 } else { standardised }
}
