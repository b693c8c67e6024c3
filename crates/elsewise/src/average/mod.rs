//! From scores to an average as users get it: a figure with its checks, or the check that withholds it.

mod effect;
mod method;
mod overlap;
mod reading;
mod tally;

pub use effect::AverageEffect;
pub use method::Method;
pub(crate) use reading::{OverlapRule, Reading};
pub(crate) use tally::Tally;
