//! The gaps of the treated paths, and their donors.

use nalgebra::{DMatrix, DVector};

use super::controls::Controls;
use super::leads::leads;
use super::series::{Paths, Series};
use super::study::{Member, Study};
use crate::quasi::panel::imputed::{Donors, Imputed};
use crate::quasi::panel::layout::{Panel, State};
use crate::quasi::panel::targets::Targets;
use crate::settings::{Confidence, Estimator};

/// With `is_level_free`, each path keeps its level for good however long its past. None if the numbers overflow.
pub(in crate::quasi::panel) fn impute(
    panel: &Panel,
    paths: &Paths,
    residuals: &[f64],
    targets: &Targets,
    is_level_free: bool,
    confidence: &Confidence,
) -> Option<Imputed> {
    let controls = &Controls::new(paths)?;
    let periods = controls.paths.ncols();
    let shares_of = |series: &Series| {
        let mut shares = DMatrix::zeros(periods, targets.len());
        for at in series.units.iter().flat_map(|&unit| panel.positions(&panel.units[unit], State::Treated)) {
            let cell = &panel.cells[at];
            targets
                .shares(at, cell)
                .for_each(|(target, share)| shares[(cell.period as usize, target)] += share);
        }
        shares
    };
    let treated = paths.treated.iter().map(|series| (series, series.known(), shares_of(series)));
    let study = Study::new(panel, controls, is_level_free, treated)?;

    let share = |member: &Member| member.shares.column(0).sum();
    let total: f64 = study.members.iter().map(share).sum();
    let mut gaps = residuals.to_vec();
    let mut spreads = vec![f64::NAN; gaps.len()];
    let mut weights = DVector::zeros(paths.controls.len());
    let mut placebo_variance = 0.0;
    for member in &study.members {
        let forecast = &study.forecasts[member.forecast];
        let donors = forecast.donors(&member.past);
        study.write_cells(panel, member, &donors, &mut gaps, &mut spreads);
        weights.axpy(share(member) / total, &donors, 1.0);
        let errors = &forecast.errors * member.shares.column(0);
        placebo_variance +=
            total * errors.norm_squared() / errors.len() as f64 / share(member).max(f64::MIN_POSITIVE);
    }
    let donors = Donors {
        weights: paths
            .controls
            .iter()
            .zip(&weights)
            .map(|(series, &weight)| (series.units[0], weight))
            .collect(),
        placebo_error: controls.unit * placebo_variance.sqrt(),
        spreads,
    };
    let pasts = Vec::from_iter(study.members.iter().map(|member| (member.series, share(member))));
    Some(Imputed {
        estimator: Estimator::GaussianPaths,
        effects: study.figures(targets.values(panel, &gaps), confidence),
        leads: leads(panel, controls, &pasts, is_level_free, confidence)?,
        donors: Some(donors),
        gaps,
    })
}

impl Study<'_> {
    /// Turns the residuals of a member's cells into gaps. Before the start those are to its donors, about their mean.
    fn write_cells(
        &self,
        panel: &Panel,
        member: &Member,
        donors: &DVector<f64>,
        gaps: &mut [f64],
        spreads: &mut [f64],
    ) {
        let Self { controls, .. } = self;
        let (series, forecast) = (member.series, &self.forecasts[member.forecast]);
        let foretold = self.forecast_of(member);
        let of_donors = controls.paths.tr_mul(donors);
        let offset = (&member.past - of_donors.select_rows(&forecast.known)).mean();
        let variance =
            forecast.variance(&member.past, series.size, self.excess) + forecast.doubt(&member.past);
        for at in series.units.iter().flat_map(|&unit| panel.units[unit].cells.clone()) {
            let (cell, period) = (&panel.cells[at], panel.cells[at].period as usize);
            if period >= foretold.len() {
                continue;
            }
            let expected = if cell.is_treated() { foretold[period] } else { of_donors[period] + offset };
            gaps[at] = controls.unit * (controls.standardised(series.level + gaps[at], period) - expected);
            if cell.is_treated() && series.units.len() == 1 {
                let placebos = forecast.standardised.column(period);
                // As in Student's law, the divisor allows for having learned the spread.
                let usual = placebos.norm_squared() / (placebos.len() as f64 - 2.0);
                spreads[at] = controls.unit * (variance * usual).sqrt();
            }
        }
    }
}
