//! What is asked of censored times, and how it is put in words.

use super::clock::Clock;
use super::follow_up::{FollowUp, Stay};
use crate::data::Schema;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind};
use crate::numeric::summary::{extremes, sorted};
use crate::settings::{EffectMeasure, Roles};
use crate::study::Estimation;

#[derive(Debug, Clone, Copy)]
pub(super) enum Asked {
    /// Of lasting beyond this time, or of the cause by then.
    Chance(f64),
    /// Up to this horizon.
    RestrictedMean(f64),
    /// Up to this horizon, if there is one.
    HazardRatio(Option<f64>),
}

impl Asked {
    /// The schema has the horizon that was asked for, or else the usual one.
    pub(super) fn new(estimation: &Estimation, schema: &Schema, follow_up: &FollowUp) -> Result<Self> {
        let Estimation { measures, cut, .. } = estimation;
        let roles = &schema.roles;
        let usual = schema.horizon.unwrap_or_default();
        let asked = match measures.at {
            Some(time) => Self::Chance(time),
            None if measures.hazard_ratio => Self::HazardRatio(cut.horizon),
            None if measures.odds_ratio => {
                refuse!("the `odds_ratio` of a censored time is of its chance `at` some time: give that time")
            }
            None if roles.cause.is_none() => Self::RestrictedMean(usual),
            None if cut.horizon.is_none() => Self::Chance(usual),
            None => refuse!(
                "a `cause` has a chance by some time, and no mean time: give `at` in the place of `horizon`"
            ),
        };
        if follow_up.has_switches && asked.time().is_some() {
            refuse!(
                "some units change their '{}' during follow-up, so no arm is followed from the start: ask for the `hazard_ratio` \
                 of the action that a unit has at each time",
                roles.actions[0]
            );
        }
        let name = &roles.outcome;
        let exits = || follow_up.stays.iter().filter(|stay| !stay.exit.is_nan());
        let (_, last) = extremes(exits().map(|stay| stay.exit));
        let (first, _) = extremes(exits().filter(|stay| stay.has_an_event()).map(|stay| stay.exit));
        match asked {
            Self::Chance(time) if time > last => {
                refuse!(
                    "the time {time} of `at` is beyond all follow-up, since the longest '{name}' is {last}: give an earlier one, in the same unit"
                )
            }
            Self::Chance(time) if time < first => {
                refuse!(
                    "no event comes by the time {time} of `at`, since the first is at {first}: give a later one, in the unit of '{name}'"
                )
            }
            _ => Ok(asked),
        }
    }

    /// The time that units must be followed to, unless it is a hazard ratio.
    pub(super) fn time(self) -> Option<f64> {
        match self {
            Self::Chance(time) | Self::RestrictedMean(time) => Some(time),
            Self::HazardRatio(_) => None,
        }
    }

    pub(super) fn at(self) -> Option<f64> {
        if let Self::Chance(time) = self { Some(time) } else { None }
    }

    pub(super) fn horizon(self) -> Option<f64> {
        match self {
            Self::Chance(_) => None,
            Self::RestrictedMean(horizon) => Some(horizon),
            Self::HazardRatio(horizon) => horizon,
        }
    }

    /// One that serves the curves at some times too.
    pub(super) fn clock(self, stays: &[Stay], times: &[f64]) -> Clock {
        let end = self.time().or(self.horizon()).unwrap_or(f64::INFINITY);
        let marks = sorted([times, &[end]].concat());
        Clock::new(stays, &marks, marks[marks.len() - 1])
    }

    pub(super) fn measure(self, estimation: &Estimation) -> EffectMeasure {
        match self {
            Self::HazardRatio(_) => EffectMeasure::HazardRatio,
            _ if estimation.measures.odds_ratio => EffectMeasure::OddsRatio,
            _ => EffectMeasure::of_means(estimation.averaging.ratio),
        }
    }

    /// Such as `the chance that days lasts beyond 365`.
    pub(super) fn quantity(self, roles: &Roles) -> String {
        let name = &roles.outcome;
        let flag = roles.observed.as_deref().unwrap_or_default();
        let event = format!("{flag} = {}", roles.cause.as_deref().unwrap_or("1"));
        match self {
            Self::Chance(time) if roles.cause.is_some() => format!("the chance of {event} by {name} {time}"),
            Self::Chance(time) => format!("the chance of lasting beyond {name} {time}"),
            Self::RestrictedMean(horizon) => format!("{name} (up to {horizon})"),
            Self::HazardRatio(None) => format!("the hazard of {event}"),
            Self::HazardRatio(Some(horizon)) => format!("the hazard of {event} up to {name} {horizon}"),
        }
    }

    /// The start of the estimand.
    pub(super) fn subject(self, estimation: &Estimation, roles: &Roles) -> String {
        let quantity = self.quantity(roles);
        match self.measure(estimation) {
            EffectMeasure::Difference => format!("The average effect on {quantity}"),
            EffectMeasure::OddsRatio => format!("The odds ratio of {quantity}"),
            _ => format!("The ratio between the arms of {quantity}"),
        }
    }

    pub(super) fn notes(self, estimation: &Estimation, roles: &Roles) -> Option<Note> {
        let name = &roles.outcome;
        let text = match self {
            Self::RestrictedMean(horizon) => {
                format!("averages are of '{name}' cut at the `horizon` {horizon}")
            }
            Self::Chance(time) if estimation.measures.at.is_none() => {
                format!("the chance is by '{name}' {time}; `at` names another time")
            }
            Self::HazardRatio(_) if roles.cause.is_some() => {
                "the hazard is that of the cause among the units with no event yet".into()
            }
            _ => return None,
        };
        Some(Note::new(NoteKind::Explanation, text))
    }

    /// Beyond those of every study of censored times.
    pub(super) fn assumptions(roles: &Roles, follow_up: &FollowUp) -> Vec<String> {
        let (earliest, _) = extremes(follow_up.stays.iter().map(|stay| stay.entry));
        let of_entry = format!(
            "Given the evidence and the action, when a unit entered tells nothing of its event. The figures are of units that \
             lasted to the earliest entry, at {earliest}."
        );
        let of_switches =
            "The hazard depends on the present action alone, and the evidence tells who changes it when.";
        let all =
            [roles.entry.as_ref().map(|_| of_entry), follow_up.has_switches.then(|| of_switches.into())];
        all.into_iter().flatten().collect()
    }
}
