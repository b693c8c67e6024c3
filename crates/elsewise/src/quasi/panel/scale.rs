//! Outcomes in which units and periods multiply, as when regions of different sizes share a season.
//!
//! Each cell is divided by its Poisson fit, and the estimators then add as usual. Effects stay in the outcome's units.

use super::layout::{Panel, State};
use crate::estimator::fits_clearly_better;
use crate::numeric::summary::weighted_mean;

const MOST_SWEEPS: usize = 50;
/// The regression that follows is a Newton step, which squares this error.
const SETTLED: f64 = 1e-3;
/// Of the mean outcome. A unit or a period that is all zeros keeps this much of a scale.
const LEAST_SCALE: f64 = 1e-3;

impl Panel {
    /// The same panel over its scales, unless its outcome can be negative or is a share.
    pub(super) fn scaled(&self) -> Option<Self> {
        let controls = || self.cells.iter().filter(|cell| cell.is_control());
        if controls().any(|cell| cell.outcome < 0.0) || controls().all(|cell| cell.observed <= 1.0) {
            return None;
        }
        let usual = weighted_mean(controls().map(|cell| (cell.outcome, cell.weight)));
        let mut of_periods = vec![1.0; self.periods.len()];
        let mut of_units = vec![usual; self.units.len()];
        for _ in 0..MOST_SWEEPS {
            let mut sums = vec![[0.0; 2]; self.periods.len()];
            for (unit, size) in self.units.iter().zip(&mut of_units) {
                let cells = || self.positions(unit, State::Control).map(|at| &self.cells[at]);
                let expected: f64 = cells().map(|cell| of_periods[cell.period as usize]).sum();
                *size = (cells().map(|cell| cell.outcome).sum::<f64>() / expected).max(LEAST_SCALE * usual);
                for cell in cells() {
                    sums[cell.period as usize][0] += unit.weight * cell.outcome;
                    sums[cell.period as usize][1] += unit.weight * *size;
                }
            }
            let next = Vec::from_iter(sums.iter().map(|[seen, expected]| (seen / expected).max(LEAST_SCALE)));
            let is_settled =
                next.iter().zip(&of_periods).all(|(next, last)| (next / last - 1.0).abs() < SETTLED);
            of_periods = next;
            if is_settled {
                break;
            }
        }
        let mut scaled = self.clone();
        for (unit, size) in scaled.units.iter_mut().zip(of_units) {
            unit.weight *= size / usual;
            for cell in &mut scaled.cells[unit.cells.clone()] {
                cell.scale = size * of_periods[cell.period as usize];
                cell.outcome /= cell.scale;
            }
        }
        Some(scaled)
    }

    /// Whether this panel's residuals are clearly smaller than those that it has without its scales.
    pub(super) fn gains_by_its_scales(&self, residuals: &[f64], without: &[f64]) -> bool {
        let of_cluster = |units: std::ops::Range<usize>| {
            let mut sums = [0.0; 3];
            for at in self.units[units].iter().flat_map(|unit| self.positions(unit, State::Control)) {
                sums[0] += 1.0;
                sums[1] += (self.cells[at].scale * residuals[at]).powi(2);
                sums[2] += without[at].powi(2);
            }
            sums
        };
        fits_clearly_better(&Vec::from_iter(
            self.clusters().map(of_cluster).filter(|[count, ..]| *count > 1.0),
        ))
    }
}
