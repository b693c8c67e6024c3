//! The chances of all action columns together.

use super::losses::Losses;
use super::source::Source;
use super::stack::Stack;
use crate::crossfit::CrossFit;
use crate::data::{ActionVariable, Encoding, Rows};
use crate::learner::neural::Classifier;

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
            let shares = &encoding.actions[column].class_shares;
            let own = encoding.classes_of(column);
            let of_network = of_column(&values, encoding, column);
            let stacked = stack.chances(shares, &rows, &folds, &of_network);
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
        let mut scores = vec![0.0; rows.len()];
        let mut total = 0.0;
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
        self.losses.as_ref().map_or(0.0, Losses::share_lost)
    }

    /// Whether it can answer, as it may come from a file.
    pub(crate) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        let fits = |(stack, action): (&Stack, &ActionVariable)| {
            stack.is_sound(action.classes.len(), encoding, folds)
        };
        self.network.as_ref().is_none_or(|network| network.covers(folds))
            && [0, encoding.actions.len()].contains(&self.stacks.len())
            && self.stacks.iter().zip(&encoding.actions).all(fits)
            && self.losses.as_ref().is_none_or(|losses| losses.is_sound(encoding, folds))
    }
}

/// Of the chances of all classes, row after row, those of one action column.
pub(super) fn of_column(chances: &[f64], encoding: &Encoding, column: usize) -> Vec<f64> {
    let own = encoding.classes_of(column);
    chances.chunks_exact(encoding.class_count()).flat_map(|all| &all[own.clone()]).copied().collect()
}

/// Row after row.
pub(super) fn network_chances(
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
