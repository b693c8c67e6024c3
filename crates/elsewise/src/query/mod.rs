//! From a fitted model to answers: the coupling, each unit's posterior, and what is asked of it.

mod answers;
mod copula;
mod coupling;
mod joint;
mod process;
mod questions;
mod support;
mod units;

pub(crate) use coupling::Shares;
pub use coupling::{Coupling, CouplingInForce, CouplingSource};
pub use questions::Questions;
pub use units::Units;
