//! The rows of a question as plain columns, for the estimators that need no learner.

use nalgebra::DMatrix;

use crate::estimator::Score;
use crate::learner::tabular::Input;
use crate::nuisance::{Question, Row};
use crate::numeric::numbered;

const MOST_CATEGORIES: usize = 48;
const MOST_INPUTS: usize = 200;
const ROWS_AN_INPUT: usize = 5;

/// The rows that have an outcome.
pub(super) struct Sample<'a> {
    pub rows: Vec<&'a Row>,
    pub levels: Vec<Vec<u32>>,
    pub weights: Vec<f64>,
    /// Standardised.
    pub outcomes: Vec<f64>,
    inputs: Vec<Input>,
}

impl<'a> Sample<'a> {
    /// None if the evidence has too many columns for the rows, or more than one action is changed.
    pub(super) fn new(question: &Question, rows: &[&'a Row]) -> Option<Self> {
        let rows = Vec::from_iter(rows.iter().copied().filter(|row| row.outcome.is_some()));
        let means = question.schema.encoding.level_mean_columns();
        let mut inputs = question.inputs(MOST_CATEGORIES);
        inputs.retain(|input| !means.contains(&input.column()));
        if inputs.len() > MOST_INPUTS.min(rows.len() / ROWS_AN_INPUT) || question.cells.columns.len() != 1 {
            return None;
        }
        let of_factor = |factor: usize| numbered(rows.iter().map(|row| row.levels[factor]));
        Some(Self {
            levels: (0..rows.first()?.levels.len()).map(of_factor).collect(),
            weights: rows.iter().map(|row| row.weight * row.seen_weight()).collect(),
            outcomes: rows.iter().filter_map(|row| row.outcome).collect(),
            inputs,
            rows,
        })
    }

    /// Some first columns, then the evidence, and last what is regressed on them.
    pub(super) fn columns(&self, first: &DMatrix<f64>, last: &[f64]) -> DMatrix<f64> {
        DMatrix::from_fn(self.rows.len(), first.ncols() + self.inputs.len() + 1, |case, column| match column
            .checked_sub(first.ncols())
            .map(|at| self.inputs.get(at))
        {
            None => first[(case, column)],
            Some(Some(input)) => input.read(&self.rows[case].cells).into(),
            Some(None) => last[case],
        })
    }
}

/// A score for each of all the rows, from one for each case. A row whose outcome is lost has no part.
pub(super) fn scattered(rows: &[&Row], of_case: impl Fn(usize) -> Score) -> impl Iterator<Item = Score> {
    let mut cases = 0..;
    rows.iter().map(move |row| match row.outcome.and_then(|_| cases.next()).map(&of_case) {
        Some(score) => {
            let seen = row.seen_weight();
            Score { population: seen * score.population, weight: seen * score.weight, ..score }
        }
        None => Score { population: 0.0, ..Score::plain(0.0) },
    })
}
