//! Two-way fixed effects as fixest has them, and the imputation estimator of Borusyak, Jaravel and Spiess (2024).

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};

use super::cells::{clustered, outcome};
use crate::estimator::{Absorbed, Cases};
use crate::inference::Figure;
use crate::quasi::panel::layout::{Cell, Panel};
use crate::quasi::wording::{Contrast, Found};
use crate::settings::Confidence;

/// Each cell's unit, and its period.
fn levels(panel: &Panel) -> [Vec<u32>; 2] {
    let units =
        panel.units.iter().zip(0..).flat_map(|(unit, number)| std::iter::repeat_n(number, unit.cells.len()));
    [units.collect(), panel.cells.iter().map(|cell| cell.period).collect()]
}

/// Some first columns, the evidence that changes, and the outcome.
fn columns(panel: &Panel, first: &[&dyn Fn(&Cell) -> f64], changing: &DMatrix<f64>) -> DMatrix<f64> {
    let cells = &panel.cells;
    let values = first
        .iter()
        .flat_map(|value| cells.iter().map(value))
        .chain(changing.iter().copied())
        .chain(cells.iter().map(outcome));
    DMatrix::from_iterator(cells.len(), first.len() + changing.ncols() + 1, values)
}

/// Errors are CR1, which counts no unit's effect.
pub(super) fn two_way(
    panel: &Panel,
    changing: &DMatrix<f64>,
    contrast: Contrast,
    confidence: &Confidence,
) -> Found {
    let own = |cell: &Cell| contrast.amount(cell.action);
    let another = |cell: &Cell| f64::from(cell.action != panel.control && own(cell) == 0.0);
    let first: &[&dyn Fn(&Cell) -> f64] =
        if panel.cells.iter().any(|cell| another(cell) > 0.0) { &[&own, &another] } else { &[&own] };
    let weights = Vec::from_iter(panel.cells.iter().map(|cell| cell.weight));
    let levels = levels(panel);
    let Some(fitted) =
        Absorbed::new(Cases { levels: &levels, weights: &weights }, columns(panel, first, changing))
    else {
        return Found::NOTHING;
    };
    let of_units =
        panel.clusters().zip(0..).flat_map(|(units, cluster)| units.map(move |unit| (unit, cluster)));
    let clusters =
        of_units.flat_map(|(unit, cluster)| std::iter::repeat_n(cluster, panel.units[unit].cells.len()));
    let (variance, freedom) =
        fitted.error_of_first_slope(&Vec::from_iter(clusters), panel.of_records.len(), panel.periods.len());
    Found::of(Figure::new(fitted.slopes[0], variance, freedom, confidence))
}

/// Errors are their conservative ones, with one effect for each start and period.
pub(super) fn imputation(
    panel: &Panel,
    changing: &DMatrix<f64>,
    contrast: Contrast,
    confidence: &Confidence,
) -> Found {
    let cells = &panel.cells;
    let weights = Vec::from_iter(cells.iter().map(|cell| cell.weight * f64::from(cell.is_control())));
    let levels = levels(panel);
    let Some(fitted) =
        Absorbed::new(Cases { levels: &levels, weights: &weights }, columns(panel, &[], changing))
    else {
        return Found::NOTHING;
    };
    let amount = |cell: &Cell| if cell.is_treated() { contrast.amount(cell.action) } else { 0.0 };
    let total: f64 = cells.iter().map(|cell| cell.weight * amount(cell)).sum();
    let shares = DVector::from_fn(cells.len(), |at, _| {
        f64::from(amount(&cells[at]) != 0.0) * cells[at].weight / total
    });
    let pulls = fitted.pulls_on_fitted(&shares);

    let mut alike = HashMap::<(u32, i32), (f64, f64)>::new();
    for at in (0..cells.len()).filter(|&at| shares[at] != 0.0) {
        let (sum, squares) = alike.entry((cells[at].period, cells[at].since)).or_default();
        *sum += shares[at].powi(2) * fitted.residuals[at];
        *squares += shares[at].powi(2);
    }
    let of_cell =
        |at: usize| match alike.get(&(cells[at].period, cells[at].since)).filter(|_| shares[at] != 0.0) {
            Some((sum, squares)) => shares[at] * (fitted.residuals[at] - sum / squares),
            None => -weights[at] * pulls[at] * fitted.residuals[at],
        };
    let variance = clustered(panel, |unit| panel.units[unit].cells.clone().map(of_cell).sum());
    Found::of(Figure::new(shares.dot(&fitted.residuals), variance, f64::INFINITY, confidence))
}
