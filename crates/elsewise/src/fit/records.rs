//! Which rows of a table can be trained on, and their encoding.

use super::objective::Sample;
use crate::data::{Encoding, Remarks, cells};
use crate::error::{Result, refuse};
use crate::law::Recording;
use crate::numeric::summary::mean;
use crate::settings::Roles;
use crate::table::Table;

/// The complete records of a table: those with an outcome, every action and a positive weight.
pub(crate) struct Records {
    pub rows: Vec<usize>,
    pub outcomes: Vec<f64>,
    weights: Vec<f64>,
}

impl Records {
    pub(crate) fn find(table: &Table, roles: &Roles, remarks: &mut Remarks) -> Result<Self> {
        let outcomes = cells::numbers(table, &roles.outcome)?;
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        let mut leave_out = |unusable: &dyn Fn(usize) -> bool, why: String| {
            let before = rows.len();
            rows.retain(|&row| !unusable(row));
            remarks.count(before - rows.len(), || format!("left out for {why}"));
        };
        leave_out(&|row| outcomes[row].is_nan(), format!("a blank outcome '{}'", roles.outcome));
        for name in roles.actions.iter().chain(&roles.context) {
            let column = table.column(name)?;
            leave_out(&|row| column.is_blank(row), format!("a blank action '{name}'"));
        }
        let weights = roles.weight.as_ref().map(|name| cells::numbers(table, name)).transpose()?;
        if let (Some(weights), Some(name)) = (&weights, &roles.weight) {
            if let Some(row) = weights.iter().position(|weight| weight.is_nan() || *weight < 0.0) {
                refuse!(
                    "row {}, column '{name}': a weight must be a number of at least zero",
                    table.row_number(row)
                );
            }
            leave_out(&|row| weights[row] == 0.0, "a weight of zero".into());
        }
        Ok(Self {
            outcomes: rows.iter().map(|&row| outcomes[row]).collect(),
            weights: rows.iter().map(|&row| weights.as_ref().map_or(1.0, |weights| weights[row])).collect(),
            rows,
        })
    }

    pub(crate) fn encode(
        &self,
        table: &Table,
        encoding: &Encoding,
        recording: &Recording,
        remarks: &mut Remarks,
    ) -> Result<Sample> {
        let (rows, actions) = encoding.encode(table, &self.rows, remarks)?;
        let average = mean(&self.weights);
        Ok(Sample {
            rows,
            actions,
            observations: self.outcomes.iter().map(|&y| recording.observe(y)).collect(),
            weights: self.weights.iter().map(|weight| ((weight / average) as f32).max(1e-12)).collect(),
        })
    }
}
