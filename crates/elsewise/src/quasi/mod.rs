//! Quasi-experiments: panels, instruments and cutoffs, which answer where something hidden drove the action.
//!
//! Each reads its whole table at once, and gives a [`Study`](crate::study::Study) like any other design's.

mod call;
mod copies;
mod cutoff;
mod estimate;
mod instrument;
mod panel;
mod records;
mod regressed;
mod scored;
mod wording;

pub(crate) use call::Call;
pub(crate) use estimate::conclude;
pub(crate) use instrument::as_an_action;
pub(crate) use scored::{Conclusion, Scored, UnitPaths};
