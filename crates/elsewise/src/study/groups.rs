//! One question's tallies, for all units and for each group.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use super::inquiry::Inquiry;
use crate::average::{AverageEffect, Tally};
use crate::data::{Ranges, check_grouping};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Row;
use crate::settings::Roles;
use crate::table::{Column, Table, find_name};

/// Each group keeps sums of its own, and more could not be read anyway.
const MOST_GROUPS: usize = 10_000;

pub(crate) fn check_group_count(count: usize) -> Result<()> {
    if count > MOST_GROUPS {
        refuse!("the grouping column passes the limit of {MOST_GROUPS} values: choose a coarser one");
    }
    Ok(())
}

/// The name and the groups of a column such as `town`, or of its ranges such as `age:4`.
pub(crate) fn read_grouping(table: &Table, roles: &Roles, by: &str) -> Result<(String, Column)> {
    let (name, ranges) = Ranges::parse(by, |name| table.column(name).is_ok());
    let name = &table.names()[find_name(table.names(), name)?];
    check_grouping(roles, name)?;
    let groups = match ranges {
        Some(count) => table.ranges(name, count)?,
        None => table.column(name)?.clone(),
    };
    let distinct: HashSet<_> = (0..groups.rows()).map(|row| groups.text(row)).collect();
    check_group_count(distinct.len())?;
    Ok((name.clone(), groups))
}

/// Numbers, and ranges that start with one, go in order before any text.
pub(crate) fn group_order(group: &str) -> f64 {
    group.split(" to ").next().and_then(|start| start.parse().ok()).unwrap_or(f64::INFINITY)
}

/// Each row's group, or nothing if there are none. A blank is a group too.
pub(super) fn labels(rows: &[Row], groups: Option<&Column>) -> Vec<String> {
    let label = |groups: &Column, row: &Row| groups.text(row.unit).unwrap_or_default().into_owned();
    groups.map_or(Vec::new(), |groups| rows.iter().map(|row| label(groups, row)).collect())
}

/// All the rows under no name, and those of each group under its own.
pub(super) fn parted<'a>(rows: &'a [Row], labels: &'a [String]) -> BTreeMap<Option<&'a str>, Vec<&'a Row>> {
    let mut parts = BTreeMap::from([(None, Vec::from_iter(rows))]);
    for (row, label) in rows.iter().zip(labels) {
        parts.entry(Some(label.as_str())).or_default().push(row);
    }
    parts
}

#[derive(Debug, Clone)]
pub(super) struct Grouped {
    pub inquiry: Inquiry,
    /// The rows that cannot be scored until all are there.
    waiting: Vec<Row>,
    labels: Vec<String>,
    tallies: BTreeMap<Option<String>, Tally>,
}

impl Grouped {
    pub(super) fn new(inquiry: Inquiry) -> Self {
        Self { inquiry, waiting: Vec::new(), labels: Vec::new(), tallies: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, rows: Cow<[Row]>, groups: Option<&Column>) -> Result<()> {
        let labels = labels(&rows, groups);
        if self.inquiry.procedure.is_row_by_row {
            return self.score(&rows, &labels);
        }
        self.waiting.extend(rows.into_owned());
        self.labels.extend(labels);
        Ok(())
    }

    fn score(&mut self, rows: &[Row], labels: &[String]) -> Result<()> {
        let reading = &self.inquiry.reading;
        let parts = parted(rows, labels);
        check_group_count(parts.len() - 1)?;
        for (group, rows) in parts.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let scores = self.inquiry.scores(&rows);
            let tally = match self.tallies.entry(group.map(str::to_owned)) {
                Entry::Vacant(entry) => entry.insert(Tally::open(&rows, &scores, reading)),
                Entry::Occupied(entry) => {
                    let tally = entry.into_mut();
                    tally.add(&rows, &scores, reading);
                    tally
                }
            };
            // The rows of an id come in one part, but those of a cluster may not.
            if self.inquiry.question.schema.roles.cluster_column().is_none() {
                tally.totals.close_clusters();
            }
        }
        check_group_count(self.tallies.len().saturating_sub(1))
    }

    /// The average over all units, and then over each group in order. Empty if no row had an outcome.
    pub(super) fn finish(mut self) -> Result<Vec<AverageEffect>> {
        let waiting = std::mem::take(&mut self.waiting);
        let labels = std::mem::take(&mut self.labels);
        self.score(&waiting, &labels)?;
        let mut averages = Vec::new();
        for (group, mut tally) in self.tallies.into_iter().filter(|(_, tally)| tally.totals.rows() > 0) {
            tally.totals.close_clusters();
            averages.push(AverageEffect { group, ..self.inquiry.conclude(&tally) });
        }
        let place = |average: &AverageEffect| average.group.as_deref().map_or(f64::NEG_INFINITY, group_order);
        averages.sort_by(|a, b| place(a).total_cmp(&place(b)));
        Ok(averages)
    }
}

impl AverageEffect {
    /// What to tell once for a list of averages: the notes on all units, and a digest of the groups' own.
    #[doc(hidden)]
    pub fn notes_on_all(averages: &[Self]) -> Notes {
        let Some((overall, groups)) = averages.split_first() else { return Notes::default() };
        let mut notes = overall.notes();
        notes.extend(
            [NoteKind::Support, NoteKind::Design]
                .into_iter()
                .filter_map(|kind| digest(overall, groups, kind)),
        );
        notes
    }
}

/// The first note of a kind that only some groups have.
fn digest(overall: &AverageEffect, groups: &[AverageEffect], kind: NoteKind) -> Option<Note> {
    let is_new = |note: &&Note| note.kind == kind && overall.warnings.iter().all(|known| known != *note);
    let mut found =
        groups.iter().filter_map(|one| Some((one.group.as_ref()?, one.warnings.iter().find(is_new)?)));
    let (group, note) = found.next()?;
    Some(match found.count() {
        0 => note.about(&format!("in the group '{group}'")),
        others => note.about(&format!("in the group '{group}', with a like warning for {others} more")),
    })
}
