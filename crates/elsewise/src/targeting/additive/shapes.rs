//! The shapes that an effect may have along one column or two, as functions of their bins.

use super::sample::Sample;

/// A bin's own few rows may look quiet by chance, so its noise is a blend of theirs and of all rows'.
const SHARE_OF_OWN_NOISE: f64 = 0.7;
const SHARE_OF_POOLED_NOISE: f64 = 0.3;
/// Keeps a coefficient's precision finite.
const LEAST_NOISE: f64 = 1e-24;
/// If the earlier shapes leave no more of a function than this, it is a sum of them but for rounding.
const SMALLEST_SHAPE: f64 = 1e-6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::targeting) enum Kind {
    Smooth,
    Step,
    Pair,
}

/// A value for each bin. Over the rows, they have a mean of zero and a variance of one.
pub(in crate::targeting) struct Shape {
    pub values: Vec<f64>,
    /// Its prior standard deviation, relative to the others of its family.
    pub deviation: f64,
    /// The sampling variance of its coefficient.
    pub noise: f64,
}

impl Shape {
    /// Its coefficient, from each bin's weighted sum of scores.
    pub(super) fn coefficient(&self, sums: &[f64]) -> f64 {
        self.values.iter().zip(sums).map(|(value, sum)| value * sum).sum()
    }
}

/// Shapes that are at right angles to each other, and that an effect has all together or not at all.
pub(in crate::targeting) struct Family {
    pub prior: f64,
    pub shapes: Vec<Shape>,
}

/// A part of the effect, which is in one of its families or absent.
pub(in crate::targeting) struct Term {
    pub kind: Kind,
    /// The same one twice, unless it is a pair.
    pub columns: [usize; 2],
    /// Each unit's bin.
    pub bins: Vec<u8>,
    /// Each bin's share of the rows' weight.
    pub masses: Vec<f64>,
    /// The sampling variance of each bin's weighted sum of scores.
    noises: Vec<f64>,
    pub families: Vec<Family>,
}

impl Term {
    pub(super) fn new(kind: Kind, columns: [usize; 2], bins: Vec<u8>, sample: &Sample) -> Self {
        let count = bins.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut masses = vec![0.0; count];
        let mut noises = vec![0.0; count];
        let mut sums = vec![0.0; count];
        for cluster in sample.clusters() {
            for case in cluster {
                let bin = usize::from(bins[case.unit]);
                masses[bin] += case.weight;
                sums[bin] += case.weight * (case.score - case.predicted);
            }
            for case in cluster {
                let bin = usize::from(bins[case.unit]);
                noises[bin] += std::mem::take(&mut sums[bin]).powi(2);
            }
        }
        let pooled: f64 = noises.iter().sum();
        for (noise, mass) in noises.iter_mut().zip(&masses) {
            *noise = SHARE_OF_OWN_NOISE * *noise + SHARE_OF_POOLED_NOISE * pooled * mass + LEAST_NOISE;
        }
        Self { kind, columns, bins, masses, noises, families: Vec::new() }
    }

    pub(in crate::targeting) fn bin(&self, unit: usize) -> usize {
        usize::from(self.bins[unit])
    }

    /// Each bin's weighted sum of `values`, which are for each case.
    pub(super) fn sums(&self, sample: &Sample, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.masses.len()];
        for (case, value) in sample.cases.iter().zip(values) {
            sums[self.bin(case.unit)] += case.weight * value;
        }
        sums
    }

    /// Adds a family of one function of the bin.
    pub(super) fn add_one(&mut self, prior: f64, function: impl Fn(usize) -> f64) {
        self.add(prior, [(1.0, function)]);
    }

    fn product(&self, one: &[f64], other: &[f64]) -> f64 {
        self.masses.iter().zip(one).zip(other).map(|((mass, one), other)| mass * one * other).sum()
    }

    /// Adds a family of functions of the bin, each with its deviation, by Gram and Schmidt's process.
    pub(super) fn add<F: Fn(usize) -> f64>(
        &mut self,
        prior: f64,
        functions: impl IntoIterator<Item = (f64, F)>,
    ) {
        let mut shapes = Vec::<Shape>::new();
        let ones = vec![1.0; self.masses.len()];
        for (deviation, function) in functions {
            let mut values: Vec<f64> = (0..self.masses.len()).map(function).collect();
            for earlier in [&ones].into_iter().chain(shapes.iter().map(|shape| &shape.values)) {
                let along = self.product(&values, earlier);
                values.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= along * earlier);
            }
            let size = self.product(&values, &values).sqrt();
            if size > SMALLEST_SHAPE {
                values.iter_mut().for_each(|value| *value /= size);
                let noise = values.iter().zip(&self.noises).map(|(value, noise)| value * value * noise).sum();
                shapes.push(Shape { values, deviation, noise });
            }
        }
        if !shapes.is_empty() {
            self.families.push(Family { prior, shapes });
        }
    }

    /// The middle rank of each bin among the first `count`, from −½ to ½. The others have zero.
    pub(super) fn ranks(&self, count: usize) -> Vec<f64> {
        let total = self.masses.iter().take(count).sum::<f64>().max(f64::MIN_POSITIVE);
        let mut below = 0.0;
        let rank = |(bin, mass): (usize, &f64)| {
            below += mass;
            if bin < count { (below - 0.5 * mass) / total - 0.5 } else { 0.0 }
        };
        self.masses.iter().enumerate().map(rank).collect()
    }
}
