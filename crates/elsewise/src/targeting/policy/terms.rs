//! All that decides a unit's action under a policy, whichever other units are in its table. A file keeps these.

use serde::{Deserialize, Serialize};

use super::menu::{BASELINE, Menu};
use super::spending::Threshold;
use super::targeting::Budget;
use crate::counterfactual::{Goal, Units};
use crate::data::Change;
use crate::model::Model;
use crate::targeting::condition::Condition;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub goal: Goal,
    /// The candidates, from the baseline on.
    pub changes: Vec<Change>,
    pub budget: Option<Budget>,
    pub threshold: Option<Threshold>,
    /// The column that ranks the units in the model's place.
    pub score: Option<String>,
    pub rule: Option<Vec<Line>>,
}

/// One line of a rule, as it is printed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Line {
    pub conditions: Vec<Condition>,
    pub arm: usize,
    /// Under a lottery, the least lot that loses.
    pub beyond: Option<u64>,
}

impl Line {
    /// None unless the unit meets its conditions.
    pub(super) fn action(&self, units: &Units, menu: &Menu, unit: usize) -> Option<usize> {
        let cells = || units.model.encoding().own_evidence().iter().zip(units.rows.row(unit));
        let holds = |condition: &Condition| {
            cells()
                .any(|(variable, &cell)| variable.name == condition.column && condition.holds(variable, cell))
        };
        let has_lost = self.beyond.is_some_and(|beyond| menu.lots[unit].0 >= beyond);
        self.conditions.iter().all(holds).then_some(if has_lost { BASELINE } else { self.arm })
    }
}

/// What a policy was made of, unless it is one for its own units alone.
#[derive(Debug, Clone, Default)]
pub(super) struct Making(pub Option<(Model, Terms)>);

impl PartialEq for Making {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|making| making.0.as_ref().map(|(_, terms)| terms));
        own == others
    }
}
