//! One input in bins, with the ramps that a rule may take along it.

use super::ramp::Ramp;
use crate::learner::tabular::cuts::{bins, cuts};

/// A step is missed by part of a bin, so the bins get finer as the rows get more.
const ROWS_IN_A_BIN: usize = 24;
/// On average. The outer knots come from the means of bins.
const FEWEST_IN_A_BIN: usize = 5;
const BINS: (usize, usize) = (32, 1024);
/// The outer knots lie this many gaps between bins beyond the outer bins, so that a line goes on into the tails.
const OVERHANG: f32 = 2.0;
const INNER_KNOTS: f64 = 9.0;
/// In standard deviations. The sums of a steeper ramp would cancel, and a step stands for it.
const CLOSEST_KNOTS: f32 = 1e-3;
const LEAST_VARIANCE: f64 = 1e-12;
/// The shapes of each kind share its weight.
const PRIOR_OF_THE_LINE: f64 = 0.3;
const PRIOR_OF_HINGES: f64 = 0.2;
const PRIOR_OF_SOFT_STEPS: f64 = 0.25;
const PRIOR_OF_STEPS: f64 = 0.2;

/// A ramp may be taken as it is, less one, or less its mean.
pub(super) const OFFSETS: usize = 3;
pub(super) const LESS_ITS_MEAN: usize = 2;

#[derive(Default)]
pub(super) struct Axis {
    /// Of each row.
    pub bins: Vec<u16>,
    /// Of each bin.
    pub centres: Vec<f32>,
    /// Each row's value, moved to the centre of its bin.
    pub values: Vec<f32>,
    pub shapes: Vec<Shape>,
    /// Each shape's chance among them.
    pub priors: Vec<f32>,
    /// For each shape, the variance of a step with the same mean, over its own.
    pub stretches: Vec<f32>,
    pub offsets: [Vec<f32>; OFFSETS],
}

/// A ramp with no offset.
pub(super) struct Shape {
    pub ramp: Ramp,
    /// The bins in which it is neither zero nor one.
    pub rising: std::ops::Range<usize>,
}

impl Axis {
    pub(super) fn new(values: &[f32]) -> Self {
        let count = (values.len() / ROWS_IN_A_BIN).clamp(BINS.0, BINS.1);
        let cuts = cuts(values, count.min(values.len() / FEWEST_IN_A_BIN).max(2));
        let bins = Vec::from_iter(bins(values, &cuts));
        let mut counts = vec![0.0; cuts.len() + 1];
        let mut sums = vec![0.0; cuts.len() + 1];
        for (&bin, &value) in bins.iter().zip(values) {
            counts[usize::from(bin)] += 1.0;
            sums[usize::from(bin)] += f64::from(value);
        }
        let centres = Vec::from_iter(sums.iter().zip(&counts).map(|(sum, count)| (sum / count) as f32));
        let shares = Vec::from_iter(counts.iter().map(|count| count / values.len() as f64));
        let values = bins.iter().map(|&bin| centres[usize::from(bin)]).collect();
        let mut axis = Self { bins, centres, values, ..Self::default() };
        axis.add_steps(&cuts, &shares);
        axis.add_slopes(&cuts, &shares);
        let total: f32 = axis.priors.iter().sum();
        axis.priors.iter_mut().for_each(|prior| *prior /= total);
        axis
    }

    fn add(&mut self, shape: Shape, prior: f64, mean: f64, stretch: f64) {
        self.shapes.push(shape);
        self.priors.push(prior as f32);
        self.stretches.push(stretch as f32);
        self.offsets.iter_mut().zip([0.0, 1.0, mean as f32]).for_each(|(all, offset)| all.push(offset));
    }

    fn add_steps(&mut self, cuts: &[f32], shares: &[f64]) {
        let prior = PRIOR_OF_STEPS / cuts.len() as f64;
        let mut mean = 1.0;
        for (below, &from) in cuts.iter().enumerate() {
            mean -= shares[below];
            let ramp = Ramp { from, steepness: Ramp::SHEER, offset: 0.0 };
            self.add(Shape { ramp, rising: below + 1..below + 1 }, prior, mean, 1.0);
        }
    }

    /// A ramp between every two knots.
    fn add_slopes(&mut self, cuts: &[f32], shares: &[f64]) {
        let knots = self.knots(cuts, shares);
        let inner = knots.len().saturating_sub(2) as f64;
        for (low, &from) in knots.iter().enumerate() {
            for (high, &to) in knots.iter().enumerate().skip(low + 1) {
                let prior = match (low == 0, high + 1 == knots.len()) {
                    (true, true) => PRIOR_OF_THE_LINE,
                    (true, false) | (false, true) => PRIOR_OF_HINGES / (2.0 * inner),
                    (false, false) => PRIOR_OF_SOFT_STEPS / (0.5 * inner * (inner - 1.0)),
                };
                let ramp = Ramp { from, steepness: (to - from).recip(), offset: 0.0 };
                let first_above = |knot: f32| self.centres.partition_point(|&centre| centre <= knot);
                let heights = || self.centres.iter().map(|&centre| f64::from(ramp.at(centre))).zip(shares);
                let mean: f64 = heights().map(|(height, share)| share * height).sum();
                let variance: f64 = heights().map(|(height, share)| share * (height - mean).powi(2)).sum();
                let stretch = mean * (1.0 - mean) / variance.max(LEAST_VARIANCE);
                let rising = first_above(from)..first_above(to);
                self.add(Shape { ramp, rising }, prior, mean, stretch);
            }
        }
    }

    /// Two values have none, since their step is all that can be seen.
    fn knots(&self, cuts: &[f32], shares: &[f64]) -> Vec<f32> {
        let centres = &self.centres;
        let last = centres.len() - 1;
        if last < 2 {
            return Vec::new();
        }
        let mut knots = vec![centres[0] - OVERHANG * (centres[1] - centres[0])];
        let mut below = 0.0;
        let mut level = 0.5 / INNER_KNOTS;
        for (&cut, share) in cuts.iter().zip(shares) {
            below += share;
            if below >= level {
                knots.push(cut);
                level = ((below * INNER_KNOTS + 0.5).floor() + 0.5) / INNER_KNOTS;
            }
        }
        knots.push(centres[last] + OVERHANG * (centres[last] - centres[last - 1]));
        knots.dedup_by(|next, last| *next - *last < CLOSEST_KNOTS);
        knots
    }

    /// Which shape is the straight line, or the step between two values.
    pub(super) fn line(&self) -> usize {
        (0..self.shapes.len()).max_by_key(|&at| self.shapes[at].rising.len()).unwrap_or(0)
    }
}
