//! Weights for learners, from their held-out predictions.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use statrs::function::gamma::ln_gamma;

use crate::numeric::summary::softmax;

/// Weights are multiples of one over this, before they are averaged.
const PARTS: usize = 12;

/// Something that is fitted without each fold for that fold's rows, and on all folds for new rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PerFold<T> {
    of_folds: Vec<T>,
    pub overall: T,
}

impl<T> PerFold<T> {
    pub(crate) fn get(&self, fold: Option<u8>) -> &T {
        fold.and_then(|fold| self.of_folds.get(usize::from(fold))).unwrap_or(&self.overall)
    }

    pub(crate) fn map<U>(&self, change: impl Fn(&T) -> U) -> PerFold<U> {
        PerFold { of_folds: self.of_folds.iter().map(&change).collect(), overall: change(&self.overall) }
    }

    pub(crate) fn all(&self, holds: impl Fn(&T) -> bool) -> bool {
        self.of_folds.iter().chain([&self.overall]).all(holds)
    }
}

/// The weighted sums of products of some columns: all that least squares needs of them.
#[derive(Clone)]
pub(crate) struct Moments(pub DMatrix<f64>);

impl Moments {
    /// `row` writes a row's `width` values, and gives its weight.
    pub(crate) fn per_fold(
        folds: &[Option<u8>],
        width: usize,
        row: impl Fn(usize, &mut Vec<f64>) -> f64,
    ) -> PerFold<Self> {
        let count = folds.iter().flatten().max().map_or(0, |&last| usize::from(last) + 1);
        let (mut sums, mut values) = (vec![DMatrix::zeros(width, width); count], Vec::new());
        for (at, fold) in folds.iter().enumerate().filter_map(|(at, fold)| Some((at, usize::from((*fold)?))))
        {
            values.clear();
            let weight = row(at, &mut values);
            let values = DVector::from_column_slice(&values);
            sums[fold].ger(weight, &values, &values, 1.0);
        }
        let without = |left_out: usize| {
            let others = sums.iter().enumerate().filter(|(fold, _)| *fold != left_out);
            Self(others.fold(DMatrix::zeros(width, width), |total, (_, sum)| total + sum))
        };
        PerFold { of_folds: (0..count).map(without).collect(), overall: without(count) }
    }

    /// Regresses each later column on the first `count`, which may be collinear. Gives the coefficients, with a
    /// column for each regression, the moments of what is left, and the rank.
    pub(crate) fn regress_on_first(&self, count: usize) -> (DMatrix<f64>, Self, usize) {
        let later = self.0.nrows() - count;
        let eigen = self.0.view((0, 0), (count, count)).into_owned().symmetric_eigen();
        let least = 1e-9 * eigen.eigenvalues.max().max(1e-9);
        let inverses = eigen.eigenvalues.map(|value| if value > least { 1.0 / value } else { 0.0 });
        let products = self.0.view((0, count), (count, later)).into_owned();
        let coefficients = &eigen.eigenvectors
            * DMatrix::from_diagonal(&inverses)
            * eigen.eigenvectors.transpose()
            * &products;
        let left =
            self.0.view((count, count), (later, later)).into_owned() - products.transpose() * &coefficients;
        (coefficients, Self(left), inverses.iter().filter(|&&inverse| inverse > 0.0).count())
    }
}

/// The posterior mean of weights that are not negative and sum to at most one, by which the last column of
/// `moments` is regressed on the others. `noise` is the variance of a residual of weight one.
///
/// The prior is Dirichlet, with one of `concentrations` for each weight and the last for what they leave of one.
/// Concentrations below one favour a single learner, and zero rules a learner out. Unlike least squares, this does
/// not chase a few rows, and unlike a choice it does not jump.
pub(crate) fn blend(moments: &Moments, noise: f64, concentrations: &[f64]) -> Vec<f64> {
    blend_or_none(moments, noise, concentrations, 0.0)
}

/// The same, with prior odds that all the weights are zero.
pub(crate) fn blend_or_none(
    Moments(moments): &Moments,
    noise: f64,
    concentrations: &[f64],
    odds_of_none: f64,
) -> Vec<f64> {
    let count = concentrations.len() - 1;
    let mut splits: Vec<Vec<usize>> = vec![Vec::new()];
    for &concentration in &concentrations[..count] {
        let extended = |split: Vec<usize>| {
            let most = if concentration > 0.0 { PARTS - split.iter().sum::<usize>() } else { 0 };
            (0..=most).map(move |parts| [&split[..], &[parts]].concat())
        };
        splits = splits.into_iter().flat_map(extended).collect();
    }
    let of_parts = |concentration: f64| -> [f64; PARTS + 1] {
        std::array::from_fn(|parts| {
            ln_gamma(parts as f64 + concentration.max(1e-9)) - ln_gamma(parts as f64 + 1.0)
        })
    };
    let log_priors: Vec<_> = concentrations.iter().copied().map(of_parts).collect();
    let weight = |parts: usize| parts as f64 / PARTS as f64;
    let log_prior = |split: &Vec<usize>| {
        let all_parts = split.iter().copied().chain([PARTS - split.iter().sum::<usize>()]);
        all_parts.zip(&log_priors).map(|(parts, prior)| prior[parts]).sum::<f64>()
    };
    let mut priors: Vec<f64> = splits.iter().map(log_prior).collect();
    softmax(&mut priors);
    // The first split gives nothing to any.
    priors[0] += odds_of_none;
    let log_posterior = |(split, prior): (&Vec<usize>, &f64)| {
        let fitted =
            |one: usize| (0..count).map(|other| moments[(one, other)] * weight(split[other])).sum::<f64>();
        let gain: f64 =
            (0..count).map(|one| weight(split[one]) * (moments[(one, count)] - 0.5 * fitted(one))).sum();
        gain / noise.max(1e-30) + prior.ln()
    };
    let mut chances: Vec<f64> = splits.iter().zip(&priors).map(log_posterior).collect();
    softmax(&mut chances);
    (0..count)
        .map(|one| splits.iter().zip(&chances).map(|(split, chance)| chance * weight(split[one])).sum())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two learners, of which the truth holds the given amounts.
    fn moments(rows: usize, truth: [f64; 2]) -> PerFold<Moments> {
        let folds: Vec<Option<u8>> = (0..rows).map(|row| Some((row % 2) as u8)).collect();
        Moments::per_fold(&folds, 3, |row, values| {
            let [one, other] = [(row as f64).sin(), (2.0 * row as f64).cos()];
            values.extend([one, other, truth[0] * one + truth[1] * other]);
            1.0
        })
    }

    #[test]
    fn a_blend_is_the_prior_mean_without_evidence_and_least_squares_with_much() {
        let near = |found: Vec<f64>, expected: [f64; 2]| {
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3)
        };
        let moments = moments(400, [0.25, 0.5]).overall;
        assert!(near(blend(&moments, 1e12, &[0.5, 0.25, 0.25]), [0.5, 0.25]));
        assert!(near(blend(&moments, 1e-3, &[0.5, 0.25, 0.25]), [0.25, 0.5]));
        assert!(near(blend(&moments, 1e-3, &[0.0, 0.25, 0.25]), [0.0, 0.5]));
        assert!(near(blend_or_none(&moments, 1e12, &[0.5, 0.25, 0.25], 3.0), [0.125, 0.0625]));
        assert!(near(blend_or_none(&moments, 1e-3, &[0.5, 0.25, 0.25], 3.0), [0.25, 0.5]));
    }

    #[test]
    fn a_folds_moments_leave_that_fold_out() {
        let moments = moments(6, [2.0, -1.0]);
        let of_odd_rows: f64 = [1.0f64, 3.0, 5.0].iter().map(|row| row.sin().powi(2)).sum();
        assert!((moments.get(Some(0)).0[(0, 0)] - of_odd_rows).abs() < 1e-12);
        let (coefficients, left, rank) = moments.get(None).regress_on_first(2);
        assert!(
            (coefficients[0] - 2.0).abs() + (coefficients[1] + 1.0).abs() + left.0[0].abs() < 1e-9
                && rank == 2
        );
    }
}
