//! Each row's score for each action, in the payoff's units.

use super::gauge::{Gauge, Line, line};
use super::term::Term;
use crate::counterfactual::{Criterion, Payoff, Posterior, Reads, Units};
use crate::data::Change;
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::estimator::{Score, Scores};
use crate::nuisance::{Row, Support};

/// One row's score for one action.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub term: Term,
    pub support: Support,
}

/// One action's scores.
pub(super) struct Arm {
    pub entries: Vec<Entry>,
    pub mean: f64,
    /// For a dose: what turns those into the regression's scores, which have the same mean. Otherwise empty.
    pub to_regression: Vec<Term>,
    pub allowance: Vec<f64>,
}

/// Turns scores of the outcome into terms of the payoff.
pub(super) struct Scorer<'a> {
    pub rows: &'a [Row],
    pub payoff: &'a Payoff,
    pub gauge: &'a Gauge,
}

/// Under a goal of a chance, puts whether the payoff passed a threshold in the place of each outcome, and its chances
/// in that of the means.
pub(super) fn to_chances(units: &Units, changes: &[Change], payoff: &Payoff, rows: &mut [Row]) -> Result<()> {
    let Criterion::ChanceAbove(threshold) = payoff.criterion else { return Ok(()) };
    let asked = units.resolve_changes(&[changes, &[Change::default()]].concat())?;
    let chance = |posterior: &Posterior, at: usize| {
        posterior.ex_ante(at).map_or(f64::NAN, |law| payoff.value(&law, posterior.actions[at]))
    };
    let chances = units.map_questions(&asked, Reads::Priors, chance)?;
    for row in rows {
        let own = &chances[row.unit * (changes.len() + 1)..];
        row.asked.iter_mut().zip(own).for_each(|(asked, &chance)| asked.mean = chance);
        row.mean = own[changes.len()];
        let (slope, offset) = payoff.line(&row.action);
        let record = units.records_of(row.unit).first();
        row.outcome = record.map(|one| f64::from(slope * one.outcome + offset > threshold));
    }
    Ok(())
}

impl Scorer<'_> {
    fn term(&self, score: &Score, action: &[f64], normaliser: f64) -> Term {
        let size = self.gauge.size;
        let OutcomeScale { centre, spread, .. } = self.gauge.reading.measure.scale;
        let Line { slope, offset } = line(self.payoff, action);
        let outcome = centre + spread * score.predicted;
        let payoff = slope * outcome + offset;
        let weight = normaliser * score.weight;
        Term {
            predicted: (payoff / size - centre) / spread,
            weight,
            correction: weight * score.residual * slope / size,
        }
    }

    fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        let total: f64 = self.rows.iter().enumerate().map(|(at, row)| row.weight * value(at)).sum();
        total / self.rows.iter().map(|row| row.weight).sum::<f64>()
    }

    /// Of the actions that the rows really got.
    pub(super) fn taken(&self) -> Vec<Term> {
        let of_row = |row: &Row| {
            let score =
                Score { weight: row.seen_weight(), residual: row.residual(), ..Score::plain(row.mean) };
            self.term(&score, &row.action, 1.0)
        };
        self.rows.iter().map(of_row).collect()
    }

    /// From the scores by inverse propensities. Those of a `regression` set their mean and their support.
    pub(super) fn arm(
        &self,
        change: &Change,
        weighted: &Scores,
        regression: Option<&Scores>,
        normaliser: f64,
    ) -> Arm {
        let action = |at: usize| self.rows[at].changed(change);
        let term = |scores: &Scores, at: usize| self.term(&scores.rows[at], &action(at), normaliser);
        let entry = |at: usize| Entry { term: term(weighted, at), support: weighted.rows[at].support };
        let mut entries = Vec::from_iter((0..self.rows.len()).map(entry));
        let own_mean = self.mean(|at| entries[at].term.value());
        let Some(regression) = regression else {
            return Arm { entries, mean: own_mean, to_regression: Vec::new(), allowance: Vec::new() };
        };
        let mean = self.mean(|at| term(regression, at).value());
        for (entry, score) in entries.iter_mut().zip(&regression.rows) {
            entry.term.predicted = entry.term.predicted + mean - own_mean;
            entry.support = score.support;
        }
        let slope = self.mean(|at| line(self.payoff, &action(at)).slope) / self.gauge.size;
        Arm {
            to_regression: (0..self.rows.len()).map(|at| term(regression, at) - entries[at].term).collect(),
            allowance: regression.allowance.iter().map(|part| slope * part).collect(),
            entries,
            mean,
        }
    }
}
