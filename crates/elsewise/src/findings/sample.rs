//! The complete rows of a table as the model reads them, and fixed samples of them.

use crate::data::{DesignColumns, Outcomes, read_censored};
use crate::error::{Result, refuse};
use crate::model::{Coupling, Model};
use crate::runtime::Runtime;
use crate::table::{Column, Table};

/// 2⁶⁴ over the golden ratio. Its multiples spread evenly, and fall in step with no pattern of the rows.
const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;

/// At most `most` of so many rows, chosen by their position alone.
pub(super) fn scattered(count: usize, most: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..count).collect();
    rows.sort_by_key(|&row| (row as u64).wrapping_mul(SCATTER));
    rows.truncate(most);
    rows.sort_unstable();
    rows
}

#[derive(Clone)]
pub(super) struct Sample {
    /// The user's rows.
    pub table: Table,
    /// The id and then each action, spelled as in the model's answers.
    labels: Table,
    pub outcomes: Outcomes,
}

impl Sample {
    pub fn read(model: &Model, table: &Table, runtime: &Runtime) -> Result<Self> {
        let units = model.abduct(table, &Coupling::default(), runtime)?;
        let complete = Vec::from_iter((0..units.len()).filter(|&row| !units.records_of(row).is_empty()));
        let weights = DesignColumns::read_weights(table, model.roles())?.weights;
        let outcomes = Outcomes { weights, ..read_censored(table, model.roles())? }.take(&complete);
        if complete.is_empty() {
            refuse!("no row has both an outcome and an action that the model knows");
        }
        let actions: Vec<f64> = complete.iter().flat_map(|&row| units.own_action(row)).copied().collect();
        let labels = units.identified(&complete, model.encoding().action_table(&actions, ""))?;
        Ok(Self { table: table.take(&complete), labels, outcomes })
    }

    pub fn len(&self) -> usize {
        self.outcomes.values.len()
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        let outcomes = self.outcomes.take(rows);
        Self { table: self.table.take(rows), labels: self.labels.take(rows), outcomes }
    }

    pub fn at_most(&self, most: usize) -> Self {
        self.take(&scattered(self.len(), most))
    }

    /// The action taken, in the model's action column at this position.
    pub fn action(&self, position: usize) -> &Column {
        &self.labels.columns()[1 + position]
    }

    /// The rows that got a treatment, as a user would type it, in the action column at this position.
    pub fn given(&self, model: &Model, position: usize, treatment: &str) -> Vec<usize> {
        let action = &model.encoding().actions[position];
        let Ok(treatment) = action.parse(treatment).map(|value| action.plain_text(value)) else {
            return Vec::new();
        };
        (0..self.len())
            .filter(|&row| self.action(position).text(row).is_some_and(|own| own == treatment))
            .collect()
    }

    /// Such as `seqn 233` or `row 12`.
    pub fn name(&self, row: usize) -> String {
        format!(
            "{} {}",
            self.labels.names()[0],
            self.labels.columns()[0].text(row).unwrap_or("(blank)".into())
        )
    }
}
