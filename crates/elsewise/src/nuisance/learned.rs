//! The nuisances of one table, from the cheapest learners that do the job.

use super::assignment::{AssignmentModel, Losses};
use super::forecaster::Nuisances;
use super::hazards::{Ending, Hazards};
use super::level_shifts::LevelShifts;
use super::means::Means;
use crate::crossfit::{CrossFit, Holdout, Plan};
use crate::data::{Folds, Prepared, Schema};
use crate::error::Result;
use crate::learner::neural::Classifier;
use crate::runtime::Runtime;

/// Nuisances are settled by this many rows. More would cost time, and hardly move an average.
pub(crate) const MOST_LEARNING_ROWS: usize = 100_000;

pub(crate) struct Learned {
    means: Means,
    assignment: AssignmentModel,
    censoring: Option<Hazards>,
    shifts: Option<LevelShifts>,
}

impl Learned {
    /// The steps that its progress counts: propensities, censoring and means.
    const STEPS: usize = 3;

    /// With `for_a_regression`, the outcome's spread is learned too.
    pub(crate) fn fit(
        prepared: &Prepared,
        schema: &Schema,
        folds: &Folds,
        for_a_regression: bool,
        seed: u64,
        runtime: &Runtime,
    ) -> Result<Self> {
        let meter = &runtime.meter(Self::STEPS);
        let sample = folds.sample(MOST_LEARNING_ROWS);
        let whole = Plan { data: &prepared.data, folds: &sample, holdout: Holdout::EachFold, seed, meter };
        // Learners keep several numbers for every row of their dataset.
        let apart = (prepared.data.len() > MOST_LEARNING_ROWS).then(|| sample.apart(&prepared.data));
        let plan = apart.as_ref().map_or(whole, |(data, folds)| Plan { data, folds, ..whole });

        let of_actions = || learn_assignment(prepared, None, &plan, &sample).inspect(|_| meter.advance(1, 0));
        let of_outcomes = || -> Result<_> {
            // The ends of follow-up are those of the whole table.
            let censoring = schema.roles.observed.as_ref().map(|_| Hazards::fit(&whole, Ending::Censoring));
            let censoring = censoring.transpose()?;
            meter.advance(1, 0);
            let means = Means::fit(&plan, schema, censoring.as_ref(), for_a_regression)?;
            meter.advance(1, 0);
            Ok((censoring, means))
        };
        let (assignment, of_outcomes) = runtime.join(of_actions, of_outcomes);
        let (assignment, (censoring, means)) = (assignment?, of_outcomes?);
        let shifts = LevelShifts::fit(schema, &plan, &means)?;
        Ok(Self { means, assignment, censoring, shifts })
    }

    /// The propensities and the chances of being seen alone. Every mean is zero.
    pub(crate) fn of_actions(
        prepared: &Prepared,
        folds: &Folds,
        seed: u64,
        runtime: &Runtime,
    ) -> Result<Self> {
        let sample = folds.sample(MOST_LEARNING_ROWS);
        let meter = &runtime.meter(0);
        let plan = Plan { data: &prepared.data, folds: &sample, holdout: Holdout::EachFold, seed, meter };
        let assignment = learn_assignment(prepared, None, &plan, &sample)?;
        Ok(Self { means: Means::default(), assignment, censoring: None, shifts: None })
    }

    pub(crate) fn nuisances(&self) -> Nuisances<'_, Means> {
        Nuisances {
            outcome: &self.means,
            assignment: &self.assignment,
            censoring: self.censoring.as_ref(),
            shifts: self.shifts.as_ref(),
        }
    }
}

/// The propensities, and the chances of being seen if outcomes were lost. `sample` holds the plan's rows as the
/// prepared table numbers them.
pub(crate) fn learn_assignment(
    prepared: &Prepared,
    network: Option<CrossFit<Classifier>>,
    plan: &Plan,
    sample: &Folds,
) -> Result<AssignmentModel> {
    let Prepared { roles, complete, data } = prepared;
    let mut assignment = AssignmentModel::fit(network, plan, roles.has_known_propensities())?;
    if !complete.lost.is_empty() {
        let wider = complete.encode_losses(data, &sample.rows_of(|_| true))?;
        assignment.losses = Losses::fit(&Plan { data: &wider, folds: &sample.widened(&wider), ..*plan })?;
    }
    Ok(assignment)
}
