//! What records say of a model: proper scores, fair comparisons, and the coupling of repeated units.

mod calibrate;
mod compare;
mod errors;
mod groups;
mod metrics;

pub use calibrate::Calibration;
pub use compare::{Comparison, Contender, Finding, Lead, Standing, compare, compare_at, contend};
pub use groups::GroupScores;
pub use metrics::{Evaluation, Metrics};
use serde::{Deserialize, Serialize};

use crate::numeric::rounded;

/// An estimate with an interval, whose level is stated where it is used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [value, low, high] = [self.value, self.low, self.high].map(rounded);
        f.pad(&format!("{value} ({low} to {high})"))
    }
}
