//! Averages over units.
//!
//! A [`Question`] reads what the models say of each [`Row`]. An [`Estimand`] makes [`Scores`] of the rows, and
//! [`Totals`] sums scores into estimates with intervals.

mod average;
mod balance;
mod cells;
mod curve;
mod interval;
mod levels;
mod overlap;
mod question;
mod ranges;
mod regression;
mod result;
mod rows;
mod scores;
mod sensitivity;
mod study;
mod supplied;
#[cfg(test)]
mod tests;
mod totals;
mod weighting;

pub use average::AverageEffects;
pub use balance::{Balance, ColumnBalance};
pub(crate) use curve::Curve;
pub(crate) use overlap::GOOD_OVERLAP;
use question::Question;
pub use question::{Among, Averaging};
pub use ranges::Ranges;
pub use result::{AverageEffect, Method};
use rows::Row;
use scores::{Estimand, Score, Scores};
pub use sensitivity::{Benchmark, Confounding, Sensitivity};
pub(crate) use study::Study;
pub use supplied::{Nuisances, Supplied};
use totals::Totals;
