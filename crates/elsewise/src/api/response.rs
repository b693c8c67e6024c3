//! A result in every form that a front end shows.

use std::fmt::Display;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::notes::Notes;
use crate::study::{Curve, Study};
use crate::table::{Column, Table};
use crate::targeting::{Assignment, Policy};

#[derive(Debug, Clone)]
pub struct Response {
    /// For scripts.
    pub json: String,
    /// For people. It names settings as [`respell`](crate::respell) reads them.
    pub text: String,
    /// A row for each average, point or unit, with the notes on those rows. Some results have no columns.
    pub table: Table,
    /// What the user should hear of the result itself.
    pub notes: Notes,
}

impl Response {
    pub fn new(result: &(impl Serialize + Display), notes: Notes) -> Result<Self> {
        let json = serde_json::to_string_pretty(result);
        let json = json.map_err(|cause| Error::Failed(format!("cannot write JSON: {cause}")))?;
        Ok(Self { json, text: result.to_string(), table: Table::default(), notes })
    }

    /// With a row for each average.
    pub fn of_a_study(study: &Study) -> Result<Self> {
        Ok(Self::new(study, study.notes())?.with_table(study.table()?))
    }

    /// With a row for each unit.
    pub fn of_a_policy(policy: Policy) -> Result<Self> {
        Ok(Self::new(&policy, policy.notes())?.with_table(policy.units))
    }

    /// The same.
    pub fn of_an_assignment(assignment: Assignment) -> Result<Self> {
        Ok(Self::new(&assignment, assignment.notes())?.with_table(assignment.units))
    }

    pub(super) fn of_a_table(table: Table) -> Self {
        Self { json: "{}".into(), text: String::new(), table, notes: Notes::default() }
    }

    pub(super) fn with_table(self, table: Table) -> Self {
        Self { table, ..self }
    }

    /// A curve is its table. Only its JSON has the model's own figure for a point that is withheld.
    pub(super) fn of_a_curve(outcome: &str, curve: &Curve, table: Table) -> Self {
        let point = |row: usize| {
            let cells = table.columns().iter().map(|column| cell(column, row));
            let mut point = Map::from_iter(table.names().iter().cloned().zip(cells));
            point.insert("modelled".into(), json!(curve.points[row].modelled));
            point
        };
        let points = Vec::from_iter((0..table.rows()).map(point));
        let notes = table.notes().clone();
        let json =
            json!({"outcome": outcome, "level": curve.points[0].level, "points": points, "warnings": notes});
        Self {
            json: format!("{json:#}"),
            text: String::new(),
            table: table.with_notes(Notes::default()),
            notes,
        }
    }
}

fn cell(column: &Column, row: usize) -> Value {
    match column {
        Column::Numbers(cells) => json!(cells[row]),
        Column::Integers(cells) => json!(cells[row]),
        Column::Flags(cells) => json!(cells[row]),
        Column::Labels(cells) => json!(cells.get(row)),
    }
}
