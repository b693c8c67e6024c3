//! Sums of scores over the parts of a table. Weights and clusters are written here alone.

use std::collections::BTreeMap;

use nalgebra::{Matrix2, SMatrix, SVector, Vector2};
use serde::{Deserialize, Serialize};

use super::interval::{Events, Means};
use super::overlap::Overlap;
use super::scores::{Reading, Variance};
use super::{AverageEffect, Method, Row, Score, Scores};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::{Key, rounded};

/// A correction must rest on this many rows or clusters, whose weights stand for about all the units.
const FEWEST_CORRECTING: usize = 3;
const PLAUSIBLE_MEAN_WEIGHT: std::ops::Range<f64> = 1.0 / 3.0..3.0;
/// Among this many rows, one that holds over half of an average's variance is worth a warning.
const FEWEST_FOR_AN_OUTLIER: usize = 50;

/// Weighted sums of the population and, for each of two means, of the prediction, α·residual and α. They stay
/// apart until the end, when the weights can be normalised. A lone mean is the second.
type Terms = SVector<f64, 7>;

fn terms(row: &Row, ends: &[Score]) -> Terms {
    let mut terms = Terms::zeros();
    terms[0] = ends[0].population;
    for (end, start) in ends.iter().rev().zip([4, 1]) {
        terms.as_mut_slice()[start..start + 3].copy_from_slice(&[
            end.population * end.predicted,
            end.weight * end.residual,
            end.weight,
        ]);
    }
    row.weight * terms
}

/// Powers of the weights that clusters have in an estimate. They tell how many clusters it really rests on.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Masses {
    count: usize,
    powers: [f64; 4],
}

impl Masses {
    fn add(&mut self, mass: f64) {
        self.count += usize::from(mass != 0.0);
        self.powers.iter_mut().zip(1..).for_each(|(sum, power)| *sum += mass.abs().powi(power));
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.powers.iter_mut().zip(other.powers).for_each(|(sum, more)| *sum += more);
    }

    /// The variance of the weighted mean of values whose own is one. Its inverse is Kish's effective number.
    fn variance(&self) -> f64 {
        self.powers[1] / self.powers[0].powi(2)
    }

    /// Satterthwaite's degrees of freedom of that variance's estimate, less one for the mean.
    fn freedom(&self) -> f64 {
        self.powers[1].powi(2) / self.powers[3] - 1.0
    }

    /// What residuals about their weighted mean have lost of their spread.
    fn inflation(&self) -> f64 {
        let [sum, squares, cubes, _] = self.powers;
        (1.0 - 2.0 * cubes / (squares * sum) + self.variance()).max(0.1).sqrt().recip()
    }
}

fn add_masses(masses: &mut [Masses; 3], terms: &Terms, net_mass: f64) {
    masses.iter_mut().zip([terms[3], terms[6], net_mass]).for_each(|(masses, mass)| masses.add(mass));
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Cluster {
    terms: Terms,
    /// The sum of its rows' sizes of α in the difference of the means.
    net_mass: f64,
}

impl Cluster {
    fn add(&mut self, more: &Self) {
        self.terms += more.terms;
        self.net_mass += more.net_mass;
    }
}

/// The scores of one mean, or of two that are compared.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    ends: usize,
    /// The rows that have an outcome.
    rows: usize,
    terms: Terms,
    modelled: Vector2<f64>,
    allowance: Matrix2<f64>,
    is_uncorrected: bool,
    /// Whether any row has a weight in both means.
    shares_rows: bool,
    overlap: Overlap,
    events: Events,
    /// The row with the largest part in the difference: the size of that part, its number and its outcome.
    largest: (f64, usize, f64),
    /// The clusters that may get more rows.
    open: BTreeMap<Key, Cluster>,
    /// The others: their number, the sum of their terms' outer products, and their masses in each mean and in both.
    clusters: usize,
    products: SMatrix<f64, 7, 7>,
    masses: [Masses; 3],
    /// Those of single rows, in which events happen.
    row_masses: [Masses; 3],
    /// For each mean, whether a row with a weight in it has an outcome above the lowest that is possible.
    has_events: [bool; 2],
    notes: Notes,
}

/// The means, and for each what turns a row's terms into its influence.
struct Solution {
    means: Vector2<f64>,
    influence: SMatrix<f64, 2, 7>,
}

impl Totals {
    /// Of a whole table.
    pub(super) fn of(rows: &[&Row], ends: &[Scores], reading: &Reading) -> Self {
        let mut totals = Self::open(rows, ends, reading);
        totals.close_clusters();
        totals
    }

    /// Of a part, whose clusters may go on in others.
    pub(super) fn open(rows: &[&Row], ends: &[Scores], reading: &Reading) -> Self {
        let mut totals = Self::default();
        totals.add(rows, ends, reading);
        totals
    }

    /// Adds a part of the table, with the scores of one mean or of two.
    pub(super) fn add(&mut self, rows: &[&Row], ends: &[Scores], reading: &Reading) {
        self.ends = ends.len();
        self.is_uncorrected |= ends.iter().any(|end| end.is_uncorrected);
        ends.iter().for_each(|end| self.notes.merge(&end.notes));
        for ((one, i), (other, j)) in ends
            .iter()
            .zip(2 - self.ends..)
            .flat_map(|one| ends.iter().zip(2 - self.ends..).map(move |other| (one, other)))
        {
            self.allowance[(i, j)] +=
                one.allowance.iter().zip(&other.allowance).map(|(a, b)| a * b).sum::<f64>();
        }
        for (at, row) in rows.iter().enumerate() {
            let scores = &[ends[0].rows[at], ends[ends.len() - 1].rows[at]][..ends.len()];
            let terms = terms(row, scores);
            let (net_mass, part) = ((terms[6] - terms[3]).abs(), (terms[5] - terms[2]).abs());
            self.rows += usize::from(row.outcome.is_some());
            self.terms += terms;
            scores
                .iter()
                .zip(2 - self.ends..)
                .for_each(|(score, end)| self.modelled[end] += terms[0] * score.modelled);
            self.shares_rows |= terms[3] != 0.0 && terms[6] != 0.0;
            self.overlap.add(row, scores, reading);
            add_masses(&mut self.row_masses, &terms, net_mass);
            let lowest = reading.scale.lowest.map(|lowest| reading.scale.latent(lowest));
            for (has_events, weight) in self.has_events.iter_mut().zip([terms[3], terms[6]]) {
                *has_events |= weight != 0.0 && row.outcome > lowest;
            }
            if let Some(outcome) = row.outcome.filter(|_| net_mass != 0.0) {
                self.events.add(outcome, &reading.scale);
                if part > self.largest.0 {
                    self.largest = (part, row.number, outcome);
                }
            }
            match row.cluster.map(|cluster| self.open.entry(cluster).or_default()) {
                Some(cluster) => cluster.add(&Cluster { terms, net_mass }),
                None => self.close(&Cluster { terms, net_mass }),
            }
        }
    }

    /// Adds the totals of a later part, whose rows are numbered from `rows_before` on. Open clusters may be in both.
    pub(super) fn merge(&mut self, later: Self, rows_before: usize) {
        self.ends = self.ends.max(later.ends);
        self.rows += later.rows;
        self.terms += later.terms;
        self.modelled += later.modelled;
        self.allowance += later.allowance;
        self.is_uncorrected |= later.is_uncorrected;
        self.shares_rows |= later.shares_rows;
        self.overlap.merge(&later.overlap);
        self.events.merge(&later.events);
        if later.largest.0 > self.largest.0 {
            self.largest = (later.largest.0, rows_before + later.largest.1, later.largest.2);
        }
        later.open.iter().for_each(|(&key, more)| self.open.entry(key).or_default().add(more));
        self.clusters += later.clusters;
        self.products += later.products;
        self.masses.iter_mut().zip(later.masses).for_each(|(masses, more)| masses.merge(more));
        self.row_masses.iter_mut().zip(later.row_masses).for_each(|(masses, more)| masses.merge(more));
        self.has_events.iter_mut().zip(later.has_events).for_each(|(has, more)| *has |= more);
        self.notes.merge(&later.notes);
    }

    /// Whether some rows share a cluster.
    pub(super) fn has_shared_clusters(&self) -> bool {
        self.clusters + self.open.len() < self.rows
    }

    fn close(&mut self, Cluster { terms, net_mass }: &Cluster) {
        self.clusters += 1;
        self.products += terms * terms.transpose();
        add_masses(&mut self.masses, terms, *net_mass);
    }

    /// Frees the memory of the clusters so far, none of which may have a row in a later part.
    pub(super) fn close_clusters(&mut self) {
        std::mem::take(&mut self.open).values().for_each(|cluster| self.close(cluster));
    }

    /// Whether any row had an outcome.
    pub(super) fn has_rows(&self) -> bool {
        self.rows > 0
    }

    fn population(&self) -> f64 {
        self.terms[0].max(f64::MIN_POSITIVE)
    }

    /// What a mean's weights are multiplied by.
    pub(super) fn normaliser(&self, end: usize, reading: &Reading) -> f64 {
        let weights = self.terms[3 + 3 * end];
        if reading.normalised && weights > 0.0 { self.population() / weights } else { 1.0 }
    }

    fn solve(&self, reading: &Reading) -> Solution {
        let mut solution = Solution { means: Vector2::zeros(), influence: SMatrix::zeros() };
        for end in 2 - self.ends..2 {
            let (start, population, normaliser) =
                (1 + 3 * end, self.population(), self.normaliser(end, reading));
            let (predicted, correction) =
                (self.terms[start] / population, normaliser * self.terms[start + 1] / population);
            let (centre, of_residual, of_weight) = if reading.normalised && self.masses[end].count > 0 {
                let factor = normaliser * self.masses[end].inflation();
                (predicted, factor, -factor * correction)
            } else {
                (predicted + correction, 1.0, 0.0)
            };
            solution.means[end] = predicted + correction;
            for (term, factor) in
                [(0, -centre), (start, 1.0), (start + 1, of_residual), (start + 2, of_weight)]
            {
                solution.influence[(end, term)] = factor / population;
            }
        }
        solution
    }

    /// Each row's part in the error of the second mean less the first. They sum to zero.
    pub(super) fn influences(&self, rows: &[&Row], ends: &[Scores; 2], reading: &Reading) -> Vec<f64> {
        let Solution { influence, .. } = self.solve(reading);
        let of_difference = (influence.row(1) - influence.row(0)).transpose();
        rows.iter()
            .enumerate()
            .map(|(at, row)| of_difference.dot(&terms(row, &[ends[0].rows[at], ends[1].rows[at]])))
            .collect()
    }

    fn method(&self, reading: &Reading) -> Method {
        let is_corrected = |end: usize| {
            self.masses[end].count >= FEWEST_CORRECTING
                && PLAUSIBLE_MEAN_WEIGHT.contains(&(self.terms[3 + 3 * end] / self.population()))
        };
        // Where no row has a part in a difference, either the means are the same one, or only a prior parts them.
        let rests_on_enough = match self.masses[2] {
            _ if reading.has_arms => true,
            net if net.powers[0] < 1e-6 * self.population() => {
                self.allowance.trace() - 2.0 * self.allowance[(0, 1)] < 1e-12
            }
            net => net.freedom() >= 1.5,
        };
        if !self.overlap.will_do(reading) && self.terms[0] > 0.0 {
            Method::NoOverlap
        } else if !self.is_uncorrected && rests_on_enough && (2 - self.ends..2).all(is_corrected) {
            reading.method
        } else {
            Method::ModelOnly
        }
    }

    fn means(&self, reading: &Reading) -> Means {
        let (Solution { means, influence }, [first, second, net]) = (self.solve(reading), &self.masses);
        let clusters = (self.clusters as f64 - 1.0).max(1.0);
        let are_apart = !self.shares_rows && reading.has_arms;
        let freedom = match reading.variance {
            _ if net.count == 0 => clusters,
            Variance::FirstRelease => clusters,
            // Welch's, for outcomes that vary alike under both treatments.
            _ if are_apart && self.ends == 2 => {
                let share = |masses: &Masses| masses.variance().powi(2) / masses.freedom().max(2.0);
                (first.variance() + second.variance()).powi(2) / (share(first) + share(second))
            }
            _ => net.freedom().max(2.0),
        };
        let factor = match reading.variance {
            Variance::Plain if self.clusters >= self.rows => 1.0,
            Variance::Corrected if reading.normalised && net.count > 0 => 1.0,
            _ if self.clusters < self.rows => 1.0 + 1.0 / freedom.min(clusters),
            _ => 1.0 + 1.0 / clusters,
        };
        let [first, second, net] = &self.row_masses;
        Means {
            values: means,
            covariance: factor * influence * self.products * influence.transpose() + self.allowance,
            freedom: freedom.min(clusters),
            is_pair: self.ends == 2,
            effective_rows: (are_apart || self.ends == 1)
                .then(|| [first, second].map(|masses| masses.variance().recip())),
            typical_weight: (net.powers[3] / net.powers[1].max(f64::MIN_POSITIVE)).sqrt() / self.population(),
        }
    }

    /// Every cluster must be closed.
    pub(super) fn finish(&self, reading: &Reading, group: Option<String>) -> AverageEffect {
        let (method, means) = (self.method(reading), self.means(reading));
        let modelled = Means { values: self.modelled / self.population(), ..means }.estimate(reading);
        let is_corrected = !matches!(method, Method::ModelOnly | Method::NoOverlap) && self.clusters > 1;
        let interval = match (means.interval(reading, &self.events).filter(|_| is_corrected), self.has_events)
        {
            (_, [false, _]) if reading.is_ratio => None,
            (Some((_, high)), [_, false]) if reading.is_ratio => Some((0.0, high)),
            (interval, _) => interval,
        };
        let mut warnings = Notes::from_iter(self.overlap.note(reading, method));
        warnings.merge(&self.notes);
        if method == Method::ModelOnly {
            let text = "this average comes from the model alone: too few units got these actions to correct it or to give it an interval";
            warnings.add(Note::new(NoteKind::Support, text));
        } else if is_corrected && interval.is_none() {
            let text = "this `ratio` has no interval, since a mean is not clearly above zero: ask for the difference";
            warnings.add(Note::new(NoteKind::Design, text));
        }
        warnings.extend(self.outlier(&means, reading).filter(|_| is_corrected));
        AverageEffect {
            group,
            units: self.rows,
            estimate: if interval.is_some() { means.estimate(reading) } else { modelled },
            standard_error: interval.map(|_| means.standard_error(reading)),
            interval,
            modelled,
            supported: self.overlap.supported(),
            method,
            among: reading.among,
            ratio: reading.is_ratio,
            horizon: reading.horizon,
            warnings,
        }
    }

    fn outlier(&self, means: &Means, reading: &Reading) -> Option<Note> {
        let ((part, number, outcome), scale) = (self.largest, reading.scale);
        let part = part / self.population();
        let text = format!(
            "row {number}, whose outcome is {}, moves the {} by {} on its own, and holds most of its uncertainty: check that row",
            rounded(scale.centre + scale.spread * outcome),
            if means.is_pair { "difference" } else { "average" },
            rounded(scale.spread * part),
        );
        let decides = part * part > 0.5 * means.variance() && self.masses[2].count >= FEWEST_FOR_AN_OUTLIER;
        (decides && !scale.is_binary()).then(|| Note::new(NoteKind::Outlier, text))
    }
}
