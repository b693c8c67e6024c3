//! What the learners of the mean are taught: the outcome, cut at any horizon, with a stand-in where it was censored.

use crate::crossfit::HeldOut;
use crate::data::{Dataset, Schema, Seen};
use crate::nuisance::hazards::Hazards;
use crate::nuisance::restricted::restricted_outcome;

/// The standardised outcome of each held-out row. `hazards` are those of the event and of censoring.
pub(super) fn outcomes(
    data: &Dataset,
    held_out: &HeldOut,
    schema: &Schema,
    hazards: Option<(&Hazards, &Hazards)>,
) -> Vec<f64> {
    let HeldOut { rows, folds, positions } = held_out;
    let horizon = schema.horizon.unwrap_or(f64::INFINITY);
    let Some((events, censoring)) = hazards else {
        return positions.iter().map(|&row| schema.scale.latent(data.outcomes[row].min(horizon))).collect();
    };
    let event_risks = events.risks(rows, folds);
    let censoring_risks = censoring.risks(rows, folds);
    let stand_in = |(at, &row): (usize, &usize)| {
        let seen = Seen { outcome: data.outcomes[row], is_censored: data.censored[row] };
        let followed = Vec::from_iter(censoring.survival(censoring_risks[at], horizon));
        let lasting = |times: &[f64]| lasting(events, event_risks[at], horizon, times);
        schema.scale.latent(restricted_outcome(seen, &followed, horizon, lasting))
    };
    positions.iter().enumerate().map(stand_in).collect()
}

/// The chance that a row of some risk has no event up to each of some times, which are in order.
pub(super) fn lasting(events: &Hazards, risk: f64, horizon: f64, times: &[f64]) -> Vec<f64> {
    let mut steps = events.survival(risk, horizon).peekable();
    let mut chance = 1.0;
    let at = |time: &f64| {
        while let Some((_, after)) = steps.next_if(|(step, _)| step <= time) {
            chance = after;
        }
        chance
    };
    times.iter().map(at).collect()
}
