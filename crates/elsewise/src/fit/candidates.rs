//! What a fit tries: one model as it was named, or the alternatives that `auto` chooses among.

use super::train::Schedule;
use crate::error::{Result, refuse};
use crate::model::Spec;
use crate::settings::{Event, Inputs, Mechanism, Query, Settings};

const LEARNING_RATE: f64 = 5e-3;
const PATIENCE: usize = 8;
const MOST_MEMBERS: usize = 64;
const MEMBERS_OF_AN_ENSEMBLE: usize = 6;

#[derive(Clone, PartialEq)]
pub(super) struct Candidate {
    pub spec: Spec,
    pub schedule: Schedule,
}

impl Candidate {
    pub(super) fn label(&self) -> String {
        format!(
            "{} with a {} event law and penalty {}",
            self.spec.mechanism, self.spec.event, self.schedule.penalty
        )
    }
}

fn is_auto(settings: &Settings) -> bool {
    settings.model.is_none_or(|model| model == Mechanism::Auto)
}

/// Whatever the user set holds for every candidate.
pub(super) fn candidates(
    settings: &Settings,
    spec_of: impl Fn(&Settings) -> Result<Spec>,
) -> Result<Vec<Candidate>> {
    if !is_auto(settings) {
        return Ok(vec![Candidate { spec: spec_of(settings)?, schedule: schedule(settings)? }]);
    }
    let mut candidates: Vec<Candidate> = Vec::new();
    for (event, penalty) in
        [(Event::StudentT, 0.25), (Event::StudentT, 1.0), (Event::StudentT, 4.0), (Event::Mixture, 1.0)]
    {
        let settings = Settings {
            model: Some(Mechanism::Direct),
            event: settings.event.or(Some(event)),
            penalty: settings.penalty.or(Some(penalty)),
            inputs: settings.inputs.or(Some(Inputs::Rich)),
            query: settings.query.or(Some(Query::Dose)),
            ..settings.clone()
        };
        let candidate = Candidate { spec: spec_of(&settings)?, schedule: schedule(&settings)? };
        if !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }
    Ok(candidates)
}

fn schedule(settings: &Settings) -> Result<Schedule> {
    let (learning_rate, penalty) =
        (settings.learning_rate.unwrap_or(LEARNING_RATE), settings.penalty.unwrap_or(1.0));
    if !(learning_rate > 0.0 && learning_rate.is_finite()) {
        refuse!("the learning rate must be above zero, not {learning_rate}");
    }
    if !(0.0..=1e3).contains(&penalty) {
        refuse!("the penalty must be between 0 and 1000, not {penalty}");
    }
    if settings.epochs == Some(0) {
        refuse!("epochs must be at least 1");
    }
    Ok(Schedule { learning_rate, penalty, epochs: settings.epochs, patience: PATIENCE })
}

pub(super) fn member_count(settings: &Settings, spec: &Spec) -> Result<usize> {
    let ensemble = is_auto(settings) || spec.is_ensemble_by_default();
    let members = settings.members.unwrap_or(if ensemble { MEMBERS_OF_AN_ENSEMBLE } else { 1 });
    if !(1..=MOST_MEMBERS).contains(&members) {
        refuse!("members must be between 1 and {MOST_MEMBERS}, not {members}");
    }
    Ok(members)
}
