//! The model of the outcome: an ensemble of networks, whose mixtures are pooled.

use std::sync::Arc;

use crate::crossfit::CrossFit;
use crate::data::Rows;
use crate::distribution::{ComponentLaw, Mixture, Term};
use crate::learner::neural::Member;

/// What the members say of one unit under one action, before its record is used.
pub(crate) struct Prediction {
    pub mixture: Mixture,
    /// If asked for, what [`ProcessPoint`](super::ProcessPoint) reads of each term.
    pub process: Vec<f32>,
}

pub(crate) struct OutcomeModel {
    pub networks: CrossFit<Member>,
    laws: Arc<[ComponentLaw]>,
}

impl OutcomeModel {
    pub(super) fn new(networks: CrossFit<Member>) -> Self {
        Self { laws: networks.members.iter().map(|member| member.law.clone()).collect(), networks }
    }

    /// The members may differ in their event law and in how they read the evidence, but not in their coupling.
    pub(crate) fn first(&self) -> &Member {
        &self.networks.members[0]
    }

    pub(super) fn can_move(&self) -> bool {
        Mixture { laws: self.laws.clone(), terms: Vec::new() }.can_move()
    }

    /// The terms in the mixture of a new row.
    pub(crate) fn terms(&self) -> usize {
        self.networks.members.iter().map(|member| member.network.head.copies()).sum()
    }

    pub(super) fn empty_prediction(&self, room: usize) -> Prediction {
        Prediction {
            mixture: Mixture { laws: self.laws.clone(), terms: Vec::with_capacity(room) },
            process: Vec::new(),
        }
    }

    pub(super) fn predictions(
        &self,
        rows: &Rows,
        folds: &[Option<u8>],
        with_process: bool,
    ) -> Vec<Prediction> {
        let pooled_terms = self.terms();
        let empty = |&fold: &Option<u8>| {
            self.empty_prediction(self.networks.held_out(fold).map_or(pooled_terms, |_| 0))
        };
        let mut predictions: Vec<Prediction> = folds.iter().map(empty).collect();
        for (member, at) in self.networks.answering(folds) {
            member.priors((rows, &at), with_process, |row, prior| {
                let (pooled, weight) = (&mut predictions[row], self.networks.weight(folds[row]));
                let weighted = |term: &Term| Term { weight: weight * term.weight, ..*term };
                pooled.mixture.terms.extend(prior.terms.iter().map(weighted));
                pooled.process.extend_from_slice(&prior.process);
            });
        }
        predictions
    }
}
