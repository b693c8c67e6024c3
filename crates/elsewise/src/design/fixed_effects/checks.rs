//! Tables in which fixed effects find a number that is not the effect.

use std::collections::HashMap;

use crate::diagnostic::{Check, CheckName};
use crate::estimator::Scores;
use crate::nuisance::{Question, Row};

/// Negative weights of treated rows are worth a warning if they add up to this, where all add up to one.
const MUCH_NEGATIVE_WEIGHT: f64 = 0.05;
/// Weights that add up to less are rounding error: no treated row is compared.
const NO_WEIGHT: f64 = 1e-6;

/// Whether two rows in one level of the first column of levels got different actions.
pub(super) fn changes_inside_a_level(question: &Question, rows: &[&Row]) -> bool {
    let mut firsts = HashMap::new();
    rows.iter().any(|row| {
        let first = firsts.entry(row.levels.first()).or_insert(row);
        question.cells.tell_apart(&first.action, &row.action)
    })
}

/// Fixed effects average the treated rows' own effects, and can weigh some of them below zero (de Chaisemartin and
/// D'Haultfœuille, 2020).
pub(super) fn negative_weights(question: &Question, rows: &[&Row], scores: &[Scores]) -> Option<Check> {
    let (Some(&[_, treated]), [from, to]) = (question.targets.as_deref(), scores) else { return None };
    let is_treated = |&at: &usize| question.cells.holding(&rows[at].action) == Some(treated);
    let weight = |at: usize| rows[at].weight * (to.rows[at].weight - from.rows[at].weight);
    let weights = Vec::from_iter((0..rows.len()).filter(is_treated).map(weight));
    let total = Some(weights.iter().sum::<f64>()).filter(|&total| total > NO_WEIGHT)?;
    let negative = weights.iter().map(|weight| (-weight).max(0.0)).sum::<f64>() / total;
    let fault = (negative > MUCH_NEGATIVE_WEIGHT).then(|| {
        format!(
            "treated rows serve as controls for others, with weights that add up to -{negative:.2}, as when levels start a \
             treatment at different times: the estimate is right only if the effect does not grow, fade or differ by level"
        )
    });
    Some(Check::of(CheckName::NegativeWeights, fault, "hardly any treated row has a weight below zero"))
}
