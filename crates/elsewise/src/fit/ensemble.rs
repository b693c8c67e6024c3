//! Training the members: the candidate that wins the race goes on to the remaining folds.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::candidates::Candidate;
use super::objective::{Objective, Sample};
use super::race::{self, Race};
use super::train::{Part, Schedule, Trained, train};
use crate::data::Encoding;
use crate::error::Result;
use crate::fitted::Tried;
use crate::model::{Assignment, Network};
use crate::numeric::Key;
use crate::runtime::{Progress, Runtime};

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

/// Networks, for the progress report.
struct Tally {
    finished: AtomicUsize,
    total: usize,
}

impl Workshop<'_> {
    pub(super) fn train(&self, candidates: &[Candidate], with_overlap: bool) -> Result<Ensemble> {
        let assignment_members = if with_overlap { self.members } else { 0 };
        let networks: Vec<Network> =
            candidates.iter().map(|one| Network::new(&one.spec, self.encoding, one.spec.samples)).collect();
        // Members that share one validation table would only repeat each other's verdict.
        let heats = if self.validation.is_some() { 1 } else { self.members };
        let held_out: Vec<usize> = (0..heats).map(|fold| self.held_out(fold).rows.len()).collect();
        let heats = race::most_heats(&held_out);
        let tally = Tally {
            finished: AtomicUsize::new(0),
            total: (candidates.len() - 1) * heats + self.members + assignment_members,
        };
        let member = |candidate: usize, fold: usize| {
            self.train_one(&networks[candidate], candidates[candidate].schedule, fold, usize::MAX, &tally)
        };
        let Race { chosen, mut members, excess_losses, trained } =
            race::run(candidates.len(), &held_out[..heats], self.runtime, member)?;
        tally.finished.fetch_add((candidates.len() - 1) * heats + members.len() - trained, Ordering::Relaxed);

        let assignment = Assignment::new(&candidates[chosen].spec, self.encoding);
        let coarse =
            Schedule { learning_rate: 1e-2, penalty: 12.0, patience: 4, ..candidates[chosen].schedule };
        let jobs: Vec<(bool, usize)> = (members.len()..self.members)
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
        let tried = (candidates.iter().zip(excess_losses))
            .map(|(candidate, excess_nll)| Tried { model: candidate.label(), excess_nll });
        Ok(Ensemble {
            chosen,
            tried: tried.collect(),
            assignment_members: members.split_off(self.members),
            members,
        })
    }

    fn held_out(&self, fold: usize) -> Part<'_> {
        self.validation.unwrap_or_else(|| Part { sample: self.sample, rows: &self.folds[fold] })
    }

    fn train_one(
        &self,
        objective: &impl Objective,
        schedule: Schedule,
        fold: usize,
        most_rows: usize,
        Tally { finished, total }: &Tally,
    ) -> Result<Trained> {
        let kept =
            self.folds.iter().enumerate().filter(|(other, _)| self.validation.is_some() || *other != fold);
        let rows: Vec<u32> = kept.flat_map(|(_, rows)| rows).copied().take(most_rows).collect();
        let report = |epoch| {
            self.runtime.report(Progress { finished: finished.load(Ordering::Relaxed), total: *total, epoch })
        };
        let parts = (Part { sample: self.sample, rows: &rows }, self.held_out(fold));
        let key = Key(self.seed).with_text("member").with(fold as u64);
        let trained = train(objective, parts, schedule, key, report, || self.runtime.check());
        finished.fetch_add(1, Ordering::Relaxed);
        report(trained.as_ref().map_or(0, |trained| trained.epochs));
        trained
    }
}
