//! From a user's table to the numbers that networks read.

mod action;
pub(crate) mod cells;
mod dose;
mod encoding;
mod folds;
mod outcome;
mod roles;
mod screening;
mod variable;
mod whitening;

pub(crate) use action::ActionVariable;
pub(crate) use encoding::{Encoding, Rows};
pub(crate) use folds::{FoldIndex, assign_folds, fingerprints};
pub(crate) use outcome::{learn_recording, outcome_type, resolution};
pub(crate) use roles::resolve_roles;
pub(crate) use screening::screen_evidence;
pub(crate) use variable::{Categories, Coding, Scale, Variable};

use std::collections::BTreeMap;

/// Counts of rows that needed special handling, by what was done. They add up across parts of a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Remarks(BTreeMap<String, usize>);

impl Remarks {
    pub(crate) fn count(&mut self, rows: usize, what: impl FnOnce() -> String) {
        if rows > 0 {
            *self.0.entry(what()).or_default() += rows;
        }
    }

    /// Adds the counts from another part of the same table.
    #[doc(hidden)]
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(what, &rows)| self.count(rows, || what.clone()));
    }

    /// One sentence for each kind of handling.
    pub fn lines(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|(what, &rows)| format!("{rows} {} {what}", if rows == 1 { "row" } else { "rows" }))
            .collect()
    }
}
