//! A survival curve, as users get it.

use serde::Serialize;

/// The population's chance of no event so far, had all got one treatment. With a cause, its chance of that cause so far.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SurvivalCurve {
    /// The treatment, as the table wrote it.
    pub label: String,
    /// The cause, if the curve is its cumulative incidence and so rises from 0. Otherwise it falls from 1.
    pub cause: Option<String>,
    /// The start of follow-up, and then round times. The next four lists have an entry for each.
    pub times: Vec<f64>,
    /// The chance.
    pub estimate: Vec<f64>,
    /// Its confidence interval.
    pub interval: Vec<(f64, f64)>,
    /// A band that holds at all those times at once.
    pub band: Vec<(f64, f64)>,
    /// How many of the arm's own units were under observation, with no event yet.
    pub at_risk: Vec<u64>,
    /// For drawing: pairs of a time and the chance from then on, in finer steps.
    pub steps: Vec<(f64, f64)>,
}
