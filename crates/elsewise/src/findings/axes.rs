//! The values that each action column takes in the findings, or among a policy's candidates.

use std::collections::HashSet;

use super::defaults::default_grid;
use crate::counterfactual::Questions;
use crate::data::{Change, Encoding, Schema};
use crate::error::{Result, refuse};
use crate::settings::{ColumnValues, Ends};
use crate::study::Estimation;
use crate::table::Table;

pub const OWN: &str = "own";

pub(crate) struct Axes {
    /// Each with its distinct values, as a user would type them.
    pub columns: Vec<ColumnValues>,
    /// Whether the first value of the first column that varies was named as the one to compare with.
    pub has_a_control: bool,
    /// Whether nobody chose the values.
    pub are_usual: bool,
}

impl Axes {
    /// Those that are `set`, or else those of the estimation's ends, or else the usual ones of the `table`.
    pub(crate) fn new(
        schema: &Schema,
        table: &Table,
        set: &[ColumnValues],
        estimation: &Estimation,
    ) -> Result<Self> {
        estimation.check()?;
        let encoding = &schema.encoding;
        if !estimation.ends.from.is_empty() {
            if !set.is_empty() {
                refuse!(
                    "`from` and `to` say which actions to compare, and so do the values that are set: give only one"
                );
            }
            return Self::between(encoding, &estimation.ends);
        }
        let mut columns = distinct(encoding, &encoding.grid(set)?);
        let are_usual = columns.is_empty();
        if are_usual {
            columns = distinct(encoding, &encoding.grid(&default_grid(schema, table)?)?);
        }
        let mut axes = Self { columns, has_a_control: false, are_usual };
        estimation.control.iter().try_for_each(|label| axes.lead_with(encoding, label))?;
        Ok(axes)
    }

    fn between(encoding: &Encoding, ends: &Ends) -> Result<Self> {
        let from = encoding.end(&ends.from)?;
        let others = encoding.grid(&ends.to)?;
        let columns = distinct(encoding, &[std::slice::from_ref(&from), &others].concat());
        match columns.iter().filter(|ColumnValues(_, values)| values.len() > 1).count() {
            0 => refuse!("`from` and `to` are the same action, so there is no effect: set different ones"),
            1 => Ok(Self { columns, has_a_control: true, are_usual: false }),
            _ if others.len() == 1 && from.columns().all(|column| from.keeps(column)) => {
                Ok(Self { columns: distinct(encoding, &others), has_a_control: false, are_usual: false })
            }
            _ => refuse!("a report changes one column at a time: let `from` and `to` differ in only one"),
        }
    }

    fn lead_with(&mut self, encoding: &Encoding, control: &str) -> Result<()> {
        let varied = self.columns.iter().position(|ColumnValues(_, values)| values.len() > 1);
        let Some(ColumnValues(name, values)) = self.columns.get_mut(varied.unwrap_or(0)) else {
            refuse!("a `control` is a treatment: name its column with `action`");
        };
        let action = &encoding.actions[encoding.action_position(name)?];
        let control = action.text(action.control(Some(control))?);
        values.retain(|value| *value != control);
        values.insert(0, control);
        self.has_a_control = true;
        Ok(())
    }

    pub(super) fn varied(&self) -> impl Iterator<Item = &ColumnValues> {
        self.columns.iter().filter(|ColumnValues(_, values)| values.len() > 1)
    }

    /// The columns that have one value.
    pub(super) fn held(&self) -> impl Iterator<Item = &ColumnValues> {
        self.columns.iter().filter(|ColumnValues(_, values)| values.len() == 1)
    }

    /// Every combination.
    pub(crate) fn questions(&self) -> Questions {
        Questions::of(self.columns.clone())
    }
}

/// The columns that some changes move.
fn distinct(encoding: &Encoding, changes: &[Change]) -> Vec<ColumnValues> {
    let mut named = HashSet::new();
    let columns = changes.iter().flat_map(Change::columns).filter(|&column| named.insert(column));
    let axis = |column: usize| {
        let mut seen = HashSet::new();
        let values = changes.iter().map(|change| change.text(encoding, column));
        let values = values.filter(|value| seen.insert(value.clone())).collect();
        ColumnValues(encoding.actions[column].name().to_owned(), values)
    };
    columns.map(axis).filter(|ColumnValues(_, values)| values != &[OWN]).collect()
}
