//! The scale on which a policy's scores are written, and the way back from their totals to the payoff.

use crate::counterfactual::{Criterion, Payoff};
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::estimate::scores::Reading;
use crate::estimate::weighting::Weighting;
use crate::estimate::{AverageEffect, Estimand, Measured, Question, Row, Scores, Totals};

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
    pub(super) fn sums(question: &Question, payoff: &Payoff, rows: &[Row]) -> Result<Vec<f64>> {
        let sum = |value: &dyn Fn(usize) -> f64| {
            rows.iter().enumerate().map(|(at, row)| row.weight * value(at)).sum()
        };
        let of_action = |scores: Scores| sum(&|at| scores.rows[at].weight);
        let of_actions = Weighting(question).scores(&Vec::from_iter(rows))?.into_iter().map(of_action);
        Ok([sum(&|_| 1.0), sum(&|at| line(payoff, &rows[at].action).0.abs())]
            .into_iter()
            .chain(of_actions)
            .collect())
    }

    /// What an action's α is multiplied by. Far from one, it must show that it stands for too few units.
    pub(super) fn normaliser(self, question: &Question, action: usize) -> f64 {
        let mean = self.0[2 + action] / self.0[0];
        if question.reading(false).normalised && (0.5..2.0).contains(&mean) { mean.recip() } else { 1.0 }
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
    pub(super) fn new(question: &Question, payoff: &Payoff, Norms(sums): Norms) -> Self {
        let scale = if is_a_chance(payoff) { CHANCE } else { question.reading(false).scale };
        Self {
            reading: Reading::of_a_plain_mean(scale),
            size: (sums[1] / sums[0]).max(1e-100),
            sign: payoff.sign,
            bounds: if is_a_chance(payoff) || payoff.is_the_outcome() {
                scale.bounds()
            } else {
                (f64::MIN, f64::MAX)
            },
        }
    }

    /// The mean payoff of a whole table, with the average that it comes from.
    pub(super) fn value(&self, mut totals: Totals) -> (Option<Measured>, AverageEffect) {
        totals.close_clusters();
        let average = totals.finish(&self.reading, None);
        (Measured::of(&average).map(|found| found.scaled(self.size)), average)
    }

    pub(super) fn gain(&self, totals: Totals) -> Option<Measured> {
        let is_rounding = |gain: &Measured| {
            gain.estimate.abs() + gain.standard_error < 1e-12 * self.size * self.reading.scale.spread
        };
        self.value(totals).0.map(|gain| if is_rounding(&gain) { gain.scaled(0.0) } else { gain })
    }
}
