//! For whom an action works, and whom to treat. The unit model ranks the units, and a design's scores judge it.

mod additive;
mod bins;
mod condition;
mod conditional;
mod heterogeneity;
mod policy;
mod strata;

pub use condition::Condition;
pub use heterogeneity::{Direction, Driver, Heterogeneity};
pub use policy::{Allotment, Assignment, Budget, BudgetPoint, Leaf, Policy, SavedPolicy, Targeting, Warrant};
pub(crate) use policy::{Chooser, Valuation};
