//! How the sums of some scores are read.

use super::method::Method;
use crate::diagnostic::Checks;
use crate::distribution::OutcomeScale;
use crate::inference::{Measure, Pooling, Variance};
use crate::nuisance::ENOUGH_SUPPORT;
use crate::settings::{Among, Confidence};

#[derive(Debug, Clone)]
pub(crate) struct Reading {
    pub measure: Measure,
    pub pooling: Pooling,
    pub overlap: OverlapRule,
    pub method: Method,
    pub among: Among,
    pub horizon: Option<f64>,
    /// If an effect is told for one unit of a dose but measured on a shorter step, that step.
    pub step: Option<f64>,
    pub confidence: Confidence,
    /// Those of the whole table, which touch every figure from it.
    pub checks: Checks,
    /// The share by which the variance grows for what the scores do not show.
    pub widening: f64,
}

impl Reading {
    /// For scores that are simply averaged, and need not be of the outcome itself.
    pub(crate) fn of_a_plain_mean(scale: OutcomeScale, confidence: &Confidence) -> Self {
        Self {
            measure: Measure { scale, is_bounded: false, is_ratio: false },
            pooling: Pooling { is_normalised: false, has_arms: false, variance: Variance::Corrected },
            overlap: OverlapRule::of_a_population(false),
            method: Method::default(),
            among: Among::All,
            horizon: None,
            step: None,
            confidence: confidence.clone(),
            checks: Checks::default(),
            widening: 0.0,
        }
    }
}

/// How a design judges overlap.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OverlapRule {
    /// Whether an effect speaks for the rows that it compares, and not for a population.
    pub is_of_compared_rows: bool,
    /// The least share of them that must be in support.
    pub least_supported: f64,
    /// What to tell where there is none, unless the same can be asked of another population.
    pub dead_end: Option<&'static str>,
}

impl OverlapRule {
    /// With `has_others`, the same changes could be asked of another population.
    pub(crate) fn of_a_population(has_others: bool) -> Self {
        let dead_end = (!has_others).then_some("Compare two treatments to see whom it can speak for");
        Self { is_of_compared_rows: false, least_supported: ENOUGH_SUPPORT, dead_end }
    }
}
