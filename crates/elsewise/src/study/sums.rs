//! What one inquiry makes of some parts of a table. Parts may be read anywhere, and their sums merged.

use serde::{Deserialize, Serialize};

use super::footing::{Count, Population};
use super::inquiry::Inquiry;
use super::repeated_ids::is_undeclared;
use crate::average::{AverageEffect, Tally};
use crate::error::Result;
use crate::estimator::Scores;
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Row;

const SCORES_AT_ONCE: usize = 1 << 19;
/// Every block passes all cells through the models again, and fits its regression anew.
const FEWEST_IN_A_BLOCK: usize = 128;

/// Where each row is scored alone, only tallies are kept. A regression needs all its rows at once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sums {
    table_rows: usize,
    pub(crate) count: Count,
    pub(crate) notes: Notes,
    /// One for each average.
    pub(crate) tallies: Vec<Tally>,
    /// Any other sums that the question needs.
    pub(crate) numbers: Vec<f64>,
    /// The rows that have no scores yet.
    pub(crate) rows: Vec<Row>,
    /// For a policy, the action that it gives each of those.
    pub(crate) chosen: Vec<usize>,
}

impl Sums {
    /// With all its rows still to be scored.
    pub(crate) fn of(inquiry: &Inquiry, population: &dyn Population) -> Result<Self> {
        let mut notes = Notes::default();
        let rows = inquiry.rows(population, &mut notes)?;
        Ok(Self { table_rows: population.size(), count: Count::of(&rows), notes, rows, ..Self::default() })
    }

    /// Of many averages, each of so many changes in turn. They are scored a block at a time, so that the memory does not
    /// grow as the rows times the changes.
    pub(crate) fn in_blocks(
        inquiry: &Inquiry,
        population: &dyn Population,
        changes_an_average: usize,
    ) -> Result<Self> {
        let averages = (SCORES_AT_ONCE / population.size().max(1)).max(FEWEST_IN_A_BLOCK);
        let mut all = Self::default();
        for question in inquiry.question.blocks(averages * changes_an_average) {
            let block = Inquiry { question, ..inquiry.clone() };
            let mut sums = Self::of(&block, population)?;
            sums.score(&block, changes_an_average);
            all.tallies.append(&mut sums.tallies);
            all = Self { tallies: all.tallies, ..sums };
        }
        Ok(all)
    }

    /// Adds the sums of the part that follows these.
    pub fn merge(&mut self, mut later: Self) {
        self.count.add(later.count);
        self.notes.merge(&later.notes);
        later.tallies.iter_mut().for_each(|tally| tally.renumber(self.table_rows));
        self.tallies.iter_mut().zip(&later.tallies).for_each(|(tally, more)| tally.merge(more));
        self.tallies.extend(later.tallies.into_iter().skip(self.tallies.len()));
        self.numbers.resize(self.numbers.len().max(later.numbers.len()), 0.0);
        self.numbers.iter_mut().zip(later.numbers).for_each(|(sum, more)| *sum += more);
        later.rows.iter_mut().for_each(|row| row.number += self.table_rows);
        self.rows.append(&mut later.rows);
        self.chosen.append(&mut later.chosen);
        self.table_rows += later.table_rows;
    }

    /// Turns the rows into tallies, each of so many changes in turn.
    pub(crate) fn score(&mut self, inquiry: &Inquiry, changes_an_average: usize) {
        let rows = std::mem::take(&mut self.rows);
        let rows = Vec::from_iter(&rows);
        let tally = |terms: &[Scores]| Tally::open(&rows, terms, &inquiry.reading);
        self.tallies = inquiry.scores(&rows).chunks(changes_an_average).map(tally).collect();
    }

    /// All that the user should hear of the rows of a whole table.
    pub(crate) fn all_notes(&self, inquiry: &Inquiry) -> Result<Notes> {
        inquiry.footing.notes_on_table(&self.notes, self.count)
    }

    /// In one piece, a table whose ids repeat is also compared inside each id.
    pub(crate) fn note_on_ids(&self, inquiry: &Inquiry) -> Option<Note> {
        let roles = &inquiry.footing.schema.roles;
        let is_open = is_undeclared(roles) && roles.cluster_column().is_none();
        let text = "ids repeat, and a table in parts is not checked for what is constant in a unit and confounds the \
                    average: consider passing the id to `within`";
        let ids_repeat = self.tallies.iter().any(|tally| tally.totals.has_shared_clusters());
        (is_open && ids_repeat).then(|| Note::new(NoteKind::Design, text))
    }

    /// The averages of a whole table.
    pub(crate) fn averages(&mut self, inquiry: &Inquiry, changes_an_average: usize) -> Vec<AverageEffect> {
        if self.tallies.is_empty() {
            self.score(inquiry, changes_an_average);
        }
        self.tallies.iter_mut().for_each(|tally| tally.totals.close_clusters());
        self.tallies.iter().map(|tally| inquiry.conclude(tally)).collect()
    }
}
