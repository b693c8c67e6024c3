//! Weighted linear algebra on the rows of a table, a block at a time.

use nalgebra::{DMatrix, DVector};

use crate::inference::{Estimates, Influence, Pooling, Totals, Variance};
use crate::nuisance::Row;

/// So that a block of them stays in the cache.
const ROWS_AT_ONCE: usize = 512;
/// A direction with less of the variance of standardised columns than this is rounding error: the inputs are f32.
const COLLINEAR: f64 = 1e-10;

/// Visits the rows' values a block at a time, each row a column, after the position of the first.
pub(super) fn for_each_block(
    rows: usize,
    values: impl Fn(usize) -> DVector<f64>,
    mut visit: impl FnMut(usize, DMatrix<f64>),
) {
    for start in (0..rows).step_by(ROWS_AT_ONCE) {
        let block = Vec::from_iter((start..rows.min(start + ROWS_AT_ONCE)).map(&values));
        visit(start, DMatrix::from_columns(&block));
    }
}

/// The weighted sums of the products of the rows' values. There is a row, and no weight is negative.
pub(super) fn products(weights: &[f64], values: impl Fn(usize) -> DVector<f64>) -> DMatrix<f64> {
    let width = values(0).len();
    let mut sums = DMatrix::zeros(width, width);
    let scaled = |at: usize| values(at) * weights[at].sqrt();
    for_each_block(weights.len(), scaled, |_, block| sums.gemm(1.0, &block, &block.transpose(), 1.0));
    sums
}

/// The generalised inverse of some products, whose columns may be collinear.
pub(super) struct Inverse {
    pub matrix: DMatrix<f64>,
    pub rank: usize,
}

impl Inverse {
    /// `sizes` are the columns' sums of squares before anything was taken out of them. None if they overflow.
    pub(super) fn new(products: &DMatrix<f64>, sizes: &DVector<f64>) -> Option<Self> {
        if !products.iter().all(|sum| sum.is_finite()) {
            return None;
        }
        let scales =
            DMatrix::from_diagonal(&sizes.map(|size| if size > 0.0 { size.sqrt().recip() } else { 0.0 }));
        let eigen = (&scales * products * &scales).symmetric_eigen();
        let inverses = eigen.eigenvalues.map(|value| if value > COLLINEAR { value.recip() } else { 0.0 });
        let directions = scales * eigen.eigenvectors;
        Some(Self {
            matrix: &directions * DMatrix::from_diagonal(&inverses) * directions.transpose(),
            rank: inverses.iter().filter(|&&inverse| inverse > 0.0).count(),
        })
    }

    pub(super) fn of(products: &DMatrix<f64>) -> Option<Self> {
        Self::new(products, &products.diagonal())
    }
}

/// The totals of some rows' influences on each mean, with every cluster closed.
pub(super) fn totals(rows: &[&Row], means: &[Vec<Influence>]) -> Totals {
    let mut totals = Totals::new(means.len());
    let mut influences = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        influences.clear();
        influences.extend(means.iter().map(|mean| mean[at]));
        totals.enter(row.stratum);
        totals.add(row.weight, row.cluster, true, &influences);
        totals.cross(row.cluster, row.second_cluster);
    }
    totals.close_clusters();
    totals
}

/// The plain sandwich, whose degrees of freedom are the clusters less one. None if there is only one cluster.
pub(super) fn sandwich(totals: &Totals) -> Option<Estimates> {
    let pooling = Pooling { is_normalised: false, has_arms: false, variance: Variance::Sandwich };
    (totals.clusters() > 1).then(|| totals.estimates(pooling))
}
