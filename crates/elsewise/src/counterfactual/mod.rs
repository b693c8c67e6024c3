//! One unit's answers: its posterior under the coupling, and what is asked of it.

mod answers;
mod belief;
mod best;
mod copula;
mod effect;
mod explain;
mod goal;
mod lattice;
mod posterior;
mod process;
mod questions;
mod support;
mod units;
mod unused;
mod values;

pub use answers::check_quantiles;
pub(crate) use answers::summary_names;
pub(crate) use effect::UnitEffect;
pub use explain::Explanation;
pub(crate) use goal::Payoff;
pub use goal::{Criterion, Goal};
pub(crate) use posterior::{Posterior, Reads};
pub use questions::Questions;
pub(crate) use questions::{Asked, contrast};
pub(crate) use support::support_column;
pub use units::Units;
pub use unused::Purpose;
