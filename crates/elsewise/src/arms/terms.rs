//! From some books to each arm's mean of each column in each, with the covariance of them all.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::book::{Book, Layout};
use super::ledger::Ledger;
use crate::data::Stratum;
use crate::distribution::OutcomeScale;
use crate::inference::{Masses, Strata};
use crate::numeric::Key;

/// So many clusters' influences are multiplied at once.
const CLUSTERS_AT_ONCE: usize = 256;

/// The mean of one arm in one column of one book.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Term {
    /// Standardised.
    pub value: f64,
    /// Of its clusters.
    pub masses: Masses,
    /// The sum of its units' weights.
    pub weight: f64,
}

/// The terms of one book, and what turns a cluster's sums into its influence on each.
struct Solution {
    terms: Vec<Term>,
    slopes: DMatrix<f64>,
}

impl Solution {
    fn of(book: &Book, layout: Layout) -> Self {
        let has_strata = book.strata.count() > 0 || book.clusters.values().any(|one| one.stratum.is_some());
        let mut terms = Vec::new();
        let mut slopes = DMatrix::zeros(layout.columns * layout.arms, layout.width());
        for (column, arm) in
            (0..layout.columns).flat_map(|column| (0..layout.arms).map(move |arm| (column, arm)))
        {
            let of_population = layout.population(column);
            let [of_predictions, of_corrections, of_weights] = layout.of_arm(column, arm);
            let mut masses = book.seen[column][arm].lone_masses;
            book.clusters.values().for_each(|cluster| masses.add(cluster.sums[of_weights]));
            let inverse = |sum: f64| if sum > 0.0 { sum.recip() } else { 0.0 };
            let weight = book.sums[of_weights];
            let per_unit = inverse(book.sums[of_population]);
            let predicted = per_unit * book.sums[of_predictions];
            let correction = inverse(weight) * book.sums[of_corrections];
            // Strata bring their own correction for few clusters.
            let inflation = if has_strata || masses.count == 0 { 1.0 } else { masses.inflation() };
            let per_weight = inflation * inverse(weight);
            let term = terms.len();
            slopes[(term, of_population)] = -predicted * per_unit;
            slopes[(term, of_predictions)] = per_unit;
            slopes[(term, of_corrections)] = per_weight;
            slopes[(term, of_weights)] = -correction * per_weight;
            terms.push(Term { value: predicted + correction, masses, weight });
        }
        Self { terms, slopes }
    }
}

pub(crate) struct Terms<'a> {
    pub scales: &'a [OutcomeScale],
    pub books: Vec<&'a Book>,
    layout: Layout,
    /// By book, then column, then arm.
    terms: Vec<Term>,
    pub covariance: DMatrix<f64>,
    /// For each book, its clusters less its strata.
    pub free_clusters: Vec<f64>,
}

impl Ledger {
    /// Those of all units.
    pub(crate) fn terms(&self) -> Terms<'_> {
        Terms::new(self, vec![&self.all])
    }
}

impl<'a> Terms<'a> {
    /// The books share no row.
    pub(super) fn new(ledger: &'a Ledger, books: Vec<&'a Book>) -> Self {
        let layout = ledger.layout;
        let each = layout.columns * layout.arms;
        let count = each * books.len();
        let mut terms = Vec::new();
        let mut covariance = DMatrix::zeros(count, count);
        let mut clusters = BTreeMap::<Key, (Option<Stratum>, DVector<f64>)>::new();
        let mut strata = Strata::default();
        for (book, start) in books.iter().zip((0..).step_by(each)) {
            let Solution { terms: own, slopes } = Solution::of(book, layout);
            terms.extend(own);
            let of_lone_units =
                &slopes * &book.products * slopes.transpose() + book.crossed.covariance(&slopes, false);
            covariance.view_mut((start, start), (each, each)).copy_from(&of_lone_units);
            for (&key, cluster) in &book.clusters {
                let (_, influence) =
                    clusters.entry(key).or_insert_with(|| (cluster.stratum, DVector::zeros(count)));
                influence.rows_mut(start, each).gemv(1.0, &slopes, &cluster.sums, 0.0);
            }
            for (stratum, total) in book.strata.iter() {
                let mut influence = DVector::zeros(count);
                influence.rows_mut(start, each).gemv(1.0, &slopes, total, 0.0);
                strata.add(Some(stratum), influence.as_view(), 1.0);
            }
        }
        for some in Vec::from_iter(clusters.values()).chunks(CLUSTERS_AT_ONCE) {
            let scaled = |(stratum, influence): &&(Option<Stratum>, DVector<f64>)| {
                influence * Strata::factor(*stratum).sqrt()
            };
            let influences = DMatrix::from_columns(&Vec::from_iter(some.iter().map(scaled)));
            covariance.gemm(1.0, &influences, &influences.transpose(), 1.0);
            some.iter().for_each(|(stratum, influence)| strata.add(*stratum, influence.as_view(), 1.0));
        }
        strata.centre(&mut covariance);
        let free_clusters = books.iter().map(|book| free_clusters(book)).collect();
        Self { scales: &ledger.scales, books, layout, terms, covariance, free_clusters }
    }

    pub(crate) fn len(&self) -> usize {
        self.terms.len()
    }

    pub(crate) fn place(&self, book: usize, column: usize, arm: usize) -> usize {
        (book * self.layout.columns + column) * self.layout.arms + arm
    }

    pub(crate) fn at(&self, place: usize) -> Term {
        self.terms[place]
    }
}

fn free_clusters(book: &Book) -> f64 {
    let of_clusters = book.clusters.values().filter_map(|cluster| cluster.stratum);
    let mut strata =
        Vec::from_iter(of_clusters.chain(book.strata.iter().map(|(stratum, _)| stratum)).map(|one| one.key));
    strata.sort_unstable();
    strata.dedup();
    let free = book.lone_units + book.clusters.len() as f64 - strata.len().max(1) as f64;
    book.crossed.count().map_or(free, |second| free.min(second as f64 - 1.0)).max(1.0)
}
