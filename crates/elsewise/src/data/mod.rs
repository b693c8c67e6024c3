//! From a user's table to a [`Dataset`] of numbers and its [`Folds`], and from a user's question to a [`Change`].

mod action;
mod action_cells;
pub(crate) mod cells;
mod censored;
mod change;
mod control;
mod copies;
mod dataset;
mod design_columns;
mod dose;
mod encoding;
mod folds;
mod grid;
mod level_means;
mod outcome;
mod prepared;
mod ranges;
mod roles;
mod schema;
mod screening;
mod subjects;
#[cfg(test)]
pub(crate) mod tests;
mod traps;
mod variable;
mod whitening;

pub(crate) use action::ActionVariable;
pub(crate) use action_cells::ActionCells;
pub(crate) use censored::{Outcomes, Scored, read_censored};
pub(crate) use change::{Change, Step};
pub(crate) use dataset::{CompleteRows, Dataset, Part};
pub(crate) use design_columns::DesignColumns;
pub(crate) use encoding::{Encoding, Rows};
pub(crate) use folds::{FoldIndex, Folds, LookAlikes, fingerprint, unit_keys};
use outcome::learn_scale;
pub(crate) use outcome::{outcome_type, resolution};
pub(crate) use prepared::{FEWEST_ROWS, Prepared};
pub use ranges::Ranges;
pub(crate) use roles::resolve_roles;
pub(crate) use schema::{Schema, check_grouping, check_horizon, labels_of, note_on_labels};
pub(crate) use subjects::{Seen, Subjects};
pub(crate) use variable::{Categories, Coding, Standardisation, TYPICAL_VALUES, Variable};
