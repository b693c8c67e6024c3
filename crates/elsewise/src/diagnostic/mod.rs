//! Checks of a table against what an estimate assumes. They are data, and travel with each answer that they touch.

mod check;
mod name;

pub use check::Check;
pub(crate) use check::Checks;
pub use name::CheckName;
