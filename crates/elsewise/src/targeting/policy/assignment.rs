//! A saved policy, applied to a table.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::listing::Listing;
use super::menu::{BASELINE, Menu};
use super::plan::Plan;
use super::result::Allotment;
use super::saved::SavedPolicy;
use super::spending::Limit;
use super::targeting::{Budget, Targeting};
use super::terms::Line;
use crate::counterfactual::{Payoff, Units};
use crate::data::{DesignColumns, Ranges};
use crate::error::{Result, refuse};
use crate::model::Coupling;
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::rounded;
use crate::runtime::Runtime;
use crate::table::Table;

/// A share of the units may pass its budget by this factor unremarked, as that of another table will by chance.
const LEEWAY: f64 = 1.1;

/// The action of each unit under a saved policy. Each row counts as one unit.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Assignment {
    /// What the policy was found to earn when it was made.
    pub verdict: String,
    /// Every candidate, from the baseline on.
    pub actions: Vec<Allotment>,
    /// What the actions cost in all, beyond the baseline.
    pub cost: f64,
    /// All that was found of the policy then.
    judged: Value,
    /// The columns of [`Policy::units`](super::Policy::units).
    #[serde(skip)]
    pub units: Table,
    warnings: Notes,
}

fn by_rule(rule: &[Line], units: &Units, menu: &Menu, notes: &mut Notes) -> Vec<usize> {
    let found =
        Vec::from_iter(menu.units().map(|unit| rule.iter().find_map(|line| line.action(units, menu, unit))));
    let text =
        "met no line of the rule, for a blank or a value that its table did not have: they get the baseline";
    notes.add(Note::on_rows(NoteKind::Support, found.iter().filter(|arm| arm.is_none()).count(), text));
    found.into_iter().map(|arm| arm.unwrap_or(BASELINE)).collect()
}

impl Assignment {
    /// What the user should hear about it.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    fn note_on_the_budget(&self, budget: Budget) -> Option<Note> {
        let share = 1.0 - self.actions[BASELINE].share;
        let excess = match budget {
            Budget::Share(most) if share > LEEWAY * most && self.units.rows() > 0 => {
                format!(
                    "{:.0}% of these units are moved from the baseline, where the budget was {:.0}%",
                    100.0 * share,
                    100.0 * most
                )
            }
            Budget::Amount(most) if self.cost > most * (1.0 + 1e-9) => {
                format!("these actions cost {}, where the budget was {most}", rounded(self.cost))
            }
            _ => return None,
        };
        let text = format!(
            "{excess}: a saved policy keeps its threshold, and not its total. To keep to a budget here, make a policy for this table"
        );
        Some(Note::new(NoteKind::Design, text))
    }
}

impl SavedPolicy {
    /// Each unit's action, from its evidence alone. `table` also has the [columns](Self::columns) that the policy reads.
    pub fn assign(&self, table: &Table, runtime: &Runtime) -> Result<Assignment> {
        self.assign_with(table, table, runtime)
    }

    /// The same, if those columns are in another table.
    #[doc(hidden)]
    pub fn assign_with(&self, table: &Table, more: &Table, runtime: &Runtime) -> Result<Assignment> {
        let (terms, judgement) = (&self.frozen.terms, &self.frozen.judgement);
        let mut units =
            self.model.predict(table, &Coupling::default(), runtime)?.with_costs(&terms.goal, more)?;
        units.design = Ok(DesignColumns::default());
        let units = &units.in_folds(vec![None; units.len()]);
        let payoff = Payoff::of_a_policy(&terms.goal, self.model.encoding())?;
        let menu = &Menu::new(units, &terms.changes, None, &terms.goal, &payoff)?;
        let scores = terms.score.as_ref().map(|name| Ranges::values(more, name)).transpose()?;
        if let Some(scores) = scores.as_ref().filter(|scores| scores.len() != units.len()) {
            refuse!("the score has {} rows, but there are {} units", scores.len(), units.len());
        }

        let mut warnings = units.remarks().clone();
        let plan = Plan { targeting: Targeting::default(), scores: scores.as_deref(), bins: Vec::new() };
        let ranking = plan.ranking(menu);
        let chosen = match &terms.rule {
            Some(rule) => by_rule(rule, units, menu, &mut warnings),
            None => {
                plan.spend(menu, &ranking, terms.budget.map(|budget| Limit::frozen(budget, terms.threshold)))
                    .arms
            }
        };
        if !judgement.is_shown_to_gain {
            warnings.add(Note::new(
                NoteKind::Design,
                "this policy was not shown to do better than its baseline for all",
            ));
        }
        let listing = Listing { units, changes: &terms.changes, menu };
        let mut assignment = Assignment {
            verdict: judgement.verdict.clone(),
            actions: listing.allotments(&chosen),
            cost: listing.cost(&chosen),
            judged: judgement.judged.clone(),
            units: listing.table(&chosen, &ranking, &mut warnings)?,
            warnings,
        };
        // A budget of weighted units says nothing of so many rows.
        let budget = terms.budget.filter(|_| self.model.roles().weight.is_none());
        let of_the_budget = budget.and_then(|budget| assignment.note_on_the_budget(budget));
        assignment.warnings.extend(of_the_budget);
        Ok(assignment)
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "A saved policy. {}\n\nUnits that get each action", self.verdict)?;
        self.actions.iter().filter(|one| one.units > 0).try_for_each(|one| write!(f, "\n  {one}"))?;
        if self.cost != 0.0 {
            write!(f, "\n  It costs {} more than the baseline.", rounded(self.cost))?;
        }
        Ok(())
    }
}
