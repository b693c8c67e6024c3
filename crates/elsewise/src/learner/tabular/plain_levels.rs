//! The columns of many levels that drive an action, and their levels' effects with no shrinkage.

use super::Tabular;
use super::levels::LevelEffects;
use super::target::{Case, Link, Residual};
use crate::data::Dataset;
use crate::error::Result;
use crate::learner::{Job, Learner, Split};

/// Each column is fitted so often to what the others leave.
const TURNS: usize = 8;
/// Of each action column. More would each have too few rows to show a level's habit.
const MOST_TREATMENTS: usize = 8;

/// Least squares on the levels of some columns.
pub(crate) struct PlainLevels<'a> {
    /// One for each row of the dataset.
    pub cases: &'a [Case],
    pub columns: &'a [usize],
}

impl Learner for PlainLevels<'_> {
    type Predictor = Tabular;

    fn fit(&self, split: Split, _: Job) -> Result<Tabular> {
        let (data, positions) = (split.training.data, split.all_rows());
        let rows = Vec::from_iter(positions.iter().map(|&row| data.rows.row(row as usize)));
        let residual = |&row: &u32| self.cases[row as usize].linearised(Link::Identity, 0.0);
        let mut residuals = Vec::from_iter(positions.iter().map(residual));
        let mut factors = LevelEffects::of_evidence(&data.encoding);
        factors.retain(|factor| self.columns.contains(&factor.column));
        for _ in 0..TURNS {
            factors.iter_mut().for_each(|factor| factor.refit_plainly(&rows, &mut residuals));
        }
        Ok(Tabular { factors, ..Tabular::default() })
    }
}

/// The evidence columns of many levels, whose levels differ in their actions beyond chance.
pub(crate) fn levels_that_drive_actions(data: &Dataset) -> Vec<usize> {
    let rows = Vec::from_iter((0..data.len()).map(|row| data.rows.row(row)));
    let differ_in = |factor: &LevelEffects, value: &dyn Fn(usize) -> f64| {
        let centre = (0..data.len()).map(value).sum::<f64>() / data.len() as f64;
        let residual = |row: usize| Residual { value: value(row) - centre, weight: 1.0 };
        let mut factor = factor.clone();
        factor.refit(&rows, &mut Vec::from_iter((0..data.len()).map(residual)));
        factor.has_any()
    };
    let drives = |factor: &&LevelEffects| {
        data.encoding.actions.iter().enumerate().any(|(column, action)| {
            let taken = |row: usize| data.action(row)[column];
            if action.range().is_some() {
                return differ_in(factor, &taken);
            }
            let mut treatments = action.classes.iter().skip(1).take(MOST_TREATMENTS);
            treatments.any(|&treatment| differ_in(factor, &|row| f64::from(taken(row) == treatment)))
        })
    };
    LevelEffects::of_evidence(&data.encoding).iter().filter(drives).map(|factor| factor.column).collect()
}
