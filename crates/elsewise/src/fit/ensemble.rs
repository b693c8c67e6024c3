//! Training the members: candidates are tried on the first folds, and the best goes on to the rest.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::candidates::Candidate;
use super::objective::{Objective, Sample};
use super::train::{Part, Schedule, Trained, train};
use crate::data::Encoding;
use crate::error::{Error, Result};
use crate::fitted::Tried;
use crate::model::{Assignment, Network};
use crate::numeric::Key;
use crate::numeric::summary::mean;
use crate::runtime::{Progress, Runtime};

const TRIAL_FOLDS: usize = 2;
/// Overlap is a coarse question, which this many rows settle.
const MOST_ROWS_FOR_OVERLAP: usize = 100_000;

pub(super) struct Workshop<'a> {
    pub encoding: &'a Encoding,
    pub sample: &'a Sample,
    pub folds: &'a [Vec<u32>],
    /// If given, every member trains on all folds and is validated on this.
    pub validation: Option<Part<'a>>,
    pub members: usize,
    pub seed: u64,
    pub runtime: &'a Runtime,
}

pub(super) struct Ensemble {
    pub chosen: usize,
    pub tried: Vec<Tried>,
    pub members: Vec<Trained>,
    pub assignment_members: Vec<Trained>,
}

impl Workshop<'_> {
    pub(super) fn train(&self, candidates: &[Candidate], with_overlap: bool) -> Result<Ensemble> {
        let trials = self.members.min(TRIAL_FOLDS);
        let assignment_members = if with_overlap { self.members } else { 0 };
        let total = candidates.len() * trials + (self.members - trials) + assignment_members;
        let tally = (AtomicUsize::new(0), total);
        let networks: Vec<Network> =
            candidates.iter().map(|one| Network::new(&one.spec, self.encoding, one.spec.samples)).collect();
        let member = |candidate: usize, fold: usize| {
            self.train_one(&networks[candidate], candidates[candidate].schedule, fold, usize::MAX, &tally)
        };

        let jobs: Vec<(usize, usize)> =
            (0..candidates.len()).flat_map(|one| (0..trials).map(move |fold| (one, fold))).collect();
        // A candidate that diverges only drops out, unless all do.
        let results = self.runtime.map(&jobs, |&(candidate, fold)| match member(candidate, fold) {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            result => Ok(result),
        })?;
        let loss = |result: &Result<Trained>| {
            result.as_ref().map_or(f64::INFINITY, |trained| trained.validation_loss)
        };
        let losses: Vec<f64> =
            results.chunks(trials).map(|folds| mean(&folds.iter().map(loss).collect::<Vec<_>>())).collect();
        let chosen = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0);
        let mut members: Vec<Trained> =
            results.into_iter().skip(chosen * trials).take(trials).collect::<Result<_>>()?;

        let assignment = Assignment::new(&candidates[chosen].spec, self.encoding);
        let coarse =
            Schedule { learning_rate: 1e-2, penalty: 2.0, patience: 4, ..candidates[chosen].schedule };
        let jobs: Vec<(bool, usize)> = (trials..self.members)
            .map(|fold| (true, fold))
            .chain((0..assignment_members).map(|fold| (false, fold)))
            .collect();
        members.extend(self.runtime.map(&jobs, |&(of_outcome, fold)| {
            if of_outcome {
                member(chosen, fold)
            } else {
                self.train_one(&(&assignment, self.encoding), coarse, fold, MOST_ROWS_FOR_OVERLAP, &tally)
            }
        })?);
        let tried = candidates.iter().zip(&losses).map(|(candidate, loss)| Tried {
            model: candidate.label(),
            excess_nll: loss.is_finite().then(|| loss - losses[chosen]),
        });
        Ok(Ensemble {
            chosen,
            tried: tried.collect(),
            assignment_members: members.split_off(self.members),
            members,
        })
    }

    fn train_one(
        &self,
        objective: &impl Objective,
        schedule: Schedule,
        fold: usize,
        most_rows: usize,
        (finished, total): &(AtomicUsize, usize),
    ) -> Result<Trained> {
        let kept =
            self.folds.iter().enumerate().filter(|(other, _)| self.validation.is_some() || *other != fold);
        let rows: Vec<u32> = kept.flat_map(|(_, rows)| rows).copied().take(most_rows).collect();
        let validation =
            self.validation.unwrap_or_else(|| Part { sample: self.sample, rows: &self.folds[fold] });
        let report = |epoch| {
            self.runtime.report(Progress { finished: finished.load(Ordering::Relaxed), total: *total, epoch })
        };
        let parts = (Part { sample: self.sample, rows: &rows }, validation);
        let key = Key(self.seed).with_text("member").with(fold as u64);
        let trained = train(objective, parts, schedule, key, report, || self.runtime.check());
        finished.fetch_add(1, Ordering::Relaxed);
        report(trained.as_ref().map_or(0, |trained| trained.epochs));
        trained
    }
}
