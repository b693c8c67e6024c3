//! Taking fixed effects out of every column, by alternating projections.

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};

use super::Key;

const MOST_SWEEPS: usize = 500;
/// The columns are of order one.
const TOLERANCE: f64 = 1e-8;

/// One column of levels.
struct Factor {
    /// The level of each case.
    levels: Vec<usize>,
    /// A column for each level.
    effects: DMatrix<f64>,
}

#[derive(Default)]
pub(crate) struct LevelEffects(Vec<Factor>);

impl LevelEffects {
    /// `keys` has each case's level for each column of levels, and `values` gives a case's columns.
    pub(crate) fn new(keys: &[Vec<Key>], weights: &[f64], values: impl Fn(usize) -> DVector<f64>) -> Self {
        let (mut factors, mut means, mut totals) = (Vec::new(), Vec::new(), Vec::new());
        for keys in keys {
            let mut known = HashMap::new();
            let level = |key: &Key| {
                let next = known.len();
                *known.entry(*key).or_insert(next)
            };
            let levels: Vec<usize> = keys.iter().map(level).collect();
            let (effects, mut total) = (DMatrix::zeros(values(0).len(), known.len()), vec![0.0; known.len()]);
            levels.iter().zip(weights).for_each(|(&level, weight)| total[level] += weight);
            let mut mean = effects.clone();
            for (at, &level) in levels.iter().enumerate() {
                mean.column_mut(level).axpy(weights[at] / total[level], &values(at), 1.0);
            }
            factors.push(Factor { levels, effects });
            means.push(mean);
            totals.push(total);
        }
        for _ in 0..MOST_SWEEPS {
            let mut largest_change = 0.0f64;
            for (one, (means, totals)) in means.iter().zip(&totals).enumerate() {
                let mut effects = means.clone();
                for other in
                    factors.iter().enumerate().filter(|(other, _)| *other != one).map(|(_, other)| other)
                {
                    for ((&level, &of_other), weight) in
                        factors[one].levels.iter().zip(&other.levels).zip(weights)
                    {
                        effects.column_mut(level).axpy(
                            -weight / totals[level],
                            &other.effects.column(of_other),
                            1.0,
                        );
                    }
                }
                largest_change = largest_change.max((&effects - &factors[one].effects).amax());
                factors[one].effects = effects;
            }
            if largest_change < TOLERANCE {
                break;
            }
        }
        Self(factors)
    }

    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|factor| factor.effects.ncols()).sum()
    }

    pub(crate) fn cleared(&self, case: usize, values: DVector<f64>) -> DVector<f64> {
        self.0.iter().fold(values, |values, factor| values - factor.effects.column(factor.levels[case]))
    }
}
