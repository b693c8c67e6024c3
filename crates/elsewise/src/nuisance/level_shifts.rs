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
use crate::settings::Roles;

/// So that their laws take little memory.
const ROWS_AT_ONCE: usize = 4096;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LevelShifts(CrossFit<Tabular>);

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
        Ok(Some(Self(CrossFit::fit(&ShiftLearner { outcome, horizon: schema.horizon, columns }, plan)?)))
    }

    /// What is added to each row's means, under any action.
    pub(super) fn values(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        self.0.values(rows, folds)
    }

    /// Whether it can answer, as it may come from a file.
    pub(crate) fn is_sound(&self, width: usize, folds: usize) -> bool {
        self.0.is_sound(width, folds)
    }
}

impl Arrays for LevelShifts {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.0.arrays(name, visit);
    }
}
