//! Treatments side by side, on several measures at once. Scorecards and survival both stand on it.
//!
//! A [`Trial`] says which arm, cluster, stratum and groups each row is in. Some source scores the rows, a column for
//! each quantity, and a [`Ledger`] sums those scores over the parts of a table. Each arm's mean of each column, with
//! the covariance of them all, then gives every effect.

mod blocks;
mod book;
mod census;
mod conclusion;
mod effect;
mod learner;
mod ledger;
mod prints;
mod sample;
mod scores;
mod terms;
mod treatments;
mod trial;

pub(crate) use census::Census;
pub use census::Survey;
pub(crate) use conclusion::{Conclusion, Doubts, Outcome};
pub(crate) use effect::Target;
pub(crate) use learner::Learner;
pub(crate) use ledger::Ledger;
pub use sample::Sampling;
pub(crate) use sample::{Sample, expanded};
pub(crate) use scores::{ColumnScores, Member, RowScore};
pub(crate) use terms::Terms;
pub(crate) use treatments::Treatments;
pub(crate) use trial::{Placed, Trial};
