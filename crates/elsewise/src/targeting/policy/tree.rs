//! A small tree that gives each unit an action, and its trimming to a budget.

use super::menu::{BASELINE, Menu};
use super::spending::Limit;
use crate::numeric::Key;
use crate::targeting::bins::{Bins, Mask};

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

/// That a unit's bin of a column is in a mask.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub column: usize,
    pub mask: Mask,
}

/// The way to a leaf, and its action.
pub(super) struct Route {
    pub arm: usize,
    /// Under a lottery, the least lot that loses.
    pub beyond: Option<Key>,
    /// One for each column that is asked on the way.
    pub tests: Vec<Test>,
}

/// A leaf with its action and its units.
struct Reached<'a> {
    leaf: &'a mut Tree,
    arm: usize,
    units: Vec<usize>,
}

impl Tree {
    /// Keeps the leaves that gain most for their price, and of the last a part by lot. True if all were kept whole.
    pub(super) fn trim(&mut self, menu: &Menu, bins: &[Bins], limit: Limit) -> bool {
        let mut units = Vec::from_iter(menu.units());
        units.sort_by_key(|&unit| menu.lots[unit]);
        let mut leaves = self.leaves_of(bins, units);
        let price = |unit: usize, arm: usize| menu.weights[unit] * limit.price(arm, &menu.of(unit)[arm]);
        let rate = |Reached { arm, units, .. }: &Reached| {
            let gain: f64 = units.iter().map(|&unit| menu.weights[unit] * menu.of(unit)[*arm].gain).sum();
            let spent: f64 = units.iter().map(|&unit| price(unit, *arm)).sum();
            gain / spent.max(f64::MIN_POSITIVE)
        };
        leaves.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
        let mut left = limit.most;
        for Reached { leaf, arm, units } in leaves {
            let is_beyond = |&unit: &usize| {
                left -= price(unit, arm);
                left < 0.0 && price(unit, arm) > 0.0
            };
            match units.iter().position(is_beyond) {
                None => {}
                Some(0) => *leaf = Self::Leaf(BASELINE),
                Some(first) => *leaf = Self::Lottery(arm, menu.lots[units[first]]),
            }
        }
        left >= 0.0
    }

    /// Undoes the splits that leave fewer than `least` of these units on one side, which a sample may not have shown.
    pub(super) fn pruned(self, bins: &[Bins], units: Vec<usize>, least: usize) -> Self {
        let Self::Split { column, mask, branches } = self else { return self };
        let (inside, outside): (Vec<usize>, Vec<usize>) =
            units.iter().partition(|&&unit| bins[column].holds(mask, unit));
        let [first, second] = *branches;
        if inside.len().min(outside.len()) < least {
            return if inside.len() > outside.len() { first } else { second }.pruned(bins, units, least);
        }
        let branches = [first.pruned(bins, inside, least), second.pruned(bins, outside, least)].into();
        Self::Split { column, mask, branches }
    }

    fn leaves_of(&mut self, bins: &[Bins], units: Vec<usize>) -> Vec<Reached<'_>> {
        match self {
            &mut (Self::Leaf(arm) | Self::Lottery(arm, _)) => vec![Reached { leaf: self, arm, units }],
            Self::Split { column, mask, branches } => {
                let (inside, outside) = units.iter().partition(|&&unit| bins[*column].holds(*mask, unit));
                let [first, second] = &mut **branches;
                let mut leaves = first.leaves_of(bins, inside);
                leaves.extend(second.leaves_of(bins, outside));
                leaves
            }
        }
    }

    pub(super) fn action(&self, menu: &Menu, bins: &[Bins], unit: usize) -> usize {
        match self {
            Self::Leaf(arm) => *arm,
            Self::Lottery(arm, beyond) => {
                if menu.lots[unit] < *beyond {
                    *arm
                } else {
                    BASELINE
                }
            }
            Self::Split { column, mask, branches } => {
                let [first, second] = &**branches;
                let branch = if bins[*column].holds(*mask, unit) { first } else { second };
                branch.action(menu, bins, unit)
            }
        }
    }

    /// One for each leaf. `tests` are those that led to this tree.
    pub(super) fn routes(&self, tests: Vec<Test>) -> Vec<Route> {
        match self {
            Self::Leaf(arm) => vec![Route { arm: *arm, beyond: None, tests }],
            Self::Lottery(arm, beyond) => vec![Route { arm: *arm, beyond: Some(*beyond), tests }],
            Self::Split { column, mask, branches } => {
                let narrowed = |mask: Mask| {
                    let mut tests = tests.clone();
                    match tests.iter_mut().find(|test| test.column == *column) {
                        Some(earlier) => earlier.mask &= mask,
                        None => tests.push(Test { column: *column, mask }),
                    }
                    tests
                };
                let [first, second] = &**branches;
                let mut routes = first.routes(narrowed(*mask));
                routes.extend(second.routes(narrowed(!mask)));
                routes
            }
        }
    }
}
