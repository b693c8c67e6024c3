//! What the outcome's model leaves in each level of a column such as a shop or a doctor.
//!
//! With few rows in a level, the outcome's model and the propensities both shrink its effect. If it confounds, their
//! errors then go together, and an average keeps much of the bias. The plain mean of a level's other rows is noisier,
//! but errs independently of the propensities, and one such model is all that a doubly robust score needs.

use serde::{Deserialize, Serialize};

use super::forecaster::Forecaster;
use crate::crossfit::{CrossFit, HeldOut, Plan};
use crate::data::Rows;
use crate::error::Result;
use crate::learner::tabular::{Case, PlainLevels, Tabular, levels_that_drive_actions};
use crate::learner::{Array, Arrays};
use crate::settings::Roles;

/// So that their laws take little memory.
const ROWS_AT_ONCE: usize = 4096;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LevelShifts(CrossFit<Tabular>);

impl LevelShifts {
    /// The columns of many levels that may confound, unless the design sees to that.
    pub(crate) fn columns(roles: &Roles, plan: &Plan) -> Vec<usize> {
        let is_open = roles.within.is_empty() && !roles.has_known_propensities();
        if is_open { levels_that_drive_actions(plan.data) } else { Vec::new() }
    }

    /// Censored times have none, since their residuals are not seen.
    pub(crate) fn fit(roles: &Roles, plan: &Plan, outcome: &impl Forecaster) -> Result<Option<Self>> {
        let columns = Self::columns(roles, plan);
        if columns.is_empty() || roles.observed.is_some() {
            return Ok(None);
        }
        let (data, held_out) = (plan.data, plan.held_out());
        let HeldOut { rows, folds, positions } = &held_out;
        let all = Vec::from_iter(0..rows.len());
        let means = plan.meter.runtime.map(&Vec::from_iter(all.chunks(ROWS_AT_ONCE)), |some| {
            let laws = outcome.laws(&rows.take(some), &folds[some[0]..][..some.len()]);
            Ok(Vec::from_iter(laws.iter().map(|law| outcome.mean(law))))
        })?;
        let means = means.concat();
        let cases = held_out.scattered(data, |at| {
            let value = data.outcome_scale.latent(data.outcomes[positions[at]]) - means[at];
            Case { value, weight: data.weights[positions[at]].into(), offset: 0.0 }
        });
        Ok(Some(Self(CrossFit::fit(&PlainLevels { cases: &cases, columns: &columns }, plan)?)))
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
