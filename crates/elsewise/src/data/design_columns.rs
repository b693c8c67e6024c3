//! The columns that say how the study was made: weights, counts, clusters, strata, levels and known propensities.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::cells;
use super::folds::unit_keys;
use crate::error::{Error, Result, refuse};
use crate::numeric::Key;
use crate::settings::Roles;
use crate::table::{Column, Table};

/// Degrees of freedom sum the weights' fourth powers, which must neither overflow nor vanish.
const GREATEST_WEIGHTS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// A double holds every whole number up to it, with room for their sums.
const GREATEST_COUNT: f64 = 1e12;

/// Some clusters whose number the design fixed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stratum {
    pub key: Key,
    /// That number, in the whole table.
    pub size: f64,
}

/// Each list has an entry for every row of a table, or is empty if no column has that role.
#[derive(Debug, Clone, Default)]
pub(crate) struct DesignColumns {
    /// NaN is a blank. Also empty if the table lacks the column.
    pub weights: Vec<f64>,
    pub counts: Vec<f64>,
    /// Those of one name in two strata are two.
    pub clusters: Vec<Option<Key>>,
    pub strata: Vec<Key>,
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

/// Refuses a blank.
fn filled<T>(table: &Table, name: &str, cells: impl Iterator<Item = Option<T>>) -> Result<Vec<T>> {
    let blank = |row: usize| {
        Error::Input(format!(
            "row {}, column '{name}': the design needs this cell, and it is blank",
            table.row_number(row)
        ))
    };
    cells.enumerate().map(|(row, cell)| cell.ok_or_else(|| blank(row))).collect()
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
        let counts = |name: &String| {
            let is_a_count = |count: f64| (0.0..=GREATEST_COUNT).contains(&count) && count.fract() == 0.0;
            let rule = "a `count` must be a whole number from 0 to a trillion (for shares, use `weight`)";
            let counts = numbers(table, name, is_a_count, rule)?;
            filled(table, name, counts.into_iter().map(|count| Some(count).filter(|count| !count.is_nan())))
        };
        let strata = |name: &String| filled(table, name, keys(name)?.into_iter());
        let strata = roles.strata.as_ref().map(strata).transpose()?.unwrap_or_default();
        let mut clusters: Vec<Option<Key>> =
            roles.cluster_column().map(keys).transpose()?.unwrap_or_default();
        for (cluster, stratum) in clusters.iter_mut().zip(&strata) {
            *cluster = cluster.map(|cluster| stratum.with(cluster.0));
        }
        Ok(Self {
            counts: roles.count.as_ref().map(counts).transpose()?.unwrap_or_default(),
            strata,
            weights: weight.map(weights).transpose()?.unwrap_or_default(),
            clusters,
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

    pub(crate) fn count(&self, row: usize) -> f64 {
        self.counts.get(row).copied().unwrap_or(1.0)
    }

    /// Each row's, in a whole table. `ids` are the clusters of rows that have no other.
    pub(crate) fn sized_strata(&self, ids: &[Option<Key>]) -> Vec<Stratum> {
        let mut clusters = HashMap::<Key, HashSet<Key>>::new();
        for (row, &stratum) in self.strata.iter().enumerate() {
            let cluster = self.cluster(row).or(ids.get(row).copied().flatten());
            clusters.entry(stratum).or_default().insert(cluster.unwrap_or(Key(row as u64)));
        }
        self.strata.iter().map(|&key| Stratum { key, size: clusters[&key].len() as f64 }).collect()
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
