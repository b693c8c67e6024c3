//! The columns that say how the study was made: weights, clusters, levels and known propensities.

use super::cells;
use super::folds::unit_keys;
use crate::error::{Error, Result, refuse};
use crate::numeric::Key;
use crate::settings::Roles;
use crate::table::{Column, Table};

/// Degrees of freedom sum the weights' fourth powers, which must neither overflow nor vanish.
const GREATEST_WEIGHTS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// Each list has an entry for every row of a table, or is empty if no column has that role.
#[derive(Debug, Clone, Default)]
pub(crate) struct DesignColumns {
    /// NaN is a blank. Also empty if the table lacks the column.
    pub weights: Vec<f64>,
    pub clusters: Vec<Option<Key>>,
    pub second_clusters: Vec<Option<Key>>,
    /// A list for each column of fixed effects.
    pub levels: Vec<Vec<Option<Key>>>,
    /// The known chance of the action that each row got. NaN is a blank.
    pub chances: Vec<f64>,
}

fn column<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    table
        .column(name)
        .map_err(|cause| Error::Input(format!("the design of the study needs a column, but {cause}")))
}

/// Each must be blank or allowed. `rule` says in words which are.
fn numbers(table: &Table, name: &str, is_allowed: fn(f64) -> bool, rule: &str) -> Result<Vec<f64>> {
    column(table, name)?;
    let values = cells::numbers(table, name)?;
    if let Some(row) = values.iter().position(|&value| !value.is_nan() && !is_allowed(value)) {
        refuse!("row {}, column '{name}': {rule}, not {}", table.row_number(row), values[row]);
    }
    Ok(values.into_owned())
}

impl DesignColumns {
    pub(crate) fn read(table: &Table, roles: &Roles) -> Result<Self> {
        let all = Vec::from_iter(0..table.rows());
        let keys = |name: &String| Ok(unit_keys(Some(column(table, name)?), &all));
        let weights = |name: &String| {
            let weights =
                numbers(table, name, |weight| weight >= 0.0, "a weight must be a number of at least zero")?;
            let greatest = weights.iter().copied().fold(0.0, f64::max);
            if greatest > 0.0 && !GREATEST_WEIGHTS.contains(&greatest) {
                refuse!(
                    "the greatest weight in '{name}' is {greatest:e}, and must lie between {:e} and {:e}: multiply them all \
                     by one number, which changes no average",
                    GREATEST_WEIGHTS.start(),
                    GREATEST_WEIGHTS.end()
                );
            }
            Ok(weights)
        };
        let chances = |name: &String| {
            let rule = "the chance of the action that a row got must be above 0 and at most 1";
            numbers(table, name, |chance| chance > 0.0 && chance <= 1.0, rule)
        };
        let weight = roles.weight.as_ref().filter(|name| table.column(name).is_ok());
        Ok(Self {
            weights: weight.map(weights).transpose()?.unwrap_or_default(),
            clusters: roles.cluster_column().map(keys).transpose()?.unwrap_or_default(),
            second_clusters: roles.second_cluster.as_ref().map(keys).transpose()?.unwrap_or_default(),
            levels: roles.within.iter().map(keys).collect::<Result<_>>()?,
            chances: roles.propensity_column().map(chances).transpose()?.unwrap_or_default(),
        })
    }

    /// The weights alone, for units that have no records.
    pub(crate) fn read_weights(table: &Table, roles: &Roles) -> Result<Self> {
        Self::read(table, &Roles { weight: roles.weight.clone(), ..Roles::default() })
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    pub(crate) fn cluster(&self, row: usize) -> Option<Key> {
        *self.clusters.get(row)?
    }

    /// Whether the row counts in the population, and has every cell that the design reads.
    pub(crate) fn holds(&self, row: usize) -> bool {
        self.weight(row) > 0.0
            && self.levels.iter().all(|levels| levels[row].is_some())
            && self.chances.get(row).is_none_or(|chance| !chance.is_nan())
    }
}
