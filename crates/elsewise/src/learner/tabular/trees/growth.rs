//! Growing one tree, level by level, from histograms of the rows' gradients.

use std::collections::VecDeque;
use std::ops::{Add, Sub};

use super::forest::Forest;
use crate::learner::tabular::cuts::{bins, cuts};

/// A sample's inputs in bins.
pub(super) struct Binned {
    /// For each input.
    cuts: Vec<Vec<f32>>,
    /// Row after row, so that one pass over a node's rows fills all its histograms.
    bins: Vec<u16>,
}

/// The weighted sum of some rows' residuals, and their weight.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub pull: f64,
    pub weight: f64,
}

/// A row that a tree is grown on.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawn {
    pub row: u32,
    pub pull: f32,
    pub weight: f32,
}

/// What holds a tree back.
pub(super) struct Restraint {
    pub depth: usize,
    pub least_weight: f64,
    /// The weight of a prior at zero.
    pub ridge: f64,
    pub least_gain: f64,
    pub longest_step: f64,
    pub rate: f64,
}

pub(super) struct Grower<'a> {
    binned: &'a Binned,
    restraint: Restraint,
    /// Each input that may be split, and where its bins start in a histogram.
    inputs: Vec<(usize, usize)>,
    all_bins: usize,
}

/// A leaf that may still be split.
struct Bud<'a> {
    node: usize,
    depth: usize,
    rows: &'a mut [Drawn],
    totals: Sums,
    histogram: Vec<Sums>,
}

#[derive(Clone, Copy)]
struct Fork {
    input: usize,
    /// The last bin of the lower side.
    bin: usize,
    below: Sums,
    gain: f64,
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { pull: self.pull + other.pull, weight: self.weight + other.weight }
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { pull: self.pull - other.pull, weight: self.weight - other.weight }
    }
}

impl Drawn {
    fn sums(self) -> Sums {
        Sums { pull: self.pull.into(), weight: self.weight.into() }
    }
}

impl Binned {
    /// `values` has a list for each input.
    pub(super) fn new(values: &[Vec<f32>], count: usize) -> Self {
        let cuts = Vec::from_iter(values.iter().map(|values| cuts(values, count)));
        let mut all = vec![0; values.iter().map(Vec::len).sum()];
        for (input, (column, cuts)) in values.iter().zip(&cuts).enumerate() {
            let places = all.iter_mut().skip(input).step_by(values.len());
            places.zip(bins(column, cuts)).for_each(|(place, bin)| *place = bin);
        }
        Self { cuts, bins: all }
    }

    fn row(&self, row: u32) -> &[u16] {
        &self.bins[row as usize * self.cuts.len()..][..self.cuts.len()]
    }
}

impl Restraint {
    fn step(&self, sums: Sums) -> f64 {
        (sums.pull / (sums.weight + self.ridge)).max(-self.longest_step).min(self.longest_step)
    }

    /// Twice what that step takes off the loss.
    fn gain(&self, sums: Sums) -> f64 {
        let step = self.step(sums);
        step * (2.0 * sums.pull - step * (sums.weight + self.ridge))
    }
}

impl<'a> Grower<'a> {
    pub(super) fn new(binned: &'a Binned, inputs: &[usize], restraint: Restraint) -> Self {
        let mut all_bins = 0;
        let placed = |&input: &usize| {
            let start = all_bins;
            all_bins += binned.cuts[input].len() + 1;
            (input, start)
        };
        let inputs = inputs.iter().map(placed).collect();
        Self { binned, restraint, inputs, all_bins }
    }

    /// Adds a tree, and what its splits gain to `gains`. False, with nothing added, if no split is worth making.
    pub(super) fn grow(&self, rows: &mut [Drawn], forest: &mut Forest, gains: &mut [f64]) -> bool {
        let trees = forest.len();
        let totals = rows.iter().fold(Sums::default(), |sums, row| sums + row.sums());
        let root = Bud { node: forest.plant(), depth: 0, histogram: self.histogram(rows), rows, totals };
        let mut buds = VecDeque::from([root]);
        let mut spare = Vec::new();
        let mut has_grown = false;
        while let Some(bud) = buds.pop_front() {
            let Some(fork) = self.best_fork(&bud) else { continue };
            has_grown = true;
            gains[fork.input] += fork.gain;
            let sides = [fork.below, bud.totals - fork.below];
            let steps = sides.map(|sums| (self.restraint.rate * self.restraint.step(sums)) as f32);
            let threshold = self.binned.cuts[fork.input][fork.bin].next_up();
            let first_child = forest.split(bud.node, fork.input, threshold, steps);
            if bud.depth + 1 < self.restraint.depth {
                buds.extend(self.children(bud, fork, first_child, &mut spare));
            }
        }
        if !has_grown {
            forest.truncate(trees);
        }
        has_grown
    }

    fn histogram(&self, rows: &[Drawn]) -> Vec<Sums> {
        let mut histogram = vec![Sums::default(); self.all_bins];
        for row in rows {
            let (bins, sums) = (self.binned.row(row.row), row.sums());
            for &(input, start) in &self.inputs {
                let of_bin = &mut histogram[start.wrapping_add(bins[input].into())];
                *of_bin = *of_bin + sums;
            }
        }
        histogram
    }

    fn best_fork(&self, Bud { totals, histogram, .. }: &Bud) -> Option<Fork> {
        let restraint = &self.restraint;
        let unsplit = restraint.gain(*totals);
        let (mut best, mut to_beat) = (None, restraint.least_gain);
        for &(input, start) in &self.inputs {
            let mut below = Sums::default();
            for (bin, &sums) in histogram[start..][..self.binned.cuts[input].len()].iter().enumerate() {
                below = below + sums;
                let above = *totals - below;
                let gain = restraint.gain(below) + restraint.gain(above) - unsplit;
                if gain > to_beat && below.weight.min(above.weight) >= restraint.least_weight {
                    best = Some(Fork { input, bin, below, gain });
                    to_beat = gain;
                }
            }
        }
        best
    }

    /// Only the smaller child's rows are read. The other's histogram is what is left of the parent's.
    fn children<'r>(&self, bud: Bud<'r>, fork: Fork, first: usize, spare: &mut Vec<Drawn>) -> [Bud<'r>; 2] {
        let Bud { depth, rows, totals, histogram: mut larger, .. } = bud;
        let count = self.partition(rows, fork, spare);
        let (lower, upper) = rows.split_at_mut(count);
        let is_lower_smaller = lower.len() < upper.len();
        let smaller = self.histogram(if is_lower_smaller { lower } else { upper });
        larger.iter_mut().zip(&smaller).for_each(|(all, &part)| *all = *all - part);
        let (of_lower, of_upper) = if is_lower_smaller { (smaller, larger) } else { (larger, smaller) };
        let depth = depth + 1;
        [
            Bud { node: first, depth, rows: lower, totals: fork.below, histogram: of_lower },
            Bud { node: first + 1, depth, rows: upper, totals: totals - fork.below, histogram: of_upper },
        ]
    }

    /// Moves the lower side's rows to the front, and counts them. It has no branch, which would be mispredicted.
    fn partition(&self, rows: &mut [Drawn], fork: Fork, spare: &mut Vec<Drawn>) -> usize {
        spare.resize(rows.len(), Drawn::default());
        let mut lower = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            rows[lower] = row;
            spare[at - lower] = row;
            lower += usize::from(usize::from(self.binned.row(row.row)[fork.input]) <= fork.bin);
        }
        let upper = rows.len() - lower;
        rows[lower..].copy_from_slice(&spare[..upper]);
        lower
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Key;

    const FREE: Restraint =
        Restraint { depth: 1, least_weight: 1.0, ridge: 0.0, least_gain: 0.0, longest_step: 1e9, rate: 1.0 };

    /// The tree's value for each row.
    fn grown(values: &[Vec<f32>], outcomes: &[f32], restraint: Restraint) -> Vec<f64> {
        let binned = Binned::new(values, outcomes.len());
        let mut rows =
            Vec::from_iter((0..).zip(outcomes).map(|(row, &pull)| Drawn { row, pull, weight: 1.0 }));
        let (mut forest, mut fitted) = (Forest::default(), vec![0.0; outcomes.len()]);
        if Grower::new(&binned, &[0, 1], restraint).grow(&mut rows, &mut forest, &mut [0.0; 2]) {
            forest.add(0..1, 1.0, values, &mut fitted);
        }
        fitted
    }

    #[test]
    fn a_stump_leaves_as_little_as_the_best_of_all_splits() {
        let stream = &mut Key(3).stream();
        let mut column = || Vec::from_iter((0..60).map(|_| stream.normal() as f32));
        let (values, outcomes) = ([column(), column()], column());
        let scatter = |side: Vec<f32>| {
            let mean = side.iter().sum::<f32>() / side.len().max(1) as f32;
            side.iter().map(|outcome| f64::from(outcome - mean).powi(2)).sum::<f64>()
        };
        let left_by = |column: &Vec<f32>, cut: f32| -> f64 {
            let rows = || column.iter().zip(outcomes.iter().copied());
            let side =
                |is_below| rows().filter(|(value, _)| (**value < cut) == is_below).map(|row| row.1).collect();
            scatter(side(true)) + scatter(side(false))
        };
        let splits = values.iter().flat_map(|column| column.iter().map(|&cut| left_by(column, cut)));
        let fitted = grown(&values, &outcomes, FREE);
        let left: f64 =
            fitted.iter().zip(&outcomes).map(|(fit, &outcome)| (fit - f64::from(outcome)).powi(2)).sum();
        assert!((left - splits.fold(f64::MAX, f64::min)).abs() < 1e-4);
    }

    #[test]
    fn two_levels_fit_four_corners_exactly_unless_no_split_gains_enough() {
        let column =
            |period: u8| Vec::from_iter((0..90).map(|row: u8| f32::from(row.is_multiple_of(period))));
        let values = [column(3), column(5)];
        let corner =
            |row: usize| values[0][row] + 3.0 * values[1][row] + 5.0 * values[0][row] * values[1][row];
        let outcomes = Vec::from_iter((0..90).map(corner));
        let fitted = grown(&values, &outcomes, Restraint { depth: 2, ..FREE });
        assert!(fitted.iter().zip(&outcomes).all(|(fit, &outcome)| (fit - f64::from(outcome)).abs() < 1e-6));
        assert_eq!(grown(&values, &outcomes, Restraint { least_gain: 1e4, ..FREE }), [0.0; 90]);
    }
}
