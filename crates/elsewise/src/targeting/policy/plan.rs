//! One way of choosing: by the model's gains, by a tree, or by a ranking made elsewhere.

use super::growth::best_tree;
use super::menu::{BASELINE, Menu, Offer};
use super::spending::{Limit, Ranked, Spent, Threshold};
use super::targeting::Targeting;
use super::tree::Tree;
use crate::targeting::bins::Bins;

pub(super) struct Plan<'a> {
    pub targeting: Targeting,
    pub scores: Option<&'a [f64]>,
    /// Empty unless a tree is asked for.
    pub bins: Vec<Bins>,
}

pub(super) struct Chosen {
    /// An action for each unit.
    pub arms: Vec<usize>,
    pub tree: Option<Tree>,
    /// Where a budget ran out on a ranking.
    pub threshold: Option<Threshold>,
}

impl Plan<'_> {
    /// A place for each unit.
    pub(super) fn ranking(&self, menu: &Menu) -> Vec<Ranked> {
        let of_unit = |unit: usize| {
            let other =
                |is_open: fn(&Offer) -> bool| menu.best(unit, |arm, offer| arm != BASELINE && is_open(offer));
            let allowed = other(|offer| offer.is_allowed);
            let arm = match self.scores {
                Some(_) => allowed.or(other(|offer| offer.is_possible)),
                None => allowed,
            };
            let priority = match self.scores {
                Some(scores) => scores[unit],
                None => allowed.map_or(f64::NAN, |arm| menu.of(unit)[arm].gain),
            };
            Ranked {
                arm: arm.unwrap_or(BASELINE),
                priority: if priority.is_nan() { f64::NEG_INFINITY } else { priority + 0.0 },
            }
        };
        menu.units().map(of_unit).collect()
    }

    /// Unit by unit, with no tree.
    pub(super) fn spend(&self, menu: &Menu, ranking: &[Ranked], limit: Option<Limit>) -> Spent {
        if self.scores.is_some() { menu.by_rank(ranking, limit) } else { menu.by_gain(limit) }
    }

    pub(super) fn choose(&self, menu: &Menu, ranking: &[Ranked]) -> Chosen {
        let limit = self.targeting.budget.map(|budget| menu.limit(budget));
        let Some(depth) = self.targeting.depth else {
            let Spent { arms, threshold } = self.spend(menu, ranking, limit);
            return Chosen { arms, tree: None, threshold };
        };
        let tree = best_tree(menu, &self.bins, depth, self.targeting.min_leaf.unwrap_or(0), limit);
        let arms = menu.units().map(|unit| tree.action(menu, &self.bins, unit)).collect();
        Chosen { arms, tree: Some(tree), threshold: None }
    }
}
