//! Synthetic control and synthetic difference in differences, as Arkhangelsky, Athey, Hirshberg, Imbens and Wager (2021)
//! compute them. Under staggered starts each cohort is compared with the never treated, and counts by its treated cells.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use crate::error::{Result, refuse};
use crate::inference::Figure;
use crate::numeric::{Key, least_on_simplex};
use crate::quasi::panel::layout::Panel;
use crate::quasi::records::Records;
use crate::quasi::wording::Found;
use crate::settings::Estimator;

/// Their weights take time by the cube of their number.
const MOST_DONORS: usize = 1000;
/// Placebos, or where the controls are too few for those, samples of the bootstrap.
const DRAWS: u64 = 100;
/// In the variance of a step: a penalty that only picks among exact fits.
const SLIGHT: f64 = 1e-12;

/// Some units' rows among the outcomes. A treated one comes with its start.
struct Groups {
    treated: Vec<(usize, usize)>,
    controls: Vec<usize>,
}

/// The weights by which the columns come closest to a target, with or without a constant between.
fn weights(
    columns: &DMatrix<f64>,
    target: &DVector<f64>,
    ridge: f64,
    with_a_constant: bool,
) -> Option<DVector<f64>> {
    let mut gaps = columns.map_with_location(|row, _, value| value - target[row]);
    gaps.column_iter_mut().filter(|_| with_a_constant).for_each(|mut gaps| gaps.add_scalar_mut(-gaps.mean()));
    least_on_simplex(&(gaps.transpose() * &gaps + DMatrix::identity(gaps.ncols(), gaps.ncols()) * ridge))
}

/// Of the units that start in one period.
fn of_cohort(
    controls: &DMatrix<f64>,
    treated: &DMatrix<f64>,
    start: usize,
    estimator: Estimator,
) -> Option<f64> {
    let after = controls.ncols() - start;
    let target = treated.row_mean().transpose();
    let before = controls.columns(0, start).into_owned();
    let steps = before.columns(1, start - 1) - before.columns(0, start - 1);
    let noise =
        if steps.len() > 1 { steps.variance() * steps.len() as f64 / (steps.len() - 1) as f64 } else { 0.0 };
    let is_did = estimator == Estimator::SyntheticDid;
    let ridge =
        if is_did { ((treated.nrows() * after) as f64).sqrt() } else { SLIGHT } * noise * start as f64;
    let gaps = &target
        - controls.tr_mul(&weights(&before.transpose(), &target.rows(0, start).into_owned(), ridge, is_did)?);
    let later = gaps.rows(start, after).mean();
    if !is_did {
        return Some(later);
    }
    let of_periods = weights(
        &before,
        &controls.columns(start, after).column_mean(),
        SLIGHT * noise * before.nrows() as f64,
        true,
    )?;
    Some(later - of_periods.dot(&gaps.rows(0, start)))
}

impl Groups {
    fn effect(&self, outcomes: &DMatrix<f64>, estimator: Estimator) -> Option<f64> {
        let controls = outcomes.select_rows(&self.controls);
        let (mut sum, mut total) = (0.0, 0.0);
        for start in BTreeSet::from_iter(self.treated.iter().map(|one| one.1)) {
            let cohort = Vec::from_iter(self.treated.iter().filter(|one| one.1 == start).map(|one| one.0));
            let cells = (cohort.len() * (outcomes.ncols() - start)) as f64;
            sum += cells * of_cohort(&controls, &outcomes.select_rows(&cohort), start, estimator)?;
            total += cells;
        }
        Some(sum / total)
    }

    /// Some controls in the place of the treated. One treated unit is replaced by each control in turn.
    fn placebo(&self, key: Key, draw: u64) -> Self {
        let mut controls = self.controls.clone();
        if self.treated.len() == 1 && controls.len() as u64 <= DRAWS {
            controls.swap(0, draw as usize);
        } else {
            key.with(draw).stream().shuffle(&mut controls);
        }
        let treated = controls
            .drain(..self.treated.len())
            .zip(&self.treated)
            .map(|(unit, &(_, start))| (unit, start))
            .collect();
        Self { treated, controls }
    }

    fn resampled(&self, key: Key, draw: u64) -> Self {
        let mut stream = key.with(draw).stream();
        let treated = self.treated.iter().map(|_| self.treated[stream.below(self.treated.len())]).collect();
        Self {
            treated,
            controls: self
                .controls
                .iter()
                .map(|_| self.controls[stream.below(self.controls.len())])
                .collect(),
        }
    }
}

pub(super) fn estimate(
    panel: &Panel,
    outcomes: &DMatrix<f64>,
    estimator: Estimator,
    records: &Records,
) -> Result<Found> {
    let starts = || panel.units.iter().enumerate().map(|(number, unit)| (number, unit.start));
    let groups = Groups {
        treated: starts()
            .filter_map(|(unit, start)| Some((unit, start.filter(|&start| start > 0)? as usize)))
            .collect(),
        controls: starts().filter(|(_, start)| start.is_none()).map(|(unit, _)| unit).collect(),
    };
    if outcomes.iter().any(|outcome| outcome.is_nan()) || records.roles.weight.is_some() {
        refuse!(
            "`estimator={estimator}` needs every unit in every period, and takes no `weight`: leave it out"
        );
    }
    if !(1..=MOST_DONORS).contains(&groups.controls.len()) || groups.treated.is_empty() {
        refuse!(
            "`estimator={estimator}` needs from 1 to {MOST_DONORS} units that are never treated: leave it out"
        );
    }
    let Some(estimate) = groups.effect(outcomes, estimator) else { return Ok(Found::NOTHING) };

    let key = Key(records.call.settings.seed).with_text("placebos");
    let count = if groups.treated.len() == 1 { DRAWS.min(groups.controls.len() as u64) } else { DRAWS };
    let has_placebos = groups.treated.len() < groups.controls.len();
    let of_draw = |&draw: &u64| {
        let drawn = if has_placebos { groups.placebo(key, draw) } else { groups.resampled(key, draw) };
        Ok(drawn.effect(outcomes, estimator).unwrap_or(f64::NAN))
    };
    let draws = DVector::from(records.call.runtime.map(&Vec::from_iter(0..count), of_draw)?);
    Ok(Found::of(Figure::new(estimate, draws.variance(), f64::INFINITY, records.call.confidence())))
}
