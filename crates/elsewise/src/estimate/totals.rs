//! Sums of scores over the parts of a table. Groups, weights, clusters and intervals are written here alone.

use std::collections::BTreeMap;

use nalgebra::{Matrix4, Vector4};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::scores::Reading;
use super::{AverageEffect, Method, Score, Scores};
use crate::error::{Result, refuse};
use crate::numeric::Key;
use crate::table::Column;

const MOST_GROUPS: usize = 10_000;
/// A correction must rest on this many rows, whose weights stand for about all the units.
const FEWEST_CORRECTING_ROWS: usize = 3;
const PLAUSIBLE_MEAN_WEIGHT: std::ops::Range<f64> = 1.0 / 3.0..3.0;

/// Weighted sums of one, the modelled value and the two corrections. They stay apart until the end, when the
/// corrections' weights can be normalised.
type Terms = Vector4<f64>;

/// The sums of one group.
#[derive(Debug, Clone, Default)]
struct Sums {
    rows: usize,
    supported: f64,
    terms: Terms,
    /// For each correction that the estimand has: the sum of its weights, and the number that are not zero.
    weights: [Option<(f64, usize)>; 2],
    /// The clusters that may get more rows.
    open: BTreeMap<Key, Terms>,
    /// The others: their number, and the sum of their terms' outer products.
    clusters: usize,
    products: Matrix4<f64>,
}

impl Sums {
    fn add(&mut self, score: &Score, cluster: Option<Key>) {
        let [one, other] = score.corrections.map(|one| one.map_or(0.0, |one| one.weight * one.residual));
        let terms = score.population_weight * Terms::new(1.0, score.modelled, one, other);
        self.rows += 1;
        self.supported += score.population_weight * f64::from(score.in_support);
        self.terms += terms;
        for (sums, correction) in self.weights.iter_mut().zip(score.corrections) {
            let Some(correction) = correction else { continue };
            let (sum, rows) = sums.get_or_insert_default();
            *sum += score.population_weight * correction.weight;
            *rows += usize::from(correction.weight != 0.0);
        }
        match cluster {
            Some(cluster) => *self.open.entry(cluster).or_default() += terms,
            None => self.close(terms),
        }
    }

    fn close(&mut self, cluster: Terms) {
        self.clusters += 1;
        self.products += cluster * cluster.transpose();
    }

    fn finish(&self, reading: Reading, group: Option<String>) -> AverageEffect {
        let (Reading { origin, spread, bounds: (lowest, highest), .. }, population) =
            (reading, self.terms[0]);
        let can_correct = self.weights.iter().flatten().all(|&(sum, rows)| {
            rows >= FEWEST_CORRECTING_ROWS && PLAUSIBLE_MEAN_WEIGHT.contains(&(sum / population))
        });
        let method = if can_correct { reading.method } else { Method::ModelOnly };
        let [one, other] = self.weights.map(|weights| match weights {
            _ if method == Method::ModelOnly => 0.0,
            Some((sum, _)) if reading.normalised => population / sum,
            _ => 1.0,
        });
        let mean = self.terms.dot(&Terms::new(0.0, 1.0, one, other)) / population;

        let (centred, clusters) = (Terms::new(-mean, 1.0, one, other), self.clusters as f64);
        let scatter = centred.dot(&(self.products * centred)).max(0.0);
        let error = spread * (scatter * clusters / (clusters - 1.0)).sqrt() / population;
        let law =
            StudentsT::new(0.0, 1.0, (clusters - 1.0).min(1e4)).ok().filter(|_| method != Method::ModelOnly);
        let (estimate, possible) = (origin + spread * mean, |value: f64| value.max(lowest).min(highest));
        let half_width = law.map(|law| law.inverse_cdf(0.975) * error);
        AverageEffect {
            group,
            units: self.rows,
            estimate: possible(estimate),
            standard_error: law.map(|_| error),
            interval: half_width.map(|half| (possible(estimate - half), possible(estimate + half))),
            modelled: possible(origin + spread * self.terms[1] / population),
            supported: self.supported / population,
            method,
        }
    }
}

/// The scores of one quantity, summed for all units and for each group.
#[derive(Debug, Clone, Default)]
pub(super) struct Totals {
    sums: BTreeMap<Option<String>, Sums>,
    reading: Option<Reading>,
}

impl Totals {
    /// Adds a part of the table. `clusters` and `groups`, if there are any, have an entry for each of its rows.
    pub(super) fn add(
        &mut self,
        scores: &Scores,
        clusters: &[Option<Key>],
        groups: Option<&Column>,
    ) -> Result<()> {
        let units = scores.rows.len();
        if let Some(groups) = groups.filter(|groups| groups.rows() != units) {
            refuse!("the grouping column has {} rows, but there are {units} units", groups.rows());
        }
        self.reading = Some(scores.reading);
        for (row, score) in
            scores.rows.iter().enumerate().filter_map(|(row, score)| Some((row, score.as_ref()?)))
        {
            let group = groups.map(|groups| groups.text(row).unwrap_or_default().into_owned());
            for key in [None].into_iter().chain(group.map(Some)) {
                self.sums.entry(key).or_default().add(score, clusters.get(row).copied().flatten());
            }
            if self.sums.len() > MOST_GROUPS {
                refuse!("the grouping column passes the limit of {MOST_GROUPS} values: choose a coarser one");
            }
        }
        Ok(())
    }

    /// Frees the memory of the clusters so far, none of which may have a row in a later part.
    pub(super) fn close_clusters(&mut self) {
        for sums in self.sums.values_mut() {
            std::mem::take(&mut sums.open).into_values().for_each(|cluster| sums.close(cluster));
        }
    }

    /// The estimate for all units, and then for each group in order. Empty if no row had a score.
    pub(super) fn finish(mut self) -> Vec<AverageEffect> {
        self.close_clusters();
        let Some(reading) = self.reading else { return Vec::new() };
        let mut averages: Vec<_> =
            self.sums.into_iter().map(|(group, sums)| sums.finish(reading, group)).collect();
        let number = |average: &AverageEffect| {
            average.group.as_ref().map_or(f64::NEG_INFINITY, |group| group.parse().unwrap_or(f64::INFINITY))
        };
        averages.sort_by(|a, b| number(a).total_cmp(&number(b)));
        averages
    }
}
