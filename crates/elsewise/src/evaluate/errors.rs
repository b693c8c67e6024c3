//! The mean error of some predictions.

use crate::average::{Reading, Tally};
use crate::distribution::OutcomeScale;
use crate::estimator::Score;
use crate::inference::Measured;
use crate::nuisance::Row;
use crate::numeric::Key;
use crate::settings::Confidence;

/// The mean outcome less the mean prediction. Each case is an outcome, its prediction and its cluster.
pub(super) fn mean_error(
    cases: impl Iterator<Item = (f64, f64, Option<Key>)>,
    scale: OutcomeScale,
    confidence: &Confidence,
) -> Option<Measured> {
    let row = |(outcome, predicted, cluster)| Row {
        weight: 1.0,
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
