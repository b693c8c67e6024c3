//! From a fitted model to answers: the coupling, each unit's posterior, and what is asked of it.

mod answers;
mod copula;
mod coupling;
mod grid;
mod joint;
mod process;
mod questions;
mod support;
mod units;

pub(crate) use answers::{number_columns, span};
pub use coupling::{Coupling, CouplingInForce, CouplingSource};
pub(crate) use coupling::{Place, Shares};
pub(crate) use grid::{Change, action_position};
pub(crate) use joint::{Carry, Joint};
pub(crate) use questions::Asked;
pub use questions::Questions;
pub use units::Units;
