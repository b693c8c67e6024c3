//! The search for the splits that earn most of some rewards.
//!
//! Each split is the best one given the best splits right below it, so a tree of depth two is the best there is among
//! the cuts.

use super::axes::Axis;
use super::greatest::{Greatest, greatest};
use super::tree::Tree;
use crate::targeting::bins::mask_of;

/// A split must bring this share of all that choosing unit by unit would.
const WORTH_A_SPLIT: f64 = 0.015;
/// And this share of the rewards' sizes, so that rounding makes no split.
const ROUNDING: f64 = 1e-9;

pub(super) struct Grower<'a> {
    axes: &'a [Axis],
    arms: usize,
    /// For each sampled unit and action.
    rewards: Vec<f64>,
    penalty: f64,
    /// The fewest sampled units of a leaf.
    least: f64,
}

/// The most that each side of a cut can earn.
#[derive(Clone, Copy)]
struct Sides {
    left: f64,
    right: f64,
}

fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl<'a> Grower<'a> {
    pub(super) fn tree(axes: &'a [Axis], arms: usize, rewards: Vec<f64>, depth: usize, least: f64) -> Tree {
        let all = Vec::from_iter(0..rewards.len() / arms);
        let unit_by_unit: f64 = rewards.chunks(arms).map(|own| greatest(own.iter().copied()).value).sum();
        let rounding = ROUNDING * rewards.iter().map(|reward| reward.abs()).sum::<f64>();
        let mut grower = Self { axes, arms, rewards, penalty: 0.0, least };
        let alone = grower.best_leaf(&all).value;
        grower.penalty = WORTH_A_SPLIT * (unit_by_unit - alone) + rounding;
        grower.grow(&all, depth)
    }

    /// Of a cell's sums: one for each action's rewards, and last the count of its units.
    fn width(&self) -> usize {
        self.arms + 1
    }

    /// The sums of each of so many cells.
    fn sums(&self, units: &[usize], cells: usize, cell: impl Fn(usize) -> usize) -> Vec<f64> {
        let mut sums = vec![0.0; cells * self.width()];
        for &at in units {
            let own = &mut sums[cell(at) * self.width()..][..self.width()];
            add(own, &self.rewards[at * self.arms..][..self.arms]);
            own[self.arms] += 1.0;
        }
        sums
    }

    /// The action that earns most if all these units get it.
    fn best_leaf(&self, units: &[usize]) -> Greatest {
        greatest(self.sums(units, 1, |_| 0).into_iter().take(self.arms))
    }

    /// What a leaf earns, from its sums. Nothing makes up for too few units.
    fn earned(&self, sum: impl Fn(usize) -> f64) -> f64 {
        if sum(self.arms) < self.least { f64::NEG_INFINITY } else { greatest((0..self.arms).map(sum)).value }
    }

    /// The most that one leaf or two can earn, from the sums of one axis's bins.
    fn best_of_a_stump(&self, sums: &[f64]) -> f64 {
        let mut all = vec![0.0; self.width()];
        sums.chunks(self.width()).for_each(|bin| add(&mut all, bin));
        let mut best = self.earned(|at| all[at]);
        let mut left = vec![0.0; self.width()];
        for bin in sums.chunks(self.width()) {
            add(&mut left, bin);
            let earned = self.earned(|at| left[at]) + self.earned(|at| all[at] - left[at]);
            best = best.max(earned - self.penalty);
        }
        best
    }

    /// For each cut of an axis, the most that its two sides can earn.
    fn earnings(&self, units: &[usize], axis: &Axis, looks_ahead: bool) -> Vec<f64> {
        let mut cuts =
            vec![Sides { left: f64::NEG_INFINITY, right: f64::NEG_INFINITY }; axis.order.len() - 1];
        let belows = if looks_ahead { self.axes.iter().map(Some).collect() } else { vec![None] };
        for below in belows {
            let bins = below.map_or(1, |below| below.order.len());
            let cell = |at: usize| {
                let place_below = below.map_or(0, |below| usize::from(below.places[at]));
                usize::from(axis.places[at]) * bins + place_below
            };
            let sums = self.sums(units, axis.order.len() * bins, cell);
            let width = bins * self.width();
            let mut left = vec![0.0; width];
            let mut right = vec![0.0; width];
            sums.chunks(width).for_each(|slice| add(&mut right, slice));
            for (best, slice) in cuts.iter_mut().zip(sums.chunks(width)) {
                add(&mut left, slice);
                right.iter_mut().zip(slice).for_each(|(sum, less)| *sum -= less);
                best.left = best.left.max(self.best_of_a_stump(&left));
                best.right = best.right.max(self.best_of_a_stump(&right));
            }
        }
        cuts.iter().map(|cut| cut.left + cut.right - self.penalty).collect()
    }

    fn grow(&self, units: &[usize], depth: usize) -> Tree {
        let leaf = self.best_leaf(units);
        if depth == 0 {
            return Tree::Leaf(leaf.at);
        }
        let best_cut = |axis: &Axis| greatest(self.earnings(units, axis, depth > 1));
        let cuts = Vec::from_iter(self.axes.iter().map(best_cut));
        let best = greatest(cuts.iter().map(|cut| cut.value));
        if best.value <= leaf.value {
            return Tree::Leaf(leaf.at);
        }
        let axis = &self.axes[best.at];
        let last = cuts[best.at].at;
        let (left, right): (Vec<usize>, Vec<usize>) =
            units.iter().partition(|&&at| usize::from(axis.places[at]) <= last);
        Tree::Split {
            column: axis.column,
            mask: mask_of(axis.order[..=last].iter().copied()),
            branches: [left, right].map(|side| self.grow(&side, depth - 1)).into(),
        }
    }
}
