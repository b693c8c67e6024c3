//! A small tree that follows the model's gains as closely as it can.
//!
//! It reads no outcome. Each split is the best one given the best splits right below it, so a tree of depth two is
//! the best there is among the cuts.

use super::menu::{BASELINE, Limit, Menu};
use crate::numeric::Key;
use crate::targeting::bins::{Bins, Mask};
use crate::targeting::strata::lot;

/// A tree is grown on so many units, and on the columns along which their gains differ most.
const MOST_UNITS: usize = 8000;
const MOST_COLUMNS: usize = 10;
/// A split must bring this share of all that choosing unit by unit would.
const WORTH_A_SPLIT: f64 = 0.015;
/// Halvings of the range in which the price of a budget lies.
const HALVINGS: usize = 10;
/// A rule with no lottery is preferred if it gains this share of what one with a lottery does.
const NEARLY_AS_GOOD: f64 = 0.93;

#[derive(Debug, Clone)]
pub(super) enum Tree {
    Leaf(usize),
    /// The action for the units whose lot is below this one, and the baseline for the others.
    Lottery(usize, Key),
    /// The units whose bin is in the mask take the first branch.
    Split {
        column: usize,
        mask: Mask,
        branches: Box<[Tree; 2]>,
    },
}

/// A column with its bins in an order along which it can be cut.
struct Axis {
    column: usize,
    order: Vec<usize>,
    /// Each sampled unit's place in that order.
    places: Vec<u8>,
}

struct Grower<'a> {
    axes: &'a [Axis],
    arms: usize,
    /// For each sampled unit and action.
    rewards: Vec<f64>,
    penalty: f64,
}

fn greatest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values.enumerate().fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}

fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Grower<'_> {
    /// The rewards of each action, summed in each of so many cells.
    fn sums(&self, units: &[usize], cells: usize, cell: impl Fn(usize) -> usize) -> Vec<f64> {
        let mut sums = vec![0.0; cells * self.arms];
        units.iter().for_each(|&at| {
            add(&mut sums[cell(at) * self.arms..], &self.rewards[at * self.arms..][..self.arms])
        });
        sums
    }

    /// The most that one leaf or two can earn, from the sums of one axis's bins.
    fn best_of_a_stump(&self, sums: &[f64]) -> f64 {
        let (mut all, mut left) = (vec![0.0; self.arms], vec![0.0; self.arms]);
        sums.chunks(self.arms).for_each(|bin| add(&mut all, bin));
        sums.chunks(self.arms).fold(greatest(all.iter().copied()).1, |best, bin| {
            add(&mut left, bin);
            let right = all.iter().zip(&left).map(|(all, left)| all - left);
            best.max(greatest(left.iter().copied()).1 + greatest(right).1 - self.penalty)
        })
    }

    /// For each cut of an axis, the most that its two sides can earn.
    fn earnings(&self, units: &[usize], axis: &Axis, looks_ahead: bool) -> Vec<f64> {
        let mut sides = vec![[f64::NEG_INFINITY; 2]; axis.order.len() - 1];
        let belows = if looks_ahead { self.axes.iter().map(Some).collect() } else { vec![None] };
        for below in belows {
            let bins = below.map_or(1, |below| below.order.len());
            let cell = |at: usize| {
                usize::from(axis.places[at]) * bins + below.map_or(0, |below| below.places[at].into())
            };
            let sums = self.sums(units, axis.order.len() * bins, cell);
            let (mut left, mut right) = (vec![0.0; bins * self.arms], vec![0.0; bins * self.arms]);
            sums.chunks(left.len()).for_each(|slice| add(&mut right, slice));
            for (best, slice) in sides.iter_mut().zip(sums.chunks(left.len())) {
                add(&mut left, slice);
                right.iter_mut().zip(slice).for_each(|(sum, less)| *sum -= less);
                *best = [best[0].max(self.best_of_a_stump(&left)), best[1].max(self.best_of_a_stump(&right))];
            }
        }
        sides.iter().map(|[left, right]| left + right - self.penalty).collect()
    }

    fn grow(&self, units: &[usize], depth: usize) -> Tree {
        let (arm, alone) = greatest(self.sums(units, 1, |_| 0).into_iter());
        let cuts = |axis: &Axis| greatest(self.earnings(units, axis, depth > 1).into_iter());
        let best = Vec::from_iter(self.axes.iter().filter(|_| depth > 0).map(cuts));
        let (at, earned) = greatest(best.iter().map(|cut| cut.1));
        if earned <= alone {
            return Tree::Leaf(arm);
        }
        let (axis, last) = (&self.axes[at], best[at].0);
        let (left, right): (Vec<usize>, Vec<usize>) =
            units.iter().partition(|&&at| usize::from(axis.places[at]) <= last);
        let mask = axis.order[..=last].iter().fold(0, |mask, bin| mask | 1 << bin);
        Tree::Split {
            column: axis.column,
            mask,
            branches: [left, right].map(|side| self.grow(&side, depth - 1)).into(),
        }
    }
}

/// Categories go in the order of their gains. Blanks may go with the least numbers or with the greatest.
fn axes(menu: &Menu, bins: &[Bins], sample: &[usize]) -> Vec<Axis> {
    let of_column = |(column, bins): (usize, &Bins)| {
        let mut sums = vec![vec![0.0; menu.arms]; bins.len()];
        for &unit in sample {
            let sums = &mut sums[usize::from(bins.of_units[unit])];
            sums.iter_mut()
                .zip(menu.of(unit))
                .for_each(|(sum, offer)| *sum += menu.weights[unit] * offer.gain);
            // The baseline gains nothing, so its place holds the weight.
            sums[BASELINE] += menu.weights[unit];
        }
        let means = |bin: usize| {
            let weight = sums[bin][BASELINE].max(f64::MIN_POSITIVE);
            sums[bin][1..].iter().map(move |sum| sum / weight)
        };
        let spread: f64 = (0..bins.len())
            .map(|bin| sums[bin][BASELINE] * means(bin).map(|mean| mean * mean).sum::<f64>())
            .sum();
        let mut orders = vec![Vec::from_iter(0..bins.len())];
        if !bins.is_numeric() {
            let mut by_gain = orders[0].clone();
            by_gain.sort_by(|&a, &b| greatest(means(a)).1.total_cmp(&greatest(means(b)).1));
            orders = vec![by_gain; 1 + usize::from(menu.arms > 2)];
            orders.iter_mut().skip(1).for_each(|order| order.sort_by_key(|&bin| greatest(means(bin)).0));
        } else if bins.has_rest() {
            orders.push(orders[0].clone());
            orders[1].rotate_right(1);
        }
        (spread, column, orders)
    };
    let mut columns: Vec<_> = bins.iter().enumerate().map(of_column).collect();
    columns.sort_by(|a, b| b.0.total_cmp(&a.0));
    let axis = |column: usize, order: Vec<usize>| {
        let place = |&unit: &usize| {
            order.iter().position(|&bin| bin == usize::from(bins[column].of_units[unit])).unwrap_or(0) as u8
        };
        Axis { column, places: sample.iter().map(place).collect(), order }
    };
    let kept = columns.into_iter().take(MOST_COLUMNS);
    kept.flat_map(|(_, column, orders)| orders.into_iter().map(move |order| axis(column, order))).collect()
}

impl Tree {
    /// Under a limit, actions are charged for what they take of it, at prices that close in on the least at which the
    /// tree keeps to it. Of those trees, each trimmed to the limit, the one that gains most is kept.
    pub(super) fn new(menu: &Menu, bins: &[Bins], depth: usize, limit: Option<Limit>) -> Self {
        let mut sample = Vec::from_iter(menu.units());
        sample.sort_by_key(|&unit| lot(unit));
        sample.truncate(MOST_UNITS);
        let (axes, all) = (axes(menu, bins, &sample), Vec::from_iter(0..sample.len()));
        let price =
            |unit: usize, arm: usize| limit.map_or(0.0, |limit| limit.price(arm, &menu.of(unit)[arm]));
        // An action that is not allowed loses as much as allowed ones gain, so that it is split off.
        let allowed = || sample.iter().flat_map(|&unit| &menu.of(unit)[1..]).filter(|offer| offer.is_allowed);
        let usual = allowed().map(|offer| offer.gain.abs()).sum::<f64>() / allowed().count().max(1) as f64;
        let gain = |unit: usize, arm: usize| match menu.of(unit)[arm] {
            offer if offer.is_allowed || arm == BASELINE => offer.gain,
            offer => offer.gain.min(0.0) - usual,
        };
        let grow = |charge: f64| {
            let reward =
                |unit: usize, arm: usize| menu.weights[unit] * (gain(unit, arm) - charge * price(unit, arm));
            let rewards =
                sample.iter().flat_map(|&unit| (0..menu.arms).map(move |arm| reward(unit, arm))).collect();
            let grower = Grower { axes: &axes, arms: menu.arms, rewards, penalty: 0.0 };
            let most: f64 = grower.rewards.chunks(menu.arms).map(|own| greatest(own.iter().copied()).1).sum();
            let alone = greatest(grower.sums(&all, 1, |_| 0).into_iter()).1;
            let rounding = 1e-9 * grower.rewards.iter().map(|reward| reward.abs()).sum::<f64>();
            Grower { penalty: WORTH_A_SPLIT * (most - alone) + rounding, ..grower }.grow(&all, depth)
        };
        let free = grow(0.0);
        let Some(limit) = limit else { return free };
        let offers =
            sample.iter().flat_map(|&unit| (0..menu.arms).map(move |arm| gain(unit, arm) / price(unit, arm)));
        let mut charges = Vec::from_iter(offers.filter(|charge| charge.is_finite() && *charge > 0.0));
        charges.sort_by(f64::total_cmp);
        let (mut range, mut tree, mut best) = (&charges[..], free, (0.0, Self::Leaf(BASELINE)));
        for round in 0..=HALVINGS {
            let is_whole = tree.trim(menu, bins, limit);
            let gained: f64 =
                menu.units().map(|unit| menu.weights[unit] * gain(unit, tree.action(bins, unit))).sum();
            let merit = if is_whole { gained } else { NEARLY_AS_GOOD * gained };
            if merit > best.0 {
                best = (merit, tree);
            }
            range = match (round, is_whole) {
                (0, true) => &[],
                (0, false) => range,
                (_, true) => &range[..range.len() / 2],
                (_, false) => &range[range.len() / 2 + 1..],
            };
            let Some(&charge) = range.get(range.len() / 2) else { break };
            tree = grow(charge);
        }
        best.1
    }

    /// Keeps the leaves that gain most for their price, and of the last a part by lot. True if all were kept whole.
    fn trim(&mut self, menu: &Menu, bins: &[Bins], limit: Limit) -> bool {
        let mut units = Vec::from_iter(menu.units());
        units.sort_by_key(|&unit| lot(unit));
        let mut leaves = self.leaves_of(bins, units);
        let price = |unit: usize, arm: usize| menu.weights[unit] * limit.price(arm, &menu.of(unit)[arm]);
        let rate = |(_, arm, units): &(&mut Self, usize, Vec<usize>)| {
            let gain: f64 = units.iter().map(|&unit| menu.weights[unit] * menu.of(unit)[*arm].gain).sum();
            gain / units.iter().map(|&unit| price(unit, *arm)).sum::<f64>().max(f64::MIN_POSITIVE)
        };
        leaves.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
        let mut left = limit.most;
        for (leaf, arm, units) in leaves {
            let is_beyond = |&unit: &usize| {
                left -= price(unit, arm);
                left < 0.0 && price(unit, arm) > 0.0
            };
            match units.iter().position(is_beyond) {
                None => {}
                Some(0) => *leaf = Self::Leaf(BASELINE),
                Some(first) => *leaf = Self::Lottery(arm, lot(units[first])),
            }
        }
        left >= 0.0
    }

    /// Each leaf with its action and its units.
    fn leaves_of(&mut self, bins: &[Bins], units: Vec<usize>) -> Vec<(&mut Self, usize, Vec<usize>)> {
        match self {
            &mut (Self::Leaf(arm) | Self::Lottery(arm, _)) => vec![(self, arm, units)],
            Self::Split { column, mask, branches } => {
                let sides: (Vec<_>, Vec<_>) =
                    units.iter().partition(|&&unit| bins[*column].holds(*mask, unit));
                branches
                    .iter_mut()
                    .zip(<[_; 2]>::from(sides))
                    .flat_map(|(branch, side)| branch.leaves_of(bins, side))
                    .collect()
            }
        }
    }

    pub(super) fn action(&self, bins: &[Bins], unit: usize) -> usize {
        match self {
            Self::Leaf(arm) => *arm,
            Self::Lottery(arm, beyond) => {
                if lot(unit) < *beyond {
                    *arm
                } else {
                    BASELINE
                }
            }
            Self::Split { column, mask, branches } => {
                branches[usize::from(!bins[*column].holds(*mask, unit))].action(bins, unit)
            }
        }
    }

    /// Each leaf's action, with the bins that lead to it in each column that is asked on the way.
    pub(super) fn leaves(&self, path: Vec<(usize, Mask)>) -> Vec<(usize, Vec<(usize, Mask)>)> {
        match self {
            Self::Leaf(arm) | Self::Lottery(arm, _) => vec![(*arm, path)],
            Self::Split { column, mask, branches } => {
                let narrowed = |mask: Mask| {
                    let mut path = path.clone();
                    match path.iter_mut().find(|(asked, _)| asked == column) {
                        Some((_, earlier)) => *earlier &= mask,
                        None => path.push((*column, mask)),
                    }
                    path
                };
                [branches[0].leaves(narrowed(*mask)), branches[1].leaves(narrowed(!mask))].concat()
            }
        }
    }
}
