//! Least squares with fixed effects, on plain columns of numbers.

use nalgebra::{DMatrix, DVector};

use crate::numeric::{LevelEffects, NormalEquations};

/// A column that the levels leave less of than this share of its squares is theirs, but for rounding.
const ABSORBED: f64 = 1e-12;

/// Some cases, each with its weight and its level in each factor. A factor's levels are numbered from zero.
#[derive(Clone, Copy)]
pub(crate) struct Cases<'a> {
    pub levels: &'a [Vec<u32>],
    pub weights: &'a [f64],
}

impl Cases<'_> {
    /// Takes the levels' effects out of each column, which has a row for each case. One that they absorb becomes zero.
    pub(crate) fn clear(&self, mut columns: DMatrix<f64>) -> DMatrix<f64> {
        let weighted = |case: usize, parts: &mut [f64]| {
            parts
                .iter_mut()
                .enumerate()
                .for_each(|(at, part)| *part = self.weights[case] * columns[(case, at)]);
        };
        let effects = LevelEffects::matching(self.levels, self.weights, columns.ncols(), weighted);
        let squares = |values: &[f64]| values.iter().zip(self.weights).map(|(x, w)| w * x * x).sum::<f64>();
        for (at, values) in columns.as_mut_slice().chunks_mut(self.weights.len()).enumerate() {
            let before = squares(values);
            values.iter_mut().enumerate().for_each(|(case, value)| *value -= effects.effect(case, at));
            if squares(values) <= ABSORBED * before {
                values
                    .iter_mut()
                    .zip(self.weights)
                    .filter(|(_, w)| **w > 0.0)
                    .for_each(|(value, _)| *value = 0.0);
            }
        }
        columns
    }
}

/// A fitted regression. Cases with a weight of zero have residuals too.
pub(crate) struct Absorbed<'a> {
    cases: Cases<'a>,
    /// Without the levels' effects.
    columns: DMatrix<f64>,
    equations: NormalEquations,
    pub slopes: DVector<f64>,
    pub residuals: DVector<f64>,
}

impl<'a> Absorbed<'a> {
    /// Of the last column on the others. None if they overflow.
    pub(crate) fn new(cases: Cases<'a>, columns: DMatrix<f64>) -> Option<Self> {
        let width = columns.ncols() - 1;
        let columns = cases.clear(columns);
        let outcomes = columns.column(width).into_owned();
        let mut columns = columns.remove_column(width);
        let mut weighted = columns.transpose();
        weighted.column_iter_mut().zip(cases.weights).for_each(|(mut case, &weight)| case *= weight);
        let products = &weighted * &columns;
        // A column that only the cases of no weight vary in has no slope.
        (0..width).filter(|&at| products[(at, at)] == 0.0).for_each(|at| columns.column_mut(at).fill(0.0));
        let equations = NormalEquations::new(products)?;
        let sums = DMatrix::from_column_slice(width, 1, (weighted * &outcomes).as_slice());
        let slopes = equations.solve(&sums).column(0).into_owned();
        let residuals = outcomes - &columns * &slopes;
        Some(Self { cases, columns, equations, slopes, residuals })
    }

    /// Its CR1 variance and degrees of freedom, as fixest has them. The cases stand for so many `rows`, and so many
    /// `levels` lie inside no cluster. The variance is NaN if the levels absorb its column.
    pub(crate) fn error_of_first_slope(&self, clusters: &[u32], rows: usize, levels: usize) -> (f64, f64) {
        let pulls = self.pulls_on_slopes(&DVector::from_fn(self.slopes.len(), |at, _| f64::from(at == 0)));
        let mut parts = vec![0.0; clusters.iter().max().map_or(0, |&last| last as usize + 1)];
        for (case, &cluster) in clusters.iter().enumerate() {
            parts[cluster as usize] += self.cases.weights[case] * pulls[case] * self.residuals[case];
        }
        let is_left = Vec::from_iter(self.columns.column_iter().map(|column| column.amax() > 0.0));
        let parameters = (levels + is_left.iter().filter(|&&is_left| is_left).count()) as f64;
        let (rows, count) = (rows as f64, parts.len() as f64);
        let correction = count / (count - 1.0) * (rows - 1.0) / (rows - parameters);
        let variance = correction * parts.iter().map(|part| part * part).sum::<f64>();
        (if is_left[0] { variance } else { f64::NAN }, count - 1.0)
    }

    /// The weight of each case's outcome in a sum of the slopes, over the case's own weight.
    pub(crate) fn pulls_on_slopes(&self, shares: &DVector<f64>) -> DVector<f64> {
        let direction = self.equations.solve(&DMatrix::from_column_slice(shares.len(), 1, shares.as_slice()));
        &self.columns * direction.column(0)
    }

    /// The same in a sum of fitted values, with a share for each case. Their levels must be joined by cases of some weight.
    pub(crate) fn pulls_on_fitted(&self, shares: &DVector<f64>) -> DVector<f64> {
        let Cases { levels, weights } = self.cases;
        // The solver's tolerance is for effects of about one.
        let total: f64 = weights.iter().sum();
        let effects = LevelEffects::matching(levels, weights, 1, |case, part| part[0] = total * shares[case]);
        let of_slopes = self.pulls_on_slopes(&self.columns.tr_mul(shares));
        of_slopes.map_with_location(|case, _, pull| pull + effects.effect(case, 0) / total)
    }
}

/// Whether one fit's residuals are clearly smaller than another's, by Vuong's test. Each group gives its number of
/// cases and its squared residuals under the one and under the other, and has a variance of its own.
pub(crate) fn fits_clearly_better(groups: &[[f64; 3]]) -> bool {
    /// A z-score that chance gives once in forty tables.
    const CLEAR: f64 = 2.0;
    /// Of the usual squared residual. No group counts as fitted more closely than this.
    const CLOSEST: f64 = 0.01;
    let cases: f64 = groups.iter().map(|[count, ..]| count).sum();
    let least = CLOSEST * groups.iter().map(|[_, one, other]| one.min(*other)).sum::<f64>() / cases;
    let gain =
        |&[count, one, other]: &[f64; 3]| count * ((other + least * count) / (one + least * count)).ln();
    let gains = DVector::from_iterator(groups.len(), groups.iter().map(gain));
    gains.sum() > CLEAR * (gains.variance() * groups.len() as f64).sqrt()
}
