//! What the model expects of each action for each unit, and the spending of a budget on that.

use super::Budget;
use crate::counterfactual::{Goal, Payoff, Posterior, Reads, Units};
use crate::data::Change;
use crate::error::Result;
use crate::targeting::strata::lot;

/// The first action asked.
pub(super) const BASELINE: usize = 0;

/// One action for one unit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offer {
    /// How much better the goal's criterion is than under the baseline. Zero if either is not known.
    pub gain: f64,
    /// What it costs beyond the baseline.
    pub cost: f64,
    pub in_support: bool,
    /// Whether it is known and asked for.
    pub is_possible: bool,
    /// Whether a policy may choose it for its gain.
    pub is_allowed: bool,
}

pub(super) struct Menu {
    pub arms: usize,
    /// One unit after another.
    offers: Vec<Offer>,
    /// How many units of the population each stands for.
    pub weights: Vec<f64>,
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
    /// From the evidence alone. `is_asked` is for each offer.
    pub(super) fn new(
        units: &Units,
        (changes, is_asked): (&[Change], Option<&[bool]>),
        (goal, payoff): (&Goal, &Payoff),
    ) -> Result<Self> {
        let of_unit = |posterior: &Posterior| -> Vec<Offer> {
            let merit = |arm: usize| {
                Some(payoff.sign * payoff.value(&posterior.ex_ante(arm)?, posterior.actions[arm]))
            };
            let (baseline, cost) = (merit(BASELINE), |arm: usize| payoff.cost(posterior.actions[arm]));
            let offer = |arm: usize| {
                let gain = baseline
                    .and_then(|baseline| Some(merit(arm)? - baseline))
                    .filter(|gain| gain.is_finite());
                let is_possible =
                    gain.is_some() && is_asked.is_none_or(|all| all[posterior.unit * changes.len() + arm]);
                let in_support = posterior.in_support(arm);
                Offer {
                    gain: gain.unwrap_or(0.0),
                    cost: gain.map_or(0.0, |_| cost(arm) - cost(BASELINE)),
                    in_support,
                    is_possible,
                    is_allowed: is_possible && (in_support || goal.allow_unsupported),
                }
            };
            (0..changes.len()).map(offer).collect()
        };
        let design = units.design.as_ref().map_err(Clone::clone)?;
        Ok(Self {
            arms: changes.len(),
            offers: units.map_jointly(&units.resolve_changes(changes)?, Reads::Support, of_unit)?,
            // A blank weight is none.
            weights: (0..units.len()).map(|unit| design.weight(unit).max(0.0)).collect(),
        })
    }

    pub(super) fn of(&self, unit: usize) -> &[Offer] {
        &self.offers[unit * self.arms..][..self.arms]
    }

    pub(super) fn units(&self) -> std::ops::Range<usize> {
        0..self.weights.len()
    }

    pub(super) fn weight_of(&self, units: &[usize]) -> f64 {
        units.iter().map(|&unit| self.weights[unit]).sum()
    }

    pub(super) fn limit(&self, budget: Budget) -> Limit {
        let (counts_units, most) = match budget {
            Budget::Share(share) => (true, share * self.weights.iter().sum::<f64>()),
            Budget::Amount(amount) => (false, amount),
        };
        Limit { most: most * (1.0 + 1e-12), counts_units }
    }

    /// Of the actions that `is_open`, the first with the greatest gain.
    pub(super) fn best(&self, unit: usize, is_open: impl Fn(usize, &Offer) -> bool) -> Option<usize> {
        let open = self.of(unit).iter().enumerate().filter(|(arm, offer)| is_open(*arm, offer));
        open.rev().max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)).map(|(arm, _)| arm)
    }

    /// Whether two actions or more are allowed.
    pub(super) fn has_a_choice(&self, unit: usize) -> bool {
        self.of(unit).iter().filter(|offer| offer.is_allowed).count() > 1
    }

    /// One action for each unit that is allowed it, and for the others the first that they are.
    pub(super) fn for_all(&self, arm: usize) -> Vec<usize> {
        let first = |unit: usize| self.of(unit).iter().position(|offer| offer.is_allowed).unwrap_or(BASELINE);
        self.units().map(|unit| if self.of(unit)[arm].is_allowed { arm } else { first(unit) }).collect()
    }

    /// The action that gains most in that way.
    pub(super) fn best_single(&self) -> usize {
        let gain = |arm: usize| -> f64 {
            self.units()
                .zip(self.for_all(arm))
                .map(|(unit, arm)| self.weights[unit] * self.of(unit)[arm].gain)
                .sum()
        };
        let gains = (0..self.arms).rev().map(|arm| (arm, gain(arm)));
        gains.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(BASELINE, |(arm, _)| arm)
    }

    /// The actions that gain most. Under a limit, each unit climbs the upper hull of its gains against their prices,
    /// and the steepest steps of all units are taken first (Sverdrup, Wu, Athey and Wager).
    pub(super) fn by_gain(&self, limit: Option<Limit>) -> Vec<usize> {
        let Some(limit) = limit else {
            let best = |unit: usize| self.best(unit, |_, offer| offer.is_allowed).unwrap_or(BASELINE);
            return self.units().map(best).collect();
        };
        let (mut chosen, mut steps) = (Vec::new(), Vec::new());
        for unit in self.units() {
            let offers = self.of(unit);
            let is_free = |arm: usize, offer: &Offer| {
                arm == BASELINE || (offer.is_allowed && limit.price(arm, offer) == 0.0)
            };
            let (mut from, mut ceiling) = (self.best(unit, is_free).unwrap_or(BASELINE), f64::INFINITY);
            chosen.push(from);
            loop {
                let step = |(arm, offer): (usize, &Offer)| {
                    let price = limit.price(arm, offer) - limit.price(from, &offers[from]);
                    let priority = ((offer.gain - offers[from].gain) / price).min(ceiling);
                    (offer.is_allowed && price > 0.0 && priority > 0.0).then_some(Step {
                        unit,
                        arm,
                        spent: price * self.weights[unit],
                        priority,
                    })
                };
                let possible = offers.iter().enumerate().rev().filter_map(step);
                let Some(step) = possible.max_by(|a, b| a.priority.total_cmp(&b.priority)) else { break };
                (from, ceiling) = (step.arm, step.priority);
                steps.push(step);
            }
        }
        spend(steps, chosen, limit.most)
    }

    /// Each unit's action of `ranking` in the order of their priorities, while the limit lasts. With no limit, all
    /// whose priority is above zero.
    pub(super) fn by_rank(&self, ranking: &[(usize, f64)], limit: Option<Limit>) -> Vec<usize> {
        let step = |unit: usize| {
            let (arm, priority) = ranking[unit];
            let price = limit.map_or(0.0, |limit| limit.price(arm, &self.of(unit)[arm]));
            (limit.is_some() || priority > 0.0).then_some(Step {
                unit,
                arm,
                spent: price * self.weights[unit],
                priority,
            })
        };
        let steps = self.units().filter_map(step).collect();
        spend(steps, vec![BASELINE; ranking.len()], limit.map_or(0.0, |limit| limit.most))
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
