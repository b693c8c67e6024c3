//! Averages over units. An [`Estimand`] gives each row a [`Score`], and [`Totals`] turns scores into estimates.

mod average;
mod curve;
mod doubly_robust;
mod result;
mod scores;
#[cfg(test)]
mod tests;
mod totals;

pub use average::AverageEffects;
pub(crate) use curve::Curve;
pub use result::{AverageEffect, Method};
use scores::{Estimand, Score, Scores};
use totals::Totals;
