//! What the user should hear besides the answer. The library decides every note, and front ends only show them.

mod setting;

use std::fmt;

use serde::{Deserialize, Serialize};
pub use setting::{Setting, respell};

/// How much a note matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Says what was guessed or chosen, or how to read a result.
    Info,
    /// The result may not be what the user takes it for.
    Warning,
}

/// What a note is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoteKind {
    /// A guess at what the table means.
    Guess,
    /// A choice that held-out rows made.
    Choice,
    /// How to read a result.
    Explanation,
    /// Rows that were left out.
    RowsLeftOut,
    /// Cells that are blank, unknown, impossible or doubtful.
    Cells,
    /// A column that looks wrong for its role.
    Role,
    /// Rows that are copies of each other.
    Copies,
    /// Answers about rows that the model trained on.
    NotCrossFitted,
    /// Actions that training saw few or no such units get.
    Support,
    /// A sign that the model does not describe the table.
    Misfit,
    /// One value that decides an average.
    Outlier,
    /// Something that the design of the study cannot tell.
    Design,
    /// A setting that changes nothing in what was asked.
    NoEffect,
    /// An answer, a grouping or a ranking that rests on the units' own outcomes.
    Hindsight,
}

/// How many rows, answers or units a note is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Count {
    count: usize,
    noun: String,
    /// Among how many, if the note says so.
    of: Option<usize>,
}

/// One thing that the user should hear. It displays as a sentence, which [`respell`] fits to a front end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// How much it matters.
    pub severity: Severity,
    /// The setting that mends it, or that overrules a guess.
    pub setting: Option<Setting>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    count: Option<Count>,
    text: String,
}

impl Note {
    /// A note with the severity of its kind. The first setting that the text names is the one that mends it.
    #[doc(hidden)]
    pub fn new(kind: NoteKind, text: impl Into<String>) -> Self {
        let informs = matches!(kind, NoteKind::Guess | NoteKind::Choice | NoteKind::Explanation);
        let severity = if informs { Severity::Info } else { Severity::Warning };
        let text = text.into();
        Self { kind, severity, setting: setting::first_named(&text), count: None, text }
    }

    /// A note whose text goes on from "3 rows".
    pub(crate) fn on_rows(kind: NoteKind, rows: usize, text: impl Into<String>) -> Self {
        Self::new(kind, text).counting(rows, "row", None)
    }

    /// Makes the text go on from "3 units" or "3 of 40 answers".
    pub(crate) fn counting(self, count: usize, noun: &str, of: Option<usize>) -> Self {
        Self { count: Some(Count { count, noun: noun.into(), of }), ..self }
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.count.is_some()
    }

    /// Whether it warns of a column that may spoil every finding.
    pub(crate) fn is_a_trap(&self) -> bool {
        self.kind == NoteKind::Role
            && matches!(self.setting, Some(Setting::Ignore | Setting::Text | Setting::Blank))
    }

    pub(crate) fn no_effect(setting: Setting, because: &str) -> Self {
        Self::new(NoteKind::NoEffect, format!("{setting} has no effect, since {because}"))
    }

    /// The same note, after the name of what it is about, such as a file.
    #[must_use]
    #[doc(hidden)]
    pub fn about(&self, subject: &str) -> Self {
        Self { text: format!("{subject}: {self}"), count: None, ..self.clone() }
    }

    /// The same note with a capital and a full stop, to stand among findings.
    #[must_use]
    #[doc(hidden)]
    pub fn in_full(&self) -> Self {
        let text = self.to_string();
        let mut letters = text.trim_end_matches('.').chars();
        let text =
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect();
        Self { text, count: None, ..self.clone() }
    }

    /// The sentence, after `warning:` if it is one.
    fn line(&self) -> String {
        // Lines that count rows have always started with the count.
        let is_marked = self.severity > Severity::Info && self.count.is_none();
        format!("{}{self}", if is_marked { "warning: " } else { "" })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.count {
            Some(Count { count, noun, of: Some(of) }) => write!(f, "{count} of {of} {noun}s ")?,
            Some(Count { count: 1, noun, .. }) => write!(f, "1 {noun} ")?,
            Some(Count { count, noun, .. }) => write!(f, "{count} {noun}s ")?,
            None => {}
        }
        f.write_str(&self.text)
    }
}

/// Notes in the order in which they arose. Their counts add up across the parts of a table.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Notes(Vec<Note>);

impl Notes {
    /// Adds a note, or its count to that of the same note.
    #[doc(hidden)]
    pub fn add(&mut self, note: Note) {
        // "0 of 40" is kept, since another part may add to it.
        if note.count.as_ref().is_some_and(|count| count.count == 0 && count.of.is_none()) {
            return;
        }
        let Some(same) = self.0.iter_mut().find(|known| known.text == note.text) else {
            return self.0.push(note);
        };
        if let (Some(sum), Some(more)) = (&mut same.count, note.count) {
            sum.count += more.count;
            sum.of = sum.of.zip(more.of).map(|(sum, more)| sum + more);
        }
    }

    /// Adds the notes on another part of the same table.
    #[doc(hidden)]
    pub fn merge(&mut self, other: &Self) {
        self.extend(other.0.iter().cloned());
    }

    /// Each note.
    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.0.iter().filter(|note| note.count.as_ref().is_none_or(|count| count.count > 0))
    }

    /// One sentence for each note.
    pub fn lines(&self) -> Vec<String> {
        self.iter().map(Note::line).collect()
    }
}

impl Extend<Note> for Notes {
    fn extend<I: IntoIterator<Item = Note>>(&mut self, notes: I) {
        notes.into_iter().for_each(|note| self.add(note));
    }
}

impl FromIterator<Note> for Notes {
    fn from_iter<I: IntoIterator<Item = Note>>(notes: I) -> Self {
        let mut all = Self::default();
        all.extend(notes);
        all
    }
}

impl Serialize for Notes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_add_up_over_parts_and_none_is_not_told() {
        let part = |outside, of| {
            Notes::from_iter([Note::new(NoteKind::Support, "are outside").counting(
                outside,
                "answer",
                Some(of),
            )])
        };
        let mut notes = part(0, 40);
        assert_eq!(notes.lines(), [""; 0]);
        notes.merge(&part(3, 10));
        assert_eq!(notes.lines(), ["3 of 50 answers are outside"]);
    }
}
