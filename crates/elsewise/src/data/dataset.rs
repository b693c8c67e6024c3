//! The records that learners read: evidence, action and outcome, with each row's weight, unit and cluster.

use std::collections::BTreeMap;

use super::{Design, Encoding, Rows, cells, fingerprint, unit_keys};
use crate::distribution::{Observation, OutcomeScale};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::numeric::summary::mean;
use crate::settings::Roles;
use crate::table::Table;

/// In training, a known propensity makes no row count for more than this many.
const HEAVIEST_INVERSE_PROPENSITY: f64 = 10.0;

/// The rows of a table that have an outcome, every action and a positive weight.
pub(crate) struct CompleteRows<'t> {
    table: &'t Table,
    roles: &'t Roles,
    pub rows: Vec<usize>,
    pub outcomes: Vec<f64>,
    /// The rows that the design holds, but whose outcome is blank.
    pub lost: Vec<usize>,
    pub design: Design,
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
    /// With a mean of one. Known propensities are in them, so that the weighted rows are a randomised trial.
    pub weights: Vec<f32>,
    /// Each row's id, or nothing if the table has none.
    pub units: Vec<Option<Key>>,
    /// Each row's cluster, or nothing.
    pub clusters: Vec<Option<Key>>,
    /// For each column of fixed effects, each row's level.
    pub levels: Vec<Vec<Key>>,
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
        let (design, mut rows) = (Design::read(table, roles)?, Vec::from_iter(0..table.rows()));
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
        if let Some(name) = &roles.weight {
            table.column(name)?;
            if let Some(row) = design.weights.iter().position(|weight| weight.is_nan()) {
                refuse!(
                    "row {}, column '{name}': a weight must be a number of at least zero",
                    table.row_number(row)
                );
            }
            leave_out(&|row| design.weights[row] == 0.0, "a weight of zero".into());
        }
        for name in roles.within.iter().chain(roles.propensity_column()) {
            let column = table.column(name)?;
            leave_out(&|row| column.is_blank(row), format!("a blank '{name}'"));
        }
        Ok(Self {
            table,
            roles,
            outcomes: rows.iter().map(|&row| outcomes[row]).collect(),
            lost: (0..table.rows()).filter(|&row| outcomes[row].is_nan() && design.holds(row)).collect(),
            design,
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
        self.dataset(&self.rows, self.outcomes.clone(), encoding, outcome_scale, notes)
    }

    /// Some of the complete rows of `data`, and then about as large a part of the lost ones that have a known
    /// action. The outcome is whether the outcome was seen.
    pub(crate) fn encode_losses(&self, data: &Dataset, complete: &[u32]) -> Result<Dataset> {
        let actions = data.encoding.read_actions(self.table, &self.lost)?;
        let is_known = |(at, _): &(usize, &usize)| {
            data.encoding.action_of(&actions, *at).iter().all(|one| !one.is_nan())
        };
        let share = complete.len() as f64 / data.len() as f64;
        let is_taken = |row: &usize| Key(0).with(*row as u64).0 as f64 <= share * u64::MAX as f64;
        let lost = self.lost.iter().enumerate().filter(is_known).map(|(_, &row)| row).filter(is_taken);
        let rows: Vec<usize> = complete.iter().map(|&at| self.rows[at as usize]).chain(lost).collect();
        let seen = (0..rows.len()).map(|at| f64::from(at < complete.len())).collect();
        self.dataset(&rows, seen, data.encoding.clone(), data.outcome_scale, &mut Notes::default())
    }

    fn dataset(
        &self,
        taken: &[usize],
        outcomes: Vec<f64>,
        encoding: Encoding,
        outcome_scale: OutcomeScale,
        notes: &mut Notes,
    ) -> Result<Dataset> {
        let (design, (rows, actions)) = (&self.design, encoding.encode(self.table, taken, notes)?);
        let ids = self.roles.id.as_ref().and_then(|name| self.table.column(name).ok());
        let weight = |(at, &row): (usize, &usize)| {
            let inverse = design.chances.get(row).map_or(1.0, |chance| {
                let action = &encoding.actions[0];
                action.class_shares[action.class(encoding.action_of(&actions, at)[0])] / chance
            });
            design.weight(row) * inverse.min(HEAVIEST_INVERSE_PROPENSITY)
        };
        let weights: Vec<f64> = taken.iter().enumerate().map(weight).collect();
        let average = mean(&weights);
        Ok(Dataset {
            encoding,
            outcome_scale,
            rows,
            actions,
            observations: outcomes.iter().map(|&y| outcome_scale.observe(y)).collect(),
            outcomes,
            weights: weights.iter().map(|weight| ((weight / average) as f32).max(1e-12)).collect(),
            units: unit_keys(ids, taken),
            levels: design
                .levels
                .iter()
                .map(|levels| taken.iter().filter_map(|&row| levels[row]).collect())
                .collect(),
            clusters: taken.iter().filter_map(|&row| design.clusters.get(row).copied()).collect(),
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

    /// What the row shares its errors with: its cluster, its unit, or else itself.
    pub(crate) fn error_group(&self, row: usize) -> Key {
        self.clusters.get(row).copied().flatten().or(self.unit(row)).unwrap_or(Key(row as u64))
    }

    /// How many rows say as much about the mean of `value` as one would if rows were independent.
    pub(crate) fn design_effect(&self, rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
        let centre = mean(&rows.iter().map(|&row| value(row)).collect::<Vec<_>>());
        let (mut sums, mut squares) = (BTreeMap::<Key, f64>::new(), f64::MIN_POSITIVE);
        for &row in rows {
            *sums.entry(self.error_group(row)).or_default() += value(row) - centre;
            squares += (value(row) - centre).powi(2);
        }
        (sums.values().map(|sum| sum * sum).sum::<f64>() / squares).max(1.0)
    }

    pub(crate) fn fingerprint(&self, row: usize) -> Key {
        fingerprint(&self.encoding, self.rows.row(row), self.unit(row))
    }
}
