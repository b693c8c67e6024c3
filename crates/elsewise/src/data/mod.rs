//! From a user's table to a [`Dataset`] of numbers, and its [`Folds`].

mod action;
pub(crate) mod cells;
mod censored;
mod copies;
mod dataset;
mod design;
mod design_checks;
mod dose;
mod encoding;
mod folds;
mod level_means;
mod outcome;
mod roles;
mod screening;
#[cfg(test)]
pub(crate) mod tests;
mod traps;
mod variable;
mod whitening;

pub(crate) use action::ActionVariable;
pub(crate) use censored::{Outcomes, Scored, event_flag, read_censored};
pub(crate) use dataset::{CompleteRows, Dataset, Part};
pub(crate) use design::Design;
pub(crate) use design_checks::check_design;
pub(crate) use encoding::{Encoding, Rows};
pub(crate) use folds::{FoldIndex, Folds, LookAlikes, fingerprint, unit_keys};
use outcome::learn_scale;
pub(crate) use outcome::{outcome_type, resolution};
pub(crate) use roles::resolve_roles;
pub(crate) use screening::screen_evidence;
pub(crate) use traps::traps;
pub(crate) use variable::{Categories, Coding, Standardisation, TYPICAL_VALUES, Variable};
