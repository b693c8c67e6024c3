//! From a user's table to a [`Dataset`] of numbers and its [`Folds`], and from a user's question to a [`Change`].

mod action;
mod action_cells;
mod audit;
pub(crate) mod cells;
mod censored;
mod change;
mod codes;
mod control;
mod copies;
mod dataset;
mod design_columns;
mod discretion;
mod dose;
mod encoding;
mod folds;
mod grid;
mod level_means;
mod outcome;
mod prepared;
mod ranges;
mod readings;
mod roles;
mod schema;
mod screening;
mod strays;
mod subjects;
#[cfg(test)]
pub(crate) mod tests;
mod variable;
mod whitening;

pub(crate) use action::ActionVariable;
pub(crate) use action_cells::ActionCells;
pub(crate) use audit::{audit_records, settle_roles};
pub(crate) use censored::{Outcomes, Scored, read_censored};
pub(crate) use change::{Change, Step};
pub(crate) use control::control_among;
pub(crate) use dataset::{CompleteRows, Dataset, Part};
pub(crate) use design_columns::{DesignColumns, Stratum};
pub(crate) use encoding::{Encoding, Rows};
pub(crate) use folds::{FoldIndex, Folds, LookAlikes, evidence_print, fingerprint, unit_keys, verbatim_keys};
pub(crate) use outcome::{learn_scale, outcome_type, resolution};
pub(crate) use prepared::{FEWEST_ROWS, Prepared};
pub use ranges::Ranges;
pub(crate) use roles::{evidence_by_name, resolve_roles};
pub(crate) use schema::{
    Schema, check_grouping, check_horizon, check_horizon_reached, labels_of, note_on_labels,
};
pub(crate) use subjects::{Seen, Subjects};
pub(crate) use variable::{Categories, Coding, Standardisation, TYPICAL_VALUES, Variable};
