//! From cells to a column: survey them, decide how they are to be read, and convert them.

mod binary;
mod builder;
mod decide;
mod levels;
mod spellings;
mod survey;

pub(crate) use builder::{Builder, changed};
pub(crate) use decide::{Hints, Reading, decide};
pub use levels::Levels;
pub(crate) use survey::Survey;
