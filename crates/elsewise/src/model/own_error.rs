//! How far the model itself errs in what it says of the differences between actions.

use serde::{Deserialize, Serialize};

use super::coupling::{ActionPosition, unshared_error};
use super::{Model, Prediction};
use crate::crossfit::Plan;
use crate::distribution::{Mixture, Observation};
use crate::error::Result;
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
    pub(super) fn of(model: &Model, plan: &Plan) -> Result<Self> {
        let (data, encoding) = (plan.data, model.encoding());
        let probed = Vec::from_iter(
            plan.folds.sample(PROBED_ROWS).rows_of(|_| true).into_iter().map(|row| row as usize),
        );
        // Each row is followed by its swap, with which it shares the work on its evidence.
        let (mut rows, mut apart) =
            (data.rows.take(&Vec::from_iter(probed.iter().flat_map(|&row| [row; 2]))), 0.0);
        for (at, &next) in probed.iter().cycle().skip(1).take(probed.len()).enumerate() {
            encoding.write_action(data.action(next), rows.row_mut(2 * at + 1));
            let [one, other] = [probed[at], next].map(|row| ActionPosition::of(encoding, data.action(row)));
            apart += unshared_error(one.squared_distance(&other));
        }
        let members = if model.training().cross_fitted { plan.folds.len() as u8 } else { 1 };
        let pool_and_members = Vec::from_iter([None].into_iter().chain((0..members).map(Some)));
        let laws = plan
            .meter
            .runtime
            .map(&pool_and_members, |&fold| Ok(model.predictions(&rows, &vec![fold; rows.len()], false)))?;
        let middle = |law: &Mixture| {
            let scale = data.outcome_scale;
            match scale.observe(scale.record(law.at_score(0.0))) {
                Observation::Between(f64::NEG_INFINITY, end)
                | Observation::Between(end, _)
                | Observation::Exactly(end) => end,
            }
        };
        // An effect is how far the swap moves the normal score of one outcome.
        let middles = Vec::from_iter(laws[0].iter().step_by(2).map(|own| middle(&own.mixture)));
        let effects = |laws: &Vec<Prediction>| {
            let score =
                |row: usize| laws[row].mixture.score(middles[row / 2]).clamp(-WILDEST_SCORE, WILDEST_SCORE);
            Vec::from_iter((0..probed.len()).map(|at| score(2 * at + 1) - score(2 * at)))
        };
        let of_members = Vec::from_iter(laws[1..].iter().map(effects));
        let variance =
            |at: usize| standard_deviation(&Vec::from_iter(of_members.iter().map(|all| all[at]))).powi(2);
        let for_one_action = |sum: f64| sum / (2.0 * f64::max(apart, 1.0));
        let disagreement = for_one_action((0..probed.len()).map(variance).sum());
        let size = for_one_action(effects(&laws[0]).iter().map(|effect| effect * effect).sum());

        let classes = encoding.class_count();
        let of_classes = classes as f64 / data.len() as f64;
        // The ways in which units differ are shrunk already, so only the members' own scatter is left of their error.
        let exaggeration = ((disagreement + of_classes) / size.max(f64::MIN_POSITIVE)).min(1.0);
        Ok(Self {
            // The jackknife's factor, since the members share most of their rows.
            share: (f64::from(members - 1) * disagreement + of_classes).min(LARGEST_SHARE),
            exaggeration: if exaggeration < LEAST_EXAGGERATION { 0.0 } else { exaggeration },
        })
    }
}
