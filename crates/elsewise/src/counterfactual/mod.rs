//! One unit's answers: its posterior under the coupling, and what is asked of it.

mod answers;
mod belief;
mod best;
mod copula;
mod effect;
mod explain;
mod goal;
mod grid;
mod lattice;
mod posterior;
mod process;
mod questions;
mod support;
mod units;
mod unused;

pub(crate) use effect::UnitEffect;
pub use explain::Explanation;
pub(crate) use goal::Payoff;
pub use goal::{Criterion, Goal};
pub(crate) use grid::Change;
pub(crate) use posterior::{Posterior, Reads};
pub use questions::Questions;
pub(crate) use questions::{Asked, contrast};
pub(crate) use support::{ENOUGH_SUPPORT, LEAST_RELATIVE_CHANCE, in_support, support_column};
pub(crate) use units::Record;
pub use units::Units;
pub use unused::Purpose;
