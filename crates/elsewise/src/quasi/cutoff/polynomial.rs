//! Local polynomial regression on one side of a cutoff, with a triangular kernel.

use nalgebra::DMatrix;

use super::sides::{Point, Side, ties};

const HIGHEST_POWER: usize = 4;

pub(super) struct LocalPolynomial<'a> {
    /// Those inside the bandwidth.
    pub points: &'a [Point],
    bandwidth: f64,
    /// Of the weighted products of the powers of the distance, in bandwidths.
    inverse: DMatrix<f64>,
}

impl<'a> LocalPolynomial<'a> {
    /// None if too few distinct values lie inside the bandwidth.
    pub(super) fn new(side: &'a Side, bandwidth: f64, degree: usize) -> Option<Self> {
        let points = side.within(bandwidth);
        ties(points).nth(degree)?;
        let mut moments = [0.0; 2 * HIGHEST_POWER + 1];
        for point in points {
            let along = point.distance / bandwidth;
            let mut term = point.weight * (1.0 - along);
            for moment in &mut moments[..=2 * degree] {
                *moment += term;
                term *= along;
            }
        }
        let inverse = DMatrix::from_fn(degree + 1, degree + 1, |a, b| moments[a + b]).try_inverse()?;
        Some(Self { points, bandwidth, inverse })
    }

    /// The weight of each point in the coefficient of one power of the distance.
    pub(super) fn weights(&self, power: usize) -> Vec<f64> {
        let row = self.inverse.column(power) / self.bandwidth.powi(power as i32);
        let weight = |point: &Point| {
            let along = point.distance / self.bandwidth;
            point.weight * (1.0 - along) * row.iter().rev().fold(0.0, |sum, entry| sum * along + entry)
        };
        self.points.iter().map(weight).collect()
    }

    /// What the fitted polynomial leaves of the values of some first points.
    pub(super) fn residuals(&self, points: &[Point], values: &[f64]) -> Vec<f64> {
        let coefficients =
            Vec::from_iter((0..self.inverse.nrows()).map(|power| weighted_sum(&self.weights(power), values)));
        let fitted = |point: &Point| {
            coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * point.distance + coefficient)
        };
        points.iter().zip(values).map(|(point, value)| value - fitted(point)).collect()
    }
}

/// Over as many values as have weights.
pub(super) fn weighted_sum(weights: &[f64], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}
