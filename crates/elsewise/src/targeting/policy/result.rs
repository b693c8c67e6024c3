//! A policy as users get it.

use std::fmt;

use serde::Serialize;

use super::targeting::Budget;
use super::terms::{Line, Making};
use super::warrant::Warrant;
use crate::data::{Change, Encoding};
use crate::inference::Measured;
use crate::notes::{NoteKind, Notes};
use crate::numeric::{Key, rounded};
use crate::table::Table;
use crate::targeting::condition::Condition;

/// The units that get one action.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Allotment {
    /// Such as `price = 5`.
    pub action: String,
    /// How many rows get it.
    pub units: usize,
    /// Their share of the weighted population.
    pub share: f64,
}

/// Such as `price = 5`.
pub(super) fn action_in_words(encoding: &Encoding, action: &Change) -> String {
    let setting = action.setting(encoding);
    let parts = Vec::from_iter(setting.iter().map(|(column, value)| format!("{column} = {value}")));
    if parts.is_empty() { "the unit's own action".into() } else { parts.join(", ") }
}

/// One line of a rule.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Leaf {
    /// The conditions in words.
    pub when: String,
    /// A unit must meet them all.
    pub conditions: Vec<Condition>,
    /// The share of such units that get the action. If a budget makes it less than one, the rest get the baseline.
    pub part: f64,
    /// The action, and how many get it.
    #[serde(flatten)]
    pub allotment: Allotment,
    /// Its place among the candidates, and under a lottery the least lot that loses.
    #[serde(skip)]
    pub(super) arm: usize,
    #[serde(skip)]
    pub(super) beyond: Option<Key>,
}

impl Leaf {
    pub(super) fn line(&self) -> Line {
        Line { conditions: self.conditions.clone(), arm: self.arm, beyond: self.beyond.map(|lot| lot.0) }
    }
}

/// One point of the Qini curve: the units at the top of the ranking get their best action, and the others the baseline.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BudgetPoint {
    /// The share of the units at the top.
    pub budget: f64,
    /// Against the baseline for all.
    pub gain: Option<Measured>,
    /// Against the same actions for as many units at random.
    pub gain_over_random: Option<Measured>,
}

/// An action for each unit, from its evidence alone, and what that earns.
///
/// Each estimate is a mean over all units, and a gain is positive if the policy does better. An estimate is absent if
/// the table has no outcomes, or cannot tell.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Policy {
    /// What is made best, such as `sales` or `profit`.
    pub payoff: String,
    /// Whether lower is better.
    pub minimize: bool,
    /// What it had to keep to.
    pub budget: Option<Budget>,
    /// The number of units, or the sum of their weights. Times a gain, it gives the total.
    pub population: f64,
    /// Every candidate, from the baseline on.
    pub actions: Vec<Allotment>,
    /// What the actions cost in all, beyond the baseline.
    pub cost: f64,
    /// The leaves of the tree, if one was asked for.
    pub rule: Option<Vec<Leaf>>,
    /// The mean payoff.
    pub value: Option<Measured>,
    /// Against the baseline for all.
    pub gain_over_baseline: Option<Measured>,
    /// Against the same actions for as many units at random.
    pub gain_over_random: Option<Measured>,
    /// Against the actions that the units really got.
    pub gain_over_current: Option<Measured>,
    /// Against `best_single` for all, whatever the budget.
    pub gain_over_best_single: Option<Measured>,
    /// The one action that the model would give to all units that are in its support.
    pub best_single: String,
    /// What that gains against the baseline for all.
    pub best_single_over_baseline: Option<Measured>,
    /// The Qini curve.
    pub curve: Vec<BudgetPoint>,
    /// The area between that curve and its chord.
    pub qini: Option<Measured>,
    /// The rows whose outcomes judged it.
    pub judged_rows: usize,
    /// The level of the intervals, and what the checks say of the figures.
    #[serde(flatten)]
    pub warrant: Warrant,
    /// For each unit: its id, its action, its `expected_gain` over the baseline, its `priority` in the ranking, and
    /// whether the action is `in_support`.
    #[serde(skip)]
    pub units: Table,
    pub(super) warnings: Notes,
    #[serde(skip)]
    pub(super) making: Making,
}

impl Policy {
    /// What the user should hear about it.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    /// Each gain, after what it is against.
    #[doc(hidden)]
    pub fn gains(&self) -> [(String, Option<Measured>); 4] {
        let baseline = self.actions.first().map_or("", |baseline| &baseline.action);
        let lacks_support = self.warnings.iter().any(|note| note.kind == NoteKind::Support);
        let whom = if lacks_support { "wherever it is in support" } else { "for all" };
        [
            (format!("{baseline} for all"), self.gain_over_baseline),
            ("the actions that were taken".into(), self.gain_over_current),
            ("the same actions at random".into(), self.gain_over_random),
            (format!("the best single action, {}, {whom}", self.best_single), self.gain_over_best_single),
        ]
    }

    /// Whether matching the actions to the units is shown to help, in a sentence.
    #[doc(hidden)]
    pub fn verdict(&self) -> &'static str {
        let is_clear =
            |gain: Option<Measured>| gain.is_some_and(|Measured { interval: (low, _), .. }| low > 0.0);
        match self.gain_over_random {
            _ if self.judged_rows == 0 => "What it earns is not measured.",
            _ if self.value.is_none() => "The table cannot tell what it earns.",
            _ if self.actions.iter().filter(|action| action.units > 0).count() < 2 => {
                "It makes no choice among the units."
            }
            None => "The table cannot tell whether choosing by unit helps.",
            _ if self.warnings.iter().any(|note| note.kind == NoteKind::Hindsight) => {
                "Its score seems to use the outcomes, so these figures do not hold."
            }
            Some(Measured { interval: (_, high), .. }) if high < 0.0 => "It chooses worse than chance would.",
            gain if !is_clear(gain) => "There is no evidence that it chooses better than chance would.",
            _ if self.budget.is_some() => "It spends the budget better than chance would.",
            _ if is_clear(self.gain_over_best_single) => {
                "Choosing by unit beats both chance and one action for all."
            }
            _ => "Choosing by unit beats chance, but is not shown to beat one action for all.",
        }
    }
}

impl fmt::Display for Allotment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} ({:.1}%)", self.action, self.units, 100.0 * self.share)
    }
}

pub(super) fn figure(found: Option<Measured>) -> String {
    found.map_or("the table cannot tell".into(), |found| found.to_string())
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let aim = if self.minimize { "lowest" } else { "highest" };
        write!(f, "A policy for the {aim} {}. {}", self.payoff.trim_start_matches("the "), self.verdict())?;
        write!(f, "\n\nUnits that get each action")?;
        self.actions.iter().filter(|one| one.units > 0).try_for_each(|one| write!(f, "\n  {one}"))?;
        if self.cost != 0.0 {
            write!(f, "\n  It costs {} more than the baseline.", rounded(self.cost))?;
        }
        if let Some(rule) = &self.rule {
            write!(f, "\n\nThe rule")?;
            rule.iter().try_for_each(|leaf| write!(f, "\n  {} → {}", leaf.when, leaf.allotment))?;
        }
        if self.judged_rows == 0 {
            return Ok(());
        }
        write!(
            f,
            "\n\nWhat it earns for each unit, {}, by the outcomes of {} of them",
            self.warrant, self.judged_rows
        )?;
        write!(f, "\n  value: {}", figure(self.value))?;
        self.gains()
            .into_iter()
            .try_for_each(|(other, gain)| write!(f, "\n  gain over {other}: {}", figure(gain)))?;
        write!(
            f,
            "\n\nThe Qini curve: the gain over the baseline if only the top of the ranking is moved from it"
        )?;
        self.curve
            .iter()
            .try_for_each(|point| write!(f, "\n  {:3.0}%: {}", 100.0 * point.budget, figure(point.gain)))?;
        write!(f, "\n  area above its chord: {}", figure(self.qini))
    }
}
