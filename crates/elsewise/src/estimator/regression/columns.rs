//! The columns of the regression: the controls, the terms, and the outcome.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::case::Case;
use super::controls::Controls;
use super::noise::Noise;
use super::terms::Terms;
use crate::crossfit::Moments;
use crate::nuisance::{Covariates, Question, Row};
use crate::numeric::LevelEffects;
use crate::numeric::summary::mean;

/// With fewer, the controls alone would take up the rows.
const FEWEST_ROWS: usize = 10;
/// So that a block of them stays in the cache.
const ROWS_AT_ONCE: usize = 1024;

pub(super) struct Columns<'a> {
    pub cases: Vec<Case<'a>>,
    /// With a mean of one.
    pub weights: Vec<f64>,
    pub controls: Controls,
    pub terms: Terms,
    pub levels: LevelEffects,
}

impl<'a> Columns<'a> {
    /// With `is_plain`, there is one effect for all, and rows are weighted alike.
    pub(super) fn new(question: &Question, rows: &[&'a Row], is_plain: bool) -> Option<Self> {
        let cases = Vec::from_iter(rows.iter().copied().filter_map(Case::of));
        if cases.len() < FEWEST_ROWS {
            return None;
        }
        let noise = Noise::new(&cases, question.schema.scale, is_plain);
        let weight = |case: &Case| case.row.weight * case.row.seen_weight() * noise.precision(case);
        let mut weights = Vec::from_iter(cases.iter().map(weight));
        let usual = mean(&weights);
        weights.iter_mut().for_each(|weight| *weight /= usual);

        let controls = Controls::new(question, &cases, noise, is_plain);
        let terms = Terms::new(question, &cases, controls.has_modifiers())?;
        let of_factor = |factor: usize| cases.iter().map(|case| case.row.levels[factor]).collect();
        let keys = Vec::from_iter((0..cases[0].row.levels.len()).map(of_factor));
        let mut columns = Self { cases, weights, controls, terms, levels: LevelEffects::default() };
        columns.levels = LevelEffects::new(&keys, &columns.weights, |at| columns.of_case(at));
        Some(columns)
    }

    pub(super) fn terms_at(&self, covariates: &Covariates, action: &[f64]) -> DVector<f64> {
        self.terms.at(action, &self.controls.modifiers(covariates))
    }

    fn of_case(&self, at: usize) -> DVector<f64> {
        let Case { row, covariates, outcome } = self.cases[at];
        let outcome = outcome - covariates.shifted_mean.unwrap_or(0.0);
        let mut values = self.controls.of(row, covariates);
        values.extend(self.terms_at(covariates, &row.action).iter().chain([&outcome]));
        values.into()
    }

    /// The weighted sum of squares, about its mean, of a line in the first terms. The levels' effects are still in it.
    pub(super) fn scatter(&self, line: &DVector<f64>) -> f64 {
        let value =
            |case: &Case| self.terms_at(case.covariates, &case.row.action).rows(0, line.len()).dot(line);
        let values = Vec::from_iter(self.cases.iter().map(value));
        let centre = mean(&values);
        values.iter().zip(&self.weights).map(|(value, weight)| weight * (value - centre).powi(2)).sum()
    }

    /// The cases a few at a time, each a column without its levels' effects, after the position of the first.
    pub(super) fn blocks(&self) -> impl Iterator<Item = (usize, DMatrix<f64>)> {
        (0..self.cases.len()).step_by(ROWS_AT_ONCE).map(|start| {
            let cases = start..self.cases.len().min(start + ROWS_AT_ONCE);
            let cleared = Vec::from_iter(cases.map(|at| self.levels.cleared(at, self.of_case(at))));
            (start, DMatrix::from_columns(&cleared))
        })
    }

    /// The share of the variance of the clusters' sums that the levels take: a half if each level is a pair of clusters.
    /// A level takes nothing where the action varies inside its clusters, and not between them.
    pub(super) fn taken_by_levels(&self) -> f64 {
        let mut levels = BTreeMap::<_, BTreeMap<_, Vec<f64>>>::new();
        for Case { row, .. } in &self.cases {
            for level in row.levels.iter().enumerate() {
                levels.entry(level).or_default().entry(row.cluster).or_default().push(row.action[0]);
            }
        }
        let squares = |values: &[f64]| {
            let centre = mean(values);
            values.iter().map(|value| (value - centre).powi(2)).sum::<f64>()
        };
        // For each column of levels: the rows' leverages, and the action's squares inside levels and inside their clusters.
        let mut sums = BTreeMap::<_, [f64; 3]>::new();
        for ((column, _), clusters) in levels {
            let all = Vec::from_iter(clusters.values().flatten().copied());
            let [leverage, in_levels, in_clusters] = sums.entry(column).or_default();
            *leverage +=
                clusters.values().map(|rows| rows.len().pow(2)).sum::<usize>() as f64 / all.len() as f64;
            *in_levels += squares(&all);
            *in_clusters += clusters.values().map(|actions| squares(actions)).sum::<f64>();
        }
        let kept = |&[leverage, in_levels, in_clusters]: &[f64; 3]| {
            let between = if in_levels > 0.0 { (1.0 - in_clusters / in_levels).max(0.0) } else { 0.0 };
            1.0 - between * leverage / self.cases.len() as f64
        };
        1.0 - sums.values().map(kept).product::<f64>()
    }

    /// Moulton's factor: by how much clusters that share both their action and their errors inflate a slope's variance.
    pub(super) fn design_effect(&self) -> f64 {
        let mut clusters = BTreeMap::<_, Vec<&Row>>::new();
        for (at, Case { row, .. }) in self.cases.iter().enumerate() {
            clusters.entry(row.cluster.ok_or(at)).or_default().push(row);
        }
        let size =
            clusters.values().map(|rows| rows.len().pow(2)).sum::<usize>() as f64 / self.cases.len() as f64;
        if size <= 1.0 || self.levels.count() > 0 {
            return 1.0;
        }
        // The correlation of two rows of one cluster.
        let likeness = |value: &dyn Fn(&Row) -> f64| {
            let centre = mean(&Vec::from_iter(self.cases.iter().map(|case| value(case.row))));
            let sum = |rows: &[&Row]| rows.iter().map(|row| value(row) - centre).sum::<f64>();
            let between: f64 = clusters.values().map(|rows| sum(rows).powi(2)).sum();
            let total: f64 = self.cases.iter().map(|case| sum(&[case.row]).powi(2)).sum();
            ((between / total - 1.0) / (size - 1.0)).max(0.0)
        };
        let column = self.terms.first_column();
        1.0 + (size - 1.0) * likeness(&Row::residual) * likeness(&|row| row.action[column])
    }

    /// None if they overflow.
    pub(super) fn moments(&self) -> Option<Moments> {
        let products = self.blocks().map(|(start, mut block)| {
            for (mut case, weight) in block.column_iter_mut().zip(&self.weights[start..]) {
                case *= weight.sqrt();
            }
            &block * block.transpose()
        });
        let sums = products.reduce(|sum, more| sum + more)?;
        sums.iter().all(|sum| sum.is_finite()).then_some(Moments(sums))
    }
}
