//! Choosing among candidates by held-out likelihood, fold by fold. One that falls clearly behind drops out.

use super::stopping::luck;
use super::train::Trained;
use crate::error::{Error, Result};
use crate::numeric::summary::mean;
use crate::runtime::Runtime;

/// Candidates that this many held-out rows cannot tell apart are about as good as each other.
const DECIDING_ROWS: usize = 1000;
/// In standard errors.
const CLEARLY_BEHIND: f64 = 2.0;

pub(super) struct Race {
    pub chosen: usize,
    /// The chosen candidate's networks for the first folds.
    pub members: Vec<Trained>,
    /// How far each candidate lay behind the chosen one on the folds that both ran; none if it diverged.
    pub excess_losses: Vec<Option<f64>>,
    /// The number of networks that were trained.
    pub trained: usize,
}

/// How many of the folds, whose sizes are given, a race needs at most.
pub(super) fn most_heats(held_out: &[usize]) -> usize {
    let is_enough = |&heats: &usize| held_out[..heats].iter().sum::<usize>() >= DECIDING_ROWS;
    (1..held_out.len()).find(is_enough).unwrap_or(held_out.len())
}

fn mean_loss(results: &[Result<Trained>]) -> f64 {
    let loss = |result: &Result<Trained>| result.as_ref().map_or(f64::INFINITY, |one| one.validation_loss);
    mean(&results.iter().map(loss).collect::<Vec<_>>())
}

/// `train` takes a candidate and a fold. A candidate that diverges only drops out, unless all do.
pub(super) fn run(
    candidates: usize,
    held_out: &[usize],
    runtime: &Runtime,
    train: impl Fn(usize, usize) -> Result<Trained> + Sync,
) -> Result<Race> {
    let mut results: Vec<Vec<Result<Trained>>> = vec![Vec::new(); candidates];
    let mut running: Vec<usize> = (0..candidates).collect();
    for fold in 0..held_out.len() {
        if running.len() == 1 {
            break;
        }
        let heat = runtime.map(&running, |&candidate| match train(candidate, fold) {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            result => Ok(result),
        })?;
        running.iter().zip(heat).for_each(|(&candidate, result)| results[candidate].push(result));
        running.sort_by(|&a, &b| mean_loss(&results[a]).total_cmp(&mean_loss(&results[b])));
        let cut = mean_loss(&results[running[0]]) + CLEARLY_BEHIND * luck(held_out[..=fold].iter().sum());
        running.truncate(running.partition_point(|&candidate| mean_loss(&results[candidate]) < cut).max(1));
    }
    let chosen = running[0];
    let excess = |own: &Vec<Result<Trained>>| match own.len() {
        0 => Some(0.0),
        heats => Some(mean_loss(own) - mean_loss(&results[chosen][..heats])).filter(|loss| loss.is_finite()),
    };
    Ok(Race {
        chosen,
        excess_losses: results.iter().map(excess).collect(),
        trained: results.iter().map(Vec::len).sum(),
        members: results.swap_remove(chosen).into_iter().collect::<Result<_>>()?,
    })
}
