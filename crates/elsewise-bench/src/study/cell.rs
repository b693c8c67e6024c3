//! One cell of the study: a model under one likelihood, tuned, fitted and scored in one world.

use std::fmt;

use elsewise::{
    Abduction, Coupling, Event, Mechanism, Model, OutcomeType, Questions, Result, Roles, Runtime, Settings,
    Table,
};
use serde::{Deserialize, Serialize};

use super::Plan;
use super::world::{Kind, Records, Region, World};
use crate::moments::mean;

/// From the least structure to the most. Each adds one assumption to the one before.
pub(super) const MODELS: [Mechanism; 4] =
    [Mechanism::Direct, Mechanism::Varying, Mechanism::LowRank, Mechanism::Bilinear];
pub(super) const LIKELIHOODS: [Event; 2] = [Event::Gaussian, Event::Cauchy];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub(super) world: Kind,
    pub(super) seed: u64,
    pub(super) model: Mechanism,
    pub(super) likelihood: Event,
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}.{}", self.seed, self.world, self.model, self.likelihood)
    }
}

/// Means over the test units of one region.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Measures {
    /// The root mean squared distance of the predicted median from the true one.
    pub location_error: f64,
    pub nll: f64,
    pub crps: f64,
    /// Of the central 90% interval.
    pub coverage: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub parameters: usize,
    pub penalty: f64,
    pub seen: Measures,
    pub held_out: Measures,
}

impl Outcome {
    pub fn within(&self, region: Region) -> Measures {
        if region == Region::Seen { self.seen } else { self.held_out }
    }
}

impl Cell {
    /// The eight cells that share their records.
    pub(super) fn paired(world: Kind, seed: u64) -> impl Iterator<Item = Self> {
        let arms = LIKELIHOODS.into_iter().flat_map(|likelihood| MODELS.map(|model| (model, likelihood)));
        arms.map(move |(model, likelihood)| Self { world, seed, model, likelihood })
    }

    pub(super) fn run(&self, plan: &Plan, runtime: &Runtime) -> Result<Outcome> {
        let world = World::new(plan, self.world, self.seed);
        let training = world.records("training", Region::Seen, plan.training_units)?.table;
        let validation = world.records("validation", Region::Seen, plan.test_units)?.table;
        let (roles, mut settings) = (world.roles(), self.settings(plan));
        settings.width = Some(matched_width(plan, &settings, &training, &roles, runtime)?);

        let mut fit = |penalty: f64| -> Result<(f64, Model)> {
            settings.penalty = Some(penalty);
            let model = elsewise::fit_with_validation(&training, &validation, &roles, &settings, runtime)?;
            Ok((model.evaluate(&validation, &Coupling::default(), runtime)?.predict.nll, model))
        };
        let mut best = fit(plan.penalties[0])?;
        for &penalty in &plan.penalties[1..] {
            best = std::cmp::min_by(best, fit(penalty)?, |a, b| a.0.total_cmp(&b.0));
        }
        let model = best.1;
        let test = |region| measure(&model, &world.records("test", region, plan.test_units)?, runtime);
        Ok(Outcome {
            parameters: model.summary().parameters,
            penalty: model.training().penalty,
            seen: test(Region::Seen)?,
            held_out: test(Region::HeldOut)?,
        })
    }

    fn settings(&self, plan: &Plan) -> Settings {
        let mut settings = Settings::default();
        (settings.model, settings.event) = (Some(self.model), Some(self.likelihood));
        if self.model == Mechanism::Bilinear && self.likelihood == Event::Gaussian {
            settings.abduction = Some(Abduction::Gaussian);
        }
        (settings.latent_dim, settings.epochs) = (Some(plan.model_rank), Some(plan.epochs));
        (settings.outcome_type, settings.bounds) = (Some(OutcomeType::Continuous), Some((None, None)));
        (settings.members, settings.skip_overlap, settings.seed) = (Some(1), true, self.seed);
        settings
    }
}

/// The least width at which a model has as many parameters as `bilinear` has at the plan's width.
fn matched_width(
    plan: &Plan,
    settings: &Settings,
    table: &Table,
    roles: &Roles,
    runtime: &Runtime,
) -> Result<usize> {
    // One pass over a few rows is enough to learn a model's size.
    let few = table.take(&(0..table.rows().min(32)).collect::<Vec<_>>());
    let size = |model: Option<Mechanism>, width: usize| -> Result<usize> {
        let mut probe = settings.clone();
        (probe.model, probe.width, probe.epochs) = (model, Some(width), Some(1));
        Ok(elsewise::fit_with_validation(&few, &few, roles, &probe, runtime)?.summary().parameters)
    };
    let budget = size(Some(Mechanism::Bilinear), plan.width)?;
    let (mut too_narrow, mut enough) = (1, 2 * plan.width);
    while enough - too_narrow > 1 {
        let width = too_narrow.midpoint(enough);
        *(if size(settings.model, width)? < budget { &mut too_narrow } else { &mut enough }) = width;
    }
    Ok(enough)
}

fn measure(model: &Model, records: &Records, runtime: &Runtime) -> Result<Measures> {
    let scores = model.evaluate(&records.table, &Coupling::default(), runtime)?.predict;
    let laws =
        model.predict(&records.table, &Coupling::default(), runtime)?.distributions(&Questions::own())?;
    let misses = laws
        .iter()
        .zip(&records.locations)
        .filter_map(|(law, truth)| Some(law.as_ref()?.quantile(0.5) - truth));
    let location_error = mean(misses.map(|miss| miss * miss)).sqrt();
    Ok(Measures { location_error, nll: scores.nll, crps: scores.crps, coverage: scores.coverage })
}
