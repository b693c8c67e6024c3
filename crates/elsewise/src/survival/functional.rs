//! The numbers that are read from a path, and the members' scores in them.

use std::ops::Range;

use super::clock::{Clock, Stint};
use super::events::Path;
use super::follow_up::Ending;
use super::means::MeanPaths;
use crate::arms::{ColumnScores, RowScore};
use crate::distribution::OutcomeScale;

/// A constant, plus so much of each step's events and of those that lasted until it.
#[derive(Debug, Clone, Default)]
pub(super) struct Linear {
    pub constant: f64,
    pub of_events: Vec<f64>,
    pub of_lasting: Vec<f64>,
}

impl Linear {
    /// The time cut at a horizon. Each event loses what is left until then.
    pub(super) fn restricted_mean(clock: &Clock, horizon: f64) -> Self {
        let of_events = clock.middles[..clock.steps_by(horizon)].iter().map(|time| time - horizon).collect();
        Self { constant: horizon, of_events, of_lasting: Vec::new() }
    }

    fn change(&self, path: &Path) -> f64 {
        let events =
            path.incidence.windows(2).zip(&self.of_events).map(|(pair, slope)| slope * (pair[1] - pair[0]));
        events.sum::<f64>()
            + path.lasting.iter().zip(&self.of_lasting).map(|(lasting, slope)| slope * lasting).sum::<f64>()
    }
}

pub(super) enum Functional {
    /// After so many steps: the chance of the cause, or else that of lasting.
    Chance {
        steps: usize,
        is_of_the_cause: bool,
    },
    RestrictedMean(Linear),
    /// For each group, one for each arm.
    Hazards(Vec<Vec<Linear>>),
}

/// One column of scores.
pub(super) struct Reading {
    pub functional: Functional,
    /// Whose paths it reads: 0 for those of all units, and then each grouping's.
    pub paths: usize,
}

impl Functional {
    pub(super) fn scale(&self) -> OutcomeScale {
        let is_a_chance = matches!(self, Self::Chance { .. });
        let lowest = (!matches!(self, Self::RestrictedMean(_))).then_some(0.0);
        OutcomeScale {
            centre: 0.0,
            spread: 1.0,
            whole_numbers: is_a_chance,
            lowest,
            highest: is_a_chance.then_some(1.0),
        }
    }

    /// The constant, and what a path adds to it.
    fn read(&self, group: usize, arm: usize, path: &Path) -> [f64; 2] {
        let linear = match self {
            Self::Chance { steps, is_of_the_cause: true } => return [0.0, path.incidence[*steps]],
            Self::Chance { steps, .. } => return [0.0, path.lasting[*steps]],
            Self::RestrictedMean(linear) => linear,
            Self::Hazards(of_groups) => &of_groups[group][arm],
        };
        [linear.constant, linear.change(path)]
    }

    /// What a member was seen to have, as far as it was followed.
    fn outcome(&self, stint: &Stint) -> f64 {
        let has_the_cause = stint.ending == Some(Ending::Cause);
        match self {
            Self::Chance { steps, is_of_the_cause } => {
                f64::from((has_the_cause && stint.steps.end <= *steps) == *is_of_the_cause)
            }
            _ => f64::from(has_the_cause),
        }
    }
}

/// Of some members in each column. `is_lost` says whose time is blank.
pub(super) fn scores(
    paths: &[MeanPaths],
    members: Range<usize>,
    columns: &[Reading],
    is_lost: impl Fn(usize) -> bool,
) -> Vec<ColumnScores> {
    let mut all = vec![ColumnScores::default(); columns.len()];
    for (place, MeanPaths { walker, .. }) in paths.iter().enumerate() {
        let cohort = walker.cohort();
        let mut walk = walker.blank();
        for at in members.clone() {
            let group = cohort.group(at);
            walker.walk(at, &mut walk);
            let own = all.iter_mut().zip(columns).filter(|(_, column)| column.paths == place);
            for (scores, Reading { functional, .. }) in own {
                let predicted =
                    walk.predicted.iter().enumerate().map(|(arm, path)| functional.read(group, arm, path));
                scores.predicted.extend(predicted.map(|[constant, change]| constant + change));
                scores.rows.push(RowScore {
                    population: walk.population,
                    weight: walk.weight,
                    correction: functional.read(group, cohort.members[at].arm, &walk.correction)[1],
                    outcome: if is_lost(at) {
                        f64::NAN
                    } else {
                        functional.outcome(&walker.events.stints[at])
                    },
                });
            }
        }
    }
    all
}
