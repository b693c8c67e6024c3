//! The training door: fitting and tuning, by the likelihood of factual records alone.

use elsewise::{Coupling, Error, Model, Questions, Result, Runtime, Settings, fit_with_validation};
use serde::{Deserialize, Serialize};

use crate::public::roles;
use crate::{Budget, Learner, Record, Training, Trial, record_table};

const WIDTHS: (usize, usize) = (2, 512);
/// A sampled likelihood is checked against this many samples, on this many validation units.
const MANY_SAMPLES: usize = 1024;
const CHECKED_UNITS: usize = 1000;
/// Records whose laws are held at once.
const BATCH: usize = 250;

/// What is kept of a fit besides the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitSummary {
    /// The parameters of one member.
    pub parameters: usize,
    /// The trial that was chosen.
    pub trial: Trial,
    /// The validation log-likelihood of one member under each trial, if there were several.
    pub tuning: Vec<f64>,
    /// The epoch at which each member was best.
    pub epochs: Vec<usize>,
    /// The mean log-likelihood of a validation record.
    pub validation_log_likelihood: f64,
    /// If the likelihood is sampled: one member's, with as many samples as in training, less a many-sample
    /// estimate of it. In nats a record.
    pub likelihood_error: Option<f64>,
}

/// The hidden width that brings a member of a learner nearest to the budget of parameters, found on a few records.
pub fn width_within_budget(
    learner: Learner,
    sample: &Training,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<usize> {
    // Whitening leaves as many columns as this does, and takes far longer on all of them.
    let mut records = sample.train.clone();
    records.iter_mut().for_each(|record| record.evidence.truncate(budget.whiten));
    let (table, trial) = (record_table(&records, 1)?, budget.best_trial(&[])?);
    let least = Budget { members: 1, epochs: 1, samples: 2, particles: 2, ..budget.clone() };
    let parameters = |width| {
        let settings = learner.settings(&least, trial, width, sample.contract);
        Ok(fit_with_validation(&table, &table, &roles(), &settings, runtime)?.summary().parameters)
    };

    let (mut low, mut high) = WIDTHS;
    let mut nearest = (usize::MAX, low);
    while low <= high {
        // The geometric middle, since wide networks are slow to try.
        let width = (low * high).isqrt();
        let count: usize = parameters(width)?;
        nearest = nearest.min((count.abs_diff(budget.parameters), width));
        (low, high) = if count < budget.parameters { (width + 1, high) } else { (low, width - 1) };
    }
    Ok(nearest.1)
}

impl Learner {
    /// Tunes and fits the learner, and gives the bytes of its model file.
    pub fn fit(
        self,
        training: &Training,
        budget: &Budget,
        width: usize,
        seed: u64,
        runtime: &Runtime,
    ) -> Result<(Vec<u8>, FitSummary)> {
        let train = record_table(&training.train, 1)?;
        let validation = record_table(&training.validation, 1 + training.train.len())?;
        let fit = |trial: Trial, members: usize| {
            let budget = Budget { members, ..budget.clone() };
            let mut settings: Settings = self.settings(&budget, trial, width, training.contract);
            settings.seed = seed;
            fit_with_validation(&train, &validation, &roles(), &settings, runtime)
        };

        let tried = budget.trials.iter().filter(|_| budget.trials.len() > 1);
        let tuning = tried
            .map(|&trial| log_likelihood(&fit(trial, 1)?, &training.validation, runtime))
            .collect::<Result<Vec<f64>>>()?;
        let trial = budget.best_trial(&tuning)?;
        let model = fit(trial, budget.members)?;
        let sampling_error = || {
            let (member, records) = (model.member(0)?, &training.validation);
            let checked = &records[..records.len().min(CHECKED_UNITS)];
            let with = |samples| log_likelihood(&member.with_particles(samples)?, checked, runtime);
            Ok(with(budget.samples)? - with(MANY_SAMPLES)?)
        };
        let summary = FitSummary {
            parameters: model.summary().parameters,
            trial,
            tuning,
            epochs: model.training().epochs.clone(),
            validation_log_likelihood: log_likelihood(&model, &training.validation, runtime)?,
            likelihood_error: self.is_sampled().then(sampling_error).transpose()?,
        };
        Ok((model.to_bytes()?, summary))
    }
}

/// The mean of log p(outcome | evidence, action).
fn log_likelihood(model: &Model, records: &[Record], runtime: &Runtime) -> Result<f64> {
    let mut total = 0.0;
    for batch in records.chunks(BATCH) {
        let units = model.predict(&record_table(batch, 1)?, &Coupling::default(), runtime)?;
        for (law, record) in units.distributions(&Questions::own())?.iter().zip(batch) {
            total += law.as_ref().map_or(f64::NAN, |law| law.log_density(record.outcome));
        }
    }
    if !total.is_finite() {
        return Err(Error::Failed("the validation likelihood is not a finite number".into()));
    }
    Ok(total / records.len() as f64)
}
