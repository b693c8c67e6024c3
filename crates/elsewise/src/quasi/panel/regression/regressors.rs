//! The columns of the regression: each period's effect and slopes, the evidence that changes, and last the leads.

use nalgebra::{DMatrix, DVector};

use crate::numeric::summary::weighted_mean;
use crate::quasi::panel::layout::{Cell, Panel};

/// Earlier periods share one placebo, which is not shown.
const MOST_LEADS: usize = 24;
/// So do those that fewer treated clusters are seen in, unless there are no more.
const CLUSTERS_A_LEAD: usize = 6;

pub(in crate::quasi::panel) struct Regressors<'a> {
    pub(super) panel: &'a Panel,
    /// A column for each unit: one, and then what its trend may follow.
    pub(super) features: DMatrix<f64>,
    /// A row for each cell.
    pub(super) changing: &'a DMatrix<f64>,
    /// How many periods before the start have a placebo of their own. That of the last is fixed at zero.
    pub(super) leads: usize,
}

impl<'a> Regressors<'a> {
    pub(in crate::quasi::panel) fn new(
        panel: &'a Panel,
        trends: &[DVector<f64>],
        changing: &'a DMatrix<f64>,
    ) -> Self {
        let treated =
            Vec::from_iter(panel.units.iter().map(|unit| unit.weight * f64::from(panel.is_treated(unit))));
        let centre = |trend: &DVector<f64>| weighted_mean(trend.iter().copied().zip(treated.iter().copied()));
        let centres = Vec::from_iter(trends.iter().map(centre));
        let feature =
            |at: usize, unit: usize| if at == 0 { 1.0 } else { trends[at - 1][unit] - centres[at - 1] };
        Self {
            panel,
            features: DMatrix::from_fn(1 + trends.len(), panel.units.len(), feature),
            changing,
            leads: lead_count(panel),
        }
    }

    pub(super) fn first_changing(&self) -> usize {
        self.panel.periods.len() * self.features.nrows()
    }

    /// Of all but the leads.
    pub(super) fn width(&self) -> usize {
        self.first_changing() + self.changing.ncols()
    }

    /// The column of a cell's placebo, if it has one. Its unit is treated.
    pub(super) fn lead(&self, cell: &Cell) -> Option<usize> {
        (cell.since < -1 && self.leads > 0)
            .then(|| self.width() + (-cell.since as usize - 2).min(self.leads - 1))
    }

    pub(super) fn features_of(&self, unit: usize) -> &[f64] {
        let count = self.features.nrows();
        &self.features.as_slice()[unit * count..][..count]
    }

    /// Adds some features to the sums of each of some periods, so many times.
    pub(super) fn add_by_period(&self, features: &[f64], periods: &[u32], times: &[f64], sums: &mut [f64]) {
        for (at, feature) in features.iter().enumerate() {
            for (&period, times) in periods.iter().zip(times) {
                sums[period as usize * features.len() + at] += times * feature;
            }
        }
    }

    /// Writes what the slopes leave of each of a unit's cells, but for their leads and its level.
    pub(super) fn write_residuals(&self, unit: usize, slopes: &[f64], residuals: &mut [f64]) {
        let (features, own) = (self.features_of(unit), &self.panel.units[unit]);
        let cells = self.panel.cells_of(own);
        residuals.iter_mut().zip(cells).for_each(|(residual, cell)| *residual = cell.outcome);
        for (at, feature) in features.iter().enumerate() {
            for (residual, cell) in residuals.iter_mut().zip(cells) {
                *residual -= feature * slopes[cell.period as usize * features.len() + at];
            }
        }
        for (changing, slope) in self.changing.column_iter().zip(&slopes[self.first_changing()..]) {
            residuals
                .iter_mut()
                .zip(own.cells.clone())
                .for_each(|(residual, at)| *residual -= slope * changing[at]);
        }
    }
}

fn lead_count(panel: &Panel) -> usize {
    let mut clusters = [0; MOST_LEADS];
    let mut last = [None; MOST_LEADS];
    for unit in panel.units.iter().filter(|unit| panel.is_treated(unit)) {
        for lead in panel.cells_of(unit).iter().filter_map(|cell| usize::try_from(-cell.since - 1).ok()) {
            if lead < MOST_LEADS && last[lead].replace(unit.cluster) != Some(unit.cluster) {
                clusters[lead] += 1;
            }
        }
    }
    let needed = clusters[0].clamp(2, CLUSTERS_A_LEAD);
    Some(clusters.iter().take_while(|&&count| count >= needed).count())
        .filter(|&count| count > 1)
        .unwrap_or(0)
}
