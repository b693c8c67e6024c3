//! What it costs to move each unit from the baseline, where that differs between units.

use crate::counterfactual::{Goal, Units};
use crate::data::cells;
use crate::error::{Result, refuse};
use crate::table::Table;

impl Units {
    /// The same units, with the costs that a goal's `cost_column` names. `table` has a row for each unit.
    pub fn with_costs(mut self, goal: &Goal, table: &Table) -> Result<Self> {
        let Some(name) = &goal.cost_column else { return Ok(self) };
        if self.model.check_grouping(name).is_err() {
            refuse!("'{name}' cannot be the `cost_column`: choose one that was known before the action");
        }
        let costs = cells::numbers(table, name)?.to_vec();
        if costs.len() != self.len() {
            refuse!(
                "the `cost_column` '{name}' has {} rows, but there are {} units",
                costs.len(),
                self.len()
            );
        }
        if let Some(row) = costs.iter().position(|cost| !(0.0..f64::INFINITY).contains(cost)) {
            refuse!(
                "row {}, column '{name}': a cost must be a number of at least zero, and not blank",
                table.row_number(row)
            );
        }
        self.costs = Some(costs);
        Ok(self)
    }

    /// None unless the goal has a column of them.
    pub(super) fn own_costs(&self, goal: &Goal) -> Result<Option<&[f64]>> {
        match (&goal.cost_column, &self.costs) {
            (Some(name), None) => {
                refuse!("the costs of '{name}' have not been read: call `with_costs` on the units")
            }
            (name, costs) => Ok(costs.as_deref().filter(|_| name.is_some())),
        }
    }
}
