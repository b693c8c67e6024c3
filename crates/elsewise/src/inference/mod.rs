//! From each row's part in K terms to their estimates, covariance, intervals and p-values.
//!
//! Weights, clusters and degrees of freedom are written here alone. Nothing here knows what the terms are of.

mod comparison;
mod estimates;
mod events;
mod masses;
mod measured;
mod totals;

pub(crate) use comparison::{Comparison, Measure, Sparsity};
pub(crate) use estimates::{Estimates, Figure};
pub(crate) use events::Events;
pub use measured::Measured;
pub(crate) use totals::{Influence, Pooling, Totals, Variance};
