//! One cell of the study: a model under one likelihood, tuned, fitted and scored in one world.

use std::f64::consts::PI;
use std::fmt;

use elsewise::{
    Abduction, Coupling, Event, Mechanism, Model, OutcomeType, Query, Questions, Result, Roles, Runtime,
    Settings, Table,
};
use serde::{Deserialize, Serialize};

use super::Plan;
use super::kind::Kind;
use super::world::{CONTEXT, Records, Region, World};
use crate::moments::mean;

/// From the least structure to the most. Each adds one assumption to the one before.
pub(super) const MODELS: [Mechanism; 4] =
    [Mechanism::Direct, Mechanism::Varying, Mechanism::LowRank, Mechanism::Bilinear];
pub(super) const LIKELIHOODS: [Event; 2] = [Event::Gaussian, Event::Cauchy];
pub(super) const ALL_MODELS: [Mechanism; 9] = [
    Mechanism::Direct,
    Mechanism::FunctionGenerator,
    Mechanism::EvidenceOnly,
    Mechanism::Additive,
    Mechanism::Bilinear,
    Mechanism::Varying,
    Mechanism::LowRank,
    Mechanism::Types,
    Mechanism::Nonlinear,
];
pub(super) const ALL_NOISES: [Event; 4] = [Event::Gaussian, Event::Laplace, Event::StudentT, Event::Cauchy];
const THRESHOLDS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub(super) world: Kind,
    pub(super) seed: u64,
    pub(super) model: Mechanism,
    pub(super) likelihood: Event,
    /// Only the study of the other axes sets these two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) abduction: Option<Abduction>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) query: Option<Query>,
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}.{}", self.seed, self.world, self.model, self.likelihood)?;
        self.choice().map_or(Ok(()), |choice| write!(out, ".{choice}"))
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
    /// See [`bounded_score`]. Only the study of all models takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounded: Option<f64>,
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
    /// The cells that share their records.
    pub(super) fn paired(all_models: bool, world: Kind, seed: u64) -> impl Iterator<Item = Self> {
        let (models, likelihoods): (&[_], &[_]) =
            if all_models { (&ALL_MODELS, &ALL_NOISES) } else { (&MODELS, &LIKELIHOODS) };
        let arms = likelihoods
            .iter()
            .flat_map(move |&likelihood| models.iter().map(move |&model| (model, likelihood)));
        arms.map(move |(model, likelihood)| Self::new(world, seed, model, likelihood))
    }

    pub(super) fn new(world: Kind, seed: u64, model: Mechanism, likelihood: Event) -> Self {
        Self { world, seed, model, likelihood, abduction: None, query: None }
    }

    /// Its abduction law or its query, if it sets one.
    pub(super) fn choice(&self) -> Option<&'static str> {
        self.abduction.map(Abduction::name).or(self.query.map(Query::name))
    }

    pub(super) fn run(&self, plan: &Plan, runtime: &Runtime) -> Result<Outcome> {
        let world = World::new(plan, self.world, self.seed);
        let training = world.records("training", Region::Seen, plan.training_units)?.table;
        let validation = world.records("validation", Region::Seen, plan.test_units)?.table;
        let (mut roles, mut settings) = (world.roles(), self.settings(plan));
        if self.query == Some(Query::Transport) {
            roles.context = vec![CONTEXT.into()];
        }
        let bilinear = Self::new(self.world, self.seed, Mechanism::Bilinear, self.likelihood).settings(plan);
        settings.width = Some(matched_width(plan, [&settings, &bilinear], &training, &roles, runtime)?);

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
        let test = |region| measure(plan, &model, &world.records("test", region, plan.test_units)?, runtime);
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
        let is_affine =
            matches!(self.model, Mechanism::EvidenceOnly | Mechanism::Additive | Mechanism::Bilinear);
        if is_affine && self.likelihood != Event::Cauchy {
            settings.abduction = Some(Abduction::Gaussian);
        }
        (settings.abduction, settings.query) = (self.abduction.or(settings.abduction), self.query);
        (settings.latent_dim, settings.epochs) = (Some(plan.model_rank), Some(plan.epochs));
        (settings.outcome_type, settings.bounds) = (Some(OutcomeType::Continuous), Some((None, None)));
        (settings.members, settings.skip_overlap, settings.seed) = (Some(1), true, self.seed);
        settings
    }
}

/// The least width at which a model has as many parameters as `bilinear` has at the plan's width.
fn matched_width(
    plan: &Plan,
    [settings, bilinear]: [&Settings; 2],
    table: &Table,
    roles: &Roles,
    runtime: &Runtime,
) -> Result<usize> {
    // One pass over a few rows is enough to learn a model's size.
    let few = table.take(&(0..table.rows().min(32)).collect::<Vec<_>>());
    let size = |settings: &Settings, width: usize| -> Result<usize> {
        let mut probe = settings.clone();
        (probe.width, probe.epochs) = (Some(width), Some(1));
        Ok(elsewise::fit_with_validation(&few, &few, roles, &probe, runtime)?.summary().parameters)
    };
    let budget = size(bilinear, plan.width)?;
    let (mut too_narrow, mut enough) = (1, 2 * plan.width);
    while enough - too_narrow > 1 {
        let width = too_narrow.midpoint(enough);
        *(if size(settings, width)? < budget { &mut too_narrow } else { &mut enough }) = width;
    }
    Ok(enough)
}

fn measure(plan: &Plan, model: &Model, records: &Records, runtime: &Runtime) -> Result<Measures> {
    let scores = model.evaluate(&records.table, &Coupling::default(), runtime)?.predict;
    let laws =
        model.predict(&records.table, &Coupling::default(), runtime)?.distributions(&Questions::own())?;
    let misses = laws
        .iter()
        .zip(&records.locations)
        .filter_map(|(law, truth)| Some(law.as_ref()?.quantile(0.5) - truth));
    let location_error = mean(misses.map(|miss| miss * miss)).sqrt();
    let bounded = laws.iter().zip(&records.locations).zip(&records.outcomes).filter_map(
        |((law, &centre), &outcome)| {
            law.as_ref().map(|law| bounded_score(|threshold| law.cdf(threshold), centre, outcome))
        },
    );
    let bounded = plan.all_models.then(|| mean(bounded));
    Ok(Measures { location_error, nll: scores.nll, crps: scores.crps, coverage: scores.coverage, bounded })
}

/// The mean Brier score at quantiles of a standard Cauchy law around the true centre: a threshold-weighted CRPS. The
/// thresholds do not depend on the outcome, so it is proper, and it lies between 0 and 1 under any tails.
pub(super) fn bounded_score(cdf: impl Fn(f64) -> f64, centre: f64, outcome: f64) -> f64 {
    let level = |at: usize| (at as f64 + 0.5) / THRESHOLDS as f64;
    let thresholds = (0..THRESHOLDS).map(|at| centre + libm::tan(PI * (level(at) - 0.5)));
    mean(thresholds.map(|threshold| (cdf(threshold) - f64::from(outcome <= threshold)).powi(2)))
}
