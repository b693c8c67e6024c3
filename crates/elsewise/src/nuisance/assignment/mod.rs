//! The model of which units got which actions. It gives propensities, and tells where the data have support.
//!
//! Each action column is cut into classes, and its class is predicted from the evidence and the columns before
//! it. The product is a joint law, so a combination that never occurred is noticed.

mod calibration;
mod fit;
mod source;

pub(crate) use fit::wants_network;
use serde::{Deserialize, Serialize};

use self::calibration::Calibrated;
use self::source::Source;
use crate::crossfit::CrossFit;
use crate::data::{ActionVariable, Encoding, Rows};
use crate::learner::neural::Classifier;
use crate::learner::{Array, Arrays};
use crate::numeric::summary::softmax;

/// One action column's log chances: a constant for each class, and a weighted sum of what each source adds to the
/// log of that class's share. With no source, they are the shares.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stack {
    intercepts: Vec<f64>,
    sources: Vec<(f64, Source)>,
    /// A second calibration of those chances, whose sources are [`with_lower_tail`].
    sharpening: Option<Calibrated>,
}

/// The model of which outcomes were seen. Its classes are lost and seen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Losses {
    shares: [f64; 2],
    pub stack: Stack,
}

/// For each row, the chance of each class of each action column, given the evidence and the columns before it.
#[derive(Default)]
pub(crate) struct Chances {
    /// Those of each run of rows that are alike, one run after another.
    values: Vec<f64>,
    classes: usize,
    runs: Vec<usize>,
}

impl Chances {
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[self.runs[row] * self.classes..][..self.classes]
    }

    pub(crate) fn rows(&self) -> Vec<&[f64]> {
        (0..self.runs.len()).map(|row| self.row(row)).collect()
    }
}

#[derive(Default)]
pub(crate) struct AssignmentModel {
    pub network: Option<CrossFit<Classifier>>,
    /// One for each action column. A model of format 1 has none, and its network answers alone.
    pub stacks: Vec<Stack>,
    /// Absent if training lost no outcome. If it did, a learned propensity is that among the rows that were seen.
    pub losses: Option<Losses>,
}

impl AssignmentModel {
    pub(crate) fn is_fitted(&self) -> bool {
        self.network.is_some() || self.is_calibrated()
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        !self.stacks.is_empty()
    }

    /// If nothing was fitted, these are the classes' overall shares.
    pub(crate) fn chances(&self, encoding: &Encoding, rows: &Rows, folds: &[Option<u8>]) -> Chances {
        let (rows, folds, runs) = rows.runs(encoding.width().saturating_sub(1), folds);
        let mut values = network_chances(self.network.as_ref(), encoding, &rows, &folds);
        let classes = encoding.class_count();
        for (column, stack) in self.stacks.iter().enumerate() {
            let (shares, own) = (&encoding.actions[column].class_shares, encoding.classes_of(column));
            let stacked = stack.chances(shares, &rows, &folds, &of_column(&values, encoding, column));
            for (all, stacked) in values.chunks_exact_mut(classes).zip(stacked.chunks_exact(own.len())) {
                all[own.clone()].copy_from_slice(stacked);
            }
        }
        Chances { values, classes, runs }
    }

    /// Each row's mean normal score of a dose, if held-out rows supported a model of it.
    pub(crate) fn expected_scores(
        &self,
        column: usize,
        rows: &Rows,
        folds: &[Option<u8>],
    ) -> Option<Vec<f64>> {
        let (mut scores, mut total) = (vec![0.0; rows.len()], 0.0);
        for (weight, source) in &self.stacks.get(column)?.sources {
            if let Source::Dose { model, .. } = source {
                model.predict(rows, folds, |row, share, score| scores[row] += weight * share * score);
                total += weight;
            }
        }
        (total > 0.0).then(|| scores.iter().map(|score| score / total).collect())
    }

    /// The share of the training outcomes that were lost, if a model weights for them.
    pub(crate) fn share_lost(&self) -> f64 {
        self.losses.as_ref().map_or(0.0, |losses| losses.shares[0])
    }

    /// Whether it can answer, as it may come from a file.
    pub(crate) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        let fits = |(stack, action): (&Stack, &ActionVariable)| {
            stack.is_sound(action.classes.len(), encoding, folds)
        };
        self.network.as_ref().is_none_or(|network| network.covers(folds))
            && [0, encoding.actions.len()].contains(&self.stacks.len())
            && self.stacks.iter().zip(&encoding.actions).all(fits)
            && self.losses.as_ref().is_none_or(|losses| losses.stack.is_sound(2, encoding, folds))
    }
}

/// The log of a chance over its share, and the part of that which lies well below zero. Learners stop short of a
/// chance of nothing, and the second lets held-out rows take them the rest of the way.
fn with_lower_tail(chance: f64, share: f64) -> [f64; 2] {
    let ratio = (chance.max(1e-12) / share).ln();
    [ratio, (ratio + 0.7).min(0.0)]
}

impl Stack {
    fn of_shares(shares: &[f64]) -> Self {
        Self {
            intercepts: shares.iter().map(|share| share.ln()).collect(),
            sources: Vec::new(),
            sharpening: None,
        }
    }

    /// Row after row.
    fn chances(&self, shares: &[f64], rows: &Rows, folds: &[Option<u8>], network: &[f64]) -> Vec<f64> {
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
                *chance =
                    intercept + weights.iter().map(|&(source, weight)| weight * sources[source]).sum::<f64>();
            }
            softmax(logits);
        }
        logits
    }

    /// Each source by name, with its weight.
    pub(crate) fn weights(&self) -> Vec<(&'static str, f64)> {
        let mut weights: Vec<_> =
            self.sources.iter().map(|(weight, source)| (source.name(), *weight)).collect();
        weights.extend(weights.is_empty().then_some(("plain shares", 1.0)));
        weights
    }

    fn is_sound(&self, classes: usize, encoding: &Encoding, folds: usize) -> bool {
        let fits = |one: &Calibrated| {
            one.intercepts.len() == classes && one.weights.iter().all(|&(source, _)| source < 2)
        };
        self.intercepts.len() == classes
            && self.sharpening.as_ref().is_none_or(fits)
            && self.sources.iter().all(|(_, source)| source.is_sound(classes, encoding.width(), folds))
    }
}

impl Losses {
    /// The chance that each row's outcome is seen, given its evidence and its action.
    pub(crate) fn chances_seen(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        self.stack.chances(&self.shares, rows, folds, &[]).chunks_exact(2).map(|chances| chances[1]).collect()
    }
}

impl Arrays for Losses {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.stack.arrays(name, visit);
    }
}

/// Of the chances of all classes, row after row, those of one action column.
fn of_column(chances: &[f64], encoding: &Encoding, column: usize) -> Vec<f64> {
    let own = encoding.classes_of(column);
    chances.chunks_exact(encoding.class_count()).flat_map(|all| &all[own.clone()]).copied().collect()
}

/// Row after row.
fn network_chances(
    network: Option<&CrossFit<Classifier>>,
    encoding: &Encoding,
    rows: &Rows,
    folds: &[Option<u8>],
) -> Vec<f64> {
    let overall: Vec<f64> =
        encoding.actions.iter().flat_map(|action| &action.class_shares).copied().collect();
    let Some(network) = network else { return overall.repeat(rows.len()) };
    let mut pooled = vec![0.0; overall.len() * rows.len()];
    network.predict(rows, folds, |row, weight, chances| {
        let sums = &mut pooled[row * overall.len()..][..overall.len()];
        sums.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += weight * chance);
    });
    pooled
}

impl Arrays for Stack {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        for (at, (_, source)) in self.sources.iter_mut().enumerate() {
            source.arrays(&format!("{name}.{at}"), visit);
        }
    }
}
