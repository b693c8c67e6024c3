//! From each row's part in K terms to their estimates, covariance, intervals and p-values.
//!
//! Weights, clusters and degrees of freedom are written here alone. Nothing here knows what the terms are of.

mod comparison;
mod crossed;
mod estimates;
mod events;
mod masses;
mod measured;
mod ratio;
mod totals;

pub(crate) use comparison::{Comparison, Measure, Sparsity};
pub(crate) use estimates::{Estimates, Figure};
pub(crate) use events::Events;
pub(crate) use masses::Masses;
pub use measured::Measured;
pub(crate) use ratio::Ratio;
pub(crate) use totals::{Influence, Pooling, Totals, Variance};
