//! The model of which units got which actions. It gives propensities, and tells where the data have support.
//!
//! Each action column is cut into classes, and its class is predicted from the evidence and the columns before
//! it. The product is a joint law, so a combination that never occurred is noticed.

mod calibration;
mod fit;
mod source;

pub(super) use fit::wants_network;
use serde::{Deserialize, Serialize};

use self::source::Source;
use super::summary::{Ingredient, Stage};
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
}

#[derive(Default)]
pub(crate) struct AssignmentModel {
    pub network: Option<CrossFit<Classifier>>,
    /// One for each action column. A model of format 1 has none, and its network answers alone.
    pub stacks: Vec<Stack>,
}

impl AssignmentModel {
    pub(crate) fn is_fitted(&self) -> bool {
        self.network.is_some() || self.is_calibrated()
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        !self.stacks.is_empty()
    }

    /// For each row, the chance of each class of each action column, given the evidence and the columns
    /// before it. If nothing was fitted, these are the classes' overall shares.
    pub(crate) fn chances(&self, encoding: &Encoding, rows: &Rows, folds: &[Option<u8>]) -> Vec<Vec<f64>> {
        let (rows, folds, runs) = rows.runs(encoding.width().saturating_sub(1), folds);
        let mut chances = network_chances(self.network.as_ref(), encoding, &rows, &folds);
        for (column, stack) in self.stacks.iter().enumerate() {
            let mut logits = vec![stack.intercepts.clone(); rows.len()];
            for (weight, source) in &stack.sources {
                let added = source.log_ratios(encoding, column, &rows, &folds, &chances);
                logits.iter_mut().flatten().zip(added).for_each(|(logit, added)| *logit += weight * added);
            }
            for (chances, mut logits) in chances.iter_mut().zip(logits) {
                softmax(&mut logits);
                chances[encoding.classes_of(column)].copy_from_slice(&logits);
            }
        }
        runs.into_iter().map(|run| chances[run].clone()).collect()
    }

    pub(super) fn ingredients(&self, encoding: &Encoding) -> Vec<Ingredient> {
        let of_column = |(stack, action): (&Stack, &ActionVariable)| {
            let mut weights: Vec<_> =
                stack.sources.iter().map(|(weight, source)| (source.name(), *weight)).collect();
            weights.extend(weights.is_empty().then_some(("plain shares", 1.0)));
            Ingredient::list(Stage::Propensity, Some(action.name()), weights)
        };
        self.stacks.iter().zip(&encoding.actions).flat_map(of_column).collect()
    }

    /// Whether it can answer, as it may come from a file.
    pub(super) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        let fits = |(stack, action): (&Stack, &ActionVariable)| {
            let is_sound =
                |(_, source): &(f64, Source)| source.is_sound(action.classes.len(), encoding.width(), folds);
            stack.intercepts.len() == action.classes.len() && stack.sources.iter().all(is_sound)
        };
        self.network.as_ref().is_none_or(|network| network.covers(folds))
            && [0, encoding.actions.len()].contains(&self.stacks.len())
            && self.stacks.iter().zip(&encoding.actions).all(fits)
    }
}

fn network_chances(
    network: Option<&CrossFit<Classifier>>,
    encoding: &Encoding,
    rows: &Rows,
    folds: &[Option<u8>],
) -> Vec<Vec<f64>> {
    let overall: Vec<f64> =
        encoding.actions.iter().flat_map(|action| &action.class_shares).copied().collect();
    let Some(network) = network else { return vec![overall; rows.len()] };
    let mut pooled = vec![vec![0.0; overall.len()]; rows.len()];
    network.predict(rows, folds, |row, weight, chances| {
        pooled[row].iter_mut().zip(chances).for_each(|(sum, chance)| *sum += weight * chance);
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
