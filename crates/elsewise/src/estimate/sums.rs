//! What one question makes of some parts of a table. Parts may be read anywhere, and their sums merged.

use serde::{Deserialize, Serialize};

use super::question::Within;
use super::{AverageEffect, Question, Row, Scores, Totals};
use crate::counterfactual::Units;
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};

/// Inverse propensities score each row alone, so only their totals are kept. A regression needs all its rows at once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sums {
    table_rows: usize,
    /// The rows whose outcome was lost, and all those of the population.
    counts: (usize, usize),
    pub(super) notes: Notes,
    /// One for each average.
    pub(super) totals: Vec<Totals>,
    /// Any other sums that the question needs.
    pub(super) numbers: Vec<f64>,
    /// The rows that have no scores yet. Where the question needs them, each one's encoded cells and chosen action.
    pub(super) rows: Vec<Row>,
    pub(super) cells: Vec<Box<[f32]>>,
    pub(super) chosen: Vec<usize>,
}

impl Sums {
    /// With all its rows still to be scored.
    pub(super) fn of(question: &Question, units: &Units) -> Result<Self> {
        let mut notes = Notes::default();
        let rows = question.rows(units, &mut notes)?;
        let counts = (rows.iter().filter(|row| row.outcome.is_none()).count(), rows.len());
        Ok(Self { table_rows: units.len(), counts, notes, rows, ..Self::default() })
    }

    /// Adds the sums of the part that follows these.
    pub fn merge(&mut self, mut later: Self) {
        self.counts = (self.counts.0 + later.counts.0, self.counts.1 + later.counts.1);
        self.notes.merge(&later.notes);
        self.totals.resize_with(self.totals.len().max(later.totals.len()), Totals::default);
        self.totals
            .iter_mut()
            .zip(later.totals)
            .for_each(|(totals, more)| totals.merge(more, self.table_rows));
        self.numbers.resize(self.numbers.len().max(later.numbers.len()), 0.0);
        self.numbers.iter_mut().zip(later.numbers).for_each(|(sum, more)| *sum += more);
        later.rows.iter_mut().for_each(|row| row.number += self.table_rows);
        self.rows.append(&mut later.rows);
        self.cells.append(&mut later.cells);
        self.chosen.append(&mut later.chosen);
        self.table_rows += later.table_rows;
    }

    /// Turns the rows into totals: of each change's mean, or with two `ends` of each pair's.
    pub(super) fn score(&mut self, question: &Question, ends: usize) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        let (rows, reading) = (Vec::from_iter(&rows), question.reading(false));
        let totals = |ends: &[Scores]| Totals::open(&rows, ends, &reading);
        self.totals = question.scores(&rows)?.chunks(ends).map(totals).collect();
        Ok(())
    }

    /// The number of its rows.
    pub(super) fn population(&self) -> usize {
        self.counts.1
    }

    /// All that the user should hear of the rows of a whole table.
    pub(super) fn all_notes(&self, question: &Question) -> Result<Notes> {
        question.notes_on_table(&self.notes, self.counts)
    }

    /// In one piece, a table whose ids repeat is also compared inside each id.
    pub(super) fn note_on_ids(&self, question: &Question) -> Option<Note> {
        let roles = question.model.roles();
        let is_undeclared = question.within == Within::Nothing
            && !roles.has_known_propensities()
            && roles.cluster_column().is_none();
        let text = "ids repeat, and a table in parts is not checked for what is constant in a unit and confounds the \
                    average: consider passing the id to `within`";
        (is_undeclared && self.totals.iter().any(Totals::has_shared_clusters))
            .then(|| Note::new(NoteKind::Design, text))
    }

    /// The averages of a whole table.
    pub(super) fn averages(
        &mut self,
        question: &Question,
        ends: usize,
        is_ratio: bool,
    ) -> Result<Vec<AverageEffect>> {
        if self.totals.is_empty() {
            self.score(question, ends)?;
        }
        self.totals.iter_mut().for_each(Totals::close_clusters);
        let reading = question.reading(is_ratio);
        Ok(self.totals.iter().map(|totals| totals.finish(&reading, None)).collect())
    }
}
