//! Two-way clusters (Cameron, Gelbach and Miller, 2011): what a second kind of cluster adds to the variance of the first.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::numeric::Key;

type Sums = BTreeMap<Key, DVector<f64>>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Crossed {
    second: Sums,
    /// Of the rows that share both clusters, which would otherwise count twice.
    both: Sums,
}

fn add(all: &mut Sums, key: Key, sums: &DVector<f64>) {
    all.entry(key).and_modify(|known| *known += sums).or_insert_with(|| sums.clone());
}

impl Crossed {
    pub(crate) fn add(&mut self, [first, second]: [Key; 2], sums: &DVector<f64>) {
        add(&mut self.second, second, sums);
        add(&mut self.both, first.with(second.0), sums);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.second.iter().for_each(|(&key, sums)| add(&mut self.second, key, sums));
        other.both.iter().for_each(|(&key, sums)| add(&mut self.both, key, sums));
    }

    /// How many clusters of the second kind there are, if any.
    pub(crate) fn count(&self) -> Option<usize> {
        Some(self.second.len()).filter(|&count| count > 0)
    }

    /// What is added to the covariance. With `may_narrow`, that can be negative by chance, as in the textbook.
    pub(crate) fn covariance(&self, slopes: &DMatrix<f64>, may_narrow: bool) -> DMatrix<f64> {
        let mut added = DMatrix::zeros(slopes.nrows(), slopes.nrows());
        for (sign, all) in [(1.0, &self.second), (-1.0, &self.both)] {
            all.values().map(|sums| slopes * sums).for_each(|parts| added.ger(sign, &parts, &parts, 1.0));
        }
        if may_narrow || self.second.is_empty() {
            return added;
        }
        let mut eigen = added.symmetric_eigen();
        eigen.eigenvalues.apply(|value| *value = value.max(0.0));
        eigen.recompose()
    }
}
