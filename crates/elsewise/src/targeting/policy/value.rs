//! What it earns to give each unit its best action, over a table that is read in parts.
//!
//! With no budget a unit's action depends on no other row, so scores can be summed. A training row gets the action that
//! its own fold's member would give it.

use std::fmt;

use serde::Serialize;

use super::arms::to_chances;
use super::gauge::{Gauge, Norms, inquiry_of};
use super::judge::Judge;
use super::menu::{BASELINE, Menu};
use super::obstacle::obstacle;
use super::result::{Allotment, action_in_words, figure};
use super::warrant::Warrant;
use crate::average::Tally;
use crate::counterfactual::{Goal, Payoff, Units};
use crate::data::Change;
use crate::error::{Result, refuse};
use crate::inference::Measured;
use crate::model::Model;
use crate::notes::{NoteKind, Notes};
use crate::study::{Inquiry, Sums};

/// The figures of the same names in a [`Policy`](super::result::Policy).
#[derive(Debug, Clone, Serialize)]
pub(crate) struct PolicyValue {
    pub payoff: String,
    pub actions: Vec<Allotment>,
    pub value: Option<Measured>,
    pub gain_over_baseline: Option<Measured>,
    pub gain_over_current: Option<Measured>,
    pub judged_rows: usize,
    #[serde(flatten)]
    pub warrant: Warrant,
    pub warnings: Notes,
}

/// Its plain sums are the [`Norms`], the number of training rows, and each action's units and their weight.
pub(crate) struct Valuation {
    inquiry: Inquiry,
    goal: Goal,
    payoff: Payoff,
}

fn tallies(judge: &Judge, chosen: &[usize]) -> Vec<Tally> {
    let scores = judge.of_choice(chosen);
    let baseline = judge.of_choice(&vec![BASELINE; chosen.len()]);
    let value = judge.tally(vec![scores.clone()]);
    let over_baseline = judge.tally(vec![baseline, scores.clone()]);
    let over_current = judge.tally(vec![judge.as_taken(), scores]);
    vec![value, over_baseline, over_current]
}

/// For each action, how many units get it and their weight.
fn allotted(menu: &Menu, chosen: &[usize]) -> Vec<[f64; 2]> {
    let mut allotted = vec![[0.0; 2]; menu.arms];
    for (&action, own_weight) in chosen.iter().zip(&menu.weights) {
        let [units, weight] = &mut allotted[action];
        *units += 1.0;
        *weight += own_weight;
    }
    allotted
}

impl Valuation {
    pub(crate) fn new(model: &Model, changes: Vec<Change>, goal: &Goal) -> Result<Self> {
        if changes.len() < 2 {
            refuse!("a policy needs at least two actions to choose from, of which the first is the baseline");
        }
        let payoff = Payoff::new(goal, model.encoding())?;
        Ok(Self { inquiry: inquiry_of(model, changes, &payoff)?, goal: goal.clone(), payoff })
    }

    /// Inverse propensities are normalised over the whole table, so a first pass sums only those.
    pub(crate) fn passes(&self) -> usize {
        1 + usize::from(self.inquiry.procedure.is_row_by_row)
    }

    pub(crate) fn of_part(&self, units: &Units, earlier: Option<&Sums>) -> Result<Sums> {
        let Self { inquiry, goal, payoff } = self;
        let changes = &inquiry.question.changes;
        let (units, doubt) = units.in_training_folds();
        if let Some(obstacle) = obstacle(&units, goal).filter(|note| note.kind != NoteKind::Explanation) {
            refuse!("{obstacle}");
        }
        let mut sums = Sums::of(inquiry, &units)?;
        to_chances(&units, changes, payoff, &mut sums.rows)?;
        sums.notes.extend(doubt);
        sums.numbers = Norms::sums(inquiry, payoff, &sums.rows);
        if inquiry.procedure.is_row_by_row && earlier.is_none() {
            sums.rows.clear();
            return Ok(sums);
        }
        let menu = Menu::new(&units, changes, None, goal, payoff)?;
        let chosen = menu.by_gain(None).arms;
        let trained = sums.rows.iter().filter(|row| units.folds[row.unit].is_some()).count();
        sums.numbers.push(trained as f64);
        sums.numbers.extend(allotted(&menu, &chosen).as_flattened());
        sums.chosen = sums.rows.iter().map(|row| chosen[row.unit]).collect();
        if let Some(earlier) = earlier {
            let (norms, _) = Norms::read(inquiry, &earlier.numbers);
            let judge = Judge::of_rows(inquiry, payoff, std::mem::take(&mut sums.rows), norms);
            sums.tallies = tallies(&judge, &std::mem::take(&mut sums.chosen));
        }
        Ok(sums)
    }

    /// From the sums of [`allotted`].
    fn allotments(&self, numbers: &[f64]) -> Vec<Allotment> {
        let question = &self.inquiry.question;
        let (allotted, _) = numbers.as_chunks::<2>();
        let total = allotted.iter().map(|[_, weight]| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let allotment = |(change, &[units, weight]): (_, &[f64; 2])| Allotment {
            action: action_in_words(&question.schema.encoding, change),
            units: units as usize,
            share: weight / total,
        };
        question.changes.iter().zip(allotted).map(allotment).collect()
    }

    pub(crate) fn finish(&self, sums: Sums) -> Result<PolicyValue> {
        let Self { inquiry, goal, payoff } = self;

        let mut warnings = sums.all_notes(inquiry)?;
        let Sums { count, numbers, rows, chosen, tallies: mut all, .. } = sums;
        let (norms, rest) = Norms::read(inquiry, &numbers);
        if !inquiry.procedure.is_row_by_row {
            let judge = Judge::of_rows(inquiry, payoff, rows, norms);
            warnings.merge(&judge.notes);
            all = tallies(&judge, &chosen);
        }
        let Ok([value, over_baseline, over_current]) = <[Tally; 3]>::try_from(all) else {
            refuse!("these sums are not those of a policy's last pass");
        };
        let gauge = Gauge::new(inquiry, payoff, norms);
        let value = gauge.value(value);
        let judged_rows = value.average.units;
        let mut warrant = Warrant::new(&inquiry.reading.confidence);
        let value = warrant.add_value(value, &mut warnings);

        let (trained, allotted) = rest.split_at(1);
        // The most that folds' teaching each other can add to a variance.
        let widening = trained[0] / count.rows as f64;
        let widened = |found: Measured| found.widened(widening);
        let mut gain = |other: &str, tally: Tally| {
            let gain = gauge.gain(tally);
            warrant.add_gain(other, &gain, &mut warnings);
            gain.found.map(widened)
        };

        Ok(PolicyValue {
            payoff: goal.payoff_in_words(&inquiry.question.schema.roles.outcome),
            actions: self.allotments(allotted),
            value: value.map(|value| widened(value).within(gauge.bounds)),
            gain_over_baseline: gain("the baseline for all", over_baseline),
            gain_over_current: gain("the actions that were taken", over_current),
            judged_rows,
            warrant,
            warnings,
        })
    }
}

impl fmt::Display for PolicyValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "If each unit gets its best action")?;
        self.actions.iter().filter(|one| one.units > 0).try_for_each(|one| write!(f, "\n  {one}"))?;
        write!(f, "\nWhat it earns for each unit, {}, by {} outcomes", self.warrant, self.judged_rows)?;
        let figures = [
            ("value".into(), self.value),
            (format!("gain over {} for all", self.actions[BASELINE].action), self.gain_over_baseline),
            ("gain over the actions that were taken".into(), self.gain_over_current),
        ];
        figures.into_iter().try_for_each(|(name, found)| write!(f, "\n  {name}: {}", figure(found)))
    }
}
