//! Strata, whose numbers of clusters were fixed by the design: only the spread inside each counts.
//!
//! With n clusters in a stratum, its part of a covariance is n / (n − 1) times the products of their sums around
//! their mean. A cluster with no row in the population has sums of zero, and still counts in n.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector, DVectorView};
use serde::{Deserialize, Serialize};

use crate::data::Stratum;
use crate::numeric::Key;

/// Each stratum's size, and the total of its clusters' sums.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Strata(BTreeMap<Key, (f64, DVector<f64>)>);

impl Strata {
    /// What the products of a cluster's sums are multiplied by. A lone cluster is compared with the mean of all.
    pub(crate) fn factor(stratum: Option<Stratum>) -> f64 {
        stratum.filter(|one| one.size > 1.0).map_or(1.0, |one| one.size / (one.size - 1.0))
    }

    /// Adds so many clusters that have the same sums.
    pub(crate) fn add(&mut self, stratum: Option<Stratum>, sums: DVectorView<f64>, count: f64) {
        if let Some(Stratum { key, size }) = stratum.filter(|one| one.size > 1.0) {
            let (_, total) = self.0.entry(key).or_insert_with(|| (size, DVector::zeros(sums.len())));
            total.axpy(count, &sums, 1.0);
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(stratum, total)| self.add(Some(stratum), total.as_view(), 1.0));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Stratum, &DVector<f64>)> {
        self.0.iter().map(|(&key, (size, total))| (Stratum { key, size: *size }, total))
    }

    /// How many take a degree of freedom.
    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// Takes the strata's means out of the products of the clusters' sums.
    pub(crate) fn centre(&self, products: &mut DMatrix<f64>) {
        self.iter().for_each(|(stratum, total)| products.ger(-1.0 / (stratum.size - 1.0), total, total, 1.0));
    }
}
