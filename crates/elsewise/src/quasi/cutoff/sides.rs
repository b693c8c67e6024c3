//! The records on each side of a cutoff, from the nearest outwards.

use std::ops::Range;

use crate::numeric::summary::weighted_mean;

/// A residual is taken about the mean of so many neighbours, with their ties.
const NEIGHBOURS: usize = 3;
/// Two gaps that differ by a smaller share are equal but for rounding.
const TIED: f64 = 1.5e-8;

/// The records of one cluster that have one value of the running variable.
pub(super) struct Point {
    pub distance: f64,
    pub weight: f64,
    pub cluster: u32,
    /// Their places in the side's order.
    pub records: Range<u32>,
}

pub(super) struct Side {
    pub order: Vec<u32>,
    pub points: Vec<Point>,
}

/// Below the cutoff, and above it.
pub(super) type Sides = [Side; 2];

/// Each record's place about the cutoff.
#[derive(Clone)]
pub(super) struct Places {
    pub distances: Vec<f64>,
    pub is_above: Vec<bool>,
}

impl Places {
    /// Records of one cluster are joined if `join`, since they may show little more than one would.
    pub(super) fn sides(&self, weights: &[f64], clusters: &[u32], join: bool) -> Sides {
        [false, true].map(|side| {
            let own = (0..self.distances.len()).filter(|&record| self.is_above[record] == side);
            let mut keyed = Vec::from_iter(
                own.map(|record| (self.distances[record].to_bits(), clusters[record], record as u32)),
            );
            keyed.sort_unstable();
            let mut end = 0;
            let point = |together: &[(u64, u32, u32)]| {
                end += together.len() as u32;
                Point {
                    distance: f64::from_bits(together[0].0),
                    weight: together.iter().map(|one| weights[one.2 as usize]).sum(),
                    cluster: together[0].1,
                    records: end - together.len() as u32..end,
                }
            };
            let points = keyed.chunk_by(|a, b| join && (a.0, a.1) == (b.0, b.1)).map(point).collect();
            Side { order: keyed.iter().map(|one| one.2).collect(), points }
        })
    }
}

/// The runs of points that share a value of the running variable.
pub(super) fn ties(points: &[Point]) -> impl Iterator<Item = &[Point]> {
    points.chunk_by(|a, b| a.distance == b.distance)
}

impl Side {
    pub(super) fn records_of(&self, point: &Point) -> impl Iterator<Item = usize> + use<'_> {
        self.order[point.records.start as usize..point.records.end as usize]
            .iter()
            .map(|&record| record as usize)
    }

    /// Each point's mean of some values of the records.
    pub(super) fn gather(&self, values: &[f64], weights: &[f64]) -> Vec<f64> {
        let of_point = |point: &Point| match point.records.len() {
            1 => values[self.order[point.records.start as usize] as usize],
            _ => weighted_mean(self.records_of(point).map(|record| (values[record], weights[record]))),
        };
        self.points.iter().map(of_point).collect()
    }

    /// The points that are nearer than this.
    pub(super) fn within(&self, distance: f64) -> &[Point] {
        &self.points[..self.points.partition_point(|point| point.distance < distance)]
    }
}

/// Each point's value less the mean of its nearest neighbours, scaled to have the variance of its noise (Abadie and
/// Imbens, 2006). No curve is fitted for it.
pub(super) fn neighbour_residuals(points: &[Point], values: &[f64]) -> Vec<f64> {
    let mut start = 0;
    let run = |tied: &[Point]| {
        start += tied.len();
        (tied[0].distance, tied.len(), values[start - tied.len()..start].iter().sum::<f64>())
    };
    let runs = Vec::from_iter(ties(points).map(run));
    let mut residuals = Vec::with_capacity(points.len());
    for (at, &(distance, size, sum)) in runs.iter().enumerate() {
        let (mut first, mut last, mut count, mut sum) = (at, at, size, sum);
        while count <= NEIGHBOURS && count < points.len() {
            let inward = if first > 0 { distance - runs[first - 1].0 } else { f64::INFINITY };
            let outward = runs.get(last + 1).map_or(f64::INFINITY, |next| next.0 - distance);
            let reach = inward.min(outward) * (1.0 + TIED);
            first -= usize::from(inward <= reach);
            last += usize::from(outward <= reach);
            count = runs[first..=last].iter().map(|run| run.1).sum();
            sum = runs[first..=last].iter().map(|run| run.2).sum();
        }
        let others = (count - 1).max(1) as f64;
        let residual = |value: &f64| (others / (others + 1.0)).sqrt() * (value - (sum - value) / others);
        residuals.extend(values[residuals.len()..][..size].iter().map(residual));
    }
    residuals
}
