//! The outcome's mean given the evidence and the action, with no network.
//!
//! A sparse curved model comes first. The same on the log scale, and trees on what is left, join it only where
//! held-out rows gain by them.

mod blend;
mod regressed;
mod target;

pub(crate) use regressed::Regressor;

use self::blend::Blend;
use super::forecaster::Forecaster;
use super::hazards::{Ending, Hazards};
use crate::crossfit::{CrossFit, Plan};
use crate::data::{Rows, Schema};
use crate::error::Result;
use crate::learner::tabular::{Case, Link, SparseLinear, Tabular, Target};

#[derive(Default)]
pub(crate) struct Means {
    /// Without one, every mean is zero.
    blend: Option<Blend>,
    /// The mean size of a residual. Only a regression reads it.
    spread: Option<CrossFit<Tabular>>,
    /// When events happen. Only censored times need it.
    events: Option<Hazards>,
    horizon: Option<f64>,
}

/// What the learners say of one row under one action.
pub(crate) struct Law {
    mean: f64,
    spread: f64,
    /// Of the event, relative to the baseline.
    risk: f64,
}

impl Means {
    pub(super) fn fit(
        plan: &Plan,
        schema: &Schema,
        censoring: Option<&Hazards>,
        with_spread: bool,
    ) -> Result<Self> {
        let events = censoring.map(|_| Hazards::fit(plan, Ending::Event)).transpose()?;
        let held_out = plan.held_out();
        let outcomes = target::outcomes(plan.data, &held_out, schema, events.as_ref().zip(censoring));
        let blend = Blend::fit(plan, &held_out, &outcomes, schema.scale.cut(schema.horizon))?;

        let fit_spread = || {
            let means = blend.means(&held_out.rows, &held_out.folds);
            let cases = held_out.scattered(plan.data, |at| {
                let weight = plan.data.weights[held_out.positions[at]].into();
                Case { value: (outcomes[at] - means[at]).abs(), weight, offset: 0.0 }
            });
            let target = Target { link: Link::Identity, cases: &cases, columns: schema.encoding.width() };
            CrossFit::fit(&SparseLinear(target), plan)
        };
        let spread = (with_spread && !schema.scale.is_binary()).then(fit_spread).transpose()?;
        Ok(Self { blend: Some(blend), spread, events, horizon: schema.horizon })
    }
}

impl Forecaster for Means {
    type Law = Law;

    fn laws(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<Law> {
        let ones = || vec![1.0; rows.len()];
        let means =
            self.blend.as_ref().map_or_else(|| vec![0.0; rows.len()], |blend| blend.means(rows, folds));
        let spreads = self.spread.as_ref().map_or_else(ones, |spread| spread.values(rows, folds));
        let risks = self.events.as_ref().map_or_else(ones, |events| events.risks(rows, folds));
        (0..rows.len()).map(|at| Law { mean: means[at], spread: spreads[at], risk: risks[at] }).collect()
    }

    fn mean(&self, law: &Law) -> f64 {
        law.mean
    }

    fn spread(&self, law: &Law) -> f64 {
        law.spread
    }

    fn lasting(&self, law: &Law, times: &[f64]) -> Vec<f64> {
        match self.events.as_ref().zip(self.horizon) {
            Some((events, horizon)) => target::lasting(events, law.risk, horizon, times),
            None => vec![1.0; times.len()],
        }
    }
}
