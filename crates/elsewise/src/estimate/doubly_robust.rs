//! The doubly robust score of E[Y(changed action)].
//!
//! ψ = μ(x, changed action) + α(x, A) · (Y − μ(x, A)). For a discrete action set to one of its values, α is
//! 1{A = value} / propensity, and this is the augmented inverse-propensity estimator. For a dose, α reads the
//! mean residual of each class of doses and interpolates, which removes most of a smooth error of μ.
//! Neither part uses the coupling.

use super::scores::{Correction, Reading};
use super::{Estimand, Method, Score, Scores};
use crate::counterfactual::{Change, Posterior, Units};
use crate::data::ActionVariable;
use crate::error::{Result, refuse};

/// With more cells than this, each holds too few units to correct the model.
const MOST_CELLS: usize = 256;
/// A propensity counts as at least this part of its cell's overall share, which bounds every weight.
const LEAST_RELATIVE_PROPENSITY: f64 = 0.02;

/// The classes of the columns that any change touches, crossed.
struct Cells<'a> {
    actions: &'a [ActionVariable],
    columns: Vec<usize>,
    /// The class of each column, for each cell. Empty if there would be too many.
    classes: Vec<Vec<usize>>,
}

impl<'a> Cells<'a> {
    fn new(actions: &'a [ActionVariable], changes: &[Change]) -> Self {
        let mut columns: Vec<usize> = changes.iter().flat_map(Change::columns).collect();
        columns.sort_unstable();
        columns.dedup();
        let mut classes = vec![Vec::new()];
        for &column in &columns {
            let count = actions[column].classes.len();
            if classes.len() * count > MOST_CELLS {
                classes.clear();
            }
            let extended = |cell: Vec<usize>| (0..count).map(move |class| [&cell[..], &[class]].concat());
            classes = classes.into_iter().flat_map(extended).collect();
        }
        Self { actions, columns, classes }
    }

    /// Each touched column, with its class in one cell.
    fn parts(&self, cell: usize) -> impl Iterator<Item = (usize, &ActionVariable, usize)> {
        let columns = self.columns.iter().zip(&self.classes[cell]);
        columns.map(|(&column, &class)| (column, &self.actions[column], class))
    }

    fn centre(&self, cell: usize) -> Change {
        Change::to(self.parts(cell).map(|(column, action, class)| (column, action.class_centres[class])))
    }

    fn holding(&self, taken: &[f64]) -> Option<usize> {
        let holds =
            |&cell: &usize| self.parts(cell).all(|(at, action, class)| action.class(taken[at]) == class);
        (0..self.classes.len()).find(holds)
    }

    fn share(&self, cell: usize) -> f64 {
        self.parts(cell).map(|(_, action, class)| action.class_shares[class]).product()
    }

    fn interpolation_weight(&self, cell: usize, at: &[f64]) -> f64 {
        self.parts(cell)
            .map(|(column, action, class)| action.interpolation_weight(class, at[column]))
            .product()
    }

    fn method(&self, changes: &[Change], has_propensities: bool) -> Method {
        let is_treatment = |change: &Change, column: usize| {
            let action = &self.actions[column];
            let is_seen = |value| action.classes.contains(&value);
            action.discrete && (change.keeps(column) || change.fixed(column).is_some_and(is_seen))
        };
        if self.classes.is_empty() {
            Method::ModelOnly
        } else if !has_propensities {
            Method::AsIfRandomised
        } else if changes.iter().all(|change| change.columns().all(|column| is_treatment(change, column))) {
            Method::DoublyRobust
        } else {
            Method::Interpolated
        }
    }

    /// α for each change. The posterior's questions from `first` on are the cells' centres.
    fn residual_weights(&self, posterior: &Posterior, first: usize, changes: &[Change]) -> Vec<f64> {
        let Some(own) = self.holding(posterior.units.own_action(posterior.unit)) else {
            return vec![0.0; changes.len()];
        };
        // The other columns stay as they were, so the joint chances are proportional to the conditional ones.
        let chances: Vec<f64> =
            (first..posterior.len()).map(|question| posterior.assignment_chance(question)).collect();
        let total: f64 = chances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let propensity = (chances[own] / total).max(LEAST_RELATIVE_PROPENSITY * self.share(own));
        let weight = |change: &Change| {
            let arriving = chances.iter().enumerate().map(|(cell, chance)| {
                let mut changed = posterior.actions[first + cell].to_vec();
                change.apply(&mut changed);
                chance / total * self.interpolation_weight(own, &changed)
            });
            arriving.sum::<f64>() / propensity
        };
        changes.iter().map(weight).collect()
    }
}

/// The mean outcome if every unit's action were changed, for each of some changes.
pub(super) struct MeanOutcomes {
    pub changes: Vec<Change>,
}

impl Estimand for MeanOutcomes {
    fn scores(&self, units: &Units) -> Result<Vec<Scores>> {
        if units.records.is_none() {
            refuse!("an average needs each unit's action and outcome: give a table that has both");
        }
        let (changes, model) = (&self.changes, &units.model);
        let (cells, scale) = (Cells::new(&model.encoding().actions, changes), model.outcome_scale());
        let centres = (0..cells.classes.len()).map(|cell| cells.centre(cell));
        let questions: Vec<Change> =
            changes.iter().cloned().chain([Change::default()]).chain(centres).collect();
        let own = changes.len();
        let of_unit = |posterior: &Posterior| -> Option<Vec<Score>> {
            let modelled =
                |question: usize| posterior.ex_ante(question).map(|law| scale.latent(law.centre()));
            let residual = scale.latent(posterior.records.first()?.outcome) - modelled(own)?;
            let under_change = |(question, weight): (usize, f64)| {
                Some(Score {
                    corrections: [Some(Correction { weight, residual }), None],
                    in_support: posterior.in_support(question),
                    ..Score::plain(modelled(question)?)
                })
            };
            cells
                .residual_weights(posterior, own + 1, changes)
                .into_iter()
                .enumerate()
                .map(under_change)
                .collect()
        };
        let of_units = units.map_units(&units.resolve_changes(&questions)?, true, of_unit)?;
        let reading = Reading {
            origin: scale.centre,
            spread: scale.spread,
            bounds: scale.bounds(),
            normalised: model.assignment.is_calibrated(),
            method: cells.method(changes, model.assignment.is_fitted()),
        };
        let rows = |change: usize| of_units.iter().map(|scores| Some(scores.as_ref()?[change])).collect();
        Ok((0..changes.len()).map(|change| Scores { rows: rows(change), reading }).collect())
    }
}
