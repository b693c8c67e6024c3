//! Taking fixed effects out of every column, by conjugate gradients on their normal equations.
//!
//! Alternating projections would crawl where few rows join the levels, as in a panel of workers and firms.

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};

use super::Key;

/// The mean that may be left in a level, beside the largest that was there or else one. A chain of levels adds such
/// errors up.
const TOLERANCE: f64 = 1e-11;
/// Exact arithmetic would end within one step for each level. Rounding delays that.
const STEPS_A_LEVEL: usize = 10;

#[derive(Default)]
pub(crate) struct LevelEffects {
    /// For each column of levels, the level of each case. All levels are numbered together.
    levels: Vec<Vec<u32>>,
    /// A column for each level.
    effects: DMatrix<f64>,
}

/// Each key's number, from zero on in the order in which they first come.
pub(crate) fn numbered(keys: impl IntoIterator<Item = Key>) -> Vec<u32> {
    let mut known = HashMap::new();
    let number = |key: Key| {
        let next = known.len() as u32;
        *known.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// For each column of the table, the sum of two matrices' products over the levels.
fn inner(one: &DMatrix<f64>, other: &DMatrix<f64>) -> DVector<f64> {
    one.component_mul(other).column_sum()
}

/// Zero for a column that is done.
fn quotient(above: &DVector<f64>, below: &DVector<f64>) -> DVector<f64> {
    above.zip_map(below, |above, below| if below > 0.0 { above / below } else { 0.0 })
}

fn scaled(matrix: &DMatrix<f64>, of_rows: &DVector<f64>) -> DMatrix<f64> {
    matrix.map_with_location(|row, _, value| of_rows[row] * value)
}

impl LevelEffects {
    /// `keys` has each case's level for each column of levels, and `values` gives a case's columns.
    pub(crate) fn new(keys: &[Vec<Key>], weights: &[f64], values: impl Fn(usize) -> DVector<f64>) -> Self {
        if keys.is_empty() || weights.is_empty() {
            return Self::default();
        }
        let levels = Vec::from_iter(keys.iter().map(|keys| numbered(keys.iter().copied())));
        let weighted =
            |case: usize, parts: &mut [f64]| parts.copy_from_slice((weights[case] * values(case)).as_slice());
        Self::matching(&levels, weights, values(0).len(), weighted)
    }

    /// The effects whose weighted sum in each level is that of its cases' `parts`, of which each writes `width`.
    /// Each factor's levels are numbered from zero.
    pub(crate) fn matching(
        levels: &[Vec<u32>],
        weights: &[f64],
        width: usize,
        parts: impl Fn(usize, &mut [f64]),
    ) -> Self {
        let mut count = 0;
        let mut numbered_on = |own: &Vec<u32>| {
            let first = count;
            count += own.iter().max().map_or(0, |last| last + 1);
            own.iter().map(|level| first + level).collect()
        };
        let levels = Vec::from_iter(levels.iter().map(&mut numbered_on));
        let mut found = Self { levels, effects: DMatrix::zeros(width, count as usize) };
        let mut totals = vec![0.0; count as usize];
        let mut residual = found.effects.clone();
        let mut own = vec![0.0; width];
        for (case, &weight) in weights.iter().enumerate() {
            found.levels.iter().for_each(|levels| totals[levels[case] as usize] += weight);
            parts(case, &mut own);
            found.add_to_levels(residual.as_mut_slice(), case, 1.0, &own);
        }
        found.solve(residual, weights, &totals);
        found
    }

    fn add_to_levels(&self, sums: &mut [f64], case: usize, weight: f64, values: &[f64]) {
        for levels in &self.levels {
            let sums = &mut sums[levels[case] as usize * values.len()..];
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
    }

    /// Each level's weighted sum of what some effects give its cases.
    fn sums_of(&self, effects: &DMatrix<f64>, weights: &[f64]) -> DMatrix<f64> {
        let mut sums = DMatrix::zeros(effects.nrows(), effects.ncols());
        let mut fitted = vec![0.0; effects.nrows()];
        for (case, &weight) in weights.iter().enumerate() {
            for (column, fitted) in fitted.iter_mut().enumerate() {
                *fitted = self.given(effects, case, column);
            }
            self.add_to_levels(sums.as_mut_slice(), case, weight, &fitted);
        }
        sums
    }

    fn given(&self, effects: &DMatrix<f64>, case: usize, column: usize) -> f64 {
        let (all, width) = (effects.as_slice(), effects.nrows());
        self.levels.iter().map(|levels| all[levels[case] as usize * width + column]).sum()
    }

    /// The sum of a case's effects in one column.
    pub(crate) fn effect(&self, case: usize, column: usize) -> f64 {
        self.given(&self.effects, case, column)
    }

    /// `residual` holds each level's weighted sums, and `totals` its weight, which is the preconditioner.
    fn solve(&mut self, mut residual: DMatrix<f64>, weights: &[f64], totals: &[f64]) {
        let means_of = |sums: &DMatrix<f64>| {
            sums.map_with_location(
                |_, level, sum| if totals[level] > 0.0 { sum / totals[level] } else { 0.0 },
            )
        };
        let tolerances =
            Vec::from_iter(means_of(&residual).row_iter().map(|means| TOLERANCE * means.amax().max(1.0)));
        let mut direction = DMatrix::zeros(residual.nrows(), residual.ncols());
        let mut earlier_size = DVector::zeros(residual.nrows());
        for _ in 0..STEPS_A_LEVEL * totals.len() {
            let mut means = means_of(&residual);
            // The equations are singular, so a column that went on would chase its rounding without bound.
            let done =
                means.row_iter_mut().zip(&tolerances).filter(|(means, tolerance)| means.amax() < **tolerance);
            done.for_each(|(mut means, _)| means.fill(0.0));
            let size = inner(&residual, &means);
            if !size.iter().any(|&size| size > 0.0) {
                return;
            }
            direction = means + scaled(&direction, &quotient(&size, &earlier_size));
            let moved = self.sums_of(&direction, weights);
            let step = quotient(&size, &inner(&direction, &moved));
            self.effects += scaled(&direction, &step);
            residual -= scaled(&moved, &step);
            earlier_size = size;
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.effects.ncols()
    }

    pub(crate) fn cleared(&self, case: usize, values: DVector<f64>) -> DVector<f64> {
        self.levels.iter().fold(values, |values, levels| values - self.effects.column(levels[case] as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_that_are_joined_only_in_a_long_chain_are_taken_out_whole() {
        // Each worker has two rows at one firm, and two at the next.
        let cases = 0..2000u64;
        let workers = Vec::from_iter(cases.clone().map(|case| Key(case / 4)));
        let firms = Vec::from_iter(cases.clone().map(|case| Key((case + 2) / 4)));
        let weights = Vec::from_iter(cases.map(|case| 1.0 + (case / 2 % 7) as f64));
        let noise = |case: usize| if case.is_multiple_of(2) { 1.0 } else { -1.0 };
        let of_levels = |case: usize| (workers[case].0 as f64).sin() + firms[case].0 as f64 / 100.0;
        let values =
            |case: usize| DVector::from(vec![of_levels(case) + noise(case), 1.0, 1e3 * of_levels(case)]);
        let effects = LevelEffects::new(&[workers.clone(), firms.clone()], &weights, values);
        for case in 0..2000 {
            let left = effects.cleared(case, values(case)) - DVector::from(vec![noise(case), 0.0, 0.0]);
            assert!(left[0].abs().max(left[1].abs()) < 1e-7 && left[2].abs() < 1e-4, "{case}: {left}");
        }
    }
}
