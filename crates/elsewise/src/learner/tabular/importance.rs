//! Which columns of a wide table bear on the outcome.

use super::{BoostedTrees, Boosting, Case, Link, Target};
use crate::error::Result;
use crate::learner::{Job, Split};
use crate::numeric::summary::{quantile, sorted};

const QUICK: Boosting = Boosting {
    depth: 3,
    bins: 12,
    share_of_inputs: 0.7,
    rate: 0.25,
    most_rounds: 30,
    patience: None,
    least_gain: 4.0,
    least_leaf: 10.0,
    relaxation: 0.0,
};
const MOST_COLUMNS: usize = 24;
/// A column is kept if quick trees gain this much from it, in squared z-scores, beyond what most columns give.
const LEAST_GAIN: f64 = 25.0;
/// In standard deviations.
const WILDEST_OUTCOME: f64 = 5.0;

/// The positions of some evidence columns, in order. The training rows alone decide.
pub(crate) fn important_columns(split: Split, job: Job) -> Result<Vec<usize>> {
    let data = split.training.data;
    let case = |(&outcome, &weight): (&f64, &f32)| Case {
        value: data.outcome_scale.latent(outcome).clamp(-WILDEST_OUTCOME, WILDEST_OUTCOME),
        weight: weight.into(),
        offset: 0.0,
    };
    let cases: Vec<Case> = data.outcomes.iter().zip(&data.weights).map(case).collect();
    let target = Target { link: Link::Identity, cases: &cases, columns: data.encoding.width() };
    let learner = BoostedTrees { target, boosting: QUICK };
    let (trees, mut gains) = learner.fit_with_gains(Split { may_refit: false, ..split }, job)?;
    trees.factors.iter().for_each(|factor| gains[factor.column] = f64::INFINITY);
    gains.truncate(data.encoding.evidence.len());

    let least = LEAST_GAIN + 2.0 * quantile(&sorted(gains.iter().map(|gain| gain.min(1e9)).collect()), 0.5);
    let mut columns: Vec<usize> = (0..gains.len()).collect();
    columns.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
    columns.truncate(columns.partition_point(|&column| gains[column] >= least).clamp(1, MOST_COLUMNS));
    columns.sort_unstable();
    Ok(columns)
}
