//! What the outcome's model leaves in each level of a column such as a shop or a doctor.
//!
//! With few rows in a level, the outcome's model and the propensities both shrink its effect. If it confounds, their
//! errors then go together, and an average keeps much of the bias. Least squares on the levels is noisier but has no
//! bias, and one such model is all that a doubly robust score needs.

use serde::{Deserialize, Serialize};

use super::forecaster::Forecaster;
use crate::crossfit::{CrossFit, Plan};
use crate::data::{Rows, Schema};
use crate::error::Result;
use crate::learner::tabular::{Residual, Tabular, levels_that_drive_actions, plain_levels};
use crate::learner::{Array, Arrays, Job, Learner, Split};
use crate::numeric::summary::sorted;
use crate::settings::Roles;

/// So that their laws take little memory.
const ROWS_AT_ONCE: usize = 4096;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LevelShifts {
    shifts: CrossFit<Tabular>,
    /// The variance of a row's shift, over that of an outcome. A shift carries the noise of the level's other rows, so
    /// their scores go together, which adds at most this share to the variance of an average.
    pub noise: f64,
}

struct ShiftLearner<'a, F> {
    outcome: &'a F,
    horizon: Option<f64>,
    columns: Vec<usize>,
}

impl<F: Forecaster> Learner for ShiftLearner<'_, F> {
    type Predictor = Tabular;

    /// The residuals are those of the fold's own member. The others have read the fold's rows.
    fn fit(&self, split: Split, job: Job) -> Result<Tabular> {
        let data = split.training.data;
        let positions = Vec::from_iter(split.all_rows().into_iter().map(|row| row as usize));
        let mut residuals = Vec::with_capacity(positions.len());
        for some in positions.chunks(ROWS_AT_ONCE) {
            job.meter.runtime.check()?;
            let laws = self.outcome.laws(&data.rows.take(some), &vec![Some(job.member as u8); some.len()]);
            residuals.extend(some.iter().zip(&laws).map(|(&row, law)| {
                let outcome = data.outcomes[row].min(self.horizon.unwrap_or(f64::INFINITY));
                let value = data.outcome_scale.latent(outcome) - self.outcome.mean(law);
                Residual { value, weight: data.weights[row].into() }
            }));
        }
        Ok(plain_levels(data, &self.columns, &positions, residuals))
    }
}

/// The mean, over the rows, of one over the number of others in their level.
fn noise(rows: &Rows, column: usize) -> f64 {
    let codes = (0..rows.len()).map(|row| f64::from(rows.row(row)[column]));
    let codes = sorted(codes.filter(|code| !code.is_nan()).collect());
    let sizes = codes.chunk_by(|a, b| a == b).map(|level| level.len() as f64);
    sizes.filter(|&size| size > 1.0).map(|size| size / (size - 1.0)).sum::<f64>() / rows.len() as f64
}

impl LevelShifts {
    /// The columns of many levels that may confound, unless the design sees to that.
    pub(crate) fn columns(roles: &Roles, plan: &Plan) -> Vec<usize> {
        let is_open = roles.within.is_empty() && !roles.has_known_propensities();
        if is_open { levels_that_drive_actions(plan.data) } else { Vec::new() }
    }

    /// Censored times have none, since their residuals are not seen.
    pub(crate) fn fit(schema: &Schema, plan: &Plan, outcome: &impl Forecaster) -> Result<Option<Self>> {
        let columns = Self::columns(&schema.roles, plan);
        if columns.is_empty() || schema.roles.observed.is_some() {
            return Ok(None);
        }
        let noise = columns.iter().map(|&column| noise(&plan.data.rows, column)).sum();
        let shifts = CrossFit::fit(&ShiftLearner { outcome, horizon: schema.horizon, columns }, plan)?;
        Ok(Some(Self { shifts, noise }))
    }

    /// What is added to each row's means, under any action.
    pub(super) fn values(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        self.shifts.values(rows, folds)
    }

    /// Whether it can answer, as it may come from a file.
    pub(crate) fn is_sound(&self, width: usize, folds: usize) -> bool {
        self.shifts.is_sound(width, folds) && self.noise >= 0.0
    }
}

impl Arrays for LevelShifts {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.shifts.arrays(name, visit);
    }
}
