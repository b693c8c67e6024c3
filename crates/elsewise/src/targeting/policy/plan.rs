//! One way of choosing: by the model's gains, by a tree, or by a ranking made elsewhere.

use super::Targeting;
use super::menu::{BASELINE, Menu, Offer};
use super::tree::Tree;
use crate::targeting::bins::Bins;

pub(super) struct Plan<'a> {
    pub targeting: Targeting,
    pub scores: Option<&'a [f64]>,
    /// Empty unless a tree is asked for.
    pub bins: Vec<Bins>,
}

impl Plan<'_> {
    /// Each unit's best action other than the baseline, and how soon it would get it.
    pub(super) fn ranking(&self, menu: &Menu) -> Vec<(usize, f64)> {
        let of_unit = |unit: usize| {
            let other =
                |is_open: fn(&Offer) -> bool| menu.best(unit, |arm, offer| arm != BASELINE && is_open(offer));
            let allowed = other(|offer| offer.is_allowed);
            let (arm, priority) = match self.scores {
                Some(scores) => (allowed.or(other(|offer| offer.is_possible)), Some(scores[unit])),
                None => (allowed, allowed.map(|arm| menu.of(unit)[arm].gain)),
            };
            (
                arm.unwrap_or(BASELINE),
                priority.filter(|one| !one.is_nan()).map_or(f64::NEG_INFINITY, |one| one + 0.0),
            )
        };
        menu.units().map(of_unit).collect()
    }

    /// An action for each unit.
    pub(super) fn choose(&self, menu: &Menu, ranking: &[(usize, f64)]) -> (Vec<usize>, Option<Tree>) {
        let limit = self.targeting.budget.map(|budget| menu.limit(budget));
        match self.targeting.depth {
            Some(depth) => {
                let tree = Tree::new(menu, &self.bins, depth, limit);
                (menu.units().map(|unit| tree.action(&self.bins, unit)).collect(), Some(tree))
            }
            None if self.scores.is_some() => (menu.by_rank(ranking, limit), None),
            None => (menu.by_gain(limit), None),
        }
    }
}
