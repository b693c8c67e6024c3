//! Several outcomes by several arms, from a table that is read a part at a time.
//!
//! A sample settles the roles and teaches the adjustment. Every row is then scored on its own, and only sums are kept,
//! so the parts may be read in any place. In a large trial the adjustment is a line in each arm. Learners take over
//! where a line leaves something to gain, and wherever propensities or losses must be learned.

mod bends;
mod findings;
mod lines;
mod plan;
mod source;

pub use plan::{PartSums, Parts, Scorecard};
