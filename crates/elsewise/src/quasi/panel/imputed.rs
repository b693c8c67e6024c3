//! What either of a panel's own estimators finds.

use super::figures::Figures;
use crate::settings::Estimator;

pub(super) struct Imputed {
    pub estimator: Estimator,
    /// For each cell, its outcome less what it would have been untreated, over its scale. A control's is a residual.
    pub gaps: Vec<f64>,
    /// One for each target.
    pub effects: Figures,
    pub leads: Leads,
    pub donors: Option<Donors>,
}

/// Placebo effects before the start.
#[derive(Default)]
pub(super) struct Leads {
    /// Negative, and in order.
    pub periods: Vec<i32>,
    /// One for each, and last the one number that best shows a drift.
    pub figures: Figures,
    /// Whether the treated moved, over their whole past, as no control did.
    pub is_unlike_all_controls: bool,
}

/// Whom the first target's units are compared with.
pub(super) struct Donors {
    /// A unit of each control cluster, with that cluster's weight.
    pub weights: Vec<(usize, f64)>,
    pub placebo_error: f64,
    /// For each treated cell of a unit that was forecast alone, the standard deviation of its gap's error. NaN otherwise.
    pub spreads: Vec<f64>,
}
