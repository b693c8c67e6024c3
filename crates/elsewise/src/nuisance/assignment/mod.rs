//! The model of which units got which actions. It gives propensities, and tells where the data have support.
//!
//! Each action column is cut into classes, and its class is predicted from the evidence and the columns before
//! it. The product is a joint law, so a combination that never occurred is noticed.

mod calibration;
mod fit;
mod losses;
mod model;
mod source;
mod stack;

pub(crate) use fit::wants_network;
pub(crate) use losses::Losses;
pub(crate) use model::{AssignmentModel, Chances};
pub(crate) use stack::Stack;
