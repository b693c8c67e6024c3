//! Sums of the rows' parts in K terms, over the parts of a table.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::crossed::Crossed;
use super::estimates::Estimates;
use super::masses::{LEAST_FREEDOM, TermMasses};
use super::strata::Strata;
use crate::data::Stratum;
use crate::numeric::Key;

/// One row's part in one term. With w the row's own weight, the term is
///
/// ```text
/// Σ w·(population·predicted + weight·residual) / Σ w·population
/// ```
#[derive(Debug, Clone, Copy)]
pub(crate) struct Influence {
    /// How much the row counts in the term's population.
    pub population: f64,
    pub predicted: f64,
    /// α, such as an inverse propensity.
    pub weight: f64,
    pub residual: f64,
}

/// Each term keeps these sums apart until the end, when its α can be normalised.
const POPULATION: usize = 0;
const PREDICTED: usize = 1;
const CORRECTION: usize = 2;
const WEIGHT: usize = 3;
const SUMS_A_TERM: usize = 4;

impl Influence {
    fn sums(&self, row_weight: f64) -> [f64; SUMS_A_TERM] {
        let Self { population, predicted, weight, residual } = *self;
        [population, population * predicted, weight * residual, weight].map(|sum| row_weight * sum)
    }
}

/// How a variance is made of the rows' spread.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Variance {
    /// With corrections for few rows and clusters.
    Corrected,
    /// With a correction only for few clusters, as textbooks have it.
    Textbook,
    /// With none, for an estimator that has a convention of its own.
    Sandwich,
}

/// How sums become estimates.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pooling {
    /// Whether each term's α is scaled to the size of its population.
    pub is_normalised: bool,
    /// Whether each term is meant to rest on rows of its own, such as those that got one treatment.
    pub has_arms: bool,
    pub variance: Variance,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Cluster {
    sums: DVector<f64>,
    /// For each term, the sum of the rows' sizes of α in its difference from the first.
    net_masses: DVector<f64>,
    stratum: Option<Stratum>,
}

impl Cluster {
    fn new(terms: usize) -> Self {
        Self { sums: DVector::zeros(SUMS_A_TERM * terms), net_masses: DVector::zeros(terms), stratum: None }
    }

    fn add(&mut self, more: &Self) {
        self.sums += &more.sums;
        self.net_masses += &more.net_masses;
        self.stratum = more.stratum;
    }

    fn mass(&self, term: usize) -> f64 {
        self.sums[SUMS_A_TERM * term + WEIGHT]
    }

    /// Makes this the cluster of one row.
    fn set(&mut self, row_weight: f64, influences: &[Influence]) {
        for (term, influence) in influences.iter().enumerate() {
            self.sums.as_mut_slice()[SUMS_A_TERM * term..][..SUMS_A_TERM]
                .copy_from_slice(&influence.sums(row_weight));
            let first = if term > 0 { self.mass(0) } else { 0.0 };
            self.net_masses[term] = (self.mass(term) - first).abs();
        }
    }

    fn add_masses_to(&self, masses: &mut [TermMasses]) {
        for (term, masses) in masses.iter_mut().enumerate() {
            masses.add(self.mass(term), self.net_masses[term]);
        }
    }
}

/// The clusters that can get no more rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Closed {
    count: usize,
    /// The sum of the outer products of their sums.
    products: DMatrix<f64>,
    masses: Vec<TermMasses>,
    strata: Strata,
}

impl Closed {
    fn add(&mut self, cluster: &Cluster) {
        self.count += 1;
        self.products.ger(Strata::factor(cluster.stratum), &cluster.sums, &cluster.sums, 1.0);
        self.strata.add(cluster.stratum, cluster.sums.as_view(), 1.0);
        cluster.add_masses_to(&mut self.masses);
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// The rows that have an outcome.
    rows: usize,
    sums: DVector<f64>,
    /// What is added to the terms' covariance for the bias that smoothing may leave.
    allowance: DMatrix<f64>,
    /// Whether any row has a weight in two terms.
    shares_rows: bool,
    /// Those of single rows, in which events happen.
    row_masses: Vec<TermMasses>,
    /// The clusters that may get more rows.
    open: BTreeMap<Key, Cluster>,
    closed: Closed,
    crossed: Crossed,
    /// The row that is being added, kept so that no row allocates.
    latest: Cluster,
}

/// The terms, and what turns a cluster's sums into its influence on each.
struct Solution {
    values: DVector<f64>,
    slopes: DMatrix<f64>,
}

impl Totals {
    pub(crate) fn new(terms: usize) -> Self {
        let sums = SUMS_A_TERM * terms;
        let masses = vec![TermMasses::default(); terms];
        Self {
            rows: 0,
            sums: DVector::zeros(sums),
            allowance: DMatrix::zeros(terms, terms),
            shares_rows: false,
            row_masses: masses.clone(),
            open: BTreeMap::new(),
            closed: Closed {
                count: 0,
                products: DMatrix::zeros(sums, sums),
                masses,
                strata: Strata::default(),
            },
            crossed: Crossed::default(),
            latest: Cluster::new(terms),
        }
    }

    pub(crate) fn terms(&self) -> usize {
        self.row_masses.len()
    }

    /// Puts the rows that follow into a stratum.
    pub(crate) fn enter(&mut self, stratum: Option<Stratum>) {
        self.latest.stratum = stratum;
    }

    pub(crate) fn is_stratified(&self) -> bool {
        self.closed.strata.count() > 0
    }

    /// Adds a row, which has an influence on every term.
    pub(crate) fn add(&mut self, weight: f64, cluster: Option<Key>, is_seen: bool, influences: &[Influence]) {
        let terms = self.terms();
        self.latest.set(weight, influences);
        self.rows += usize::from(is_seen);
        self.sums += &self.latest.sums;
        self.shares_rows |= (0..terms).filter(|&term| self.latest.mass(term) != 0.0).count() > 1;
        self.latest.add_masses_to(&mut self.row_masses);
        match cluster {
            Some(key) => self.open.entry(key).or_insert_with(|| Cluster::new(terms)).add(&self.latest),
            None => self.closed.add(&self.latest),
        }
    }

    /// Puts the row that was just added into a cluster of a second kind too, if it has both.
    pub(crate) fn cross(&mut self, cluster: Option<Key>, second: Option<Key>) {
        if let (Some(first), Some(second)) = (cluster, second) {
            self.crossed.add([first, second], &self.latest.sums);
        }
    }

    /// Each term has a vector. The product of two is added to their covariance.
    pub(crate) fn allow_for(&mut self, biases: &[&[f64]]) {
        let product =
            |one: usize, other: usize| biases[one].iter().zip(biases[other]).map(|(a, b)| a * b).sum();
        self.allowance += DMatrix::<f64>::from_fn(biases.len(), biases.len(), product);
    }

    /// Adds the totals of another part. Open clusters may be in both.
    pub(crate) fn merge(&mut self, other: &Self) {
        let terms = self.terms();
        self.rows += other.rows;
        self.sums += &other.sums;
        self.allowance += &other.allowance;
        self.shares_rows |= other.shares_rows;
        for (&key, more) in &other.open {
            self.open.entry(key).or_insert_with(|| Cluster::new(terms)).add(more);
        }
        self.crossed.merge(&other.crossed);
        self.closed.count += other.closed.count;
        self.closed.products += &other.closed.products;
        self.closed.strata.merge(&other.closed.strata);
        for term in 0..terms {
            self.closed.masses[term].merge(&other.closed.masses[term]);
            self.row_masses[term].merge(&other.row_masses[term]);
        }
    }

    /// Frees the memory of the clusters so far, none of which may have a row in a later part.
    pub(crate) fn close_clusters(&mut self) {
        std::mem::take(&mut self.open).values().for_each(|cluster| self.closed.add(cluster));
    }

    /// The rows that have an outcome.
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Of two kinds, the fewer.
    pub(crate) fn clusters(&self) -> usize {
        (self.closed.count + self.open.len()).min(self.crossed.count().unwrap_or(usize::MAX))
    }

    /// Whether some rows share a cluster.
    pub(crate) fn has_shared_clusters(&self) -> bool {
        self.clusters() < self.rows
    }

    /// Whether no row has a weight in two terms.
    pub(crate) fn are_apart(&self) -> bool {
        !self.shares_rows
    }

    /// Of the closed clusters.
    pub(crate) fn masses(&self, term: usize) -> &TermMasses {
        &self.closed.masses[term]
    }

    pub(crate) fn row_masses(&self, term: usize) -> &TermMasses {
        &self.row_masses[term]
    }

    fn sum(&self, term: usize, sum: usize) -> f64 {
        self.sums[SUMS_A_TERM * term + sum]
    }

    /// The size of a term's population, kept above zero so that it can be divided by.
    pub(crate) fn population(&self, term: usize) -> f64 {
        self.sum(term, POPULATION).max(f64::MIN_POSITIVE)
    }

    pub(crate) fn has_a_population(&self, term: usize) -> bool {
        self.sum(term, POPULATION) > 0.0
    }

    /// Near one, if the rows that have a weight in a term stand for all its units.
    pub(crate) fn mean_weight(&self, term: usize) -> f64 {
        self.sum(term, WEIGHT) / self.population(term)
    }

    /// The allowance for bias in the last term less the first, or in a lone one.
    pub(crate) fn net_allowance(&self) -> f64 {
        let last = self.terms() - 1;
        let first = if last > 0 { self.allowance[(0, 0)] - 2.0 * self.allowance[(0, last)] } else { 0.0 };
        self.allowance[(last, last)] + first
    }

    /// What a term's α is multiplied by.
    pub(crate) fn normaliser(&self, term: usize, pooling: Pooling) -> f64 {
        let weights = self.sum(term, WEIGHT);
        if pooling.is_normalised && weights > 0.0 { self.population(term) / weights } else { 1.0 }
    }

    fn solve(&self, pooling: Pooling) -> Solution {
        let mut values = DVector::zeros(self.terms());
        let mut slopes = DMatrix::zeros(self.terms(), self.sums.len());
        for term in 0..self.terms() {
            let population = self.population(term);
            let normaliser = self.normaliser(term, pooling);
            let predicted = self.sum(term, PREDICTED) / population;
            let correction = normaliser * self.sum(term, CORRECTION) / population;
            values[term] = predicted + correction;

            let masses = &self.masses(term).own;
            let of_sums = if pooling.is_normalised && masses.count > 0 {
                let factor = if self.is_stratified() { normaliser } else { normaliser * masses.inflation() };
                [-predicted, 1.0, factor, -factor * correction]
            } else {
                [-values[term], 1.0, 1.0, 0.0]
            };
            for (sum, slope) in of_sums.into_iter().enumerate() {
                slopes[(term, SUMS_A_TERM * term + sum)] = slope / population;
            }
        }
        Solution { values, slopes }
    }

    /// What gives a row's part in the error of a weighted sum of the terms. Those parts sum to zero.
    pub(crate) fn influence_on(
        &self,
        shares: &[f64],
        pooling: Pooling,
    ) -> impl Fn(f64, &[Influence]) -> f64 + use<> {
        let slopes = self.solve(pooling).slopes.transpose() * DVector::from_column_slice(shares);
        move |weight, influences| {
            let sums = influences.iter().flat_map(|influence| influence.sums(weight));
            sums.zip(&slopes).map(|(sum, slope)| sum * slope).sum()
        }
    }

    /// The fewest degrees of freedom that any term's difference from the first has, or a lone term itself.
    fn freedom(&self, pooling: Pooling) -> f64 {
        let of_term = |term: usize| {
            let TermMasses { own, net } = self.masses(term);
            match term {
                _ if net.count == 0 || pooling.variance == Variance::Sandwich => f64::INFINITY,
                1.. if pooling.has_arms && self.are_apart() => self.masses(0).own.freedom_beside(own),
                _ => net.freedom().max(LEAST_FREEDOM),
            }
        };
        let compared = usize::from(self.terms() > 1)..self.terms();
        compared.map(of_term).fold(self.free_clusters(), f64::min)
    }

    fn free_clusters(&self) -> f64 {
        (self.clusters() as f64 - self.closed.strata.count().max(1) as f64).max(1.0)
    }

    /// Every cluster must be closed.
    pub(crate) fn estimates(&self, pooling: Pooling) -> Estimates {
        let Solution { values, slopes } = self.solve(pooling);
        let freedom = self.freedom(pooling);
        let has_weights = self.masses(self.terms() - 1).net.count > 0;
        let factor = match pooling.variance {
            _ if self.is_stratified() => 1.0,
            Variance::Sandwich => 1.0,
            Variance::Textbook if !self.has_shared_clusters() => 1.0,
            // Its residuals are inflated already.
            Variance::Corrected if pooling.is_normalised && has_weights => 1.0,
            _ if self.has_shared_clusters() => 1.0 + 1.0 / freedom,
            _ => 1.0 + 1.0 / self.free_clusters(),
        };
        let crossed = self.crossed.covariance(&slopes, pooling.variance == Variance::Sandwich);
        let mut products = self.closed.products.clone();
        self.closed.strata.centre(&mut products);
        let covariance = factor * (&slopes * products * slopes.transpose() + crossed) + &self.allowance;
        Estimates { values, covariance, freedom }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::checks::assert_near;

    const POOLING: Pooling = Pooling { is_normalised: false, has_arms: false, variance: Variance::Sandwich };

    fn weight(row: usize) -> f64 {
        1.0 + (row % 3) as f64
    }

    /// Three outcomes of a row, of which the last is only of the even rows.
    fn influences(row: usize) -> [Influence; 3] {
        let values = [(row as f64).sin(), (row as f64).sin() + (row % 7) as f64, (3.0 * row as f64).cos()];
        std::array::from_fn(|term| {
            let population = f64::from(term < 2 || row.is_multiple_of(2));
            Influence { population, predicted: 0.0, weight: population, residual: values[term] }
        })
    }

    fn totals(rows: std::ops::Range<usize>) -> Totals {
        let mut totals = Totals::new(3);
        rows.for_each(|row| totals.add(weight(row), Some(Key(row as u64 % 11)), true, &influences(row)));
        totals
    }

    #[test]
    fn terms_with_populations_of_their_own_get_the_cluster_sandwich_over_parts() {
        let mut all = totals(0..25);
        all.merge(&totals(25..90));
        all.close_clusters();
        let found = all.estimates(POOLING);

        let sum = |rows: &mut dyn Iterator<Item = usize>, term: usize, of: &dyn Fn(f64) -> f64| -> f64 {
            rows.map(|row| {
                weight(row) * influences(row)[term].population * of(influences(row)[term].residual)
            })
            .sum()
        };
        let size = |term: usize| sum(&mut (0..90), term, &|_| 1.0);
        let mean = |term: usize| sum(&mut (0..90), term, &|value| value) / size(term);
        let of_cluster = |cluster: usize, term: usize| {
            sum(&mut (cluster..90).step_by(11), term, &|value| value - mean(term)) / size(term)
        };
        for (one, other) in [(0, 0), (0, 1), (1, 2), (2, 2)] {
            let expected: f64 =
                (0..11).map(|cluster| of_cluster(cluster, one) * of_cluster(cluster, other)).sum();
            assert_near!(found.values[other], mean(other), 1e-12);
            assert_near!(found.covariance[(one, other)], expected, 1e-12);
        }
        assert_eq!(found.freedom, 10.0);
    }
}
