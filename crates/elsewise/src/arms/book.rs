//! The sums of one population's scores: of all units, or of one group.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::scores::{ColumnScores, Member, RowScore};
use crate::average::Largest;
use crate::data::Stratum;
use crate::distribution::OutcomeScale;
use crate::inference::{Crossed, Events, Masses, Strata};
use crate::numeric::Key;

/// Where each sum lies among a member's. A column has its population, and then three sums for each arm.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Layout {
    pub columns: usize,
    pub arms: usize,
}

impl Layout {
    pub(super) fn width(self) -> usize {
        self.population(self.columns)
    }

    pub(super) fn population(self, column: usize) -> usize {
        column * (1 + 3 * self.arms)
    }

    /// Of the predictions, the corrections and the weights.
    pub(super) fn of_arm(self, column: usize, arm: usize) -> [usize; 3] {
        [1, 2, 3].map(|sum| self.population(column) + 3 * arm + sum)
    }

    /// The weighted sums of one unit of each of some members, a column each.
    pub(super) fn sums(self, members: &[Member], first: usize, columns: &[ColumnScores]) -> DMatrix<f64> {
        let mut all = DMatrix::zeros(self.width(), members.len());
        for ((sums, member), at) in all.as_mut_slice().chunks_mut(self.width()).zip(members).zip(first..) {
            for (column, scores) in columns.iter().enumerate() {
                let RowScore { population, weight, correction, .. } = scores.rows[at];
                let counted = member.weight * population;
                sums[self.population(column)] = counted;
                for (arm, predicted) in scores.predicted(at).iter().enumerate() {
                    sums[self.of_arm(column, arm)[0]] = counted * predicted;
                }
                let [_, of_corrections, of_weights] = self.of_arm(column, member.arm);
                sums[of_corrections] = member.weight * correction;
                sums[of_weights] = member.weight * weight;
            }
        }
        all
    }
}

/// What the checks and the intervals read of one arm in one column.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// The units that have an outcome, and those that lost it.
    pub units: f64,
    pub lost: f64,
    /// Those whose outcome is above the lowest that is possible.
    pub events: f64,
    /// Of all its units, and of those that have no cluster.
    pub masses: Masses,
    pub lone_masses: Masses,
    pub largest: Largest,
    /// The outcome of that row, and the sum of all outcomes.
    pub of_the_largest: f64,
    pub total: f64,
    /// The least outcome and the greatest.
    pub extremes: Option<(f64, f64)>,
}

impl Seen {
    fn add(&mut self, member: &Member, score: RowScore, lowest: f64) {
        let Member { count, number, .. } = *member;
        let outcome = score.outcome;
        if outcome.is_nan() {
            self.lost += count;
            return;
        }
        self.units += count;
        self.events += count * f64::from(outcome > lowest);
        self.masses.add_times(member.weight * score.weight, count);
        if member.cluster.is_none() {
            self.lone_masses.add_times(member.weight * score.weight, count);
        }
        self.total += count * outcome;
        self.meet(
            Largest { part: (member.weight * score.correction).abs(), number },
            outcome,
            (outcome, outcome),
        );
    }

    fn meet(&mut self, largest: Largest, its_outcome: f64, (least, greatest): (f64, f64)) {
        if largest.part > self.largest.part {
            self.largest = largest;
            self.of_the_largest = its_outcome;
        }
        let (low, high) = self.extremes.unwrap_or((least, greatest));
        self.extremes = Some((low.min(least), high.max(greatest)));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.units += other.units;
        self.lost += other.lost;
        self.events += other.events;
        self.masses.merge(&other.masses);
        self.lone_masses.merge(&other.lone_masses);
        self.total += other.total;
        other
            .extremes
            .into_iter()
            .for_each(|extremes| self.meet(other.largest, other.of_the_largest, extremes));
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Cluster {
    pub stratum: Option<Stratum>,
    pub sums: DVector<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Book {
    pub(super) sums: DVector<f64>,
    /// How many units have no cluster, the products of their sums, and their strata.
    pub(super) lone_units: f64,
    pub(super) products: DMatrix<f64>,
    pub(super) strata: Strata,
    pub(super) clusters: BTreeMap<Key, Cluster>,
    pub(super) crossed: Crossed,
    /// For each column, one for each arm.
    pub seen: Vec<Vec<Seen>>,
    pub(super) events: Vec<Events>,
}

/// Some members that follow each other, with their sums.
pub(super) struct Page<'a> {
    pub members: &'a [Member],
    /// Where the first is among the scores.
    pub first: usize,
    pub scores: &'a [ColumnScores],
    pub sums: DMatrix<f64>,
}

impl Book {
    pub(super) fn new(layout: Layout) -> Self {
        let width = layout.width();
        Self {
            sums: DVector::zeros(width),
            lone_units: 0.0,
            products: DMatrix::zeros(width, width),
            strata: Strata::default(),
            clusters: BTreeMap::new(),
            crossed: Crossed::default(),
            seen: vec![vec![Seen::default(); layout.arms]; layout.columns],
            events: vec![Events::default(); layout.columns],
        }
    }

    /// Adds the members at these places of a page.
    pub(super) fn add(&mut self, page: &Page, places: &[usize], scales: &[OutcomeScale]) {
        let width = self.sums.len();
        let mut lone = Vec::with_capacity(width * places.len());
        for &at in places {
            let Member { count, cluster, second_cluster, stratum, .. } = page.members[at];
            let sums = page.sums.column(at);
            self.sums.axpy(count, &sums, 1.0);
            let Some(key) = cluster else {
                let root = (count * Strata::factor(stratum)).sqrt();
                lone.extend(sums.as_slice().iter().map(|sum| root * sum));
                self.lone_units += count;
                self.strata.add(stratum, sums, count);
                continue;
            };
            let cluster =
                self.clusters.entry(key).or_insert_with(|| Cluster { stratum, sums: DVector::zeros(width) });
            cluster.sums.axpy(count, &sums, 1.0);
            second_cluster.into_iter().for_each(|second| self.crossed.add([key, second], &(count * sums)));
        }
        let lone = DMatrix::from_vec(width, lone.len() / width, lone);
        self.products.gemm(1.0, &lone, &lone.transpose(), 1.0);
        for (column, scale) in scales.iter().enumerate() {
            self.observe(page, places, column, scale);
        }
    }

    fn observe(&mut self, page: &Page, places: &[usize], column: usize, scale: &OutcomeScale) {
        let lowest = scale.latent(scale.bounds().0);
        let is_bounded = scale.lowest.or(scale.highest).is_some();
        for &at in places {
            let member = &page.members[at];
            let score = page.scores[column].rows[page.first + at];
            self.seen[column][member.arm].add(member, score, lowest);
            if is_bounded && score.weight != 0.0 {
                self.events[column].add(score.outcome, member.weight, member.count, scale);
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.sums += other.sums;
        self.lone_units += other.lone_units;
        self.products += other.products;
        self.strata.merge(&other.strata);
        self.crossed.merge(&other.crossed);
        for (key, more) in other.clusters {
            self.clusters.entry(key).and_modify(|known| known.sums += &more.sums).or_insert(more);
        }
        self.seen
            .iter_mut()
            .flatten()
            .zip(other.seen.iter().flatten())
            .for_each(|(seen, more)| seen.merge(more));
        self.events.iter_mut().zip(&other.events).for_each(|(events, more)| events.merge(more));
    }

    /// Of all arms together.
    pub(crate) fn seen_in(&self, column: usize) -> Seen {
        let mut all = Seen::default();
        self.seen[column].iter().for_each(|seen| all.merge(seen));
        all
    }
}
