//! Averages over units.
//!
//! A [`Question`] reads what the models say of each [`Row`]. An [`Estimand`] makes [`Scores`] of the rows, and
//! [`Totals`] sums scores into estimates with intervals.

mod additive;
mod average;
mod balance;
mod bins;
mod cells;
mod conditional;
mod curve;
mod errors;
mod heterogeneity;
mod hindsight;
mod interval;
mod levels;
mod overlap;
mod parts;
mod policy;
mod question;
mod ranges;
mod regression;
mod restricted;
mod result;
mod rows;
mod scores;
mod sensitivity;
mod strata;
mod study;
mod sums;
mod supplied;
#[cfg(test)]
mod tests;
mod totals;
mod weighting;

pub use average::AverageEffects;
pub(crate) use average::{MOST_GROUPS, group_order};
pub use balance::{Balance, ColumnBalance};
pub use bins::Condition;
pub(crate) use curve::Curve;
pub(crate) use errors::mean_error;
pub use heterogeneity::{Direction, Driver, Heterogeneity};
pub(crate) use hindsight::Separation;
pub(crate) use overlap::GOOD_OVERLAP;
pub use parts::{OverParts, Summed};
pub(crate) use policy::Chooser;
pub use policy::{Allotment, Budget, BudgetPoint, Leaf, Policy, PolicyValue, Targeting};
use question::Question;
pub use question::{Among, Averaging};
pub use ranges::Ranges;
pub use result::{AverageEffect, Measured, Method};
use rows::Row;
use scores::{Estimand, Score, Scores};
pub use sensitivity::{Benchmark, Confounding, Sensitivity};
pub(crate) use study::Study;
pub use sums::Sums;
pub use supplied::{Nuisances, Supplied};
use totals::Totals;
