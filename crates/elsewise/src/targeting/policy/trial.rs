//! One plan before the judge: its value, its gains and its Qini curve.

use super::judge::{Choice, Judge, shares};
use super::menu::{BASELINE, Menu};
use super::plan::Plan;
use super::{Budget, BudgetPoint, Policy};
use crate::estimator::Scores;
use crate::inference::Measured;
use crate::numeric::summary::ranks;
use crate::targeting::strata::instability;

const POINTS_OF_THE_CURVE: usize = 10;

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

    /// `choose` gives every unit an action, from the menu of one stratum.
    fn choice(&self, choose: impl Fn(usize, &Menu) -> Vec<usize>) -> Choice {
        let chosen =
            Vec::from_iter(self.menus.iter().enumerate().map(|(stratum, menu)| choose(stratum, menu)));
        let is_open = |menu: &&Menu| {
            Vec::from_iter(menu.units().map(|unit| self.plan.scores.is_some() || menu.has_a_choice(unit)))
        };
        let are_open = Vec::from_iter(self.menus.iter().map(is_open));
        let shares = |(chosen, is_open): (&Vec<usize>, &Vec<bool>)| {
            shares(
                chosen,
                self.menus[0]
                    .weights
                    .iter()
                    .zip(is_open)
                    .map(|(weight, &is_open)| weight * f64::from(is_open)),
            )
        };
        Choice {
            actions: self.of_rows(&chosen),
            is_open: self.of_rows(&are_open),
            shares: chosen.iter().zip(&are_open).map(shares).collect(),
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
        let (found, trained) = (found?, if is_given { 0.0 } else { self.judge.strata.trained });
        let matched =
            of_matching.map_or(0.0, |part| (part.standard_error / found.standard_error).powi(2).min(1.0));
        let [matching, level] =
            [of_matching, of_the_level].map(|part| instability(part.map_or(0.0, |part| part.z_score())));
        Some(found.widened(trained * (matched * matching + (1.0 - matched) * level)))
    }

    pub(super) fn judge(&self, policy: &mut Policy) {
        let Self { judge, menus, plan, for_all, single } = self;
        let rankings = Vec::from_iter(menus.iter().map(|menu| plan.ranking(menu)));
        let chosen = self.choice(|stratum, menu| {
            for_all
                .map_or_else(|| plan.choose(menu, &rankings[stratum]).0, |arm| vec![arm; menu.units().len()])
        });
        let baseline = judge.of_choice(&vec![BASELINE; judge.rows.len()]);
        let over = |other: Scores, scores: &Scores, of_matching: Option<Measured>| {
            let gain = judge.gain([other, scores.clone()]).found;
            self.widened(gain, of_matching, gain)
        };
        let of_matching =
            |chosen: &Choice, scores: &Scores| judge.gain([judge.at_random(chosen), scores.clone()]).found;

        let scores = judge.of_choice(&chosen.actions);
        let value = judge.value(scores.clone());
        policy.judged_rows = value.average.units;
        let value = policy.warrant.add_value(value, &mut policy.warnings);
        let single = judge.of_choice(&self.choice(|_, menu| menu.for_all(*single)).actions);
        policy.best_single_over_baseline = over(baseline.clone(), &single, None);

        // In the order of `Policy::gains`.
        let others = [baseline.clone(), judge.as_taken(), judge.at_random(&chosen), single];
        let gains = others.map(|other| judge.gain([other, scores.clone()]));
        for ((other, _), gain) in policy.gains().iter().zip(&gains) {
            policy.warrant.add_gain(other, gain, &mut policy.warnings);
        }
        let [over_baseline, over_current, matching, over_single] = gains.map(|gain| gain.found);
        let widened = |gain: Option<Measured>| self.widened(gain, matching, gain);
        policy.gain_over_random = self.widened(matching, matching, None);
        policy.gain_over_baseline = widened(over_baseline);
        policy.gain_over_current = widened(over_current);
        policy.gain_over_best_single = widened(over_single);
        let value = self.widened(value, matching, policy.gain_over_current);
        policy.value = value.map(|value| value.within(judge.gauge.bounds));

        let point = |point: usize| {
            let budget = point as f64 / POINTS_OF_THE_CURVE as f64;
            let chosen = self.choice(|stratum, menu| {
                menu.by_rank(&rankings[stratum], Some(menu.limit(Budget::Share(budget))))
            });
            let scores = judge.of_choice(&chosen.actions);
            let matching = of_matching(&chosen, &scores);
            BudgetPoint {
                budget,
                gain: over(baseline.clone(), &scores, matching),
                gain_over_random: self.widened(matching, matching, None),
            }
        };
        policy.curve = (1..=POINTS_OF_THE_CURVE).map(point).collect();
        // Members differ in their levels, so only their ranks can be pooled.
        let ranked = |ranking: &Vec<(usize, f64)>| {
            let (arms, priorities): (Vec<usize>, Vec<f64>) = ranking.iter().copied().unzip();
            arms.into_iter().zip(ranks(&priorities)).collect()
        };
        let area = judge.gain(judge.qini(&self.of_rows(&Vec::from_iter(rankings.iter().map(ranked))))).found;
        policy.qini = self.widened(area, area, None);
    }
}
