//! The spending of a budget on a menu.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::menu::{BASELINE, Menu, Offer};
use super::targeting::Budget;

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
    /// What it takes of the budget, for each of the units that this one stands for.
    price: f64,
    priority: f64,
}

/// The first step that a budget could not pay for. Those before it are taken, in any table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Threshold {
    /// None for a blank score, which comes last.
    priority: Option<f64>,
    lot: u64,
}

/// An action for each unit, and where the budget ran out, if it did.
pub(super) struct Spent {
    pub arms: Vec<usize>,
    pub threshold: Option<Threshold>,
}

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: f64,
    counts_units: bool,
    /// Where a budget ran out before. It then stands in the place of an amount.
    threshold: Option<Threshold>,
}

impl Limit {
    /// That of a saved policy.
    pub(super) fn frozen(budget: Budget, threshold: Option<Threshold>) -> Self {
        Self { most: f64::INFINITY, counts_units: matches!(budget, Budget::Share(_)), threshold }
    }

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
        Limit {
            most: most * (1.0 + SLACK),
            counts_units: matches!(budget, Budget::Share(_)),
            threshold: None,
        }
    }

    /// The actions that gain most. Under a limit, each unit climbs the upper hull of its gains against their prices,
    /// and the steepest steps of all units are taken first (Sverdrup, Wu, Athey and Wager).
    pub(super) fn by_gain(&self, limit: Option<Limit>) -> Spent {
        let Some(limit) = limit else {
            let best = |unit: usize| self.best(unit, |_, offer| offer.is_allowed).unwrap_or(BASELINE);
            return Spent { arms: self.units().map(best).collect(), threshold: None };
        };
        let is_free = |arm: usize, offer: &Offer| {
            arm == BASELINE || (offer.is_allowed && limit.price(arm, offer) == 0.0)
        };
        let starts = Vec::from_iter(self.units().map(|unit| self.best(unit, is_free).unwrap_or(BASELINE)));
        let steps = self.units().flat_map(|unit| self.climb(unit, starts[unit], limit)).collect();
        self.spend(steps, starts, Some(limit))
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
            is_upward.then_some(Step { unit, arm, price, priority })
        };
        let possible = offers.iter().enumerate().rev().filter_map(step);
        possible.max_by(|a, b| a.priority.total_cmp(&b.priority))
    }

    /// Each unit's action of `ranking` in the order of their priorities, while the limit lasts. With no limit, all
    /// whose priority is above zero.
    pub(super) fn by_rank(&self, ranking: &[Ranked], limit: Option<Limit>) -> Spent {
        let step = |unit: usize| {
            let Ranked { arm, priority } = ranking[unit];
            let price = limit.map_or(0.0, |limit| limit.price(arm, &self.of(unit)[arm]));
            Step { unit, arm, price, priority }
        };
        let steps = self.units().map(step).filter(|step| limit.is_some() || step.priority > 0.0);
        self.spend(steps.collect(), vec![BASELINE; ranking.len()], limit)
    }

    fn spend(&self, mut steps: Vec<Step>, mut arms: Vec<usize>, limit: Option<Limit>) -> Spent {
        let place = |step: &Step| Threshold {
            priority: Some(step.priority).filter(|one| one.is_finite()),
            lot: self.lots[step.unit].0,
        };
        if limit.is_some() {
            // The sort is stable, so a unit's steps stay in their order.
            steps.sort_by(|a, b| place(a).order(&place(b)));
        }
        let mut left = limit.map_or(0.0, |limit| limit.most);
        let mut threshold = limit.and_then(|limit| limit.threshold);
        for step in &steps {
            left -= step.price * self.weights[step.unit];
            threshold = threshold.or((left < 0.0).then(|| place(step)));
            if step.price == 0.0 || threshold.is_none_or(|threshold| place(step).order(&threshold).is_lt()) {
                arms[step.unit] = step.arm;
            }
        }
        Spent { arms, threshold }
    }
}

impl Threshold {
    /// Less is sooner.
    fn order(&self, other: &Self) -> Ordering {
        let [own, others] = [self, other].map(|one| one.priority.unwrap_or(f64::NEG_INFINITY));
        others.total_cmp(&own).then(self.lot.cmp(&other.lot))
    }
}
