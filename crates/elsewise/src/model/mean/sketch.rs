//! A few cells of the actions that stand for all.
//!
//! Each cell costs a pass through the networks for every unit that is asked about. But the units' curves over the
//! cells differ in only a few ways, so the means at a few cells tell the others.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

/// How far a cell's mean may typically be missed, in scales of the outcome.
const LARGEST_MISS: f64 = 0.05;
/// So many units show how the curves differ.
const MOST_UNITS: usize = 2000;
/// With fewer, a sketch might only have memorised them.
const UNITS_A_PROBE: usize = 40;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Sketch {
    /// The cells that are asked about.
    pub probes: Vec<usize>,
    /// For each cell, a constant and then the weight of each probe.
    lines: Vec<Vec<f64>>,
}

impl Sketch {
    /// From each unit's means at all cells. None if it would save nothing.
    pub(super) fn fit(curves: &[&[f64]], scale: f64) -> Option<Self> {
        let taken = Vec::from_iter(curves.iter().step_by(curves.len().div_ceil(MOST_UNITS).max(1)));
        let cells = taken.first()?.len();
        let mut centred = DMatrix::from_fn(cells, taken.len(), |cell, unit| taken[unit][cell]);
        let centres = centred.column_mean();
        centred.column_iter_mut().for_each(|mut curve| curve -= &centres);
        // The covariance of what the probes leave. Each next probe is the cell that they miss most.
        let mut left = &centred * centred.transpose() / taken.len() as f64;
        let mut weights = DMatrix::<f64>::zeros(cells, cells);
        let mut probes = Vec::new();
        loop {
            let (worst, variance) = left.diagonal().argmax();
            if variance <= (LARGEST_MISS * scale).powi(2) {
                break;
            }
            probes.push(worst);
            if variance.is_nan() || probes.len() + 1 >= cells || UNITS_A_PROBE * probes.len() > taken.len() {
                return None;
            }
            let slopes = left.column(worst) / variance;
            let mut news: DVector<f64> = -weights.row(worst).transpose();
            news[worst] += 1.0;
            weights.ger(1.0, &slopes, &news, 1.0);
            left.ger(-variance, &slopes, &slopes, 1.0);
        }
        let constants = &centres - &weights * &centres;
        let line = |cell: usize| {
            let of_probes = probes.iter().map(|&probe| weights[(cell, probe)]);
            [constants[cell]].into_iter().chain(of_probes).collect()
        };
        Some(Self { lines: (0..cells).map(line).collect(), probes })
    }

    /// The means at all cells, from those at the probes.
    pub(super) fn completed(&self, probed: &[f64]) -> Vec<f64> {
        let mean = |line: &Vec<f64>| line[0] + line[1..].iter().zip(probed).map(|(a, b)| a * b).sum::<f64>();
        self.lines.iter().map(mean).collect()
    }

    /// Whether it can answer, as it may come from a file.
    pub(super) fn is_sound(&self, cells: usize) -> bool {
        self.lines.len() == cells
            && self.probes.iter().all(|&probe| probe < cells)
            && self.lines.iter().all(|line| line.len() == 1 + self.probes.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Key;

    fn sketch_of(curves: &[Vec<f64>]) -> Option<Sketch> {
        Sketch::fit(&Vec::from_iter(curves.iter().map(Vec::as_slice)), 1.0)
    }

    #[test]
    fn curves_that_differ_in_level_and_height_need_two_cells_and_random_ones_need_all() {
        let stream = &mut Key(4).stream();
        let curve = |level: f64, height: f64| {
            Vec::from_iter((0..8).map(f64::from).map(|dose| level + dose + height * dose.sin()))
        };
        let curves = Vec::from_iter((0..300).map(|_| curve(stream.normal(), stream.normal())));
        let (sketch, new) = (sketch_of(&curves).unwrap(), curve(7.0, -4.0));
        let completed = sketch.completed(&Vec::from_iter(sketch.probes.iter().map(|&probe| new[probe])));
        assert_eq!(sketch.probes.len(), 2);
        assert!(completed.iter().zip(&new).all(|(found, true_mean)| (found - true_mean).abs() < 1e-9));

        let random = Vec::from_iter((0..1000).map(|_| Vec::from_iter((0..8).map(|_| stream.normal()))));
        assert!(sketch_of(&random).is_none());
    }
}
