//! Widening what a contract leaves to `unit`, `latent` or `gp`, until their variance is that of held-out rows.
//!
//! A network fits its scale to the residuals of its training rows, which are too small. A contract fixes the shared
//! state and the noise, so all that is missing would be taken from the rest, and the record would be trusted too far.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Model, Prediction};
use crate::crossfit::{Holdout, Plan};
use crate::data::Part;
use crate::distribution::{Observation, Term};
use crate::numeric::summary::{mean, standard_deviation};
use crate::numeric::{dot, solve_increasing};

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
        model.description.spec.contract?;
        let widened = widened_entries(model)?;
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
        let mut variances = Vec::new();
        for ((answer, pool), &row) in alone.as_ref().unwrap_or(&pooled).iter().zip(&pooled).zip(&positions) {
            let Observation::Exactly(outcome) = data.observations[row] else { continue };
            let terms = &answer.mixture.terms;
            let excess = |term: &Term| (outcome - term.at.location).powi(2) - term.at.scale.powi(2);
            let of_terms: f64 = terms.iter().map(|term| term.weight * excess(term)).sum();
            // Samples of a state scatter on purpose: that adds to the variance, and is no error.
            let members = terms.chunk_by(|one, next| one.law == next.law);
            let scatter = mean(&Vec::from_iter(members.map(scatter_of_locations)));
            excesses.push(of_terms - 2.0 * scatter);
            variances
                .push(scatter + terms.iter().map(|term| term.weight * term.at.scale.powi(2)).sum::<f64>());
            let points = answer.process.chunks_exact(answer.process.len() / terms.len());
            of_states
                .push(mean(&Vec::from_iter(points.map(|point| squared_length(&point[widened.clone()])))));
            let within =
                pool.mixture.terms.chunk_by(|one, next| one.law == next.law).map(scatter_of_locations);
            disagreements.push(scatter_of_locations(&pool.mixture.terms) - mean(&Vec::from_iter(within)));
        }
        let (excess, error) =
            (mean(&excesses), standard_deviation(&excesses) / (excesses.len() as f64).sqrt());
        let factor = |excess: f64| (1.0 + excess / mean(&of_states)).clamp(1.0, LARGEST_FACTOR);
        let alone = factor(excess).max(standardising_factor(&excesses, &variances, &of_states));
        let spread = Self { alone, pooled: factor(excess - 2.0 * mean(&disagreements)) };
        (excess > error && spread.is_sound()).then_some(spread)
    }

    pub(super) fn is_sound(&self) -> bool {
        [self.alone, self.pooled].iter().all(|factor| (1.0..=LARGEST_FACTOR).contains(factor))
    }

    pub(super) fn apply(
        &self,
        model: &Model,
        Prediction { mixture, process }: &mut Prediction,
        fold: Option<u8>,
    ) {
        let Some(widened) = widened_entries(model) else { return };
        let factor = if fold.is_some() { self.alone } else { self.pooled };
        let stride = (process.len() / mixture.terms.len()).max(1);
        for (term, point) in mixture.terms.iter_mut().zip(process.chunks_exact_mut(stride)) {
            let entries = &mut point[widened.clone()];
            term.at.scale = (term.at.scale.powi(2) + (factor - 1.0) * squared_length(entries)).sqrt();
            entries.iter_mut().for_each(|entry| *entry *= factor.sqrt() as f32);
        }
    }
}

/// The factor at which the errors have a mean square of one in their own scales. One member's scales are uneven, so
/// to match their mean variance would leave its intervals too narrow.
fn standardising_factor(excesses: &[f64], variances: &[f64], of_states: &[f64]) -> f64 {
    let shortfall = |log_factor: f64| {
        let (factor, share) = (log_factor.exp(), 1.0 / excesses.len() as f64);
        let (mut value, mut slope) = (1.0, 0.0);
        for ((excess, variance), of_state) in excesses.iter().zip(variances).zip(of_states) {
            let widened = variance + (factor - 1.0) * of_state;
            let square = share * (excess + variance) / widened;
            value -= square;
            slope += square * factor * of_state / widened;
        }
        (value, slope)
    };
    solve_increasing(shortfall, 0.0, 1.0).exp().min(LARGEST_FACTOR)
}

/// Within one term's process: the loadings after the shared state's, and the amplitude of a smooth part.
fn widened_entries(model: &Model) -> Option<Range<usize>> {
    let process = model.outcome.first().network.process?;
    Some(1..process.loadings.width + usize::from(process.smooth.is_some()))
}

fn squared_length(entries: &[f32]) -> f64 {
    dot(entries, entries)
}

fn scatter_of_locations(terms: &[Term]) -> f64 {
    let locations = Vec::from_iter(terms.iter().map(|term| term.at.location));
    let centre = mean(&locations);
    mean(&Vec::from_iter(locations.iter().map(|location| (location - centre).powi(2))))
}
