//! The textbook's augmented inverse-propensity weighting: a linear model of each arm's outcome and a logistic one of
//! its chance, both fitted to all the rows. Its errors allow for those two fits.

use nalgebra::DVector;

use super::linear::{Inverse, products, sandwich, totals};
use crate::inference::{Estimates, Influence};
use crate::learner::tabular::Input;
use crate::nuisance::{Question, Row};
use crate::numeric::summary::logistic;

/// Newton's method takes under ten, unless the evidence separates the arms.
const MOST_STEPS: usize = 25;
/// In nats a row: a step that gains less leaves the slopes right to about six digits.
const CONVERGED: f64 = 1e-13;

struct Sample<'a> {
    rows: &'a [&'a Row],
    inputs: &'a [Input],
}

impl Sample<'_> {
    fn regressors(&self, at: usize) -> DVector<f64> {
        let inputs = self.inputs.iter().map(|input| f64::from(input.read(&self.rows[at].cells)));
        DVector::from_iterator(1 + self.inputs.len(), [1.0].into_iter().chain(inputs))
    }

    /// A number for each row.
    fn each(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        (0..self.rows.len()).map(value).collect()
    }

    fn lines(&self, slopes: &DVector<f64>) -> Vec<f64> {
        self.each(|at| self.regressors(at).dot(slopes))
    }

    /// The sum of the rows' regressors, each times its weight and a factor.
    fn sum(&self, factor: impl Fn(usize) -> f64) -> DVector<f64> {
        let mut sum = DVector::zeros(1 + self.inputs.len());
        (0..self.rows.len())
            .for_each(|at| sum.axpy(self.rows[at].weight * factor(at), &self.regressors(at), 1.0));
        sum
    }

    /// The inverse of the sum of their products, in the same way.
    fn inverse(&self, factor: impl Fn(usize) -> f64) -> Option<Inverse> {
        let weights = self.each(|at| self.rows[at].weight * factor(at));
        Inverse::of(&products(&weights, |at| self.regressors(at)))
    }

    /// The log-odds that a row is one of `others` and not of `arm`, with the inverse of the information.
    fn log_odds(&self, arm: &[f64], others: &[f64]) -> Option<(Vec<f64>, Inverse)> {
        let total: f64 = self.rows.iter().map(|row| row.weight).sum();
        let mut slopes = DVector::zeros(1 + self.inputs.len());
        for _ in 0..MOST_STEPS {
            let lines = self.lines(&slopes);
            let chances = self.each(|at| logistic(lines[at]));
            let inverse = self.inverse(|at| (arm[at] + others[at]) * chances[at] * (1.0 - chances[at]))?;
            let gradient = self.sum(|at| others[at] - (arm[at] + others[at]) * chances[at]);
            let step = &inverse.matrix * &gradient;
            if step.dot(&gradient) < CONVERGED * total {
                return Some((lines, inverse));
            }
            slopes += step;
        }
        None
    }

    /// The rows' influences on the mean outcome of a population under one arm. Each list marks rows by 1 and 0.
    /// `known` are the rows' chances of their own actions, if the design gave them.
    fn influences(&self, arm: &[f64], population: &[f64], known: Option<&[f64]>) -> Option<Vec<Influence>> {
        let outcomes = self.each(|at| self.rows[at].outcome.unwrap_or_default());
        let of_outcome = self.inverse(|at| arm[at])?;
        if arm.iter().sum::<f64>() <= of_outcome.rank as f64 {
            return None;
        }
        let means = self.lines(&(&of_outcome.matrix * self.sum(|at| arm[at] * outcomes[at])));
        let residuals = self.each(|at| outcomes[at] - means[at]);

        let others = self.each(|at| population[at] * (1.0 - arm[at]));
        let mut odds = self.each(|at| known.map_or(0.0, |chances| arm[at] * (1.0 / chances[at] - 1.0)));
        let mut through_chances = vec![0.0; self.rows.len()];
        if known.is_none() && others.contains(&1.0) {
            let (lines, information) = self.log_odds(arm, &others)?;
            odds = self.each(|at| if arm[at] > 0.0 { lines[at].exp() } else { 0.0 });
            let pulls = self.lines(&(&information.matrix * self.sum(|at| odds[at] * residuals[at])));
            through_chances =
                self.each(|at| pulls[at] * (others[at] - (arm[at] + others[at]) * logistic(lines[at])));
        }
        let alphas = self.each(|at| arm[at] * population[at] + odds[at]);
        let through_means = self.lines(&(&of_outcome.matrix * self.sum(|at| population[at] - alphas[at])));

        // What a row does through the two fits sums to zero, so it adds only to the spread.
        let influence = |at: usize| Influence {
            population: population[at],
            predicted: means[at],
            weight: 1.0,
            residual: (alphas[at] + arm[at] * through_means[at]) * residuals[at] + through_chances[at],
        };
        Some((0..self.rows.len()).map(influence).collect())
    }
}

pub(super) fn estimates(question: &Question, inputs: &[Input], rows: &[&Row]) -> Option<Estimates> {
    rows.first()?;
    let sample = Sample { rows, inputs };
    let in_cell =
        |cell: usize| sample.each(|at| f64::from(question.cells.holding(&rows[at].action) == Some(cell)));
    let population = question.arm().map_or_else(|| vec![1.0; rows.len()], in_cell);
    let known: Option<Vec<f64>> = rows.iter().map(|row| row.known_chance).collect();
    let of_target = |&target: &usize| sample.influences(&in_cell(target), &population, known.as_deref());
    let means: Vec<_> = question.targets.as_ref()?.iter().map(of_target).collect::<Option<_>>()?;

    let totals = totals(rows, &means);
    let mut estimates = sandwich(&totals)?;
    if totals.has_shared_clusters() && !totals.is_stratified() {
        let clusters = totals.clusters() as f64;
        estimates.covariance *= clusters / (clusters - 1.0);
    }
    Some(estimates).filter(|found| found.covariance.iter().all(|sum| sum.is_finite()))
}
