//! Widening the state of `unit` until its variance is that of rows that it did not train on.
//!
//! A network fits its scale to the residuals of its training rows, which are too small. A contract fixes the shared
//! state and the noise, so all that is missing would be taken from the rest, and the record would be trusted too far.

use serde::{Deserialize, Serialize};

use super::{Model, Prediction, ProcessPoint};
use crate::crossfit::{Holdout, Plan};
use crate::data::Part;
use crate::distribution::Observation;
use crate::numeric::dot;
use crate::numeric::summary::{mean, standard_deviation};
use crate::settings::{Decoder, Mechanism};

const MOST_ROWS: usize = 10_000;
const LARGEST_FACTOR: f64 = 100.0;

/// Factors on the variance that the state gives an outcome.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct StateSpread {
    /// For a training row, which one member answers.
    alone: f64,
    /// For a new row. The pool errs less than a member, and the members' disagreement already widens it.
    pooled: f64,
}

impl StateSpread {
    /// Nothing, unless the variance of held-out rows falls short by more than a standard error.
    pub(super) fn of(model: &Model, plan: &Plan) -> Option<Self> {
        let spec = &model.description.spec;
        let is_exact_unit = (spec.mechanism, spec.decoder) == (Mechanism::Unit, Decoder::Exact);
        spec.contract.filter(|_| is_exact_unit)?;
        let (data, positions, folds) = match plan.holdout {
            Holdout::Given { validation: Part { data, rows }, .. } => {
                (data, rows.iter().take(MOST_ROWS).map(|&row| row as usize).collect(), None)
            }
            Holdout::FirstFold => (
                plan.data,
                plan.folds.rows[0].iter().take(MOST_ROWS).map(|&row| row as usize).collect(),
                None,
            ),
            Holdout::EachFold => {
                let held_out = Plan { folds: &plan.folds.sample(MOST_ROWS), ..*plan }.held_out();
                (plan.data, held_out.positions, Some(held_out.folds))
            }
        };
        let (rows, unseen) = (data.rows.take(&positions), vec![None; positions.len()]);
        let pooled = model.predictions(&rows, &unseen, true);
        let alone = folds.map(|folds| model.predictions(&rows, &folds, true));
        let (mut excesses, mut of_states, mut disagreements) = (Vec::new(), Vec::new(), Vec::new());
        for ((answer, pool), &row) in alone.as_ref().unwrap_or(&pooled).iter().zip(&pooled).zip(&positions) {
            let Observation::Exactly(outcome) = data.observations[row] else { continue };
            let terms = &answer.mixture.terms;
            let excess = terms
                .iter()
                .map(|term| term.weight * ((outcome - term.at.location).powi(2) - term.at.scale.powi(2)));
            excesses.push(excess.sum());
            let of_state = |term: usize| state_variance(ProcessPoint::of(model, answer, term).loadings);
            of_states.push(mean(&Vec::from_iter((0..terms.len()).map(of_state))));
            let means = Vec::from_iter(pool.mixture.terms.iter().map(|term| term.at.location));
            let centre = mean(&means);
            disagreements.push(mean(&Vec::from_iter(means.iter().map(|one| (one - centre).powi(2)))));
        }
        let (excess, error) =
            (mean(&excesses), standard_deviation(&excesses) / (excesses.len() as f64).sqrt());
        let factor = |excess: f64| (1.0 + excess / mean(&of_states)).clamp(1.0, LARGEST_FACTOR);
        let spread = Self { alone: factor(excess), pooled: factor(excess - 2.0 * mean(&disagreements)) };
        (excess > error && spread.is_sound()).then_some(spread)
    }

    pub(super) fn is_sound(&self) -> bool {
        [self.alone, self.pooled].iter().all(|factor| (1.0..=LARGEST_FACTOR).contains(factor))
    }

    /// `process` holds each term's loadings.
    pub(super) fn apply(&self, Prediction { mixture, process }: &mut Prediction, fold: Option<u8>) {
        let factor = if fold.is_some() { self.alone } else { self.pooled };
        let rank = (process.len() / mixture.terms.len()).max(1);
        for (term, loadings) in mixture.terms.iter_mut().zip(process.chunks_exact_mut(rank)) {
            term.at.scale = (term.at.scale.powi(2) + (factor - 1.0) * state_variance(loadings)).sqrt();
            loadings[1..].iter_mut().for_each(|loading| *loading *= factor.sqrt() as f32);
        }
    }
}

/// The first loading is the shared state's.
fn state_variance(loadings: &[f32]) -> f64 {
    dot(&loadings[1..], &loadings[1..])
}
