//! How far the model itself errs in what it says of the differences between actions.

use serde::{Deserialize, Serialize};

use super::coupling::{ActionPosition, unshared_error};
use super::{Model, Prediction};
use crate::crossfit::Plan;
use crate::data::Rows;
use crate::distribution::{Mixture, Observation};
use crate::numeric::summary::standard_deviation;

const PROBED_ROWS: usize = 240;
const LARGEST_SHARE: f64 = 0.5;
/// A smaller exaggeration is below what this can measure.
const LEAST_EXAGGERATION: f64 = 0.05;
const WILDEST_SCORE: f64 = 3.0;

/// Format 1 has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OwnError {
    /// The share of a score's variance that is the model's error at one action and not at a distant one.
    pub share: f64,
    /// The share of the estimated effects' mean square that is such error. James and Stein would take it off them.
    pub exaggeration: f64,
}

impl OwnError {
    pub(super) fn is_sound(&self) -> bool {
        [self.share, self.exaggeration].iter().all(|share| (0.0..=1.0).contains(share))
    }

    /// From the members' disagreement on the effect of giving a row another's action, plus the error of each class's mean.
    pub(super) fn of(model: &Model, plan: &Plan) -> Self {
        let (data, encoding) = (plan.data, model.encoding());
        let probed = Vec::from_iter(
            plan.folds.sample(PROBED_ROWS).rows_of(|_| true).into_iter().map(|row| row as usize),
        );
        let (own, mut swapped, mut apart) = (data.rows.take(&probed), data.rows.take(&probed), 0.0);
        for (at, &next) in probed.iter().cycle().skip(1).take(probed.len()).enumerate() {
            encoding.write_action(data.action(next), swapped.row_mut(at));
            let [one, other] = [probed[at], next].map(|row| ActionPosition::of(encoding, data.action(row)));
            apart += unshared_error(one.squared_distance(&other));
        }
        let laws = |rows: &Rows, fold: Option<u8>| {
            let predictions = model.predictions(rows, &vec![fold; rows.len()], false);
            Vec::from_iter(predictions.into_iter().map(|Prediction { mixture, .. }| mixture))
        };
        let middle = |law: &Mixture| {
            let scale = data.outcome_scale;
            match scale.observe(scale.record(law.at_score(0.0))) {
                Observation::Between(f64::NEG_INFINITY, end)
                | Observation::Between(end, _)
                | Observation::Exactly(end) => end,
            }
        };
        // An effect is how far the swap moves the normal score of one outcome.
        let middles = Vec::from_iter(laws(&own, None).iter().map(middle));
        let effects = |fold: Option<u8>| {
            let [before, after] = [&own, &swapped].map(|rows| laws(rows, fold));
            let score =
                |law: &Mixture, at: usize| law.score(middles[at]).clamp(-WILDEST_SCORE, WILDEST_SCORE);
            Vec::from_iter((0..probed.len()).map(|at| score(&after[at], at) - score(&before[at], at)))
        };
        let members = if model.training().cross_fitted { plan.folds.len() as u8 } else { 1 };
        let of_members = Vec::from_iter((0..members).map(|member| effects(Some(member))));
        let variance =
            |at: usize| standard_deviation(&Vec::from_iter(of_members.iter().map(|all| all[at]))).powi(2);
        let for_one_action = |sum: f64| sum / (2.0 * f64::max(apart, 1.0));
        let disagreement = for_one_action((0..probed.len()).map(variance).sum());
        let size = for_one_action(effects(None).iter().map(|effect| effect * effect).sum());

        let classes: usize = encoding.actions.iter().map(|action| action.classes.len()).sum();
        let of_classes = classes as f64 / data.len() as f64;
        // The ways in which units differ are shrunk already, so only the members' own scatter is left of their error.
        let exaggeration = ((disagreement + of_classes) / size.max(f64::MIN_POSITIVE)).min(1.0);
        Self {
            // The jackknife's factor, since the members share most of their rows.
            share: (f64::from(members - 1) * disagreement + of_classes).min(LARGEST_SHARE),
            exaggeration: if exaggeration < LEAST_EXAGGERATION { 0.0 } else { exaggeration },
        }
    }
}
