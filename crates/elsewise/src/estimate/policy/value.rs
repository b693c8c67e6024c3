//! What it earns to give each unit its best action, over a table that is read in parts.
//!
//! With no budget a unit's action depends on no other row, so scores can be summed. A training row gets the action that
//! its own fold's member would give it.

use std::fmt;

use serde::Serialize;

use super::gauge::{Gauge, Norms};
use super::judge::{Judge, to_chances};
use super::menu::{BASELINE, Menu};
use super::{Allotment, name, obstacle};
use crate::counterfactual::{Goal, Payoff, Questions, Units};
use crate::error::{Result, refuse};
use crate::estimate::{Among, Measured, Question, Sums, Totals};
use crate::model::Model;
use crate::notes::{NoteKind, Notes};

/// The figures of the same names in a [`Policy`](super::Policy).
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct PolicyValue {
    pub payoff: String,
    pub actions: Vec<Allotment>,
    pub value: Option<Measured>,
    pub gain_over_baseline: Option<Measured>,
    pub gain_over_current: Option<Measured>,
    pub judged_rows: usize,
    pub warnings: Notes,
}

/// Its plain sums are the [`Norms`], the number of training rows, and each action's units and their weight.
pub(in crate::estimate) struct Valuation {
    question: Question,
    goal: Goal,
    payoff: Payoff,
}

fn totals(judge: &Judge, chosen: &[usize]) -> Vec<Totals> {
    let (scores, baseline) = (judge.of_choice(chosen), judge.of_choice(&vec![BASELINE; chosen.len()]));
    [vec![scores.clone()], vec![baseline, scores.clone()], vec![judge.as_taken(), scores]]
        .map(|ends| judge.totals(ends))
        .into()
}

impl Valuation {
    pub(in crate::estimate) fn new(model: &Model, questions: &Questions, goal: &Goal) -> Result<Self> {
        let changes = questions.changes(model)?;
        if changes.len() < 2 {
            refuse!("a policy needs at least two actions to choose from, of which the first is the baseline");
        }
        let (question, payoff) = (Question::new(model, changes, Among::All)?, Payoff::new(goal, model)?);
        Ok(Self { question, goal: goal.clone(), payoff })
    }

    /// Inverse propensities are normalised over the whole table, so a first pass sums only those.
    pub(in crate::estimate) fn passes(&self) -> usize {
        1 + usize::from(self.question.is_weighted)
    }

    pub(in crate::estimate) fn of_part(&self, units: &Units, earlier: Option<&Sums>) -> Result<Sums> {
        let (Self { question, goal, payoff }, (units, doubt)) = (self, units.in_training_folds());
        if let Some(obstacle) = obstacle(&units, goal).filter(|note| note.kind != NoteKind::Explanation) {
            refuse!("{obstacle}");
        }
        let mut sums = Sums::of(question, &units)?;
        to_chances(&units, &question.changes, payoff, &mut sums.rows)?;
        sums.notes.extend(doubt);
        sums.numbers = Norms::sums(question, payoff, &sums.rows)?;
        if question.is_weighted && earlier.is_none() {
            sums.rows.clear();
            return Ok(sums);
        }
        let menu = Menu::new(&units, (&question.changes, None), (goal, payoff))?;
        let (chosen, mut allotted) = (menu.by_gain(None), vec![[0.0; 2]; menu.arms]);
        for (&action, weight) in chosen.iter().zip(&menu.weights) {
            allotted[action] = [allotted[action][0] + 1.0, allotted[action][1] + weight];
        }
        sums.numbers.push(sums.rows.iter().filter(|row| units.folds[row.unit].is_some()).count() as f64);
        sums.numbers.extend(allotted.as_flattened());
        sums.chosen = sums.rows.iter().map(|row| chosen[row.unit]).collect();
        if let Some(earlier) = earlier {
            let judge =
                Judge::of_rows(question, payoff, std::mem::take(&mut sums.rows), Norms(&earlier.numbers))?;
            sums.totals = totals(&judge, &std::mem::take(&mut sums.chosen));
        }
        Ok(sums)
    }

    pub(in crate::estimate) fn finish(&self, sums: Sums) -> Result<PolicyValue> {
        let (Self { question, goal, payoff }, mut warnings) = (self, sums.all_notes(&self.question)?);
        let (population, Sums { numbers, rows, chosen, totals: mut all, .. }) = (sums.population(), sums);
        let (norms, rest) = numbers.split_at(2 + question.changes.len());
        if !question.is_weighted {
            let judge = Judge::of_rows(question, payoff, rows, Norms(norms))?;
            warnings.merge(&judge.notes);
            all = totals(&judge, &chosen);
        }
        let (gauge, mut all) = (Gauge::new(question, payoff, Norms(norms)), all.into_iter());
        let (value, average) = gauge.value(all.next().unwrap_or_default());
        warnings.merge(&average.warnings);
        // The most that folds' teaching each other can add to a variance.
        let widened = |found: Measured| found.widened(rest[0] / population as f64);
        let mut gains = all.map(|totals| gauge.gain(totals).map(widened));
        let allotted = rest[1..].as_chunks::<2>().0;
        let total = allotted.iter().map(|[_, weight]| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let allotment = |(change, &[units, weight]): (_, &[f64; 2])| Allotment {
            action: name(&question.model, change),
            units: units as usize,
            share: weight / total,
        };
        Ok(PolicyValue {
            payoff: goal.payoff_in_words(&question.model.roles().outcome),
            actions: question.changes.iter().zip(allotted).map(allotment).collect(),
            value: value.map(|value| widened(value).within(gauge.bounds)),
            gain_over_baseline: gains.next().flatten(),
            gain_over_current: gains.next().flatten(),
            judged_rows: average.units,
            warnings,
        })
    }
}

impl fmt::Display for PolicyValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "If each unit gets its best action")?;
        self.actions.iter().filter(|one| one.units > 0).try_for_each(|one| write!(f, "\n  {one}"))?;
        write!(
            f,
            "\nWhat it earns for each unit, with 95% confidence intervals, by {} outcomes",
            self.judged_rows
        )?;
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
