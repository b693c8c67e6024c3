//! What it earns to give each unit its best action, over a table that is read in parts.
//!
//! With no budget a unit's action depends on no other row, so scores can be summed. A training row gets the action that
//! its own fold's member would give it.

use std::fmt;

use serde::Serialize;

use super::gauge::{Gauge, Norms};
use super::judge::{Judge, to_chances};
use super::menu::{BASELINE, Menu};
use super::warrant::Warrant;
use super::{Allotment, name, obstacle};
use crate::average::Tally;
use crate::counterfactual::{Goal, Payoff, Units};
use crate::data::Change;
use crate::error::{Result, refuse};
use crate::inference::Measured;
use crate::model::Model;
use crate::notes::{NoteKind, Notes};
use crate::settings::Averaging;
use crate::study::{Inquiry, Sums};

/// The figures of the same names in a [`Policy`](super::Policy).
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
    let (scores, baseline) = (judge.of_choice(chosen), judge.of_choice(&vec![BASELINE; chosen.len()]));
    [vec![scores.clone()], vec![baseline, scores.clone()], vec![judge.as_taken(), scores]]
        .map(|ends| judge.tally(ends))
        .into()
}

impl Valuation {
    pub(crate) fn new(model: &Model, changes: Vec<Change>, goal: &Goal) -> Result<Self> {
        if changes.len() < 2 {
            refuse!("a policy needs at least two actions to choose from, of which the first is the baseline");
        }
        let inquiry = Inquiry::new(&model.footing(), changes, Averaging::default())?;
        Ok(Self { inquiry, goal: goal.clone(), payoff: Payoff::new(goal, model.encoding())? })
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
        let menu = Menu::new(&units, (changes, None), (goal, payoff))?;
        let chosen = menu.by_gain(None);
        let mut allotted = vec![[0.0; 2]; menu.arms];
        for (&action, weight) in chosen.iter().zip(&menu.weights) {
            allotted[action][0] += 1.0;
            allotted[action][1] += weight;
        }
        sums.numbers.push(sums.rows.iter().filter(|row| units.folds[row.unit].is_some()).count() as f64);
        sums.numbers.extend(allotted.as_flattened());
        sums.chosen = sums.rows.iter().map(|row| chosen[row.unit]).collect();
        if let Some(earlier) = earlier {
            let judge =
                Judge::of_rows(inquiry, payoff, std::mem::take(&mut sums.rows), Norms(&earlier.numbers));
            sums.tallies = tallies(&judge, &std::mem::take(&mut sums.chosen));
        }
        Ok(sums)
    }

    pub(crate) fn finish(&self, sums: Sums) -> Result<PolicyValue> {
        let Self { inquiry, goal, payoff } = self;
        let schema = &inquiry.question.schema;
        let mut warnings = sums.all_notes(inquiry)?;
        let Sums { count, numbers, rows, chosen, tallies: mut all, .. } = sums;
        let (norms, rest) = numbers.split_at(2 + inquiry.question.changes.len());
        if !inquiry.procedure.is_row_by_row {
            let judge = Judge::of_rows(inquiry, payoff, rows, Norms(norms));
            warnings.merge(&judge.notes);
            all = tallies(&judge, &chosen);
        }
        let Ok([value, over_baseline, over_current]) = <[Tally; 3]>::try_from(all) else {
            refuse!("these sums are not those of a policy's last pass");
        };
        let gauge = Gauge::new(inquiry, payoff, Norms(norms));
        let value = gauge.value(value);
        let judged_rows = value.average.units;
        let mut warrant = Warrant::new(&inquiry.reading.confidence);
        let value = warrant.add_value(value, &mut warnings);

        // The most that folds' teaching each other can add to a variance.
        let widened = |found: Measured| found.widened(rest[0] / count.rows as f64);
        let mut gain = |other: &str, tally: Tally| {
            let gain = gauge.gain(tally);
            warrant.add_gain(other, &gain, &mut warnings);
            gain.found.map(widened)
        };
        let allotted = rest[1..].as_chunks::<2>().0;
        let total = allotted.iter().map(|[_, weight]| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let allotment = |(change, &[units, weight]): (_, &[f64; 2])| Allotment {
            action: name(&schema.encoding, change),
            units: units as usize,
            share: weight / total,
        };
        Ok(PolicyValue {
            payoff: goal.payoff_in_words(&schema.roles.outcome),
            actions: inquiry.question.changes.iter().zip(allotted).map(allotment).collect(),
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
        figures
            .into_iter()
            .try_for_each(|(name, found)| write!(f, "\n  {name}: {}", super::result::figure(found)))
    }
}
