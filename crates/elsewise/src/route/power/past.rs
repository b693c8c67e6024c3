//! How the outcome of the past units varies.

use std::collections::BTreeMap;

use crate::data::{DesignColumns, cells, unit_keys};
use crate::error::{Result, refuse};
use crate::numeric::Key;
use crate::settings::{Metric, Roles};
use crate::table::Table;

/// An arm with fewer units or clusters has no interval worth the name.
pub(super) const FEWEST_IN_AN_ARM: f64 = 4.0;

/// The past units, in the groups that would be randomised together.
pub(super) struct Past {
    pub groups: Vec<Vec<usize>>,
    pub rows: f64,
    pub mean: f64,
    /// That of a mean, times its rows.
    pub variance: f64,
    pub design_effect: f64,
    pub is_binary: bool,
}

impl Past {
    pub(super) fn new(table: &Table, roles: &Roles, metric: &Metric) -> Result<Self> {
        let design = DesignColumns::read(table, roles)?;
        let above = cells::numbers(table, &metric.column)?;
        let below = metric.per.as_ref().map(|name| cells::numbers(table, name)).transpose()?;
        let below = |row: usize| below.as_ref().map_or(1.0, |below| below[row]);
        let rows = Vec::from_iter(
            (0..table.rows()).filter(|&row| design.holds(row) && !(above[row] + below(row)).is_nan()),
        );
        let ids = unit_keys(
            roles.id.as_ref().map(|name| table.column(name)).transpose()?,
            &Vec::from_iter(0..table.rows()),
        );
        let mut groups = BTreeMap::<Key, Vec<usize>>::new();
        for &row in &rows {
            let key = design.cluster(row).or(ids.get(row).copied().flatten());
            groups.entry(key.unwrap_or(Key(0).with(row as u64))).or_default().push(row);
        }
        let groups = Vec::from_iter(groups.into_values());
        if (groups.len() as f64) < 2.0 * FEWEST_IN_AN_ARM {
            refuse!(
                "only {} past units or clusters have an outcome '{metric}', which is too few to tell how it varies",
                groups.len()
            );
        }
        let total =
            |of: &dyn Fn(usize) -> f64| rows.iter().map(|&row| design.weight(row) * of(row)).sum::<f64>();
        let size = total(&below);
        if size <= 0.0 {
            refuse!("'{metric}' has a denominator of zero, or less, among the past units");
        }
        let mean = total(&|row| above[row]) / size;
        let gap = |row: usize| above[row] - mean * below(row);
        let of_group =
            |group: &Vec<usize>| group.iter().map(|&row| design.weight(row) * gap(row)).sum::<f64>().powi(2);
        let count = groups.len() as f64;
        let variance = groups.iter().map(of_group).sum::<f64>() / (size * size) * count / (count - 1.0)
            * rows.len() as f64;
        if variance <= 0.0 {
            refuse!(
                "'{metric}' does not vary among the past units, so they cannot tell how large an experiment must be"
            );
        }
        let of_lone_rows = total(&|row| gap(row).powi(2)) * total(&|_| 1.0) / (size * size);
        // The rows whose outcome will be lost must be enrolled too.
        let enrolled = (0..table.rows()).filter(|&row| design.holds(row)).count() as f64;
        Ok(Self {
            is_binary: metric.per.is_none() && rows.iter().all(|&row| above[row] == 0.0 || above[row] == 1.0),
            design_effect: (variance / of_lone_rows * (count - 1.0) / count).max(0.0),
            variance: variance * enrolled / rows.len() as f64,
            rows: enrolled,
            groups,
            mean,
        })
    }

    /// Whether the mean can move by so much.
    pub(super) fn allows(&self, effect: f64) -> bool {
        !self.is_binary || (0.0..=1.0).contains(&(self.mean + effect))
    }

    pub(super) fn rows_a_group(&self) -> f64 {
        self.rows / self.groups.len() as f64
    }
}
