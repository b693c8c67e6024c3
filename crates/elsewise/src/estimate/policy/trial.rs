//! One plan before the judge: its value, its gains and its Qini curve.

use super::judge::Judge;
use super::menu::{BASELINE, Menu};
use super::plan::Plan;
use super::{Budget, BudgetPoint, Policy};
use crate::estimate::strata::instability;
use crate::estimate::{Measured, Scores};

const POINTS_OF_THE_CURVE: usize = 10;

pub(super) struct Trial<'a> {
    pub judge: &'a Judge,
    pub menu: &'a Menu,
    pub plan: &'a Plan<'a>,
    /// Each unit's action, if it need not be chosen again.
    pub made: Option<&'a [usize]>,
}

impl Trial<'_> {
    /// An action for each row, from a choice among the units of each fold.
    fn in_each_fold(&self, choose: impl Fn(&[usize]) -> Vec<usize>) -> Vec<usize> {
        let mut chosen = vec![BASELINE; self.judge.rows.len()];
        for members in &self.judge.strata.members {
            let units = Vec::from_iter(members.iter().map(|&at| self.judge.rows[at].unit));
            members.iter().zip(choose(&units)).for_each(|(&at, arm)| chosen[at] = arm);
        }
        chosen
    }

    /// Allows for the folds' teaching each other. The part of a variance that comes from matching actions to units is as
    /// unstable as `of_matching` is unclear, and the rest as `of_the_level` is.
    fn widened(
        &self,
        found: Option<Measured>,
        of_matching: Option<Measured>,
        of_the_level: Option<Measured>,
    ) -> Option<Measured> {
        let is_given = self.plan.scores.is_some() && self.menu.arms == 2;
        let (found, trained) = (found?, if is_given { 0.0 } else { self.judge.strata.trained });
        let matched =
            of_matching.map_or(1.0, |part| (part.standard_error / found.standard_error).powi(2).min(1.0));
        let [matching, level] =
            [of_matching, of_the_level].map(|part| instability(part.map_or(0.0, |part| part.z_score())));
        Some(found.widened(trained * (matched * matching + (1.0 - matched) * level)))
    }

    pub(super) fn judge(&self, policy: &mut Policy) {
        let Self { judge, menu, plan, made } = *self;
        let ranking = plan.ranking(menu);
        let chosen = self.in_each_fold(|units| match made {
            Some(made) => units.iter().map(|&unit| made[unit]).collect(),
            None => plan.choose(menu, &ranking, units).0,
        });
        let baseline = judge.of_choice(&vec![BASELINE; chosen.len()]);
        let over = |other: Scores, scores: &Scores, of_matching: Option<Measured>| {
            let gain = judge.gain([other, scores.clone()]);
            self.widened(gain, of_matching, gain)
        };
        let of_matching =
            |chosen: &[usize], scores: &Scores| judge.gain([judge.at_random(chosen), scores.clone()]);

        let scores = judge.of_choice(&chosen);
        let (matching, (value, average)) = (of_matching(&chosen, &scores), judge.value(scores.clone()));
        let single = self.in_each_fold(|units| vec![menu.best_single(units); units.len()]);
        policy.gain_over_random = self.widened(matching, matching, None);
        policy.gain_over_baseline = over(baseline.clone(), &scores, matching);
        policy.gain_over_current = over(judge.as_taken(), &scores, matching);
        policy.gain_over_best_single = over(judge.of_choice(&single), &scores, matching);
        policy.value = self.widened(value, matching, policy.gain_over_current);
        policy.judged_rows = average.units;
        policy.warnings.merge(&average.warnings);

        let point = |point: usize| {
            let budget = point as f64 / POINTS_OF_THE_CURVE as f64;
            let chosen = self.in_each_fold(|units| {
                menu.by_rank(units, &ranking, Some(menu.limit(Budget::Share(budget), units)))
            });
            let scores = judge.of_choice(&chosen);
            let matching = of_matching(&chosen, &scores);
            BudgetPoint {
                budget,
                gain: over(baseline.clone(), &scores, matching),
                gain_over_random: self.widened(matching, matching, None),
            }
        };
        policy.curve = (1..=POINTS_OF_THE_CURVE).map(point).collect();
        let area = judge.gain(judge.qini(&Vec::from_iter(judge.rows.iter().map(|row| ranking[row.unit]))));
        policy.qini = self.widened(area, area, None);
    }
}
