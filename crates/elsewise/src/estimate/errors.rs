//! The mean error of some predictions.

use super::scores::Reading;
use super::{Measured, Row, Score, Scores, Totals};
use crate::distribution::OutcomeScale;
use crate::numeric::Key;

/// The mean outcome less the mean prediction. Each case is an outcome, its prediction and its cluster.
pub(crate) fn mean_error(
    cases: impl Iterator<Item = (f64, f64, Option<Key>)>,
    scale: OutcomeScale,
) -> Option<Measured> {
    let row = |(outcome, predicted, cluster)| Row {
        weight: 1.0,
        outcome: Some(scale.latent(outcome)),
        mean: scale.latent(predicted),
        cluster,
        ..Row::default()
    };
    let rows: Vec<Row> = cases.map(row).collect();
    let score = |row: &Row| Score { weight: 1.0, residual: row.residual(), ..Score::plain(0.0) };
    let reading = Reading::of_a_plain_mean(scale);
    let ends = [Scores { rows: rows.iter().map(score).collect(), ..Scores::default() }];
    // A lone mean is read about the outcome's centre.
    let Measured { estimate, interval: (low, high), standard_error } =
        Measured::of(&Totals::of(&Vec::from_iter(&rows), &ends, &reading).finish(&reading, None))?;
    Some(Measured {
        estimate: estimate - scale.centre,
        interval: (low - scale.centre, high - scale.centre),
        standard_error,
    })
}
