//! The learners of the one-record benchmark, and all that they are allowed to see.
//!
//! This crate is a part of the `elsewise` program. Its items are not promised to other programs.
//!
//! The hidden states and the answers are types of `elsewise-bench`, which depends on this crate.
//! Cargo allows no cycles, so nothing here can name them:
//!
//! ```compile_fail
//! use elsewise_bench::Run;
//! ```

#![doc(hidden)]

mod answer;
mod budget;
mod coupling;
mod fit;
mod ineligible;
mod learner;
mod particles;
mod posterior;
mod public;
mod rival;

pub use answer::{Answers, Fitted};
pub use budget::{Budget, Trial};
pub use coupling::{Population, means};
pub use fit::{FitSummary, width_within_budget};
pub use ineligible::{Shortcut, identity_shortcut, refuse_ineligible};
pub use learner::Learner;
pub use particles::{particle_prior, particle_shifts};
pub use posterior::{Prior, draw_given_record};
pub use public::{
    ACTIONS, Action, QUERIES, Questions, REGION_QUERIES, Record, Training, query_table, record_table,
};
pub use rival::Rival;
