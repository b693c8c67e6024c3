//! From scores to an average as users get it: a figure with its checks, or the check that withholds it.

mod effect;
mod method;
mod outlier;
mod overlap;
mod reading;
mod tally;

pub use effect::{AverageEffect, Verdict};
pub use method::Method;
pub(crate) use outlier::Largest;
pub(crate) use reading::{OverlapRule, Reading};
pub(crate) use tally::Tally;
