//! The tree that follows the model's gains as closely as a budget lets it. It reads no outcome.

use super::axes::Axis;
use super::menu::{BASELINE, Menu};
use super::spending::Limit;
use super::splits::Grower;
use super::tree::Tree;
use crate::targeting::bins::Bins;
use crate::targeting::strata::lot;

/// A tree is grown on so many units, which bounds its time.
const MOST_UNITS: usize = 8000;
/// Halvings of the range in which the price of a budget lies.
const HALVINGS: usize = 10;
/// A rule with no lottery is preferred if it gains this share of what one with a lottery does.
const NEARLY_AS_GOOD: f64 = 0.93;

struct Growth<'a> {
    menu: &'a Menu,
    bins: &'a [Bins],
    depth: usize,
    /// The fewest units of a leaf.
    least: usize,
    limit: Option<Limit>,
    sample: Vec<usize>,
    axes: Vec<Axis>,
    /// The mean size of an allowed action's gain.
    usual_gain: f64,
}

pub(super) fn best_tree(
    menu: &Menu,
    bins: &[Bins],
    depth: usize,
    least: usize,
    limit: Option<Limit>,
) -> Tree {
    let mut sample = Vec::from_iter(menu.units());
    sample.sort_by_key(|&unit| lot(unit));
    sample.truncate(MOST_UNITS);
    let axes = Axis::all(menu, bins, &sample);
    let offers = sample.iter().flat_map(|&unit| &menu.of(unit)[BASELINE + 1..]);
    let sizes = Vec::from_iter(offers.filter(|offer| offer.is_allowed).map(|offer| offer.gain.abs()));
    let usual_gain = sizes.iter().sum::<f64>() / sizes.len().max(1) as f64;
    let growth = Growth { menu, bins, depth, least, limit, sample, axes, usual_gain };
    match limit {
        Some(limit) => growth.within(limit),
        None => growth.grow(0.0),
    }
}

impl Growth<'_> {
    /// An action that is not allowed loses as much as allowed ones gain, so that it is split off.
    fn gain(&self, unit: usize, arm: usize) -> f64 {
        let offer = self.menu.of(unit)[arm];
        if offer.is_allowed || arm == BASELINE { offer.gain } else { offer.gain.min(0.0) - self.usual_gain }
    }

    fn price(&self, unit: usize, arm: usize) -> f64 {
        self.limit.map_or(0.0, |limit| limit.price(arm, &self.menu.of(unit)[arm]))
    }

    /// A value for each sampled unit and action.
    fn of_offers(&self, value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        let value = &value;
        self.sample.iter().flat_map(|&unit| (0..self.menu.arms).map(move |arm| value(unit, arm))).collect()
    }

    /// Each action pays `charge` times its price.
    fn grow(&self, charge: f64) -> Tree {
        let reward = |unit: usize, arm: usize| {
            let net = self.gain(unit, arm) - charge * self.price(unit, arm);
            self.menu.weights[unit] * net
        };
        let units = Vec::from_iter(self.menu.units());
        let least_of_the_sample = self.least as f64 * self.sample.len() as f64 / units.len().max(1) as f64;
        let tree =
            Grower::tree(&self.axes, self.menu.arms, self.of_offers(reward), self.depth, least_of_the_sample);
        if self.sample.len() < units.len() { tree.pruned(self.bins, units, self.least) } else { tree }
    }

    /// Those at which some action stops paying, sorted.
    fn charges(&self) -> Vec<f64> {
        let mut charges = self.of_offers(|unit, arm| self.gain(unit, arm) / self.price(unit, arm));
        charges.retain(|charge| charge.is_finite() && *charge > 0.0);
        charges.sort_by(f64::total_cmp);
        charges
    }

    fn total_gain(&self, tree: &Tree) -> f64 {
        let of_unit =
            |unit: usize| self.menu.weights[unit] * self.gain(unit, tree.action(self.menu, self.bins, unit));
        self.menu.units().map(of_unit).sum()
    }

    /// Actions are charged for what they take of the limit, at prices that close in on the least at which the tree
    /// keeps to it. Of those trees, each trimmed to the limit, the one that gains most is kept.
    fn within(&self, limit: Limit) -> Tree {
        let charges = self.charges();
        let mut range = &charges[..];
        let mut tree = self.grow(0.0);
        let mut best = Tree::Leaf(BASELINE);
        let mut best_merit = 0.0;
        for round in 0..=HALVINGS {
            let is_whole = tree.trim(self.menu, self.bins, limit);
            let gained = self.total_gain(&tree);
            let merit = if is_whole { gained } else { NEARLY_AS_GOOD * gained };
            if merit > best_merit {
                best = tree;
                best_merit = merit;
            }
            range = match (round, is_whole) {
                (0, true) => &[],
                (0, false) => range,
                (_, true) => &range[..range.len() / 2],
                (_, false) => &range[range.len() / 2 + 1..],
            };
            let Some(&charge) = range.get(range.len() / 2) else { break };
            tree = self.grow(charge);
        }
        best
    }
}
