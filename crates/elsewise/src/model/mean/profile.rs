//! What the networks say of a unit on average over the actions.

use super::basis::Basis;
use super::sketch::Sketch;
use crate::data::{Encoding, Rows};
use crate::distribution::Mixture;
use crate::learner::tabular::Link;
use crate::model::Model;

/// Each cell costs a pass through the networks for every training row.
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

    fn of_the_action_in_a_row() -> Self {
        Self { centres: vec![Vec::new()], shares: vec![1.0] }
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
    /// At each cell.
    pub means: Vec<f64>,
    /// The mean if the action were drawn at random, with its overall shares.
    pub baseline: f64,
    /// The scale of the outcome then. Only a profile with no sketch has it.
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

/// Makes the profiles of units.
pub(super) struct Profiler<'a> {
    model: &'a Model,
    cells: Cells,
    /// For each cell, the terms of the basis. Without a basis it is empty, and nothing is `expected`.
    terms: Vec<Vec<f64>>,
    sketch: Option<&'a Sketch>,
    /// The cells at which the networks are asked.
    probes: Vec<usize>,
}

impl<'a> Profiler<'a> {
    /// Without cells, a unit is described under the action in its row.
    pub(super) fn new(
        model: &'a Model,
        over_cells: bool,
        basis: Option<&Basis>,
        sketch: Option<&'a Sketch>,
    ) -> Self {
        let encoding = model.encoding();
        let cells = if over_cells { Cells::new(encoding) } else { Cells::of_the_action_in_a_row() };
        let terms_at = |basis: &Basis, centre: &[f64]| {
            let mut row = vec![0.0; encoding.width()];
            encoding.write_action(centre, &mut row);
            basis.at(&row[encoding.first_action()..])
        };
        let terms = cells.centres.iter().filter_map(|centre| Some(terms_at(basis?, centre))).collect();
        let probes = sketch.map_or_else(|| (0..cells.shares.len()).collect(), |sketch| sketch.probes.clone());
        Self { model, cells, terms, sketch, probes }
    }

    /// `known` gives the networks' law of a unit under an encoded action, if that was already asked.
    pub(super) fn profiles<'m>(
        &self,
        units: &Rows,
        folds: &[Option<u8>],
        known: impl Fn(usize, &[f32]) -> Option<&'m Mixture>,
    ) -> Vec<Profile> {
        let of_some = |some: &[usize]| {
            let (rows, folds_of_rows) = self.at_cells(units, folds, some, &self.probes);
            let (first_action, count) = (self.model.encoding().first_action(), self.probes.len());
            let known = |row: usize| known(some[row / count], &rows.row(row)[first_action..]);
            let known = Vec::from_iter((0..rows.len()).map(known));
            let missing = Vec::from_iter((0..rows.len()).filter(|&row| known[row].is_none()));
            let their_folds = Vec::from_iter(missing.iter().map(|&row| folds_of_rows[row]));
            let predictions = self.model.outcome.predictions(&rows.take(&missing), &their_folds, false);
            let mut fresh = predictions.iter().map(|prediction| &prediction.mixture);
            let laws = Vec::from_iter(known.into_iter().filter_map(|law| law.or_else(|| fresh.next())));
            let chances = self.chances(units, folds, some);
            let cells = self.terms.len();
            let profile =
                |at: usize| self.profile(&laws[at * count..][..count], &chances[at * cells..][..cells]);
            Vec::from_iter((0..some.len()).map(profile))
        };
        let at_once = ROWS_AT_ONCE.div_ceil(self.cells.shares.len());
        Vec::from_iter(0..units.len()).chunks(at_once).flat_map(of_some).collect()
    }

    /// Each of some units under each of some cells, with its fold.
    fn at_cells(
        &self,
        units: &Rows,
        folds: &[Option<u8>],
        some: &[usize],
        cells: &[usize],
    ) -> (Rows, Vec<Option<u8>>) {
        let repeated = Vec::from_iter(some.iter().flat_map(|&unit| std::iter::repeat_n(unit, cells.len())));
        let mut rows = units.take(&repeated);
        for (row, &cell) in (0..rows.len()).zip(cells.iter().cycle()) {
            self.model.encoding().write_action(&self.cells.centres[cell], rows.row_mut(row));
        }
        (rows, repeated.iter().map(|&unit| folds[unit]).collect())
    }

    /// Unit after unit, the propensity of each cell that has terms.
    fn chances(&self, units: &Rows, folds: &[Option<u8>], some: &[usize]) -> Vec<f64> {
        if self.terms.is_empty() {
            return Vec::new();
        }
        let encoding = self.model.encoding();
        let (rows, folds) = self.at_cells(units, folds, some, &Vec::from_iter(0..self.terms.len()));
        let chances = self.model.assignment.chances(encoding, &rows, &folds);
        let cases = (0..rows.len()).zip(self.cells.centres.iter().cycle());
        cases.map(|(row, centre)| encoding.chance_of(centre, chances.row(row))).collect()
    }

    /// From one unit's laws at the probes, and its propensities.
    fn profile(&self, laws: &[&Mixture], chances: &[f64]) -> Profile {
        let (scale, link, shares) = (self.model.outcome_scale(), link(self.model), &self.cells.shares);
        let probed = Vec::from_iter(laws.iter().map(|law| law.working_mean(&scale)));
        let means = match self.sketch {
            Some(sketch) => sketch.completed(&probed),
            None => probed,
        };
        let weights =
            Vec::from_iter(chances.iter().zip(&means).map(|(chance, &mean)| chance * link.variance(mean)));
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let expected = |value: &dyn Fn(usize) -> f64| {
            weights.iter().enumerate().map(|(cell, weight)| weight / total * value(cell)).sum::<f64>()
        };
        let width = self.terms.first().map_or(0, Vec::len);
        let scale = || laws.iter().zip(shares).map(|(law, share)| law.typical_scale() * share).sum();
        Profile {
            baseline: means.iter().zip(shares).map(|(mean, share)| mean * share).sum(),
            scale: if self.sketch.is_none() { scale() } else { f64::NAN },
            expected: expected(&|cell| means[cell]),
            expected_terms: (0..width).map(|term| expected(&|cell| self.terms[cell][term])).collect(),
            means,
        }
    }
}

impl Profile {
    /// The terms of the basis at an action, less their expected values.
    pub(super) fn centred(&self, basis: &Basis, action: &[f32]) -> Vec<f64> {
        let mut terms = basis.at(action);
        terms.iter_mut().zip(&self.expected_terms).for_each(|(term, expected)| *term -= expected);
        terms
    }
}
