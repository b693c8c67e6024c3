//! One input in bins, with the ramps that a rule may take along it. One pass over the rows scores them all.

use super::ramp::Ramp;

/// A step is missed by part of a bin, so the bins get finer as the rows get more.
const ROWS_IN_A_BIN: usize = 24;
/// The outer knots come from the means of bins, which must not give one row away.
const FEWEST_IN_A_BIN: usize = 5;
const BINS: (usize, usize) = (32, 1024);
/// The outer knots lie this many gaps between bins beyond the outer bins, so that a line goes on into the tails.
const OVERHANG: f32 = 2.0;
const INNER_KNOTS: f64 = 9.0;
/// In standard deviations. The sums of a steeper ramp would cancel, and a step stands for it.
const CLOSEST_KNOTS: f32 = 1e-3;
/// Sums in single precision are carried over after so many rows, before they drift.
const ROWS_AT_ONCE: usize = 4096;
/// The shapes of each kind share its weight.
const PRIOR_OF_THE_LINE: f64 = 0.3;
const PRIOR_OF_HINGES: f64 = 0.2;
const PRIOR_OF_SOFT_STEPS: f64 = 0.25;
const PRIOR_OF_STEPS: f64 = 0.2;

/// A row's weighted residual, its weight, and its weight again, times a rule's other factors to the powers 1, 1 and 2.
/// The last entry only fills a vector register.
pub(super) type Terms = [f32; 4];

pub(super) struct Axis {
    bins: Vec<u16>,
    centres: Vec<f32>,
    /// Each row's value, moved to the centre of its bin.
    pub values: Vec<f32>,
    pub shapes: Vec<Shape>,
}

/// A ramp with no offset.
pub(super) struct Shape {
    pub ramp: Ramp,
    /// The bins in which it is neither zero nor one.
    rising: std::ops::Range<usize>,
    /// Its chance among the shapes of its axis.
    pub prior: f64,
    pub mean: f64,
    /// The variance of a step with the same mean, over its own.
    pub stretch: f64,
}

/// Weighted sums over the rows, of a function g.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// Of g times the residual.
    pub pull: f64,
    pub mass: f64,
    pub square: f64,
}

/// The sums of each of the [`Terms`] over some bins, times the value to the powers 0, 1 and 2.
#[derive(Clone, Copy, Default)]
struct Powers([[f64; 3]; 3]);

/// The [`Powers`] of the bins below each bin, and last those of all.
pub(super) struct Histogram(Vec<Powers>);

/// The sums of a ramp times the other factors, whatever its offset.
pub(super) struct Scored {
    /// Of the terms times the ramp.
    first: [f64; 3],
    /// Of the last term times its square.
    second: f64,
    totals: [f64; 3],
}

impl Axis {
    pub(super) fn new(values: &[f32]) -> Self {
        let cuts = cuts(values);
        let bin = |&value: &f32| cuts.partition_point(|&cut| cut < value) as u16;
        let bins = Vec::from_iter(values.iter().map(bin));
        let mut counts = vec![0.0; cuts.len() + 1];
        let mut sums = vec![0.0; cuts.len() + 1];
        for (&bin, &value) in bins.iter().zip(values) {
            counts[usize::from(bin)] += 1.0;
            sums[usize::from(bin)] += f64::from(value);
        }
        let centres = Vec::from_iter(sums.iter().zip(&counts).map(|(sum, count)| (sum / count) as f32));
        let shares = Vec::from_iter(counts.iter().map(|count| count / values.len() as f64));
        let values = bins.iter().map(|&bin| centres[usize::from(bin)]).collect();
        let mut axis = Self { bins, centres, values, shapes: Vec::new() };
        axis.add_steps(&cuts, &shares);
        axis.add_slopes(&cuts, &shares);
        let total: f64 = axis.shapes.iter().map(|shape| shape.prior).sum();
        axis.shapes.iter_mut().for_each(|shape| shape.prior /= total);
        axis
    }

    fn add_steps(&mut self, cuts: &[f32], shares: &[f64]) {
        let prior = PRIOR_OF_STEPS / cuts.len() as f64;
        let mut mean = 1.0;
        for (below, &from) in cuts.iter().enumerate() {
            mean -= shares[below];
            let ramp = Ramp { from, steepness: Ramp::SHEER, offset: 0.0 };
            self.shapes.push(Shape { ramp, rising: below + 1..below + 1, prior, mean, stretch: 1.0 });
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
                let stretch = mean * (1.0 - mean) / variance.max(f64::MIN_POSITIVE);
                let rising = first_above(from)..first_above(to);
                self.shapes.push(Shape { ramp, rising, prior, mean, stretch });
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

    /// The straight line, or the step between two values.
    pub(super) fn line(&self) -> &Shape {
        let span = |shape: &&Shape| shape.rising.len();
        self.shapes.iter().max_by_key(span).unwrap_or(&self.shapes[0])
    }

    pub(super) fn histogram(&self, terms: &[Terms]) -> Histogram {
        let mut of_bins = vec![[0.0; 4]; self.centres.len()];
        for (bins, terms) in self.bins.chunks(ROWS_AT_ONCE).zip(terms.chunks(ROWS_AT_ONCE)) {
            let mut of_block = vec![Terms::default(); of_bins.len()];
            for (&bin, terms) in bins.iter().zip(terms) {
                let sums = &mut of_block[usize::from(bin)];
                *sums = std::array::from_fn(|term| sums[term] + terms[term]);
            }
            let carried = of_bins.as_flattened_mut().iter_mut().zip(of_block.as_flattened());
            carried.for_each(|(sum, &more)| *sum += f64::from(more));
        }
        let mut below = Powers::default();
        let mut all = Vec::with_capacity(of_bins.len() + 1);
        all.push(below);
        for (sums, &centre) in of_bins.iter().zip(&self.centres) {
            let value = f64::from(centre);
            for (powers, &sum) in below.0.iter_mut().zip(sums) {
                *powers = [powers[0] + sum, powers[1] + sum * value, powers[2] + sum * value * value];
            }
            all.push(below);
        }
        Histogram(all)
    }
}

/// Between about equal shares of the rows. Each lies half-way between two values, so that a model keeps no row's own.
fn cuts(values: &[f32]) -> Vec<f32> {
    let bins = (values.len() / ROWS_IN_A_BIN).clamp(BINS.0, BINS.1);
    let bins = bins.min(values.len() / FEWEST_IN_A_BIN).max(2);
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let mut cuts = Vec::new();
    let mut last = 0;
    for (above, pair) in (1..).zip(sorted.windows(2)).filter(|(_, pair)| pair[0] < pair[1]) {
        // The end of a heap is cut too, or a rare value would have no bin.
        let is_due = above * bins / sorted.len() > last * bins / sorted.len();
        let starts_a_heap = sorted.get(above + sorted.len() / bins) == Some(&pair[1]);
        if is_due || starts_a_heap {
            cuts.push(pair[0].midpoint(pair[1]).min(pair[1].next_down()));
            last = above;
        }
    }
    cuts
}

impl Histogram {
    #[inline]
    pub(super) fn score(&self, shape: &Shape) -> Scored {
        let [start, end, all] =
            [shape.rising.start, shape.rising.end, self.0.len() - 1].map(|bin| &self.0[bin].0);
        let (from, steepness) = (f64::from(shape.ramp.from), f64::from(shape.ramp.steepness));
        let rising = |term: usize, power: usize| end[term][power] - start[term][power];
        let on_top = |term: usize| all[term][0] - end[term][0];
        let first = |term: usize| steepness * (rising(term, 1) - from * rising(term, 0)) + on_top(term);
        let squared_rise = rising(2, 2) - 2.0 * from * rising(2, 1) + from * from * rising(2, 0);
        Scored {
            first: std::array::from_fn(first),
            second: steepness * steepness * squared_rise + on_top(2),
            totals: all.map(|powers| powers[0]),
        }
    }

    /// Of the other factors alone.
    pub(super) fn totals(&self) -> Sums {
        let [pull, mass, square] = self.0[self.0.len() - 1].0.map(|powers| powers[0]);
        Sums { pull, mass, square }
    }
}

impl Scored {
    #[inline]
    pub(super) fn with_offset(&self, offset: f64) -> Sums {
        let Self { first, second, totals } = self;
        Sums {
            pull: first[0] - offset * totals[0],
            mass: first[1] - offset * totals[1],
            square: second - 2.0 * offset * first[2] + offset * offset * totals[2],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Key;

    #[test]
    fn the_histogram_gives_every_ramp_the_sums_that_its_rows_do() {
        let stream = &mut Key(1).stream();
        let values = Vec::from_iter((0..900).map(|_| stream.normal().max(-0.5) as f32));
        let terms: Vec<Terms> = (0..900).map(|_| std::array::from_fn(|_| stream.normal() as f32)).collect();
        let axis = Axis::new(&values);
        let histogram = axis.histogram(&terms);
        assert!(axis.shapes.len() > 50);
        for shape in &axis.shapes {
            let ramp = Ramp { offset: 0.3, ..shape.ramp };
            let sum = |term: usize, power: i32| -> f64 {
                let rows = axis.values.iter().zip(&terms);
                rows.map(|(&value, terms)| f64::from(terms[term] * ramp.at(value).powi(power))).sum()
            };
            let Sums { pull, mass, square } = histogram.score(shape).with_offset(0.3);
            let error = (pull - sum(0, 1)).abs() + (mass - sum(1, 1)).abs() + (square - sum(2, 2)).abs();
            assert!(error < 1e-3, "{ramp:?} is off by {error}");
        }
    }

    #[test]
    fn a_rare_value_has_a_bin_at_either_end() {
        for rare in [-1.0, 1.0] {
            let values = Vec::from_iter((0..5000).map(|row| if row < 3 { rare } else { 0.0 }));
            assert_eq!(cuts(&values), [0.5 * rare]);
        }
    }
}
