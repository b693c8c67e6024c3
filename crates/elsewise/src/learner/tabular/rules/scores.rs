//! The sums of every ramp along one input, times a rule's other factors. One pass over the rows gives them all.

use super::axis::{Axis, Shape};
use super::evidence::Sums;

/// Sums in single precision are carried over after so many rows, before they drift.
const ROWS_AT_ONCE: usize = 8192;

/// A row's weighted residual, its weight, and its weight again, times a rule's other factors to the powers 1, 1 and 2.
/// The last entry only fills a vector register.
pub(super) type Terms = [f32; 4];

/// The sums of each of the [`Terms`] over some bins, times the value to the powers 0, 1 and 2.
type Powers = [[f64; 3]; 3];

/// Each list has an entry for each shape of an axis. They hold whatever the ramp's offset.
pub(super) struct Scores {
    /// Of each of the terms times the ramp.
    first: [Vec<f32>; 3],
    /// Of the last term times its square.
    second: Vec<f32>,
    /// Of the other factors alone.
    pub totals: Sums,
}

/// The [`Powers`] of the bins below each bin, and last those of all.
#[inline(always)]
fn histogram(axis: &Axis, terms: &[Terms]) -> Vec<Powers> {
    let mut of_bins = vec![[0.0; 4]; axis.centres.len()];
    for (bins, terms) in axis.bins.chunks(ROWS_AT_ONCE).zip(terms.chunks(ROWS_AT_ONCE)) {
        let mut of_block = vec![Terms::default(); of_bins.len()];
        for (&bin, terms) in bins.iter().zip(terms) {
            let sums = &mut of_block[usize::from(bin)];
            *sums = [sums[0] + terms[0], sums[1] + terms[1], sums[2] + terms[2], sums[3] + terms[3]];
        }
        let carried = of_bins.as_flattened_mut().iter_mut().zip(of_block.as_flattened());
        carried.for_each(|(sum, &more)| *sum += f64::from(more));
    }
    let mut below = Powers::default();
    let mut all = Vec::with_capacity(of_bins.len() + 1);
    all.push(below);
    for (sums, &centre) in of_bins.iter().zip(&axis.centres) {
        let value = f64::from(centre);
        for (powers, &sum) in below.iter_mut().zip(sums) {
            *powers = [powers[0] + sum, powers[1] + sum * value, powers[2] + sum * value * value];
        }
        all.push(below);
    }
    all
}

/// One shape's three first sums, and its second.
#[inline(always)]
fn score(histogram: &[Powers], shape: &Shape) -> [f64; 4] {
    let (start, end) = (&histogram[shape.rising.start], &histogram[shape.rising.end]);
    let all = &histogram[histogram.len() - 1];
    let on_top = |term: usize| all[term][0] - end[term][0];
    if shape.rising.is_empty() {
        return [on_top(0), on_top(1), on_top(2), on_top(2)];
    }
    let (from, steepness) = (f64::from(shape.ramp.from), f64::from(shape.ramp.steepness));
    let rising = |term: usize, power: usize| end[term][power] - start[term][power];
    let first = |term: usize| steepness * (rising(term, 1) - from * rising(term, 0)) + on_top(term);
    let squared_rise = rising(2, 2) - 2.0 * from * rising(2, 1) + from * from * rising(2, 0);
    [first(0), first(1), first(2), steepness * steepness * squared_rise + on_top(2)]
}

impl Scores {
    #[inline(always)]
    pub(super) fn new(axis: &Axis, terms: &[Terms]) -> Self {
        let histogram = histogram(axis, terms);
        let mut lists = [(); 4].map(|()| vec![0.0; axis.shapes.len()]);
        for (at, shape) in axis.shapes.iter().enumerate() {
            for (list, sum) in lists.iter_mut().zip(score(&histogram, shape)) {
                list[at] = sum as f32;
            }
        }
        let [pulls, masses, squares, second] = lists;
        let [pull, mass, square] = histogram[histogram.len() - 1].map(|powers| powers[0] as f32);
        Self { first: [pulls, masses, squares], second, totals: Sums { pull, mass, square } }
    }

    /// Those of each shape, less its offset.
    #[inline(always)]
    pub(super) fn with_offsets(&self, offsets: &[f32]) -> impl Iterator<Item = Sums> {
        let Self { first: [pulls, masses, squares], second, totals } = self;
        let shapes = pulls.iter().zip(masses).zip(squares).zip(second).zip(offsets);
        shapes.map(move |((((pull, mass), first), second), offset)| Sums {
            pull: pull - offset * totals.pull,
            mass: mass - offset * totals.mass,
            square: second - 2.0 * offset * first + offset * offset * totals.square,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::ramp::Ramp;
    use super::*;
    use crate::numeric::Key;

    #[test]
    fn the_histogram_gives_every_ramp_the_sums_that_its_rows_do() {
        let stream = &mut Key(1).stream();
        let values = Vec::from_iter((0..900).map(|_| stream.normal().max(-0.5) as f32));
        let terms: Vec<Terms> = (0..900).map(|_| std::array::from_fn(|_| stream.normal() as f32)).collect();
        let axis = Axis::new(&values);
        let (scores, offsets) = (Scores::new(&axis, &terms), vec![0.3; axis.shapes.len()]);
        assert!(axis.shapes.len() > 50);
        for (shape, Sums { pull, mass, square }) in axis.shapes.iter().zip(scores.with_offsets(&offsets)) {
            let ramp = Ramp { offset: 0.3, ..shape.ramp };
            let sum = |term: usize, power: i32| -> f32 {
                let rows = axis.values.iter().zip(&terms);
                rows.map(|(&value, terms)| terms[term] * ramp.at(value).powi(power)).sum()
            };
            let error = (pull - sum(0, 1)).abs() + (mass - sum(1, 1)).abs() + (square - sum(2, 2)).abs();
            assert!(error < 1e-3, "{ramp:?} is off by {error}");
        }
    }
}
