//! The bias that a column of many small levels, such as shops, would leave in an average.
//!
//! If the levels confound, a row's action goes with the outcomes of the other rows of its level. The learners remove
//! a part of that in each row, which depends on how many other rows its level has. What they leave is summed.

mod adjusted;
mod levels;

use nalgebra::DVector;

use self::adjusted::Adjusted;
use self::levels::{LevelFit, Levels};
use crate::data::{Dataset, Folds, Prepared};
use crate::diagnostic::{Check, CheckName};
use crate::error::Result;
use crate::numeric::summary::mean;
use crate::runtime::Runtime;

/// In standard errors of the average. A 95% interval then still covers 91%.
const LARGEST_BIAS: f64 = 0.6;
/// In its own standard errors. Chance gives it once in eighty tables.
const CLEAR_BIAS: f64 = 2.5;
/// With fewer levels in which the action changes, a comparison inside them would say nothing.
const FEWEST_CHANGING_LEVELS: usize = 10;

/// The check, where it fails.
#[derive(Default)]
pub(crate) struct SmallLevels {
    /// For an average whose means are shifted in each level.
    pub shifted: Option<Check>,
    /// For one that has only the learners' shrunk effects.
    pub shrunk: Option<Check>,
}

impl SmallLevels {
    pub(crate) fn find(prepared: &Prepared, folds: &Folds, runtime: &Runtime) -> Result<Self> {
        let Prepared { roles, complete, data } = prepared;
        let mut found = Self::default();
        if !roles.within.is_empty() || roles.has_known_propensities() {
            return Ok(found);
        }
        for (column, name) in data.encoding.columns_of_many_levels() {
            let levels = Levels::new(data, column, complete.keys(name)?, folds);
            let suspects = suspects(data, &levels);
            if suspects.is_empty() {
                continue;
            }
            let Some(adjusted) = Adjusted::new(data, column, &levels, runtime)? else { continue };
            for (contrast, action) in suspects {
                let check = |fit: LevelFit| {
                    let bias = bias(data, &levels, &adjusted, contrast, fit)?;
                    (bias > LARGEST_BIAS).then(|| objection(name, action, bias, roles.observed.is_some()))
                };
                found.shifted = found.shifted.or_else(|| check(LevelFit::Shifted));
                found.shrunk = found.shrunk.or_else(|| check(LevelFit::Shrunk));
            }
        }
        Ok(found)
    }
}

/// The contrasts whose bias could be large, if the levels decided the outcome, each with its action's name.
fn suspects<'a>(data: &'a Dataset, levels: &Levels) -> Vec<(usize, &'a str)> {
    let actions = &data.encoding.actions;
    let is_a_suspect = |column: usize, values: &[f64]| {
        let habit = levels.share_between(values);
        let left = mean(&levels.shares_left(LevelFit::Shrunk, habit, 0.0));
        column + data.encoding.context_columns < actions.len()
            && left * (habit * values.len() as f64).sqrt() > LARGEST_BIAS
            && levels.changing(values) >= FEWEST_CHANGING_LEVELS
    };
    let contrasts = data.action_contrasts().enumerate();
    let suspects = contrasts.filter(|(_, (column, values))| is_a_suspect(*column, values));
    suspects.map(|(contrast, (column, _))| (contrast, actions[column].name())).collect()
}

/// In standard errors of the average, if it is clearly not zero.
fn bias(data: &Dataset, levels: &Levels, adjusted: &Adjusted, contrast: usize, fit: LevelFit) -> Option<f64> {
    let Adjusted { contrasts, alphas, residuals, pulls } = adjusted;
    let all = 0..data.len();
    let habit = levels.share_between(contrasts.column(contrast).as_slice());
    let left = levels.shares_left(fit, habit, levels.share_between(residuals.as_slice()));
    let left = DVector::from_fn(data.len(), |row, _| left[row] * f64::from(data.weights[row]));
    let stakes = left.component_mul(&alphas.column(contrast));

    let parts = stakes.component_mul(&levels.of_the_others(residuals.as_slice()));
    let bias = parts.sum();
    // An error of the slopes inside the levels would move every residual.
    let moved = |column: usize| stakes.dot(&levels.of_the_others(contrasts.column(column).as_slice()));
    let through_slopes = pulls * DVector::from_fn(contrasts.ncols(), |column, _| moved(column));
    let influences = parts - &left * (bias / left.sum()) - through_slopes;
    let doubt = levels.sums(influences.iter().copied()).iter().map(|sum| sum * sum).sum::<f64>().sqrt();

    let score = |row: usize| f64::from(data.weights[row]) * alphas[(row, contrast)] * residuals[row];
    let squares: f64 = all.clone().map(|row| score(row).powi(2)).sum();
    let error = (squares * data.design_effect(&Vec::from_iter(all), score)).sqrt();
    (bias.abs() > CLEAR_BIAS * doubt).then(|| bias.abs() / error)
}

fn objection(column: &str, action: &str, bias: f64, is_censored: bool) -> Check {
    let of_times = if is_censored { ", with no `at` or `hazard_ratio`" } else { "" };
    let text = format!(
        "the levels of '{column}' drive both '{action}' and the outcome, and have too few rows each to be learned, which \
         would bias this average by about {bias:.1} standard errors. Pass that column to `within`{of_times}"
    );
    Check::failed(CheckName::SmallLevels, text)
}
