//! The regression, solved.

use nalgebra::DMatrix;

use super::columns::Columns;
use super::smoothing::Smoothed;
use super::variation::Variation;

pub(super) struct Fitted<'a> {
    pub columns: Columns<'a>,
    pub smoothed: Smoothed,
    /// The regressions of the terms and the outcome on the controls.
    pub on_controls: DMatrix<f64>,
    /// The share of the rows' freedom that the controls take, and the levels that span clusters.
    pub spent: f64,
    pub variation: Variation,
}

impl<'a> Fitted<'a> {
    pub(super) fn new(columns: Columns<'a>) -> Option<Self> {
        let moments = columns.moments()?;
        let (on_controls, left, rank) = moments.regress_on_first(columns.controls.len());
        let freedom = (columns.cases.len() as f64 - columns.levels.count() as f64).max(1.0);
        let kept = (1.0 - rank as f64 / freedom) * (1.0 - columns.taken_by_levels());
        Some(Self {
            smoothed: Smoothed::new(
                &left,
                freedom - rank as f64,
                columns.design_effect(),
                &columns.terms.priors(),
            )?,
            spent: 1.0 - kept,
            variation: Variation::new(&columns, &moments, &left),
            on_controls,
            columns,
        })
    }
}
