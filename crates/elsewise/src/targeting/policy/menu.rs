//! What the model expects of each action for each unit.

use crate::counterfactual::{Criterion, Goal, Payoff, Posterior, Reads, Units};
use crate::data::{Change, LookAlikes, evidence_print, unit_keys};
use crate::error::Result;
use crate::numeric::Key;

/// The first action asked.
pub(super) const BASELINE: usize = 0;

/// One action for one unit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offer {
    /// How much better the goal's criterion is than under the baseline. Zero if either is not known.
    pub gain: f64,
    /// The part of that which is likely to be the model's own error, given that it is chosen for being high.
    pub optimism: f64,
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
    /// What orders the units that tie, and draws a lottery.
    pub lots: Vec<Key>,
}

/// A unit draws the same lot in every table: by its id, or else by its evidence and its turn among those that look alike.
fn lots(units: &Units) -> Vec<Key> {
    let is_named = units.model.roles().id.as_ref() == Some(&units.id_name);
    let ids = unit_keys(is_named.then_some(&units.ids), &Vec::from_iter(0..units.len()));
    let mut alike = LookAlikes::default();
    let of_unit = |unit: usize| match ids.get(unit).copied().flatten() {
        Some(id) => id.with(0),
        None => alike.key(evidence_print(units.model.encoding(), units.rows.row(unit)), 0.0),
    };
    (0..units.len()).map(of_unit).collect()
}

impl Menu {
    /// From the evidence alone. `is_asked` is for each offer.
    pub(super) fn new(
        units: &Units,
        changes: &[Change],
        is_asked: Option<&[bool]>,
        goal: &Goal,
        payoff: &Payoff,
    ) -> Result<Self> {
        let exaggeration = units.model.description.own_error.exaggeration;
        let own_costs = units.own_costs(goal)?;
        let of_unit = |posterior: &Posterior| -> Vec<Offer> {
            let merit = |arm: usize| {
                let law = posterior.ex_ante(arm)?;
                Some(payoff.sign * payoff.value(&law, posterior.actions[arm]))
            };
            let baseline = merit(BASELINE);
            let cost = |arm: usize| payoff.cost(posterior.actions[arm]);
            // Costs and prices are certain, so only the change in the outcome can be exaggerated.
            let uncertain = |arm: usize, gain: f64| match (payoff.criterion, baseline) {
                (Criterion::Mean, Some(baseline)) => {
                    let [(slope, offset), (base_slope, base_offset)] =
                        [arm, BASELINE].map(|arm| payoff.line(posterior.actions[arm]));
                    let outcome = (payoff.sign * baseline - base_offset) / base_slope;
                    baseline + gain - payoff.sign * (slope * outcome + offset)
                }
                _ => gain,
            };
            let offer = |arm: usize| {
                let gain = baseline
                    .and_then(|baseline| Some(merit(arm)? - baseline))
                    .filter(|gain| gain.is_finite());
                let is_possible =
                    gain.is_some() && is_asked.is_none_or(|all| all[posterior.unit * changes.len() + arm]);
                let in_support = posterior.in_support(arm);
                let own_cost =
                    own_costs.filter(|_| arm != BASELINE).map_or(0.0, |costs| costs[posterior.unit]);
                Offer {
                    gain: gain.map_or(0.0, |gain| gain - own_cost),
                    optimism: gain.map_or(0.0, |gain| exaggeration * uncertain(arm, gain).max(0.0)),
                    cost: gain.map_or(0.0, |_| cost(arm) - cost(BASELINE) + own_cost),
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
            lots: lots(units),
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

    /// Of the actions that `is_open`, the first with the greatest gain.
    pub(super) fn best(&self, unit: usize, is_open: impl Fn(usize, &Offer) -> bool) -> Option<usize> {
        let open = self.of(unit).iter().enumerate().filter(|(arm, offer)| is_open(*arm, offer));
        open.rev().max_by(|(_, a), (_, b)| a.gain.total_cmp(&b.gain)).map(|(arm, _)| arm)
    }

    /// Whether two actions or more are allowed.
    pub(super) fn has_a_choice(&self, unit: usize) -> bool {
        self.of(unit).iter().filter(|offer| offer.is_allowed).count() > 1
    }

    /// One action for each unit that is allowed it, and for the others the first that they are.
    pub(super) fn for_all(&self, arm: usize) -> Vec<usize> {
        let given = |unit: usize| if self.of(unit)[arm].is_allowed { arm } else { self.first_allowed(unit) };
        self.units().map(given).collect()
    }

    fn first_allowed(&self, unit: usize) -> usize {
        self.of(unit).iter().position(|offer| offer.is_allowed).unwrap_or(BASELINE)
    }

    /// The action that gains most in that way.
    pub(super) fn best_single(&self) -> usize {
        let mut gains = vec![0.0; self.arms];
        for (unit, weight) in self.weights.iter().enumerate() {
            let instead = self.of(unit)[self.first_allowed(unit)].gain;
            for (sum, offer) in gains.iter_mut().zip(self.of(unit)) {
                *sum += weight * if offer.is_allowed { offer.gain } else { instead };
            }
        }
        (0..self.arms).rev().max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(BASELINE)
    }
}
