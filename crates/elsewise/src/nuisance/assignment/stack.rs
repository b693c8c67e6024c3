//! The chances of one column's classes, from the sources that were kept for it.

use serde::{Deserialize, Serialize};

use super::calibration::Calibrated;
use super::source::Source;
use crate::data::{Encoding, Rows};
use crate::learner::{Array, Arrays};
use crate::numeric::summary::softmax;

/// Keeps a logarithm finite.
const LEAST_CHANCE: f64 = 1e-12;
/// In logs. The lower tail starts where a chance is about half of its share.
const DEPTH_OF_THE_TAIL: f64 = 0.7;
/// The places of the sources that [`with_lower_tail`] gives, and their number.
pub(super) const LOG_RATIO: usize = 0;
pub(super) const LOWER_TAIL: usize = 1;
const SHARPENING_SOURCES: usize = 2;

/// One action column's log chances: a constant for each class, and a weighted sum of what each source adds to the
/// log of that class's share. With no source, they are the shares.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stack {
    pub(super) intercepts: Vec<f64>,
    pub(super) sources: Vec<(f64, Source)>,
    /// A second calibration of those chances, whose sources are [`with_lower_tail`].
    pub(super) sharpening: Option<Calibrated>,
}

/// The log of a chance over its share, and the part of that which lies well below zero. Learners stop short of a
/// chance of nothing, and the second lets held-out rows take them the rest of the way.
pub(super) fn with_lower_tail(chance: f64, share: f64) -> [f64; SHARPENING_SOURCES] {
    let ratio = (chance.max(LEAST_CHANCE) / share).ln();
    [ratio, (ratio + DEPTH_OF_THE_TAIL).min(0.0)]
}

impl Stack {
    pub(super) fn of_shares(shares: &[f64]) -> Self {
        Self {
            intercepts: shares.iter().map(|share| share.ln()).collect(),
            sources: Vec::new(),
            sharpening: None,
        }
    }

    /// Row after row.
    pub(super) fn chances(
        &self,
        shares: &[f64],
        rows: &Rows,
        folds: &[Option<u8>],
        network: &[f64],
    ) -> Vec<f64> {
        let mut logits = self.intercepts.repeat(rows.len());
        for (weight, source) in &self.sources {
            let added = source.log_ratios(shares, rows, folds, network);
            logits.iter_mut().zip(added).for_each(|(logit, added)| *logit += weight * added);
        }
        for logits in logits.chunks_exact_mut(self.intercepts.len()) {
            softmax(logits);
            let Some(Calibrated { intercepts, weights }) = &self.sharpening else { continue };
            for ((chance, share), intercept) in logits.iter_mut().zip(shares).zip(intercepts) {
                let sources = with_lower_tail(*chance, *share);
                let added: f64 = weights.iter().map(|&(source, weight)| weight * sources[source]).sum();
                *chance = intercept + added;
            }
            softmax(logits);
        }
        logits
    }

    /// Each source by name, with its weight.
    pub(crate) fn weights(&self) -> Vec<(&'static str, f64)> {
        let mut weights: Vec<_> =
            self.sources.iter().map(|(weight, source)| (source.name(), *weight)).collect();
        if weights.is_empty() {
            weights.push(("plain shares", 1.0));
        }
        weights
    }

    pub(super) fn is_sound(&self, classes: usize, encoding: &Encoding, folds: usize) -> bool {
        let fits = |one: &Calibrated| {
            one.intercepts.len() == classes
                && one.weights.iter().all(|&(source, _)| source < SHARPENING_SOURCES)
        };
        self.intercepts.len() == classes
            && self.sharpening.as_ref().is_none_or(fits)
            && self.sources.iter().all(|(_, source)| source.is_sound(classes, encoding.width(), folds))
    }
}

impl Arrays for Stack {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        for (at, (_, source)) in self.sources.iter_mut().enumerate() {
            source.arrays(&format!("{name}.{at}"), visit);
        }
    }
}
