//! The spending of a budget on a menu.

use super::menu::{BASELINE, Menu, Offer};
use super::targeting::Budget;
use crate::targeting::strata::lot;

/// A budget is stretched by this part, so that rounding does not cost its last unit.
const SLACK: f64 = 1e-12;

/// A unit's best action other than the baseline, and how soon it would get it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ranked {
    pub arm: usize,
    pub priority: f64,
}

/// A move of one unit to a dearer action.
struct Step {
    unit: usize,
    arm: usize,
    spent: f64,
    priority: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: f64,
    counts_units: bool,
}

impl Limit {
    /// What an action takes of the budget, for each unit.
    pub(super) fn price(&self, arm: usize, offer: &Offer) -> f64 {
        if self.counts_units { f64::from(arm != BASELINE) } else { offer.cost.max(0.0) }
    }
}

impl Menu {
    pub(super) fn limit(&self, budget: Budget) -> Limit {
        let most = match budget {
            Budget::Share(share) => share * self.weights.iter().sum::<f64>(),
            Budget::Amount(amount) => amount,
        };
        Limit { most: most * (1.0 + SLACK), counts_units: matches!(budget, Budget::Share(_)) }
    }

    /// The actions that gain most. Under a limit, each unit climbs the upper hull of its gains against their prices,
    /// and the steepest steps of all units are taken first (Sverdrup, Wu, Athey and Wager).
    pub(super) fn by_gain(&self, limit: Option<Limit>) -> Vec<usize> {
        let Some(limit) = limit else {
            let best = |unit: usize| self.best(unit, |_, offer| offer.is_allowed).unwrap_or(BASELINE);
            return self.units().map(best).collect();
        };
        let is_free = |arm: usize, offer: &Offer| {
            arm == BASELINE || (offer.is_allowed && limit.price(arm, offer) == 0.0)
        };
        let starts = Vec::from_iter(self.units().map(|unit| self.best(unit, is_free).unwrap_or(BASELINE)));
        let steps = self.units().flat_map(|unit| self.climb(unit, starts[unit], limit)).collect();
        spend(steps, starts, limit.most)
    }

    /// A unit's steps along its hull, from the action `start`.
    fn climb(&self, unit: usize, start: usize, limit: Limit) -> impl Iterator<Item = Step> {
        let first = self.steepest_step(unit, start, f64::INFINITY, limit);
        std::iter::successors(first, move |last| self.steepest_step(unit, last.arm, last.priority, limit))
    }

    /// Its priority is at most `ceiling`, so that it never comes before the step that led to `from`.
    fn steepest_step(&self, unit: usize, from: usize, ceiling: f64, limit: Limit) -> Option<Step> {
        let offers = self.of(unit);
        let step = |(arm, offer): (usize, &Offer)| {
            let price = limit.price(arm, offer) - limit.price(from, &offers[from]);
            let gain = offer.gain - offers[from].gain;
            let priority = (gain / price).min(ceiling);
            let is_upward = offer.is_allowed && price > 0.0 && priority > 0.0;
            is_upward.then_some(Step { unit, arm, spent: price * self.weights[unit], priority })
        };
        let possible = offers.iter().enumerate().rev().filter_map(step);
        possible.max_by(|a, b| a.priority.total_cmp(&b.priority))
    }

    /// Each unit's action of `ranking` in the order of their priorities, while the limit lasts. With no limit, all
    /// whose priority is above zero.
    pub(super) fn by_rank(&self, ranking: &[Ranked], limit: Option<Limit>) -> Vec<usize> {
        let step = |unit: usize| {
            let Ranked { arm, priority } = ranking[unit];
            let price = limit.map_or(0.0, |limit| limit.price(arm, &self.of(unit)[arm]));
            Step { unit, arm, spent: price * self.weights[unit], priority }
        };
        let steps = self.units().map(step).filter(|step| limit.is_some() || step.priority > 0.0);
        let most = limit.map_or(0.0, |limit| limit.most);
        spend(steps.collect(), vec![BASELINE; ranking.len()], most)
    }
}

fn spend(mut steps: Vec<Step>, mut chosen: Vec<usize>, mut left: f64) -> Vec<usize> {
    // The sort is stable, so a unit's steps stay in their order.
    steps.sort_by(|a, b| b.priority.total_cmp(&a.priority).then_with(|| lot(a.unit).cmp(&lot(b.unit))));
    for step in steps {
        left -= step.spent;
        if left >= 0.0 || step.spent == 0.0 {
            chosen[step.unit] = step.arm;
        }
    }
    chosen
}
