//! Some complete rows of a table, with every column as numbers.

use std::collections::BTreeMap;

use crate::data::dataset::CompleteRows;
use crate::data::roles::evidence_by_name;
use crate::data::{cells, unit_keys};
use crate::error::Result;
use crate::numeric::Key;
use crate::settings::Roles;
use crate::table::{Column, Table};

/// So many rows show any fault that could move an average.
const MOST_ROWS: usize = 20_000;

/// One column.
pub(super) struct Series<'a> {
    pub name: &'a str,
    /// A number, or a category's code. NaN is a blank.
    pub values: Vec<f64>,
    pub is_numeric: bool,
}

pub(super) struct Sample<'a> {
    pub roles: &'a Roles,
    table: &'a Table,
    /// In the table's order, and evenly spaced.
    rows: Vec<usize>,
    pub outcomes: Vec<f64>,
    /// Empty if the study has no censoring.
    pub censored: Vec<bool>,
    pub actions: Vec<Series<'a>>,
    /// Whether the user listed the evidence, and so vouches that it was known before the action.
    pub is_evidence_named: bool,
}

impl<'a> Sample<'a> {
    pub(super) fn new(
        table: &'a Table,
        roles: &'a Roles,
        complete: &CompleteRows,
        is_evidence_named: bool,
    ) -> Result<Self> {
        let count = complete.rows.len();
        let taken = Vec::from_iter((0..count).step_by(count.div_ceil(MOST_ROWS)));
        let seen = complete.seen().take(&taken);
        let mut sample = Self {
            roles,
            table,
            rows: taken.iter().map(|&at| complete.rows[at]).collect(),
            outcomes: seen.values,
            censored: seen.censored,
            actions: Vec::new(),
            is_evidence_named,
        };
        sample.actions = roles.actions.iter().map(|name| sample.series(name)).collect::<Result<_>>()?;
        Ok(sample)
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn row_number(&self, at: usize) -> usize {
        self.table.row_number(self.rows[at])
    }

    fn series(&self, name: &'a str) -> Result<Series<'a>> {
        let Column::Labels(labels) = self.table.column(name)? else {
            let all = cells::numbers(self.table, name)?;
            return Ok(Series {
                name,
                values: self.rows.iter().map(|&row| all[row]).collect(),
                is_numeric: true,
            });
        };
        let code = |&row: &usize| labels.get(row).map_or(f64::NAN, |_| labels.codes()[row].into());
        Ok(Series { name, values: self.rows.iter().map(code).collect(), is_numeric: false })
    }

    /// One column at a time, which keeps a wide table's memory flat. One that cannot be read is refused later.
    pub(super) fn evidence(&self) -> impl Iterator<Item = Series<'a>> {
        evidence_by_name(self.roles).into_iter().filter_map(|name| self.series(name).ok())
    }

    /// A hash of each row's cell, or nothing without such a column.
    pub(super) fn keys(&self, name: Option<&String>) -> Vec<Option<Key>> {
        unit_keys(name.and_then(|name| self.table.column(name).ok()), &self.rows)
    }

    /// The rows of each value of the first action.
    pub(super) fn arms(&self) -> Vec<Vec<usize>> {
        self.actions.first().map_or(Vec::new(), |action| levels(&action.values))
    }
}

/// The rows of each value, from the least to the greatest. Blanks are in none.
pub(super) fn levels(values: &[f64]) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(values.iter().copied().zip(0..).filter(|(value, _)| !value.is_nan()));
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    order.chunk_by(|a, b| a.0 == b.0).map(|run| run.iter().map(|(_, at)| *at).collect()).collect()
}

/// The rows of each key, in order. Blanks are in none.
pub(super) fn rows_by_key(keys: &[Option<Key>]) -> Vec<Vec<usize>> {
    let mut rows = BTreeMap::<Key, Vec<usize>>::new();
    for (at, key) in keys.iter().enumerate() {
        key.iter().for_each(|&key| rows.entry(key).or_default().push(at));
    }
    rows.into_values().collect()
}

pub(super) fn picked(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

pub(super) fn is_constant(values: &[f64], rows: &[usize]) -> bool {
    rows.iter().all(|&row| values[row].total_cmp(&values[rows[0]]).is_eq())
}
