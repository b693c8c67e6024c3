//! For whom an action works, and what to do about it.

use serde::Serialize;

use super::sample::scattered;
use super::sweep::{Contrast, Sweep, ask};
use crate::counterfactual::{Goal, Questions, Units};
use crate::error::Result;
use crate::table::Table;
use crate::targeting::{Budget, Chooser, Heterogeneity, Policy, Targeting};

/// Rows times actions that a policy is made for and judged on.
const MOST_CHOICES: usize = 300_000;
const USUAL_DEPTH: usize = 2;
/// Of more effects, some would seem to differ between units by chance.
const MOST_TESTED: usize = 3;

/// `units` are in their training folds.
pub(super) fn heterogeneity(units: &Units, sweep: &Sweep) -> Result<Vec<Heterogeneity>> {
    let of_effect = |contrast: &Contrast| {
        let [from, to] = sweep.ends(contrast).map(|point| ask(&point.setting));
        Heterogeneity::overall(units, &from, &to)
    };
    sweep
        .effects
        .iter()
        .take(if sweep.effects.len() > MOST_TESTED { 1 } else { MOST_TESTED })
        .map(of_effect)
        .collect()
}

#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    /// The rows that it is made for.
    pub rows: usize,
    /// Each unit by its own evidence.
    #[serde(flatten)]
    pub policy: Policy,
    /// The same choice by a small tree. It has no `rule` unless that is shown to gain.
    pub by_rule: Policy,
}

impl Advice {
    /// Among the actions of one sweep. `units` are those of `table`, in their training folds.
    pub(super) fn new(
        units: &Units,
        table: &Table,
        sweep: &Sweep,
        (goal, targeting): (&Goal, &Targeting),
    ) -> Result<Option<Self>> {
        let Some(column) = &sweep.action else { return Ok(None) };
        let baseline = sweep.effects.first().map_or(0, |main| main.from);
        let mut values = Vec::from_iter(sweep.points.iter().map(|point| point.label.clone()));
        values[..=baseline].rotate_right(1);
        let rows = scattered(units.len(), MOST_CHOICES / values.len());
        let held = sweep.held.iter().map(|(column, value)| (column.clone(), vec![value.clone()]));
        let questions = Questions::grid([(column.clone(), values)].into_iter().chain(held).collect());

        let sample = units.model.abduct(&table.take(&rows), &Default::default(), &units.runtime)?;
        let sample = sample.in_folds(rows.iter().map(|&row| units.folds[row]).collect());
        let mut targeting = targeting.checked(goal)?;
        if let Some(Budget::Amount(amount)) = &mut targeting.budget {
            *amount *= rows.len() as f64 / units.len() as f64;
        }
        let chooser = Chooser::new(&sample, &questions, goal)?;
        let mut by_rule =
            chooser.policy(Targeting { depth: targeting.depth.or(Some(USUAL_DEPTH)), ..targeting }, None)?;
        // Under a budget, one action for all is not on offer.
        let gain =
            if targeting.budget.is_some() { by_rule.gain_over_random } else { by_rule.gain_over_best_single };
        if !gain.is_some_and(|gain| gain.interval.0 > 0.0) {
            by_rule.rule = None;
        }
        let policy = chooser.policy(Targeting { depth: None, ..targeting }, None)?;
        Ok(Some(Self { rows: rows.len(), policy, by_rule }))
    }
}
