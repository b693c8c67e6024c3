//! The mean error of some predictions.

use crate::average::{Reading, Tally};
use crate::distribution::OutcomeScale;
use crate::estimator::Score;
use crate::inference::Measured;
use crate::nuisance::Row;
use crate::numeric::Key;
use crate::settings::Confidence;

/// One outcome beside its prediction.
pub(super) struct Case {
    pub outcome: f64,
    pub predicted: f64,
    pub weight: f64,
    pub cluster: Option<Key>,
}

/// The mean outcome less the mean prediction.
pub(super) fn mean_error(
    cases: impl Iterator<Item = Case>,
    scale: OutcomeScale,
    confidence: &Confidence,
) -> Option<Measured> {
    let row = |Case { outcome, predicted, weight, cluster }| Row {
        weight,
        outcome: Some(scale.latent(outcome)),
        mean: scale.latent(predicted),
        cluster,
        ..Row::default()
    };
    let rows = Vec::from_iter(cases.map(row));
    let scores = rows.iter().map(|row| Score { weight: 1.0, residual: row.residual(), ..Score::plain(0.0) });
    let reading = Reading::of_a_plain_mean(scale, confidence);
    let tally = Tally::of(&Vec::from_iter(&rows), &[scores.collect()], &reading);
    // A lone mean is read about the outcome's centre.
    Some(tally.average(&reading).measured()?.shifted(-scale.centre))
}
