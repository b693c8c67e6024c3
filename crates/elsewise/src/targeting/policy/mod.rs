//! Whom to treat, and what it will earn.
//!
//! The whole model chooses, from the evidence alone. To judge that, each member makes the same choice for the whole
//! table, and the scores of the fold that it never read say what that earned.

mod arms;
mod assignment;
mod axes;
mod by_score;
mod chooser;
mod costs;
mod gauge;
mod greatest;
mod growth;
mod judge;
mod listing;
mod menu;
mod obstacle;
mod plan;
mod result;
mod saved;
mod spending;
mod splits;
mod targeting;
mod term;
mod terms;
mod tree;
mod trial;
mod value;
mod warrant;

pub use assignment::Assignment;
pub(crate) use chooser::Chooser;
pub use result::{Allotment, BudgetPoint, Leaf, Policy};
pub use saved::SavedPolicy;
pub use targeting::{Budget, Targeting};
pub(crate) use value::Valuation;
pub use warrant::Warrant;
