//! One plan before the judge: its value, its gains and its Qini curve.

use super::judge::{Choice, Judge, share_moved, shares};
use super::menu::{BASELINE, Menu};
use super::plan::Plan;
use super::result::{BudgetPoint, Policy};
use super::spending::Ranked;
use super::targeting::Budget;
use crate::estimator::Scores;
use crate::inference::Measured;
use crate::numeric::summary::ranks;
use crate::targeting::strata::instability;

/// One for each tenth of the units.
const POINTS_OF_THE_CURVE: usize = 10;
/// A budget is spent if no more than this share of the units is left of it.
const LEFT_OF_A_BUDGET: f64 = 0.01;

pub(super) struct Trial<'a> {
    pub judge: &'a Judge,
    /// For each of the judge's strata, the menu of all units by the members that never read it.
    pub menus: Vec<&'a Menu>,
    pub plan: &'a Plan<'a>,
    /// The whole model's action for every unit, if they all get the same.
    pub for_all: Option<usize>,
    /// Its best single action.
    pub single: usize,
}

impl Trial<'_> {
    /// For each row, what its own stratum says of its unit.
    fn of_rows<T: Clone + Default>(&self, of_units: &[Vec<T>]) -> Vec<T> {
        let mut of_rows = vec![T::default(); self.judge.rows.len()];
        for (members, of_units) in self.judge.strata.members.iter().zip(of_units) {
            members.iter().for_each(|&at| of_rows[at] = of_units[self.judge.rows[at].unit].clone());
        }
        of_rows
    }

    /// `choose` gives every unit an action, from the menu of one stratum and within any `budget`.
    fn choice(&self, budget: Option<Budget>, choose: impl Fn(usize, &Menu) -> Vec<usize>) -> Choice {
        let chosen =
            Vec::from_iter(self.menus.iter().enumerate().map(|(stratum, menu)| choose(stratum, menu)));
        let is_open = |menu: &&Menu| {
            Vec::from_iter(menu.units().map(|unit| self.plan.scores.is_some() || menu.has_a_choice(unit)))
        };
        let are_open = Vec::from_iter(self.menus.iter().map(is_open));
        let rows = &self.judge.rows;
        let planned = |chosen: &Vec<usize>| {
            shares(
                &Vec::from_iter(rows.iter().map(|row| chosen[row.unit])),
                rows.iter().map(|row| row.weight),
            )
        };
        let planned = Vec::from_iter(chosen.iter().map(planned));
        let spends = |most: f64| planned.iter().all(|one| (share_moved(one) - most).abs() < LEFT_OF_A_BUDGET);
        let is_bound = matches!(budget, Some(Budget::Share(most)) if spends(most));
        let shares = |(chosen, is_open): (&Vec<usize>, &Vec<bool>)| {
            let weights = self.menus[0].weights.iter().zip(is_open);
            shares(chosen, weights.map(|(weight, &is_open)| weight * f64::from(is_open)))
        };
        Choice {
            actions: self.of_rows(&chosen),
            is_open: self.of_rows(&are_open),
            shares: chosen.iter().zip(&are_open).map(shares).collect(),
            planned,
            is_bound,
        }
    }

    /// Allows for the folds' teaching each other. The part of a variance that comes from matching actions to units is as
    /// unstable as `of_matching` is unclear, and the rest as `of_the_level` is.
    fn widened(
        &self,
        found: Option<Measured>,
        of_matching: Option<Measured>,
        of_the_level: Option<Measured>,
    ) -> Option<Measured> {
        let is_given = self.plan.scores.is_some() && self.menus[0].arms == 2;
        let found = found?;
        let trained = if is_given { 0.0 } else { self.judge.strata.trained };
        let share_of_variance = |part: Measured| (part.standard_error / found.standard_error).powi(2);
        let matched = of_matching.map_or(0.0, |part| share_of_variance(part).min(1.0));
        let unstable = |part: Option<Measured>| instability(part.map_or(0.0, |part| part.z_score()));
        let matching = unstable(of_matching);
        let level = unstable(of_the_level);
        Some(found.widened(trained * (matched * matching + (1.0 - matched) * level)))
    }

    pub(super) fn judge(&self, policy: &mut Policy) {
        let rankings = Vec::from_iter(self.menus.iter().map(|menu| self.plan.ranking(menu)));
        let baseline = self.judge.of_choice(&vec![BASELINE; self.judge.rows.len()]);
        let chosen = self.choice(self.plan.targeting.budget, |stratum, menu| match self.for_all {
            Some(arm) => vec![arm; menu.units().len()],
            None => self.plan.choose(menu, &rankings[stratum]).arms,
        });
        self.judge_the_choice(&chosen, &baseline, policy);
        let budgets = (1..=POINTS_OF_THE_CURVE).map(|point| point as f64 / POINTS_OF_THE_CURVE as f64);
        policy.curve = budgets.map(|budget| self.point(budget, &rankings, &baseline)).collect();
        policy.qini = self.qini(&rankings);
    }

    /// Fills in the value and the gains.
    fn judge_the_choice(&self, chosen: &Choice, baseline: &Scores, policy: &mut Policy) {
        let judge = self.judge;
        let scores = judge.of_members(chosen);
        let value = judge.value(scores.clone());
        policy.judged_rows = value.average.units;
        let value = policy.warrant.add_value(value, &mut policy.warnings);
        let single = self.choice(None, |_, menu| menu.for_all(self.single));
        let single = judge.of_members(&single);
        let of_single = judge.gain([baseline.clone(), single.clone()]).found;
        policy.best_single_over_baseline = self.widened(of_single, None, of_single);

        // In the order of `Policy::gains`.
        let others = [baseline.clone(), judge.as_taken(), judge.at_random(chosen), single];
        let gains = others.map(|other| judge.gain([other, scores.clone()]));
        for ((other, _), gain) in policy.gains().iter().zip(&gains) {
            policy.warrant.add_gain(other, gain, &mut policy.warnings);
        }
        let [over_baseline, over_current, matching, over_single] = gains.map(|gain| gain.found);
        let widened = |gain: Option<Measured>| self.widened(gain, matching, gain);
        policy.gain_over_random = self.widened(matching, matching, None);
        policy.gain_over_baseline = widened(over_baseline);
        policy.gain_over_current = widened(over_current);
        // Where that action is the baseline, this would be the withheld gain under another name.
        let is_told = self.single != BASELINE || over_baseline.is_some();
        policy.gain_over_best_single = widened(over_single.filter(|_| is_told));
        let value = self.widened(value, matching, policy.gain_over_current);
        policy.value = value.map(|value| value.within(judge.gauge.bounds));
    }

    /// The top of the ranking gets its best other action, up to this share of the units.
    fn point(&self, budget: f64, rankings: &[Vec<Ranked>], baseline: &Scores) -> BudgetPoint {
        let chosen = self.choice(Some(Budget::Share(budget)), |stratum, menu| {
            let limit = menu.limit(Budget::Share(budget));
            menu.by_rank(&rankings[stratum], Some(limit)).arms
        });
        let scores = self.judge.of_members(&chosen);
        let matching = self.judge.gain([self.judge.at_random(&chosen), scores.clone()]).found;
        let gain = self.judge.gain([baseline.clone(), scores]).found;
        BudgetPoint {
            budget,
            gain: self.widened(gain, matching, gain),
            gain_over_random: self.widened(matching, matching, None),
        }
    }

    fn qini(&self, rankings: &[Vec<Ranked>]) -> Option<Measured> {
        // Members differ in their levels, so only their ranks can be pooled.
        let in_ranks = |ranking: &Vec<Ranked>| {
            let priorities = Vec::from_iter(ranking.iter().map(|one| one.priority));
            let ranked = ranking.iter().zip(ranks(&priorities));
            ranked.map(|(one, rank)| Ranked { arm: one.arm, priority: rank }).collect()
        };
        let pooled = self.of_rows(&Vec::from_iter(rankings.iter().map(in_ranks)));
        let area = self.judge.gain(self.judge.qini(&pooled)).found;
        self.widened(area, area, None)
    }
}
