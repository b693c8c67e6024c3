//! The held-out records from which both stages learn.

use super::baseline::Baseline;
use super::basis::Basis;
use super::effects::Effects;
use super::profile::{Cells, MOST_CELLS, Profile, Profiler, link};
use super::sketch::Sketch;
use super::spread::{self, Widening};
use super::{MeanStages, read_columns};
use crate::crossfit::{HeldOut, Plan};
use crate::error::Result;
use crate::learner::tabular::{Case, Link, Residual};
use crate::model::{Model, Prediction};
use crate::numeric::summary::{quantile, sorted};

/// Rows times cells that the stages learn from.
const MOST_PROFILED: usize = 1_000_000;
const ROWS_IN_A_JOB: usize = 512;
/// A residual is cut at this many of its row's scales, so that wild outcomes do not decide.
const WILDEST_RESIDUAL: f64 = 4.0;
/// No row's scale counts as less than this share of the median scale.
const LEAST_RELATIVE_SCALE: f64 = 0.3;
/// In nats over all rows.
const LOSS_BY_CHANCE: f64 = 1.0;
/// As a quantile of the units' scales.
const SCALE_OF_A_PRECISE_UNIT: f64 = 0.25;
const MEDIAN_OF_A_NORMAL_RESIDUAL: f64 = 0.6745;

/// A training row, as seen by networks that never read it.
pub(super) struct Record {
    /// The networks' working mean under the action that was taken.
    pub mean: f64,
    /// On the standardised scale, or 0 or 1. For a censored one, what the networks expect given that.
    outcome: f64,
    scale: f64,
    weight: f64,
}

pub(super) struct Records<'a> {
    pub model: &'a Model,
    pub plan: &'a Plan<'a>,
    pub link: Link,
    /// How many columns of a row the learners read.
    pub columns: usize,
    pub held_out: HeldOut,
    pub records: Vec<Record>,
    pub profiles: Vec<Profile>,
}

impl Records<'_> {
    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    fn sketch(&self) -> Option<Sketch> {
        let scales = sorted(self.profiles.iter().map(|profile| profile.scale).collect());
        let scale = if self.link == Link::Logit { 1.0 } else { quantile(&scales, SCALE_OF_A_PRECISE_UNIT) };
        Sketch::fit(&Vec::from_iter(self.profiles.iter().map(|profile| &profile.means[..])), scale)
    }

    /// A row as a case whose prediction is added to `offset`, with the outcome tamed about the working `mean`.
    /// Noisy rows count less, as they do in the CRPS.
    pub(super) fn case(&self, at: usize, mean: f64, offset: f64) -> Case {
        let Record { outcome, scale, weight, .. } = self.records[at];
        match self.link {
            Link::Logit | Link::Log => Case { value: outcome, weight, offset },
            Link::Identity => {
                let wildest = WILDEST_RESIDUAL * scale;
                let weight = weight / self.profiles[at].scale;
                Case { value: outcome.clamp(mean - wildest, mean + wildest), weight, offset }
            }
        }
    }

    /// What is left of a row's outcome once its mean has been lifted.
    pub(super) fn residual(&self, at: usize, lift: f64) -> Residual {
        let mean = self.records[at].mean + lift;
        self.case(at, mean, 0.0).linearised(self.link, mean)
    }

    /// How much of a stage's `changes` to the lifted means to take. A stage is one Newton step, to which a chance near
    /// 0 or 1 is free to move any distance. So the step is halved while the true log loss belies that.
    pub(super) fn trusted_step(&self, lifts: &[f64], changes: &[f64]) -> f64 {
        let holds = |&step: &f64| {
            let (mut found, mut forecast) = (0.0, 0.0);
            for (at, (lift, change)) in lifts.iter().zip(changes).enumerate() {
                let (mean, change) = (self.records[at].mean + lift, step * change);
                let (case, Residual { value, weight }) = (self.case(at, mean, 0.0), self.residual(at, *lift));
                found += case.loss(self.link, mean + change) - case.loss(self.link, mean);
                forecast += weight * change * (0.5 * change - value);
            }
            found <= f64::max(forecast, 0.0) + LOSS_BY_CHANCE
        };
        [1.0, 0.5, 0.25].into_iter().find(holds).unwrap_or(0.0)
    }
}

/// The variance of a residual of weight one, as far as regressions on some columns feel it. `leverage` is a row's
/// sum of squares in those columns. The weights need not be inverse variances.
pub(super) fn noise(residuals: &[Residual], leverage: impl Fn(usize) -> f64) -> f64 {
    let (mut scatter, mut information) = (0.0, f64::MIN_POSITIVE);
    for (at, Residual { value, weight }) in residuals.iter().enumerate() {
        scatter += leverage(at) * (weight * value).powi(2);
        information += leverage(at) * weight;
    }
    scatter / information
}

impl MeanStages {
    /// `model` is cross-fitted, and has no stages yet. Networks without a mean get none.
    pub(in crate::model) fn fit(model: &Model, plan: &Plan) -> Result<Option<Self>> {
        if !model.outcome.can_move() {
            return Ok(None);
        }
        let (encoding, cells) = (model.encoding(), Cells::count(model.encoding()));
        let over_cells = model.assignment.is_calibrated() && cells <= MOST_CELLS;
        let basis = over_cells.then(|| Basis::new(encoding));
        let folds = plan.folds.sample(MOST_PROFILED / if over_cells { cells } else { 1 });
        let plan = Plan { folds: &folds, ..*plan };
        let records = records(model, &plan, basis.as_ref())?;

        let (baseline, lifts) = Baseline::fit(&records, over_cells)?;
        let of_networks = baseline.as_ref().map_or(1.0, Baseline::share_of_networks);
        let effects =
            basis.map(|basis| Effects::fit(basis, &records, &lifts, of_networks)).transpose()?.flatten();
        let stages = Self {
            over_cells,
            baseline,
            effects,
            widening: None,
            sketch: over_cells.then(|| records.sketch()).flatten(),
        };
        Ok(Some(Self { widening: stages.widening(model, &plan), ..stages }))
    }

    /// A chance has no spread of its own.
    fn widening(&self, model: &Model, plan: &Plan) -> Option<Widening> {
        if model.outcome_scale().is_binary() {
            return None;
        }
        let held_out = Plan { folds: &plan.folds.sample(spread::MOST_ROWS), ..*plan }.held_out();
        let mut predictions = model.outcome.predictions(&held_out.rows, &held_out.folds, false);
        self.move_means(model, &held_out.rows, &held_out.folds, &mut predictions);
        Widening::fit(plan, &held_out, &predictions)
    }
}

fn records<'a>(model: &'a Model, plan: &'a Plan<'a>, basis: Option<&Basis>) -> Result<Records<'a>> {
    let (data, link, held_out) = (plan.data, link(model), plan.held_out());
    let profiler = Profiler::new(model, basis.is_some(), basis, None);
    let all = Vec::from_iter(0..held_out.positions.len());
    let jobs = plan.meter.runtime.map(&all.chunks(ROWS_IN_A_JOB).collect::<Vec<_>>(), |some| {
        let (rows, folds) = (held_out.rows.take(some), &held_out.folds[some[0]..][..some.len()]);
        let predictions = model.outcome.predictions(&rows, folds, false);
        let record = |(&at, prediction): (&usize, &Prediction)| {
            let (row, mixture) = (held_out.positions[at], &prediction.mixture);
            Record {
                mean: mixture.working_mean(&data.outcome_scale),
                outcome: if link == Link::Logit {
                    data.outcomes[row]
                } else if data.censored.get(row) == Some(&true) {
                    mixture.mean_beyond(data.outcome_scale.latent(data.outcomes[row]))
                } else {
                    data.outcome_scale.latent(data.outcomes[row])
                },
                scale: mixture.typical_scale(),
                weight: data.weights[row].into(),
            }
        };
        let profiles = profiler.profiles(&rows, folds, |unit, action| {
            (rows.row(unit)[data.encoding.first_action()..] == *action).then(|| &predictions[unit].mixture)
        });
        Ok(some.iter().zip(&predictions).map(record).zip(profiles).collect::<Vec<_>>())
    })?;
    let (mut records, mut profiles): (Vec<Record>, Vec<Profile>) = jobs.into_iter().flatten().unzip();

    // Networks that have memorised their rows think their scales smaller than they are.
    let median = |value: &dyn Fn(&Record) -> f64, all: &[Record]| {
        quantile(&sorted(all.iter().map(value).collect()), 0.5)
    };
    let least = LEAST_RELATIVE_SCALE * median(&|one| one.scale, &records);
    let widening =
        median(&|one| (one.outcome - one.mean).abs() / one.scale, &records) / MEDIAN_OF_A_NORMAL_RESIDUAL;
    records.iter_mut().for_each(|record| record.scale = record.scale.max(least) * widening.max(1.0));
    profiles.iter_mut().for_each(|profile| profile.scale = profile.scale.max(least));
    Ok(Records {
        model,
        plan,
        link,
        columns: read_columns(&data.encoding, basis.is_some()),
        held_out,
        records,
        profiles,
    })
}
