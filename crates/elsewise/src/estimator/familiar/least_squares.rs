//! Least squares on the action and the evidence, inside any levels.
//!
//! Errors are HC2. With clusters they are CR1, which counts no level that lies inside a cluster, as fixest does.

use std::collections::{HashMap, HashSet};

use nalgebra::{DMatrix, DVector};

use super::linear::{Inverse, for_each_block, products, sandwich, totals};
use crate::data::Coding;
use crate::inference::{Estimates, Influence};
use crate::learner::tabular::Input;
use crate::nuisance::{Question, Row};
use crate::numeric::{Key, LevelEffects};

/// A row with more leverage than this is fitted exactly, and its residual is rounding error.
const EXACTLY_FITTED: f64 = 1.0 - 1e-8;
/// An effect is determined if the regression can reproduce its shift of the columns to within this share.
const DETERMINED: f64 = 1e-5;

/// One regressor that reads the action.
#[derive(Clone, Copy)]
enum Term {
    /// A dose, over its spread.
    Line { column: usize, centre: f64, spread: f64 },
    /// Whether a column has a treatment.
    Is { column: usize, value: f64 },
    /// Whether the changed columns lie in a cell.
    In { cell: usize },
}

/// The regressors: a constant, the action's terms, and the inputs.
struct Regressors<'a> {
    question: &'a Question,
    terms: Vec<Term>,
    inputs: &'a [Input],
}

impl Regressors<'_> {
    fn of_action(&self, action: &[f64]) -> impl Iterator<Item = f64> {
        self.terms.iter().map(move |term| match *term {
            Term::Line { column, centre, spread } => (action[column] - centre) / spread,
            Term::Is { column, value } => f64::from(action[column] == value),
            Term::In { cell } => f64::from(self.question.cells.holding(action) == Some(cell)),
        })
    }

    fn len(&self) -> usize {
        1 + self.terms.len() + self.inputs.len()
    }

    /// A row's regressors, and then its outcome.
    fn of(&self, row: &Row) -> DVector<f64> {
        let inputs = self.inputs.iter().map(|input| f64::from(input.read(&row.cells)));
        let values = [1.0].into_iter().chain(self.of_action(&row.action)).chain(inputs).chain(row.outcome);
        DVector::from_iterator(self.len() + 1, values)
    }

    /// How a change moves a row's terms.
    fn shift(&self, row: &Row, change: usize) -> DVector<f64> {
        let changed = row.changed(&self.question.changes[change]);
        let shifts = self.of_action(&changed).zip(self.of_action(&row.action)).map(|(to, from)| to - from);
        DVector::from_iterator(self.terms.len(), shifts)
    }
}

/// An indicator for each treatment but the first, or a line for a dose.
fn terms_of_columns(question: &Question) -> Vec<Term> {
    let mut terms = Vec::new();
    for &(column, ref action) in &question.cells.columns {
        match &action.variable.coding {
            Coding::Numbers(scale) if !question.is_of_treatments => {
                terms.push(Term::Line { column, centre: scale.centre, spread: scale.spread });
            }
            _ => terms.extend(action.classes[1..].iter().map(|&value| Term::Is { column, value })),
        }
    }
    terms
}

pub(super) struct LeastSquares<'a> {
    regressors: Regressors<'a>,
    rows: &'a [&'a Row],
    weights: Vec<f64>,
    levels: LevelEffects,
    /// Of the regressors, inside the levels.
    products: DMatrix<f64>,
    inverse: Inverse,
    slopes: DVector<f64>,
}

impl<'a> LeastSquares<'a> {
    pub(super) fn new(question: &'a Question, inputs: &'a [Input], rows: &'a [&'a Row]) -> Option<Self> {
        Self::fit(Regressors { question, terms: terms_of_columns(question), inputs }, rows)
    }

    /// On whether a row got the last of the question's treatments.
    pub(super) fn of_arms(question: &'a Question, rows: &'a [&'a Row]) -> Option<Self> {
        let cell = *question.targets.as_ref()?.last()?;
        Self::fit(Regressors { question, terms: vec![Term::In { cell }], inputs: &[] }, rows)
    }

    fn fit(regressors: Regressors<'a>, rows: &'a [&'a Row]) -> Option<Self> {
        let width = regressors.len();
        let weights = Vec::from_iter(rows.iter().map(|row| row.weight));
        let of_factor = |factor: usize| rows.iter().map(|row| row.levels[factor]).collect();
        let keys = Vec::from_iter((0..rows.first()?.levels.len()).map(of_factor));
        let raw = |at: usize| regressors.of(rows[at]);
        let levels = LevelEffects::new(&keys, &weights, raw);

        let sums = products(&weights, |at| levels.cleared(at, raw(at)));
        let mut sizes = DVector::zeros(width);
        for (at, &weight) in weights.iter().enumerate() {
            sizes.axpy(weight, &raw(at).rows(0, width).map(|value| value * value), 1.0);
        }
        let products = sums.view((0, 0), (width, width)).into_owned();
        let inverse = Inverse::new(&products, &sizes)?;
        let slopes = &inverse.matrix * sums.view((0, width), (width, 1)).column(0);
        Some(Self { regressors, rows, weights, levels, products, inverse, slopes })
    }

    pub(super) fn is_clustered(&self) -> bool {
        let mut seen = HashSet::new();
        // A row's leverage leaves the levels out, so errors under fixed effects are CR1 even if each row is a cluster.
        let has_levels = self.levels.count() > 0;
        has_levels
            || self.rows[0].stratum.is_some()
            || self.rows.iter().filter_map(|row| row.cluster).any(|cluster| !seen.insert(cluster))
    }

    /// The coefficients that the rows' freedom is spent on.
    fn parameters(&self) -> usize {
        let of_factor = |factor: usize| {
            let is_nested_in = |cluster: fn(&Row) -> Option<Key>| {
                let mut known = HashMap::new();
                let agrees =
                    |row: &&Row| *known.entry(row.levels[factor]).or_insert(cluster(row)) == cluster(row);
                cluster(self.rows[0]).is_some() && self.rows.iter().all(agrees)
            };
            if is_nested_in(|row| row.cluster) || is_nested_in(|row| row.second_cluster) {
                return 0;
            }
            HashSet::<Key>::from_iter(self.rows.iter().map(|row| row.levels[factor])).len() - 1
        };
        let factors = self.rows[0].levels.len();
        // Levels absorb the constant, which still counts.
        self.inverse.rank + (0..factors).map(of_factor).sum::<usize>() + usize::from(factors > 0)
    }

    /// For each change, its mean shift of all the regressors. None if the rows do not determine its effect.
    fn mean_shifts(&self) -> Option<DMatrix<f64>> {
        let regressors = &self.regressors;
        let changes = regressors.question.changes.len();
        let total: f64 = self.weights.iter().sum();
        let mut shifts = DMatrix::zeros(regressors.len(), changes);
        for (row, change) in self.rows.iter().flat_map(|row| (0..changes).map(move |change| (row, change))) {
            let mut of_terms = shifts.view_mut((1, change), (regressors.terms.len(), 1));
            of_terms += regressors.shift(row, change) * (row.weight / total);
        }
        let effect = shifts.column(changes - 1) - shifts.column(0);
        let missed = &self.products * (&self.inverse.matrix * &effect) - &effect;
        (missed.amax() <= DETERMINED * effect.amax()).then_some(shifts)
    }

    /// Each mean is the mean outcome, plus the slopes times the terms' shift.
    pub(super) fn estimates(&self) -> Option<Estimates> {
        let shifts = self.mean_shifts()?;
        let count = self.rows.len() as f64;
        let freedom = Some(count - self.parameters() as f64).filter(|&freedom| freedom >= 1.0)?;
        let is_clustered = self.is_clustered();
        let (means, values) = self.influences(&shifts, !is_clustered);
        if !is_clustered {
            let covariance = self.spread_around(&values, &means);
            return Some(Estimates { values, covariance, freedom });
        }

        let totals = totals(self.rows, &means);
        let clusters = totals.clusters() as f64;
        let mut estimates = Estimates { values, ..sandwich(&totals)? };
        // Strata bring their own correction, as in a survey.
        if !totals.is_stratified() {
            estimates.covariance *= clusters / (clusters - 1.0) * (count - 1.0) / freedom;
        }
        Some(estimates)
    }

    /// The sandwich of independent rows. Inflated residuals do not sum to zero, so the centre is given.
    fn spread_around(&self, values: &DVector<f64>, means: &[Vec<Influence>]) -> DMatrix<f64> {
        let total: f64 = self.weights.iter().sum();
        let squared_shares = Vec::from_iter(self.weights.iter().map(|weight| (weight / total).powi(2)));
        let score = |one: &Influence| one.predicted + one.weight * one.residual;
        let scores =
            |at: usize| DVector::from_iterator(means.len(), means.iter().map(|mean| score(&mean[at])));
        products(&squared_shares, |at| scores(at) - values)
    }

    /// The rows' influences on each mean, and the means. With `by_leverage`, residuals are inflated for it.
    fn influences(&self, shifts: &DMatrix<f64>, by_leverage: bool) -> (Vec<Vec<Influence>>, DVector<f64>) {
        let Self { regressors, rows, inverse, slopes, .. } = self;
        let width = regressors.len();
        let total: f64 = self.weights.iter().sum();
        let mean_outcome = rows.iter().filter_map(|row| Some(row.weight * row.outcome?)).sum::<f64>() / total;
        let values = (shifts.transpose() * slopes).add_scalar(mean_outcome);
        let of_terms = slopes.rows(1, regressors.terms.len());

        let mut means = vec![Vec::with_capacity(rows.len()); shifts.ncols()];
        let cleared = |at: usize| self.levels.cleared(at, regressors.of(rows[at]));
        for_each_block(rows.len(), cleared, |start, block| {
            let pulls = &inverse.matrix * block.rows(0, width);
            let alphas = shifts.transpose() * &pulls;
            for (case, row) in rows[start..][..block.ncols()].iter().enumerate() {
                let own = block.view((0, case), (width, 1));
                let residual = block[(width, case)] - own.dot(slopes);
                let leverage = if by_leverage { row.weight * own.dot(&pulls.column(case)) } else { 0.0 };
                let inflation = if leverage < EXACTLY_FITTED { (1.0 - leverage).sqrt().recip() } else { 0.0 };
                let fitted = row.outcome.unwrap_or_default() - residual;
                for (change, influences) in means.iter_mut().enumerate() {
                    influences.push(Influence {
                        population: 1.0,
                        predicted: fitted + regressors.shift(row, change).dot(&of_terms),
                        weight: 1.0 + total * alphas[(change, case)],
                        residual: inflation * residual,
                    });
                }
            }
        });
        (means, values)
    }
}
