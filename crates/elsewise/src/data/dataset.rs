//! The records that learners read: evidence, action and outcome, with each row's weight, unit and cluster.

use super::{Encoding, Rows, cells, fingerprint, unit_keys};
use crate::distribution::{Observation, OutcomeScale};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::numeric::summary::mean;
use crate::settings::Roles;
use crate::table::Table;

/// The rows of a table that have an outcome, every action and a positive weight.
pub(crate) struct CompleteRows<'t> {
    table: &'t Table,
    roles: &'t Roles,
    pub rows: Vec<usize>,
    pub outcomes: Vec<f64>,
    weights: Vec<f64>,
}

/// Complete records as numbers.
pub(crate) struct Dataset {
    pub encoding: Encoding,
    pub outcome_scale: OutcomeScale,
    /// The evidence and the action.
    pub rows: Rows,
    /// The actions' own values, one row after another.
    actions: Vec<f64>,
    pub outcomes: Vec<f64>,
    /// What each outcome says of the latent value. A count, a bound or a censored value gives an interval.
    pub observations: Vec<Observation>,
    /// With a mean of one.
    pub weights: Vec<f32>,
    /// Each row's id, or nothing if the table has none.
    pub units: Vec<Option<Key>>,
    /// Each row's cluster, or nothing.
    pub clusters: Vec<Option<Key>>,
}

/// Some rows of a dataset.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
}

impl<'t> CompleteRows<'t> {
    pub(crate) fn find(table: &'t Table, roles: &'t Roles, notes: &mut Notes) -> Result<Self> {
        let outcomes = cells::numbers(table, &roles.outcome)?;
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        let mut leave_out = |unusable: &dyn Fn(usize) -> bool, why: String| {
            let before = rows.len();
            rows.retain(|&row| !unusable(row));
            notes.add(Note::on_rows(
                NoteKind::RowsLeftOut,
                before - rows.len(),
                format!("left out for {why}"),
            ));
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
            table,
            roles,
            outcomes: rows.iter().map(|&row| outcomes[row]).collect(),
            weights: rows.iter().map(|&row| weights.as_ref().map_or(1.0, |weights| weights[row])).collect(),
            rows,
        })
    }

    /// The number that the user knows the row at this position by.
    pub(crate) fn row_number(&self, position: usize) -> usize {
        self.table.row_number(self.rows[position])
    }

    pub(crate) fn encode(
        &self,
        encoding: Encoding,
        outcome_scale: OutcomeScale,
        notes: &mut Notes,
    ) -> Result<Dataset> {
        let (rows, actions) = encoding.encode(self.table, &self.rows, notes)?;
        let ids = self.roles.id.as_ref().and_then(|name| self.table.column(name).ok());
        let average = mean(&self.weights);
        Ok(Dataset {
            encoding,
            outcome_scale,
            rows,
            actions,
            outcomes: self.outcomes.clone(),
            observations: self.outcomes.iter().map(|&y| outcome_scale.observe(y)).collect(),
            weights: self.weights.iter().map(|weight| ((weight / average) as f32).max(1e-12)).collect(),
            units: unit_keys(ids, &self.rows),
            clusters: Vec::new(),
        })
    }
}

impl Dataset {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn action(&self, row: usize) -> &[f64] {
        self.encoding.action_of(&self.actions, row)
    }

    pub(crate) fn unit(&self, row: usize) -> Option<Key> {
        *self.units.get(row)?
    }

    pub(crate) fn fingerprint(&self, row: usize) -> Key {
        fingerprint(&self.encoding, self.rows.row(row), self.unit(row))
    }
}
