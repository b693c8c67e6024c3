//! From each row's part in K terms to their estimates, covariance, intervals and p-values.
//!
//! Nothing here knows what the terms are of.

mod comparison;
mod crossed;
mod estimates;
mod events;
mod family;
mod masses;
mod measured;
mod ratio;
mod sequential;
mod strata;
mod totals;

pub(crate) use comparison::{Comparison, Measure, Sparsity};
pub(crate) use crossed::Crossed;
pub(crate) use estimates::{Estimates, Figure};
pub(crate) use events::Events;
pub(crate) use family::{Block, adjusted_p_values, holm_p_values, p_value_of_equality};
pub(crate) use masses::Masses;
pub use measured::Measured;
pub(crate) use ratio::Ratio;
pub(crate) use sequential::Look;
pub(crate) use strata::Strata;
pub(crate) use totals::{Influence, Pooling, Totals, Variance};
