//! What the networks say of a unit on average over the actions.

use super::basis::Basis;
use crate::data::{Encoding, Rows};
use crate::distribution::Mixture;
use crate::learner::tabular::Link;
use crate::model::Model;
use crate::nuisance::Chances;

/// Each cell costs a pass through the networks, for every unit that is asked about.
pub(super) const MOST_CELLS: usize = 128;
/// A limit of the file format.
pub(super) const MOST_STORED_CELLS: usize = 4096;
/// Units times cells that are held at once.
const ROWS_AT_ONCE: usize = 4096;

/// Every combination of the action columns' classes.
pub(super) struct Cells {
    /// The action at each cell's centre.
    centres: Vec<Vec<f64>>,
    shares: Vec<f64>,
}

impl Cells {
    pub(super) fn count(encoding: &Encoding) -> usize {
        encoding.actions.iter().fold(1, |count, action| count.saturating_mul(action.classes.len()))
    }

    fn new(encoding: &Encoding) -> Self {
        let mut cells = vec![(Vec::new(), 1.0)];
        for action in &encoding.actions {
            let extended = |(centre, share): (Vec<f64>, f64)| {
                let classes = action.class_centres.iter().zip(&action.class_shares);
                classes.map(move |(&value, part)| ([&centre[..], &[value]].concat(), share * part))
            };
            cells = cells.into_iter().flat_map(extended).collect();
        }
        let (centres, shares) = cells.into_iter().unzip();
        Self { centres, shares }
    }
}

/// Means are working means.
pub(super) struct Profile {
    /// The mean if the action were drawn at random, with its overall shares.
    pub baseline: f64,
    /// The scale of the outcome then.
    pub scale: f64,
    /// The mean over the actions that such a unit gets. For a 0/1 outcome each is also weighted by its variance,
    /// which is what keeps an error of this mean out of the log-odds' effects.
    pub expected: f64,
    /// The same average of each term of the basis.
    pub expected_terms: Vec<f64>,
}

pub(super) fn link(model: &Model) -> Link {
    if model.outcome_scale().is_binary() { Link::Logit } else { Link::Identity }
}

impl Profile {
    /// Without cells, a unit is described under the action in its row. Without a basis, nothing is `expected`.
    /// `known` gives the networks' law of a unit under an encoded action, if that was already asked.
    pub(super) fn of<'a>(
        model: &Model,
        over_cells: bool,
        basis: Option<&Basis>,
        units: &Rows,
        folds: &[Option<u8>],
        known: impl Fn(usize, &[f32]) -> Option<&'a Mixture>,
    ) -> Vec<Self> {
        let (encoding, scale, link) = (model.encoding(), model.outcome_scale(), link(model));
        let cells = if over_cells {
            Cells::new(encoding)
        } else {
            Cells { centres: vec![Vec::new()], shares: vec![1.0] }
        };
        let count = cells.shares.len();
        let of_some = |some: &[usize]| {
            let repeated: Vec<usize> =
                some.iter().flat_map(|&unit| std::iter::repeat_n(unit, count)).collect();
            let (mut rows, folds) =
                (units.take(&repeated), Vec::from_iter(repeated.iter().map(|&unit| folds[unit])));
            (0..rows.len())
                .for_each(|row| encoding.write_action(&cells.centres[row % count], rows.row_mut(row)));
            let known = Vec::from_iter(
                (0..rows.len()).map(|row| known(repeated[row], &rows.row(row)[encoding.first_action()..])),
            );
            let missing = Vec::from_iter((0..rows.len()).filter(|&row| known[row].is_none()));
            let their_folds = Vec::from_iter(missing.iter().map(|&row| folds[row]));
            let predictions = model.outcome.predictions(&rows.take(&missing), &their_folds, false);
            let mut fresh = predictions.iter().map(|prediction| &prediction.mixture);
            let laws = Vec::from_iter(known.into_iter().filter_map(|law| law.or_else(|| fresh.next())));
            let chances = basis.map(|_| model.assignment.chances(encoding, &rows, &folds));
            let chances = chances.as_ref().map(Chances::rows);
            let terms: Vec<Vec<f64>> = basis
                .iter()
                .flat_map(|basis| (0..count).map(|cell| basis.at(&rows.row(cell)[encoding.first_action()..])))
                .collect();

            let of_unit = |first: usize| {
                let mixtures = || laws[first..first + count].iter();
                let means: Vec<f64> = mixtures().map(|mixture| mixture.working_mean(&scale)).collect();
                let weight = |cell: usize, chances: &[&[f64]]| {
                    encoding.chance_of(&cells.centres[cell], chances[first + cell])
                        * link.variance(means[cell])
                };
                let weights: Vec<f64> =
                    chances.iter().flat_map(|all| (0..count).map(|cell| weight(cell, all))).collect();
                let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                let expected = |value: &dyn Fn(usize) -> f64| {
                    weights.iter().enumerate().map(|(cell, weight)| weight / total * value(cell)).sum::<f64>()
                };
                Self {
                    baseline: means.iter().zip(&cells.shares).map(|(mean, share)| mean * share).sum(),
                    scale: mixtures()
                        .zip(&cells.shares)
                        .map(|(mixture, share)| mixture.typical_scale() * share)
                        .sum(),
                    expected: expected(&|cell| means[cell]),
                    expected_terms: (0..basis.map_or(0, Basis::width))
                        .map(|term| expected(&|cell| terms[cell][term]))
                        .collect(),
                }
            };
            (0..rows.len()).step_by(count).map(of_unit).collect::<Vec<_>>()
        };
        Vec::from_iter(0..units.len()).chunks(ROWS_AT_ONCE.div_ceil(count)).flat_map(of_some).collect()
    }

    /// The terms of the basis at an action, less their expected values.
    pub(super) fn centred(&self, basis: &Basis, action: &[f32]) -> Vec<f64> {
        let mut terms = basis.at(action);
        terms.iter_mut().zip(&self.expected_terms).for_each(|(term, expected)| *term -= expected);
        terms
    }
}
