//! What every average from one table stands on.

use std::sync::Arc;

use crate::data::Schema;
use crate::design::{Design, design_of};
use crate::diagnostic::Checks;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::{Needs, Question, Row};
use crate::settings::Confidence;

/// A table in which the model expects more losses than this, and that has none, has had them taken out.
const FEW_LOSSES: f64 = 10.0;

/// Some units, with cross-fitted models of them.
pub(crate) trait Population {
    /// How many there are, in the population or not.
    fn size(&self) -> usize;

    /// Those that have an action and belong to the population.
    fn rows(&self, question: &Question, needs: Needs, notes: &mut Notes) -> Result<Vec<Row>>;

    /// Those that also have an outcome, with nothing from any model.
    fn plain_rows(&self) -> Result<Vec<Row>>;
}

#[derive(Debug, Clone)]
pub(crate) struct Footing {
    pub schema: Arc<Schema>,
    pub design: &'static dyn Design,
    pub confidence: Confidence,
    /// The step of a dose that effects are divided by, if there is one.
    pub step: Option<f64>,
    /// Those of the table that the models learned from.
    pub checks: Checks,
    /// What else its reading found that may spoil any average.
    pub notes: Notes,
    /// Whether any model tells who got which action.
    pub has_propensities: bool,
    /// The share of lost outcomes that the models weight for.
    pub share_lost: f64,
    /// That of the shifts of many small levels, or zero.
    pub noise_of_shifts: f64,
}

impl Footing {
    /// Under the design that the roles declare, before anything is learned or found.
    pub(crate) fn new(schema: Schema, confidence: Confidence) -> Self {
        Self {
            design: design_of(&schema.roles),
            schema: Arc::new(schema),
            confidence,
            step: None,
            checks: Checks::default(),
            notes: Notes::default(),
            has_propensities: true,
            share_lost: 0.0,
            noise_of_shifts: 0.0,
        }
    }

    /// What the user should hear, whatever the rows.
    pub(crate) fn standing_notes(&self) -> Notes {
        self.schema.explanations().chain(self.notes.iter().cloned()).collect()
    }

    /// All that the user should hear of a whole table, given the notes on its rows.
    pub(crate) fn notes_on_table(&self, of_rows: &Notes, count: Count) -> Result<Notes> {
        if count.lost == count.rows {
            refuse!("no row has both an action and an outcome, so there is nothing to average");
        }
        let mut notes = self.standing_notes();
        notes.merge(of_rows);
        notes.extend(self.note_on_losses(count));
        Ok(notes)
    }

    /// Whether the table's losses are those that the model can weight for.
    pub(super) fn note_on_losses(&self, Count { lost, rows }: Count) -> Option<Note> {
        if lost == 0 {
            let text = "training lost outcomes that this table lacks, so its rows are weighted for units that are not in \
                        it: put the rows with a blank outcome back";
            return (self.share_lost * rows as f64 > FEW_LOSSES).then(|| Note::new(NoteKind::Design, text));
        }
        let (kind, sequel) = if self.share_lost == 0.0 {
            (
                NoteKind::Design,
                ", and the fit made no model of such losses, so only the outcome's model allows for them",
            )
        } else {
            (
                NoteKind::Explanation,
                ": similar rows stand for them, which assumes that the evidence and the action tell which are lost",
            )
        };
        Some(Note::new(kind, format!("{lost} of {rows} outcomes are blank{sequel}")))
    }
}

/// The rows of a population, and those of them whose outcome was lost.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Count {
    pub rows: usize,
    pub lost: usize,
}

impl Count {
    pub(super) fn of(rows: &[Row]) -> Self {
        Self { rows: rows.len(), lost: rows.iter().filter(|row| row.outcome.is_none()).count() }
    }

    pub(super) fn add(&mut self, more: Self) {
        self.rows += more.rows;
        self.lost += more.lost;
    }
}
