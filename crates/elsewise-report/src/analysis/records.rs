//! The complete rows of a table as the model reads them, and fixed samples of them.

use elsewise::{Column, Coupling, Error, Model, Questions, Result, Runtime, Table};

use super::columns::numbers;

/// 2⁶⁴ over the golden ratio. Its multiples spread evenly, and fall in step with no pattern of the rows.
const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone)]
pub(super) struct Records {
    /// The user's rows.
    pub table: Table,
    /// The id and then each action, spelled as in the model's answers.
    labels: Table,
    pub outcomes: Vec<f64>,
}

impl Records {
    pub fn read(model: &Model, table: &Table, runtime: &Runtime) -> Result<Self> {
        // Under its own action, a unit's answer is the outcome seen.
        let seen = model.abduct(table, &Coupling::default(), runtime)?.answer(&Questions::own(), &[])?;
        let (outcomes, given) = (numbers(&seen, "median")?, table.column(&model.roles().outcome)?);
        let complete: Vec<usize> =
            (0..table.rows()).filter(|&row| given.text(row).is_some() && !outcomes[row].is_nan()).collect();
        if complete.is_empty() {
            return Err(Error::Input("no row has both an outcome and an action that the model knows".into()));
        }
        let labels = seen.names().iter().zip(seen.columns()).take(1 + model.action_columns().len());
        let labels = Table::new(labels.map(|(name, column)| (name, column.clone())))?;
        Ok(Self::of_rows(table, &labels, &outcomes, &complete))
    }

    fn of_rows(table: &Table, labels: &Table, outcomes: &[f64], rows: &[usize]) -> Self {
        let outcomes = rows.iter().map(|&row| outcomes[row]).collect();
        Self { table: table.take(rows), labels: labels.take(rows), outcomes }
    }

    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        Self::of_rows(&self.table, &self.labels, &self.outcomes, rows)
    }

    /// At most `most` rows, chosen by their position alone.
    pub fn sample(&self, most: usize) -> Self {
        let mut rows: Vec<usize> = (0..self.len()).collect();
        rows.sort_by_key(|&row| (row as u64).wrapping_mul(SCATTER));
        rows.truncate(most);
        rows.sort_unstable();
        self.take(&rows)
    }

    /// The action taken, in the model's action column at this position.
    pub fn action(&self, position: usize) -> &Column {
        &self.labels.columns()[1 + position]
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
