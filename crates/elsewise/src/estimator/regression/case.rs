//! A row of a regression.

use crate::nuisance::{Covariates, Row};

/// A row that has an outcome.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub row: &'a Row,
    pub covariates: &'a Covariates,
    pub outcome: f64,
}

impl<'a> Case<'a> {
    pub(super) fn of(row: &'a Row) -> Option<Self> {
        Some(Self { row, covariates: row.covariates.as_deref()?, outcome: row.outcome? })
    }
}
