//! A panel as the familiar estimators read it.

use nalgebra::DMatrix;

use crate::quasi::panel::layout::{Cell, Panel};

/// On the outcome's own scale.
pub(super) fn outcome(cell: &Cell) -> f64 {
    cell.scale * cell.outcome
}

/// A row for each unit and a column for each period, with NaN for a gap.
pub(super) fn outcomes(panel: &Panel) -> DMatrix<f64> {
    let mut outcomes = DMatrix::repeat(panel.units.len(), panel.periods.len(), f64::NAN);
    for (number, unit) in panel.units.iter().enumerate() {
        panel.cells_of(unit).iter().for_each(|cell| outcomes[(number, cell.period as usize)] = outcome(cell));
    }
    outcomes
}

/// The sum of the squares of the clusters' sums of the units' parts.
pub(super) fn clustered(panel: &Panel, part: impl Fn(usize) -> f64) -> f64 {
    panel.clusters().map(|units| units.map(&part).sum::<f64>().powi(2)).sum()
}
