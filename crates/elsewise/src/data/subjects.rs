//! All the rows of a table that an average is taken over, whether or not they have an outcome.

use super::design_columns::DesignColumns;
use super::encoding::Rows;
use crate::numeric::Key;

/// An outcome that was recorded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seen {
    pub outcome: f64,
    /// Whether the outcome is only known to lie beyond that.
    pub is_censored: bool,
}

/// Each list has an entry for every row.
pub(crate) struct Subjects<'a> {
    pub rows: &'a Rows,
    /// One row after another. NaN is an action that is blank or unknown.
    pub actions: &'a [f64],
    pub outcomes: Vec<Option<Seen>>,
    /// The fold of each row that the nuisances were trained on.
    pub folds: &'a [Option<u8>],
    pub design: &'a DesignColumns,
    /// Empty if the table has no ids.
    pub ids: Vec<Option<Key>>,
    /// The number that the user knows the first row by.
    pub first_row: usize,
}

impl Subjects<'_> {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn action(&self, unit: usize) -> &[f64] {
        let width = self.actions.len() / self.len();
        &self.actions[unit * width..][..width]
    }

    pub(crate) fn id(&self, unit: usize) -> Option<Key> {
        *self.ids.get(unit)?
    }

    /// Whether the row belongs to the population, and has a known action.
    pub(crate) fn holds(&self, unit: usize) -> bool {
        self.design.holds(unit) && self.action(unit).iter().all(|value| !value.is_nan())
    }
}
