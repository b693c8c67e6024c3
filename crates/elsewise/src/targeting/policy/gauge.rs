//! The scale on which a policy's scores are written, and the way back from their totals to the payoff.

use crate::average::{AverageEffect, Reading, Tally};
use crate::counterfactual::{Criterion, Payoff};
use crate::distribution::OutcomeScale;
use crate::estimator::{Scores, Weighting};
use crate::inference::Measured;
use crate::nuisance::Row;
use crate::study::Inquiry;

/// A standardised gain below this is what is left of two equal sums.
const ROUNDING: f64 = 1e-12;
/// A chance, on the scale of which a payoff's threshold is judged.
pub(super) const CHANCE: OutcomeScale =
    OutcomeScale { centre: 0.0, spread: 1.0, whole_numbers: true, lowest: Some(0.0), highest: Some(1.0) };

pub(super) fn is_a_chance(payoff: &Payoff) -> bool {
    matches!(payoff.criterion, Criterion::ChanceAbove(_))
}

/// The slope and the offset that turn what is scored into the payoff.
pub(super) fn line(payoff: &Payoff, action: &[f64]) -> (f64, f64) {
    if is_a_chance(payoff) { (1.0, 0.0) } else { payoff.line(action) }
}

/// Sums over a whole table: of the rows' weights, and weighted, of the payoff's slope and of each action's α.
#[derive(Clone, Copy)]
pub(super) struct Norms<'a>(pub &'a [f64]);

impl Norms<'_> {
    pub(super) fn sums(inquiry: &Inquiry, payoff: &Payoff, rows: &[Row]) -> Vec<f64> {
        let sum = |value: &dyn Fn(usize) -> f64| {
            rows.iter().enumerate().map(|(at, row)| row.weight * value(at)).sum()
        };
        let of_action = |scores: Scores| sum(&|at| scores.rows[at].weight);
        let of_actions =
            Weighting(&inquiry.question).scores(&Vec::from_iter(rows)).into_iter().map(of_action);
        [sum(&|_| 1.0), sum(&|at| line(payoff, &rows[at].action).0.abs())]
            .into_iter()
            .chain(of_actions)
            .collect()
    }

    /// What an action's α is multiplied by. Far from one, it must show that it stands for too few units.
    pub(super) fn normaliser(self, inquiry: &Inquiry, action: usize) -> f64 {
        let mean = self.0[2 + action] / self.0[0];
        if inquiry.reading.pooling.is_normalised && (0.5..2.0).contains(&mean) { mean.recip() } else { 1.0 }
    }
}

pub(super) struct Gauge {
    pub reading: Reading,
    /// Scores are of the payoff over this, so that one event is as large as it is in the outcome.
    pub size: f64,
    pub sign: f64,
    /// The least and the greatest mean payoff.
    pub bounds: (f64, f64),
}

impl Gauge {
    pub(super) fn new(inquiry: &Inquiry, payoff: &Payoff, Norms(sums): Norms) -> Self {
        let scale = if is_a_chance(payoff) { CHANCE } else { inquiry.reading.measure.scale };
        Self {
            reading: Reading {
                checks: inquiry.reading.checks.clone(),
                ..Reading::of_a_plain_mean(scale, &inquiry.reading.confidence)
            },
            size: (sums[1] / sums[0]).max(1e-100),
            sign: payoff.sign,
            bounds: if is_a_chance(payoff) || payoff.is_the_outcome() {
                scale.bounds()
            } else {
                (f64::MIN, f64::MAX)
            },
        }
    }

    /// The mean payoff of a whole table.
    pub(super) fn value(&self, mut tally: Tally) -> Judged {
        tally.totals.close_clusters();
        let average = tally.average(&self.reading);
        Judged { found: average.measured().map(|found| found.scaled(self.size)), average }
    }

    /// How much better the second of two choices does.
    pub(super) fn gain(&self, tally: Tally) -> Judged {
        let rounding = ROUNDING * self.size * self.reading.measure.scale.spread;
        let is_rounding = |gain: &Measured| gain.estimate.abs() + gain.standard_error < rounding;
        let Judged { found, average } = self.value(tally);
        Judged { found: found.map(|gain| if is_rounding(&gain) { gain.scaled(0.0) } else { gain }), average }
    }
}

/// A figure in the payoff's units, with the average that it comes from, which has its checks.
pub(super) struct Judged {
    pub found: Option<Measured>,
    pub average: AverageEffect,
}
