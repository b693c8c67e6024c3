//! One column's levels as the table has them, those that are too rare for a learner included.

use std::collections::HashMap;

use nalgebra::DVector;

use crate::data::{Dataset, Folds};
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::numeric::summary::mean;
use crate::numeric::{Key, numbered};

/// How the outcome's model takes in a level that it knows.
#[derive(Clone, Copy)]
pub(super) enum LevelFit {
    /// That leaves no bias.
    Shifted,
    Shrunk,
}

pub(super) struct Levels {
    of_rows: Vec<usize>,
    sizes: Vec<f64>,
    /// For each row, how many rows of its level could lie in other folds. None do if the learners lack the level.
    peers: Vec<f64>,
    /// The chance that one of those teaches the row's learners.
    chance: f64,
}

impl Levels {
    pub(super) fn new(data: &Dataset, column: usize, keys: Vec<Key>, folds: &Folds) -> Self {
        let of_rows = Vec::from_iter(numbered(keys).into_iter().map(|level| level as usize));
        let mut sizes = vec![0.0; of_rows.iter().max().map_or(0, |last| last + 1)];
        let mut kept_together = HashMap::<(usize, Key), f64>::new();
        for (row, &level) in of_rows.iter().enumerate() {
            sizes[level] += 1.0;
            *kept_together.entry((level, data.error_group(row))).or_default() += 1.0;
        }
        let peers = |(row, &level): (usize, &usize)| match data.rows.row(row)[column].is_nan() {
            true => 0.0,
            false => sizes[level] - kept_together[&(level, data.error_group(row))],
        };
        let peers = of_rows.iter().enumerate().map(peers).collect();
        let share_read = (MOST_LEARNING_ROWS as f64 / data.len() as f64).min(1.0);
        let chance = share_read * (1.0 - 1.0 / folds.len() as f64);
        Self { of_rows, sizes, peers, chance }
    }

    /// The share of each row's bias that stays, given the shares of two variances that lie between the levels.
    pub(super) fn shares_left(&self, fit: LevelFit, of_actions: f64, of_outcomes: f64) -> Vec<f64> {
        let unlearned = |share: f64, peers: f64| (1.0 - share) / (1.0 - share + share * self.chance * peers);
        let of_row = |&peers: &f64| match fit {
            _ if peers == 0.0 => 1.0,
            LevelFit::Shifted => (1.0 - self.chance).powf(peers),
            LevelFit::Shrunk => unlearned(of_actions, peers) * unlearned(of_outcomes, peers),
        };
        self.peers.iter().map(of_row).collect()
    }

    pub(super) fn sums(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.sizes.len()];
        values.zip(&self.of_rows).for_each(|(value, &level)| sums[level] += value);
        sums
    }

    /// For each row, a function of its value, its level's sum and its level's size.
    fn each(&self, values: &[f64], of: impl Fn(f64, f64, f64) -> f64) -> DVector<f64> {
        let sums = self.sums(values.iter().copied());
        let of_row = |(&value, &level): (&f64, &usize)| of(value, sums[level], self.sizes[level]);
        DVector::from_iterator(values.len(), values.iter().zip(&self.of_rows).map(of_row))
    }

    /// Each value less its level's mean.
    pub(super) fn centred(&self, values: &[f64]) -> DVector<f64> {
        self.each(values, |value, sum, size| value - sum / size)
    }

    /// For each row, the mean of the others in its level. A row that is alone is all that shows its level.
    pub(super) fn of_the_others(&self, values: &[f64]) -> DVector<f64> {
        self.each(values, |value, sum, size| if size > 1.0 { (sum - value) / (size - 1.0) } else { value })
    }

    /// The intraclass correlation.
    pub(super) fn share_between(&self, values: &[f64]) -> f64 {
        let centre = mean(values);
        let in_all = values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / values.len() as f64;
        let inside = self.centred(values).norm_squared() / (values.len() - self.sizes.len()).max(1) as f64;
        (1.0 - inside / in_all).max(0.0)
    }

    /// In how many levels some values are not all the same.
    pub(super) fn changing(&self, values: &[f64]) -> usize {
        let mut firsts = vec![None; self.sizes.len()];
        let differs =
            |(&value, &level): (&f64, &usize)| f64::from(*firsts[level].get_or_insert(value) != value);
        self.sums(values.iter().zip(&self.of_rows).map(differs)).iter().filter(|&&count| count > 0.0).count()
    }
}
