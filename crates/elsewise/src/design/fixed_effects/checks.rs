//! Tables in which fixed effects find a number that is not the effect.

use std::collections::{BTreeMap, HashMap};

use crate::diagnostic::{Check, CheckName};
use crate::estimator::Scores;
use crate::nuisance::{Question, Row};

/// Negative weights of treated rows withhold a figure if they add up to this, where all add up to one.
const MUCH_NEGATIVE_WEIGHT: f64 = 0.05;
/// A z-score that chance gives in one table of eighty.
const CLEARLY_UNEVEN: f64 = 2.5;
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
/// D'Haultfœuille, 2020). That biases the average if the effects go with the weights, which the residuals then do too
/// (Jakiela, 2021).
pub(super) fn negative_weights(question: &Question, rows: &[&Row], scores: &[Scores]) -> Option<[Check; 2]> {
    let (Some(&[_, treated]), [from, to]) = (question.targets.as_deref(), scores) else { return None };
    let is_treated = |&at: &usize| question.cells.holding(&rows[at].action) == Some(treated);
    let weight = |at: usize| rows[at].weight * (to.rows[at].weight - from.rows[at].weight);
    let weights = Vec::from_iter((0..rows.len()).filter(is_treated).map(weight));
    let total = Some(weights.iter().sum::<f64>()).filter(|&total| total > NO_WEIGHT)?;
    let negative = weights.iter().map(|weight| (-weight).max(0.0)).sum::<f64>() / total;
    let mut of_clusters = BTreeMap::new();
    for (at, weight) in (0..rows.len()).filter(is_treated).zip(&weights) {
        let departure = weight - total / weights.len() as f64;
        *of_clusters.entry(rows[at].cluster.ok_or(at)).or_insert(0.0) += departure * to.rows[at].residual;
    }
    let scatter: f64 = of_clusters.values().map(|sum| sum * sum).sum();
    let is_uneven = of_clusters.values().sum::<f64>().abs() > CLEARLY_UNEVEN * scatter.sqrt();
    let is_much = negative > MUCH_NEGATIVE_WEIGHT;
    let risk = is_much.then(|| {
        format!(
            "treated rows serve as controls for others, with weights that add up to -{negative:.2}, as when levels start a \
             treatment at different times: the estimate is right only if the effect does not grow, fade or differ by level"
        )
    });
    let bias = "the effect grows, fades or differs by level, and fixed effects that weigh some treated rows below zero \
                would misstate it: name the `id` and the `time` in the place of `within`";
    let bias = (is_much && is_uneven).then(|| bias.to_owned());
    Some([
        Check::of(CheckName::NegativeWeights, risk, "hardly any treated row has a weight below zero"),
        Check::of(CheckName::UnevenEffects, bias, "no weights below zero are seen to bias the average"),
    ])
}
