//! The scale on which a policy's scores are written, and the way back from their totals to the payoff.

use std::ops::Range;

use crate::average::{AverageEffect, Reading, Tally};
use crate::counterfactual::{Criterion, Payoff};
use crate::data::Change;
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::estimator::Weighting;
use crate::inference::Measured;
use crate::model::Model;
use crate::nuisance::Row;
use crate::settings::Averaging;
use crate::study::Inquiry;

/// A standardised gain below this is what is left of two equal sums.
const ROUNDING: f64 = 1e-12;
/// An action's α is normalised only if its mean is in this range. Further from one, it must show that it stands for
/// too few units.
const NORMALISED_MEANS: Range<f64> = 0.5..2.0;
/// In a trial, an action whose α averages less was given to far fewer of these units than of those in training.
const LEAST_MEAN_OF_A_TRIAL: f64 = 1.0 / 3.0;
/// Keeps the scores finite where the payoff does not depend on the outcome.
const LEAST_SIZE: f64 = 1e-100;
/// A chance, on the scale of which a payoff's threshold is judged.
pub(super) const CHANCE: OutcomeScale =
    OutcomeScale { centre: 0.0, spread: 1.0, whole_numbers: true, lowest: Some(0.0), highest: Some(1.0) };

/// Of the mean payoff under each change.
pub(super) fn inquiry_of(model: &Model, changes: Vec<Change>, payoff: &Payoff) -> Result<Inquiry> {
    let footing = if is_a_chance(payoff) { model.footing_of_a_chance() } else { model.footing() };
    Inquiry::new(&footing, changes, Averaging::default())
}

pub(super) fn is_a_chance(payoff: &Payoff) -> bool {
    matches!(payoff.criterion, Criterion::ChanceAbove(_))
}

/// What turns the thing that is scored into the payoff.
pub(super) struct Line {
    pub slope: f64,
    pub offset: f64,
}

pub(super) fn line(payoff: &Payoff, action: &[f64]) -> Line {
    if is_a_chance(payoff) {
        return Line { slope: 1.0, offset: 0.0 };
    }
    let (slope, offset) = payoff.line(action);
    Line { slope, offset }
}

/// Weighted sums over a whole table.
#[derive(Clone, Copy)]
pub(super) struct Norms<'a> {
    weight: f64,
    /// Of the size of the payoff's slope.
    slope: f64,
    /// Of each action's α.
    alphas: &'a [f64],
}

impl<'a> Norms<'a> {
    /// Those of some rows, as a list that adds up over the parts of a table.
    pub(super) fn sums(inquiry: &Inquiry, payoff: &Payoff, rows: &[Row]) -> Vec<f64> {
        let sum = |value: &dyn Fn(usize) -> f64| {
            rows.iter().enumerate().map(|(at, row)| row.weight * value(at)).sum()
        };
        let weight = sum(&|_| 1.0);
        let slope = sum(&|at| line(payoff, &rows[at].action).slope.abs());
        let of_actions = Weighting(&inquiry.question).scores(&Vec::from_iter(rows));
        let alphas = of_actions.iter().map(|scores| sum(&|at| scores.rows[at].weight));
        [weight, slope].into_iter().chain(alphas).collect()
    }

    /// Reads such a list from the start of `numbers`, and also gives what follows it.
    pub(super) fn read(inquiry: &Inquiry, numbers: &'a [f64]) -> (Self, &'a [f64]) {
        let (totals, rest) = numbers.split_at(2);
        let (alphas, rest) = rest.split_at(inquiry.question.changes.len());
        (Self { weight: totals[0], slope: totals[1], alphas }, rest)
    }

    /// Whether any rows got an action. Under the design's own chances, they must stand for about all the units.
    pub(super) fn is_witnessed(self, inquiry: &Inquiry, action: usize) -> bool {
        let mean = self.alphas[action] / self.weight;
        let is_trial = inquiry.question.schema.roles.has_known_propensities();
        let least = if is_trial { LEAST_MEAN_OF_A_TRIAL } else { 0.0 };
        mean > least || inquiry.question.targets.is_none()
    }

    /// What an action's α is multiplied by.
    pub(super) fn normaliser(self, inquiry: &Inquiry, action: usize) -> f64 {
        let mean = self.alphas[action] / self.weight;
        if inquiry.reading.pooling.is_normalised && NORMALISED_MEANS.contains(&mean) {
            mean.recip()
        } else {
            1.0
        }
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
    pub(super) fn new(inquiry: &Inquiry, payoff: &Payoff, norms: Norms) -> Self {
        let scale = if is_a_chance(payoff) { CHANCE } else { inquiry.reading.measure.scale };
        Self {
            reading: Reading {
                checks: inquiry.reading.checks.clone().for_advice(),
                widening: inquiry.reading.widening,
                ..Reading::of_a_plain_mean(scale, &inquiry.reading.confidence)
            },
            size: (norms.slope / norms.weight).max(LEAST_SIZE),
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
