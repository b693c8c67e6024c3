//! How a unit's noise hangs together over time: a first-order autoregression, plus noise that is fresh in each period.

use crate::quasi::panel::layout::{Panel, State};

const PERSISTENCES: [f64; 11] = [0.1, 0.2, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.95, 0.98, 0.997];
/// Beside the variance of the autoregression's step.
const NUGGETS: [f64; 5] = [0.0, 0.3, 1.0, 3.0, 10.0];
/// In nats. Fresh noise is a second number to learn, and must earn that.
const COST_OF_A_NUGGET: f64 = 1.0;
/// So many cells settle two numbers.
const MOST_CELLS: usize = 10_000;

#[derive(Debug, Clone, Copy)]
pub(in crate::quasi::panel) struct Noise {
    persistence: f64,
    /// The variance of the fresh noise, where that of the autoregression is one.
    nugget: f64,
}

impl Noise {
    pub(in crate::quasi::panel) const INDEPENDENT: Self = Self { persistence: 0.0, nugget: 0.0 };
    /// All but a random walk, under which only the last period counts.
    pub(in crate::quasi::panel) const WANDERING: Self = Self { persistence: 0.9999, nugget: 0.0 };

    /// The one under which the controls' residuals are likeliest, whatever their units' levels.
    pub(in crate::quasi::panel) fn likeliest(panel: &Panel, residuals: &[f64]) -> Self {
        let units = panel.units.iter().step_by(panel.cells.len().div_ceil(MOST_CELLS));
        let paths = units.map(|unit| {
            let cells = panel.positions(unit, State::Control);
            cells.map(|at| (panel.cells[at].period, unit.weight.sqrt() * residuals[at])).unzip()
        });
        let mut paths: Vec<(Vec<u32>, Vec<f64>)> =
            paths.filter(|path: &(Vec<_>, Vec<_>)| path.0.len() > 1).collect();
        paths.sort_by(|a, b| a.0.cmp(&b.0));
        let loss = |noise: Self| {
            let (mut squares, mut determinants, mut count) = (0.0, 0.0, 0.0);
            let mut pulls = Vec::new();
            for alike in paths.chunk_by(|a, b| a.0 == b.0) {
                let precision = Precision::new(noise, alike[0].0.clone());
                for (_, values) in alike {
                    precision.apply(values, &mut pulls);
                    squares += values.iter().zip(&pulls).map(|(value, pull)| value * pull).sum::<f64>();
                    determinants += precision.log_determinant;
                    count += values.len() as f64 - 1.0;
                }
            }
            0.5 * (count * squares.ln() + determinants) + COST_OF_A_NUGGET * f64::from(noise.nugget > 0.0)
        };
        let of_persistence = |persistence: f64| {
            NUGGETS.map(|nugget| Self { persistence, nugget: nugget * (1.0 - persistence * persistence) })
        };
        let candidates =
            [Self::INDEPENDENT].into_iter().chain(PERSISTENCES.into_iter().flat_map(of_persistence));
        let losses = candidates.map(|noise| (loss(noise), noise)).filter(|(loss, _)| loss.is_finite());
        losses.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Self::INDEPENDENT, |(_, noise)| noise)
    }
}

/// The inverse covariance of a unit's cells in some periods, with its level taken out.
///
/// The autoregression's own inverse K is tridiagonal, and that of the sum is K·(I + nugget·K)⁻¹.
pub(super) struct Precision {
    noise: Noise,
    pub periods: Vec<u32>,
    /// K's diagonal, and the entries that join each period to the one before.
    diagonal: Vec<f64>,
    beside: Vec<f64>,
    /// Those of Gaussian elimination on I + nugget·K.
    pivots: Vec<f64>,
    /// Each cell's share in the unit's level.
    shares: Vec<f64>,
    /// The precision of that level.
    total: f64,
    log_determinant: f64,
}

impl Precision {
    pub(super) fn new(noise: Noise, periods: Vec<u32>) -> Self {
        let count = periods.len();
        let (mut diagonal, mut beside, mut pivots) = (vec![1.0; count], vec![0.0; count], vec![1.0; count]);
        let mut log_determinant = 0.0;
        for at in 1..count {
            let carried = noise.persistence.powi((periods[at] - periods[at - 1]) as i32);
            let fresh = 1.0 - carried * carried;
            diagonal[at] = 1.0 / fresh;
            diagonal[at - 1] += carried * carried / fresh;
            beside[at] = -carried / fresh;
            log_determinant += fresh.ln();
        }
        for at in 0..count {
            let earlier = if at > 0 { (noise.nugget * beside[at]).powi(2) / pivots[at - 1] } else { 0.0 };
            pivots[at] = 1.0 + noise.nugget * diagonal[at] - earlier;
            log_determinant += pivots[at].ln();
        }
        let mut found = Self {
            noise,
            periods,
            diagonal,
            beside,
            pivots,
            shares: Vec::new(),
            total: 0.0,
            log_determinant,
        };
        let mut ones = vec![1.0; count];
        found.invert(&mut ones);
        found.total = ones.iter().sum();
        found.shares = ones.iter().map(|one| one / found.total).collect();
        found.log_determinant += found.total.ln();
        found
    }

    /// Multiplies by the inverse covariance.
    fn invert(&self, values: &mut [f64]) {
        let Self { noise: Noise { nugget, .. }, diagonal, beside, pivots, .. } = self;
        let count = values.len();
        if *nugget > 0.0 {
            (1..count).for_each(|at| values[at] -= nugget * beside[at] / pivots[at - 1] * values[at - 1]);
            for at in (0..count).rev() {
                let later = if at + 1 < count { nugget * beside[at + 1] * values[at + 1] } else { 0.0 };
                values[at] = (values[at] - later) / pivots[at];
            }
        }
        let mut before = 0.0;
        for at in 0..count {
            let later = if at + 1 < count { beside[at + 1] * values[at + 1] } else { 0.0 };
            let own = values[at];
            values[at] = beside[at] * before + diagonal[at] * own + later;
            before = own;
        }
    }

    pub(super) fn level(&self, values: &[f64]) -> f64 {
        self.shares.iter().zip(values).map(|(share, value)| share * value).sum()
    }

    /// Writes its product with some values.
    pub(super) fn apply(&self, values: &[f64], product: &mut Vec<f64>) {
        let level = self.level(values);
        product.clear();
        product.extend(values.iter().map(|value| value - level));
        self.invert(product);
    }

    /// The weight of each cell in the forecast of another period. They sum to one.
    pub(super) fn forecast(&self, period: u32) -> Vec<f64> {
        let carried = |known: &u32| self.noise.persistence.powi(known.abs_diff(period) as i32);
        let mut weights = Vec::new();
        self.apply(&Vec::from_iter(self.periods.iter().map(carried)), &mut weights);
        weights.iter().zip(&self.shares).map(|(weight, share)| weight + share).collect()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::numeric::checks::assert_near;

    #[test]
    fn it_is_the_dense_inverse_under_a_level_that_is_all_but_free() {
        const FREE: f64 = 1e7;
        let periods = vec![0u32, 1, 3, 4, 7];
        let covariance = |a: u32, b: u32| FREE + 0.8f64.powi(a.abs_diff(b) as i32) + 0.4 * f64::from(a == b);
        let dense = DMatrix::from_fn(5, 5, |a, b| covariance(periods[a], periods[b]));
        let inverse = dense.clone().cholesky().unwrap().inverse();
        let precision = Precision::new(Noise { persistence: 0.8, nugget: 0.4 }, periods.clone());

        let values = [0.3, -1.0, 2.0, 0.5, 4.0];
        let mut product = Vec::new();
        precision.apply(&values, &mut product);
        assert!((DVector::from(product) - &inverse * DVector::from_row_slice(&values)).amax() < 1e-6);
        let kriged =
            dense.clone().cholesky().unwrap().solve(&DVector::from_fn(5, |at, _| covariance(periods[at], 5)));
        assert!((DVector::from(precision.forecast(5)) - kriged).amax() < 1e-6);
        assert_near!(precision.log_determinant, (dense.determinant() / FREE).ln(), 1e-5);
    }
}
