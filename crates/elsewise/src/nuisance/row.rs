//! What the design and the cross-fitted models say of one row.

use serde::{Deserialize, Serialize};

use super::support::Support;
use crate::data::{Change, Stratum};
use crate::numeric::Key;

/// A row of the population. Outcomes and means are standardised.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    /// Its place among the units.
    pub unit: usize,
    /// The number that the user knows it by.
    pub number: usize,
    pub id: Option<Key>,
    /// How many units of the population it stands for.
    pub weight: f64,
    /// What it shares its errors with: its cluster, or else its id.
    pub cluster: Option<Key>,
    pub second_cluster: Option<Key>,
    pub stratum: Option<Stratum>,
    /// Its level in each column of fixed effects.
    pub levels: Box<[Key]>,
    /// The encoded row, if that is needed.
    pub cells: Box<[f32]>,
    pub action: Box<[f64]>,
    /// None if it was lost. Under a horizon it is cut, and a censored one has a stand-in.
    pub outcome: Option<f64>,
    pub chance_seen: f64,
    /// The chance of its own action, if a column of the design gave that.
    pub known_chance: Option<f64>,
    /// The model's mean under the row's own action.
    pub mean: f64,
    /// The propensity of each cell, given the action columns that are not changed.
    pub chances: Box<[f64]>,
    /// One for each change.
    pub asked: Box<[Forecast]>,
    /// Only a regression needs them.
    pub covariates: Option<Box<Covariates>>,
}

/// The model's mean under one change, and whether such units got such an action.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Forecast {
    pub mean: f64,
    pub support: Support,
}

/// What the models say of such a unit, whatever action it got.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Covariates {
    /// The outcome's mean over the actions that such a unit gets, or for fixed effects its baseline.
    pub mean: f64,
    /// That mean with its levels' shifts, if there are any. A regression must take it as it is, since a free slope
    /// would shrink them again.
    pub shifted_mean: Option<f64>,
    /// The outcome's spread under the row's own action.
    pub own_spread: f64,
    /// The outcome's mean if the action were drawn at random.
    pub mean_at_random: f64,
    pub spread_at_random: f64,
    /// The outcome's slope in the first changed column.
    pub slope: f64,
    /// For each changed column, where such a unit's action tends to lie. Fixed effects have none.
    pub tendencies: Box<[f64]>,
    /// The mean of the first changed column among such units.
    pub usual_dose: f64,
    /// Its standard deviation.
    pub dose_spread: f64,
}

impl Row {
    pub(crate) fn residual(&self) -> f64 {
        self.outcome.map_or(0.0, |outcome| outcome - self.mean)
    }

    /// The inverse of the chance of being seen, or zero if it was not.
    pub(crate) fn seen_weight(&self) -> f64 {
        self.outcome.map_or(0.0, |_| 1.0 / self.chance_seen)
    }

    /// Moves the model's means under all actions alike.
    pub(crate) fn shift_means(&mut self, shift: f64) {
        self.mean += shift;
        self.asked.iter_mut().for_each(|asked| asked.mean += shift);
    }

    pub(crate) fn changed(&self, change: &Change) -> Vec<f64> {
        change.of(&self.action)
    }
}
