//! What a model remembers of how its table was written.

use super::Model;
use crate::data::{labels_of, note_on_labels};
use crate::notes::Note;
use crate::spelling::{Notation, Spellings};

#[doc(hidden)]
impl Model {
    /// The same model, remembering the words that a reader took for blanks in its training table.
    #[must_use]
    pub fn with_blank_words(&self, words: &[String]) -> Self {
        self.amended(|description| description.blank_words = words.to_vec())
    }

    /// What a reader must also take for blanks in the tables that this model is asked about.
    pub fn blank_words(&self) -> &[String] {
        &self.description.blank_words
    }

    /// How a reader must take their cells where these leave a doubt.
    pub fn spellings(&self) -> &Spellings {
        &self.description.spellings
    }

    /// The same model, knowing what its outcome's 0 and 1 stand for.
    #[must_use]
    pub fn with_labels(&self, negative: &str, positive: &str) -> Self {
        let model = self.amended(|description| {
            let spelling = description.spellings.entry(description.roles.outcome.clone()).or_default();
            spelling.notation = Notation::Labels(Some(negative.into()), positive.into());
        });
        model.amended(|description| {
            model.note_on_labels().into_iter().for_each(|note| description.training.tell(note))
        })
    }

    /// The labels of a 0 and of a 1, if the outcome had any.
    pub fn labels(&self) -> Option<[&str; 2]> {
        labels_of(&self.roles().outcome, self.spellings())
    }

    /// The outcome as a result names it: `churn`, or `status = left` if it has labels.
    pub fn outcome_in_words(&self) -> String {
        let outcome = &self.roles().outcome;
        self.labels().map_or(outcome.clone(), |[_, positive]| format!("{outcome} = {positive}"))
    }

    pub(crate) fn note_on_labels(&self) -> Option<Note> {
        Some(note_on_labels(&self.roles().outcome, self.labels()?))
    }

    /// The same model, remembering how many columns without names it was fitted on.
    #[must_use]
    pub fn with_unnamed_columns(&self, count: usize) -> Self {
        self.amended(|description| description.unnamed_columns = Some(count))
    }

    /// That number, if it is known.
    pub fn unnamed_columns(&self) -> Option<usize> {
        self.description.unnamed_columns
    }
}
