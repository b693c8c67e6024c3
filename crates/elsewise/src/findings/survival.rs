//! Survival curves by action.

use serde::Serialize;

use super::order::thinned;
use super::point::Point;
use super::sample::Sample;
use super::sweep::{Sweep, ask};
use crate::counterfactual::Units;
use crate::distribution::Distribution;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::numeric::summary::weighted_mean;
use crate::route::estimate;
use crate::runtime::Runtime;
use crate::settings::{Among, Averaging, Cut, Settings};
use crate::study::{Estimation, SurvivalCurve};
use crate::table::Table;

const MOST_CURVES: usize = 4;
const STEPS: usize = 40;

/// The share of the units that last beyond each time.
#[derive(Debug, Clone, Serialize)]
pub struct Survival {
    /// The action, as among the sweep's points.
    pub label: String,
    /// Even steps up to the horizon.
    pub times: Vec<f64>,
    /// By the model, if all units got the action.
    pub predicted: Vec<f64>,
    /// By Kaplan and Meier, among those that did. Empty for a dose.
    pub observed: Vec<f64>,
}

impl Survival {
    /// None unless times are censored. `units` are those of `followed`, which is a sample of the `records`.
    pub(super) fn along(
        sweep: &Sweep,
        units: &Units,
        followed: &Sample,
        records: &Sample,
    ) -> Result<Vec<Self>> {
        let model = &units.model;
        let Some(horizon) = model.horizon().filter(|_| model.censoring.is_some()) else {
            return Ok(Vec::new());
        };
        let start = records.outcomes.values.iter().copied().fold(0.0, f64::min);
        let times =
            Vec::from_iter((0..=STEPS).map(|step| start + (horizon - start) * step as f64 / STEPS as f64));
        let position =
            model.action_columns().iter().position(|action| Some(&action.name) == sweep.action.as_ref());
        let curve = |point: &Point| {
            let laws = units.distributions(&ask(&point.setting))?;
            let predicted =
                |&time: &f64| {
                    // A law with a floor heaps up there what it would put below, and nobody has ended before the start.
                    let beyond = |law: &Distribution| if time > start { 1.0 - law.cdf(time) } else { 1.0 };
                    let of_units = laws.iter().enumerate();
                    weighted_mean(of_units.filter_map(|(unit, law)| {
                        Some((beyond(law.as_ref()?), followed.outcomes.weight(unit)))
                    }))
                };
            let given = position
                .zip(point.observed)
                .map(|(position, _)| records.given(model, position, &point.label));
            let steps = given.map(|rows| records.outcomes.take(&rows).survival(false));
            let lasting = |steps: &Vec<(f64, f64)>, time: f64| {
                steps.iter().rfind(|step| step.0 <= time).map_or(1.0, |step| step.1)
            };
            Ok(Self {
                label: point.label.clone(),
                predicted: times.iter().map(predicted).collect(),
                observed: steps
                    .iter()
                    .flat_map(|steps| times.iter().map(|&time| lasting(steps, time)))
                    .collect(),
                times: times.clone(),
            })
        };
        let answered = Vec::from_iter(sweep.points.iter().filter(|point| point.interval.is_some()));
        thinned(&answered, MOST_CURVES).into_iter().map(curve).collect()
    }
}

/// Empty unless times are censored, the action is a few treatments, and the table bears a study of its own.
pub(super) fn curves(
    model: &Model,
    table: &Table,
    asked: &Estimation,
    runtime: &Runtime,
) -> Result<Vec<SurvivalCurve>> {
    let roles = model.roles();
    let is_of_treatments = matches!(&model.encoding().actions[..], [action] if action.discrete);
    if roles.observed.is_none()
        || !is_of_treatments
        || !roles.within.is_empty()
        || asked.averaging.among != Among::All
    {
        return Ok(Vec::new());
    }
    let estimation = Estimation {
        by: Vec::new(),
        averaging: Averaging::default(),
        cut: Cut { horizon: model.horizon() },
        ..asked.clone()
    };
    let settings = Settings { seed: model.training().seed, ..Settings::default() };
    let mut roles = roles.clone().audited();
    roles.ignore.clear();
    match estimate(table, &roles, &settings, &estimation, &runtime.unobserved()) {
        Ok(study) => Ok(study.survival),
        Err(Error::Input(_)) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}
