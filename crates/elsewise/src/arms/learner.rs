//! Scores from cross-fitted learners, which are taught on the sample and then read any part of the table.

use std::collections::HashMap;

use super::conclusion::{Doubt, Doubts};
use super::sample::Sample;
use super::scores::{ColumnScores, RowScore};
use super::trial::{Placed, Trial};
use crate::average::AverageEffect;
use crate::data::{Change, CompleteRows, Step, unit_keys};
use crate::diagnostic::CheckName;
use crate::error::{Error, Result};
use crate::notes::{NoteKind, Notes};
use crate::nuisance::Learned;
use crate::numeric::Key;
use crate::runtime::Runtime;
use crate::settings::Averaging;
use crate::study::{EncodedTable, Groundwork, Grouping, Inquiry, LearnedTable, effects_against};
use crate::table::{Column, Table};

pub(crate) struct Learner {
    learned: Learned,
    /// Of the means in the arms that are compared, which are these.
    inquiry: Inquiry,
    arms: Vec<usize>,
    fold_count: usize,
    /// Of the sample's rows, and of its clusters and ids.
    folds: Vec<Option<u8>>,
    folds_of_clusters: HashMap<Key, u8>,
    /// By its number, each counted row that has units in the sample. None if they are in several folds: one fold's
    /// errors must not go with a large row's outcome, so all the learners answer it.
    folds_of_counted: HashMap<usize, Option<u8>>,
}

impl Learner {
    /// `learned` is from this groundwork.
    pub(crate) fn new(trial: &Trial, groundwork: &Groundwork, learned: Learned) -> Result<Self> {
        let footing = groundwork.footing_with(&learned);
        let arms = trial.treatments.compared();
        let own = &footing.schema.encoding.actions[0];
        let change = |&arm: &usize| {
            let value = trial.treatments.value_in(own, arm);
            let lacking = || {
                format!(
                    "no row with {} has an outcome '{}'",
                    trial.treatments.typed(arm),
                    footing.schema.roles.outcome
                )
            };
            Ok(Change::default().and(0, Step::To(value.ok_or_else(|| Error::Input(lacking()))?)))
        };
        let changes = arms.iter().map(change).collect::<Result<_>>()?;
        let data = &groundwork.prepared.data;
        let mut folds_of_clusters = HashMap::new();
        for (fold, rows) in (0..).zip(&groundwork.folds.rows) {
            let is_named = |&row: &usize| !data.clusters.is_empty() || data.unit(row).is_some();
            let named = rows.iter().map(|&row| row as usize).filter(is_named);
            folds_of_clusters.extend(named.map(|row| (data.error_group(row), fold)));
        }
        let folds = groundwork.folds_of_rows();
        let mut folds_of_counted = HashMap::new();
        for (row, &fold) in folds.iter().enumerate().filter(|_| matches!(trial.sample, Sample::Units)) {
            let known =
                folds_of_counted.entry(groundwork.prepared.complete.table.row_number(row)).or_insert(fold);
            *known = known.filter(|_| *known == fold);
        }
        Ok(Self {
            inquiry: Inquiry::new(&footing, changes, Averaging::among(trial.estimation.averaging.among))?,
            learned,
            arms,
            fold_count: groundwork.folds.len(),
            folds,
            folds_of_clusters,
            folds_of_counted,
        })
    }

    /// What the checks of overlap, repeated ids and small levels find in the sample.
    pub(crate) fn doubts(&self, trial: &Trial, groundwork: &Groundwork, runtime: &Runtime) -> Result<Doubts> {
        let population = LearnedTable { table: groundwork.encoded()?, learned: &self.learned, runtime };
        let Inquiry { footing, question, .. } = &self.inquiry;
        let mut doubts = Doubts::default();
        let groupings = (0..trial.groupers.len()).map(Some).chain(trial.groupers.is_empty().then_some(None));
        for grouping in groupings {
            let grouper = grouping.map(|grouping| &trial.groupers[grouping]);
            let groups =
                grouper.map(|grouper| grouper.groups(groundwork.prepared.complete.table)).transpose()?;
            let named =
                grouper.zip(groups).map(|(grouper, groups)| (grouper.name.clone(), Column::Labels(groups)));
            let (from, others) = (&question.changes[0], &question.changes[1..]);
            let averaging = Averaging::among(question.among);
            let effects =
                effects_against(footing, &population, from, others, averaging, Grouping::of(named.as_ref()))?;
            for (contrast, averages) in effects.iter().enumerate() {
                for average in averages {
                    let place = (contrast, grouping.zip(average.group.clone()));
                    *doubts.at(place) = doubt(average, trial.sample.is_whole());
                }
            }
        }
        Ok(doubts)
    }

    /// A row that no learner read is answered by any one of them, but for the rows of a cluster that some did.
    fn folds_of(&self, trial: &Trial, part: &Table, placed: &Placed) -> Result<Vec<Option<u8>>> {
        if trial.sample.is_whole() {
            return Ok(self.folds.clone());
        }
        let ids = trial.roles.id.as_ref().map(|name| part.column(name)).transpose()?;
        let ids = unit_keys(ids, &Vec::from_iter(0..part.rows()));
        let of_row = |row: usize| {
            if let Some(&fold) = self.folds_of_counted.get(&part.row_number(row)) {
                return fold;
            }
            let cluster = placed.design.cluster(row).or(ids.get(row).copied().flatten());
            let own = trial.sample.position(part, row).and_then(|position| self.folds[position]);
            own.or_else(|| self.folds_of_clusters.get(&cluster?).copied())
                .or(Some((part.row_number(row) % self.fold_count) as u8))
        };
        Ok((0..part.rows()).map(of_row).collect())
    }

    pub(crate) fn scores(
        &self,
        trial: &Trial,
        part: &Table,
        placed: &Placed,
        runtime: &Runtime,
    ) -> Result<ColumnScores> {
        let schema = &self.inquiry.footing.schema;
        let untold = &mut Notes::default();
        let complete = CompleteRows::find(part, &schema.roles, untold)?;
        let table = EncodedTable::new(&complete, schema, self.folds_of(trial, part, placed)?)?;
        let rows = self.inquiry.rows(&LearnedTable { table, learned: &self.learned, runtime }, untold)?;
        let of_arms = self.inquiry.scores(&Vec::from_iter(&rows));

        let count = trial.treatments.count();
        let absent = RowScore { population: 0.0, ..RowScore::new(f64::NAN, 0.0, 0.0) };
        let mut scores = ColumnScores {
            rows: vec![absent; placed.members.len()],
            predicted: vec![0.0; count * placed.members.len()],
        };
        for (at, member) in placed.members.iter().enumerate() {
            let Ok(found) = rows.binary_search_by_key(&member.row, |row| row.unit) else { continue };
            let mut weight = 0.0;
            for (&arm, of_arm) in self.arms.iter().zip(&of_arms) {
                scores.predicted[at * count + arm] = of_arm.rows[found].predicted;
                weight += of_arm.rows[found].weight;
            }
            let row = &rows[found];
            let score = RowScore::new(row.outcome.unwrap_or(f64::NAN), row.mean, member.boost * weight);
            scores.rows[at] = RowScore { population: of_arms[0].rows[found].population, ..score };
        }
        Ok(scores)
    }
}

/// A sample's sizes say nothing of the table's.
fn doubt(average: &AverageEffect, is_of_the_table: bool) -> Doubt {
    let is_kept = |name: CheckName| match name {
        CheckName::Overlap | CheckName::RepeatedIds | CheckName::SmallLevels => true,
        CheckName::SampleSize => is_of_the_table,
        _ => false,
    };
    let is_a_check = |text: String| average.checks().iter().any(|check| text.starts_with(&check.text));
    let cautions = average
        .warnings
        .iter()
        .filter(|note| note.kind == NoteKind::Support && !is_a_check(note.to_string()));
    Doubt {
        checks: average.checks().iter().filter(|check| is_kept(check.name)).cloned().collect(),
        notes: cautions.cloned().collect(),
        unsupported: 1.0 - average.supported,
    }
}
