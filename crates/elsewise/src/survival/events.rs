//! What the hazards of the events expect of each member.

use super::clock::Stint;
use super::follow_up::Ending;
use super::hazard::{Cohort, Hazard, Spell};
use crate::error::Result;

/// A late entrant stands for at most so many units.
const MOST_STOOD_FOR: f64 = 20.0;

/// Both lists start before the first step.
#[derive(Debug, Clone, Default)]
pub(super) struct Path {
    pub incidence: Vec<f64>,
    pub lasting: Vec<f64>,
}

impl Path {
    pub(super) fn zeros(steps: usize) -> Self {
        Self { incidence: vec![0.0; steps + 1], lasting: vec![0.0; steps + 1] }
    }

    pub(super) fn add(&mut self, factor: f64, other: &Self) {
        self.incidence.iter_mut().zip(&other.incidence).for_each(|(sum, more)| *sum += factor * more);
        self.lasting.iter_mut().zip(&other.lasting).for_each(|(sum, more)| *sum += factor * more);
    }
}

/// The hazards of the cause, and of those that compete with it.
pub(super) struct Events<'a> {
    pub cohort: Cohort<'a>,
    pub stints: &'a [Stint],
    cause: Hazard,
    others: Hazard,
}

fn spells(stints: &[Stint], weights: &[f64], ending: Ending) -> Vec<Spell> {
    let spell = |(stint, &weight): (&Stint, &f64)| Spell {
        lasted: stint.steps.start..stint.steps.end - usize::from(stint.has_an_event()),
        has_ended: stint.ending == Some(ending),
        weight,
    };
    stints.iter().zip(weights).map(spell).collect()
}

impl<'a> Events<'a> {
    pub(super) fn fit(cohort: Cohort<'a>, stints: &'a [Stint]) -> Result<Self> {
        let weights = cohort.design_weights();
        let of = |ending: Ending| Hazard::fit(cohort, &spells(stints, &weights, ending), true);
        Ok(Self { cohort, stints, cause: of(Ending::Cause)?, others: of(Ending::Other)? })
    }

    pub(super) fn rebased(&self, cohort: Cohort<'a>, weights: &[f64]) -> Self {
        let stints = self.stints;
        let cause = self.cause.rebased(cohort, &spells(stints, weights, Ending::Cause));
        let others = self.others.rebased(cohort, &spells(stints, weights, Ending::Other));
        Self { cohort, stints, cause, others }
    }

    /// A member's odds at each step, of the cause and of any event.
    pub(super) fn odds(&self, at: usize, arm: usize) -> impl Iterator<Item = [f64; 2]> {
        let [of_cause, of_others] = [&self.cause, &self.others].map(|hazard| hazard.risk(arm, at));
        let cell = self.cohort.cell(at, arm);
        let baselines = self.cause.odds[cell].iter().zip(&self.others.odds[cell]);
        baselines.map(move |(cause, others)| [of_cause * cause, of_cause * cause + of_others * others])
    }

    pub(super) fn predict(&self, at: usize, arm: usize, path: &mut Path) {
        let mut incidence = 0.0;
        let mut lasting = 1.0;
        path.lasting[0] = lasting;
        for ([of_cause, of_any], after) in self.odds(at, arm).zip(1..) {
            lasting /= 1.0 + of_any;
            incidence += lasting * of_cause;
            path.incidence[after] = incidence;
            path.lasting[after] = lasting;
        }
    }

    /// How many units each member stands for, given that it lasted until its entry.
    pub(super) fn stood_for(&self) -> Vec<f64> {
        let of_member = |at: usize| {
            let before = self.odds(at, self.cohort.members[at].arm).take(self.stints[at].steps.start);
            before.map(|[_, of_any]| 1.0 + of_any).product::<f64>().min(MOST_STOOD_FOR)
        };
        (0..self.stints.len()).map(of_member).collect()
    }
}
