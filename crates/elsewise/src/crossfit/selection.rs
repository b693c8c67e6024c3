//! Selecting among learners by a race on validation rows. One that falls clearly behind drops out.
//!
//! A race for each fold would multiply the cost of a fit. So there are two: the even folds' members get the
//! winner of a race that reads only the odd folds, and the other way round.

use super::{CrossFit, Holdout, Plan};
use crate::data::{Folds, Part};
use crate::error::{Error, Result};
use crate::learner::{Job, Learner, Predictor, Split, Validated, error_of_a_difference};
use crate::numeric::summary::mean;

/// A race validates on one of this many parts of its rows in each round.
const PARTS: usize = 4;
/// Candidates that this many rows cannot tell apart are about as good as each other.
const DECIDING_ROWS: usize = 200;
/// In standard errors.
const CLEARLY_BEHIND: f64 = 1.5;

/// What was selected.
pub(crate) struct Selection {
    /// The candidate of each member.
    pub chosen: Vec<usize>,
    /// How far each candidate lay behind the winner, over the races; none if it diverged.
    pub excess_losses: Vec<Option<f64>>,
}

struct Race<P> {
    winner: usize,
    /// The winner's fit in the first round, if there was more than one candidate.
    first_fit: Option<P>,
    excess_losses: Vec<f64>,
}

fn rounds(rows: usize) -> usize {
    (DECIDING_ROWS * PARTS).div_ceil(rows.max(1)).min(PARTS)
}

/// The rows of the race that selects for the folds of one parity.
fn raced_rows(folds: &Folds, parity: usize) -> Vec<u32> {
    folds.rows_of(|fold| fold % 2 != parity)
}

/// The most fits that a selection adds to those of the members.
pub(crate) fn most_trials(candidates: usize, folds: &Folds, holdout: Holdout) -> usize {
    match holdout {
        _ if candidates == 1 => 0,
        Holdout::EachFold => (0..2).map(|parity| candidates * rounds(raced_rows(folds, parity).len())).sum(),
        _ => candidates - 1,
    }
}

impl<P: Predictor + Validated> CrossFit<P> {
    /// Fits each member with the best of the candidates, as far as rows outside its fold can tell.
    pub(crate) fn select(
        candidates: &[impl Learner<Predictor = P>],
        plan: &Plan,
    ) -> Result<(Self, Selection)> {
        let (runtime, cross_fitted) = (plan.meter.runtime, plan.holdout.is_cross_fitted());
        let mut races = if cross_fitted {
            runtime.map(&[0, 1], |&parity| race_on_half(candidates, plan, parity))?
        } else {
            vec![race(candidates.len(), &[usize::MAX], plan, |one, _| plan.fit_member(&candidates[one], 0))?]
        };
        let chosen: Vec<usize> =
            plan.members().iter().map(|member| races[member % races.len()].winner).collect();
        // Without cross-fitting, the race was run on the first member's own split.
        let mut members = Vec::from_iter(races[0].first_fit.take().filter(|_| !cross_fitted));
        let fit = |&member: &usize| plan.fit_member(&candidates[chosen[member]], member);
        members.extend(runtime.map(&plan.members()[members.len()..], fit)?);

        let excess = |one: usize| mean(&races.iter().map(|race| race.excess_losses[one]).collect::<Vec<_>>());
        let excess_losses =
            (0..candidates.len()).map(|one| Some(excess(one)).filter(|loss| loss.is_finite()));
        Ok((Self { members, cross_fitted }, Selection { chosen, excess_losses: excess_losses.collect() }))
    }
}

fn race_on_half<P: Predictor + Validated>(
    candidates: &[impl Learner<Predictor = P>],
    plan: &Plan,
    parity: usize,
) -> Result<Race<P>> {
    let mut rows = raced_rows(plan.folds, parity);
    rows.truncate(candidates.iter().map(Learner::rows_of_a_trial).max().unwrap_or(0));
    let splits: Vec<_> =
        (0..rounds(rows.len())).map(|round| plan.folds.inner_split(&rows, PARTS, round)).collect();
    let validated: Vec<usize> = splits.iter().map(|[_, validation]| validation.len()).collect();
    race(candidates.len(), &validated, plan, |one, round| {
        let [training, validation] = splits[round].each_ref().map(|rows| Part { data: plan.data, rows });
        let job = Job { seed: !plan.seed, member: parity + 2 * round, is_trial: true, meter: plan.meter };
        candidates[one].fit(Split { training, validation, may_refit: false }, job)
    })
}

/// `fit` takes a candidate and a round, which validates on `validated[round]` rows. A candidate that diverges
/// only drops out.
fn race<P: Validated + Send>(
    candidates: usize,
    validated: &[usize],
    plan: &Plan,
    fit: impl Fn(usize, usize) -> Result<P> + Sync,
) -> Result<Race<P>> {
    let mut losses: Vec<Vec<f64>> = vec![Vec::new(); candidates];
    let mut first_fits: Vec<Option<P>> = (0..candidates).map(|_| None).collect();
    let mut running: Vec<usize> = (0..candidates).collect();
    for round in (0..validated.len()).filter(|_| candidates > 1) {
        let entered = if running.len() > 1 { &running[..] } else { &[] };
        plan.meter.advance(candidates - entered.len(), 0);
        let fits = plan.meter.runtime.map(entered, |&one| match fit(one, round) {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            result => Ok(result.ok()),
        })?;
        for (&one, fitted) in entered.iter().zip(fits) {
            losses[one].push(fitted.as_ref().map_or(f64::INFINITY, P::validation_loss));
            first_fits[one] = first_fits[one].take().or(fitted.filter(|_| round == 0));
        }
        running.sort_by(|&a, &b| mean(&losses[a]).total_cmp(&mean(&losses[b])));
        let margin = CLEARLY_BEHIND * error_of_a_difference(validated[..=round].iter().sum());
        let cut = mean(&losses[running[0]]) + margin;
        running.truncate(running.partition_point(|&one| mean(&losses[one]) < cut).max(1));
    }
    let winner = running[0];
    let excess =
        |own: &Vec<f64>| if own.is_empty() { 0.0 } else { mean(own) - mean(&losses[winner][..own.len()]) };
    Ok(Race {
        winner,
        excess_losses: losses.iter().map(excess).collect(),
        first_fit: first_fits.swap_remove(winner),
    })
}
