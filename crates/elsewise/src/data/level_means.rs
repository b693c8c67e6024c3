//! Fixed effects as a learner can use them (Mundlak, 1978): each row also shows its level's mean action and evidence.
//!
//! Whatever is constant in a level and drives the action shows in that mean, so rows that are alike in it are compared
//! as rows of one level would be. No outcome is read, so a level that is held out is described as well as any.

use serde::{Deserialize, Serialize};

use super::{Coding, Encoding, Variable, unit_keys, verbatim_keys};
use crate::error::{Result, refuse};
use crate::numeric::Key;
use crate::table::{Column, Table};

const MOST_TREATMENTS: usize = 8;
const MOST_EVIDENCE: usize = 12;
/// They are stored in the model's description. Beyond this, only the actions have means.
const MOST_NUMBERS: usize = 1_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LevelMeans {
    pub column: String,
    /// The hash of each level, sorted.
    levels: Vec<u64>,
    /// Each mean's name, and its value in each level.
    means: Vec<(String, Vec<f32>)>,
}

fn of_larger_levels<T: Copy>(values: &[T], sizes: &[usize]) -> Vec<T> {
    values.iter().zip(sizes).filter(|(_, size)| **size > 1).map(|(value, _)| *value).collect()
}

impl LevelMeans {
    /// Every one of `rows` has a level.
    pub(super) fn learn(
        table: &Table,
        column: &str,
        rows: &[usize],
        encoding: &Encoding,
        with_evidence: bool,
    ) -> Result<Self> {
        let keys: Vec<u64> =
            unit_keys(Some(table.column(column)?), rows).into_iter().flatten().map(|key| key.0).collect();
        let mut levels = keys.clone();
        levels.sort_unstable();
        levels.dedup();
        let of_rows: Vec<usize> =
            keys.iter().map(|key| levels.partition_point(|level| level < key)).collect();
        // The means, and whether any row departs from its level's.
        let averaged = |variable: &Variable, number: &dyn Fn(f64) -> f32| -> Result<(Vec<f32>, bool)> {
            let cells = variable.read(table)?;
            let values = || {
                rows.iter().map(|&row| number(cells[row])).zip(&of_rows).filter(|(value, _)| !value.is_nan())
            };
            let mut sums = vec![(0.0, 0.0f64); levels.len()];
            values().for_each(|(value, &level)| {
                sums[level] = (sums[level].0 + f64::from(value), sums[level].1 + 1.0)
            });
            let means: Vec<f32> = sums.iter().map(|(sum, count)| (sum / count.max(1.0)) as f32).collect();
            let varies = values().any(|(value, &level)| value != means[level]);
            Ok((means, varies))
        };
        let mut means = Vec::new();
        for (position, action) in encoding.actions.iter().enumerate() {
            let (variable, name) = (&action.variable, action.name());
            let (of_values, varies) = averaged(variable, &|value| variable.input(value))?;
            if !varies && position + encoding.context_columns < encoding.actions.len() {
                refuse!(
                    "'{name}' never changes inside a level of '{column}', so fixed effects leave nothing to compare: \
                     use `cluster` in place of `within`"
                );
            }
            if action.range().is_some() {
                means.push((name.to_owned(), of_values));
            }
            for &code in
                action.classes.iter().skip(1).take(MOST_TREATMENTS).filter(|_| action.range().is_none())
            {
                let (shares, _) = averaged(variable, &|value| f32::from(value == code))?;
                means.push((format!("{name} = {}", action.plain_text(code)), shares));
            }
        }
        let most =
            (means.len() + MOST_EVIDENCE * usize::from(with_evidence)).min(MOST_NUMBERS / levels.len());
        for variable in
            encoding.evidence.iter().filter(|variable| matches!(variable.coding, Coding::Numbers(_)))
        {
            if means.len() < most
                && let (of_values, true) = averaged(variable, &|value| variable.input(value))?
            {
                means.push((variable.name.clone(), of_values));
            }
        }
        means.retain(|(_, values)| values.iter().any(|value| (value - values[0]).abs() > 1e-4));
        means.iter_mut().for_each(|(name, _)| *name = format!("mean of {name} within {column}"));
        // The mean of a level with one row is that row's own cell, and such a level has nothing to compare.
        let mut sizes = vec![0; levels.len()];
        of_rows.iter().for_each(|&level| sizes[level] += 1);
        means.iter_mut().for_each(|(_, values)| *values = of_larger_levels(values, &sizes));
        Ok(Self { column: column.into(), levels: of_larger_levels(&levels, &sizes), means })
    }

    pub(super) fn len(&self) -> usize {
        self.means.len()
    }

    /// The means for every row of a table. They are blank where its level is, or is new.
    pub(super) fn table(&self, table: &Table) -> Result<Table> {
        let (names, all) = (table.column(&self.column).ok(), Vec::from_iter(0..table.rows()));
        let (keys, verbatim) = (unit_keys(names, &all), verbatim_keys(names, &all));
        let find = |keys: &[Option<Key>], row: usize| self.levels.binary_search(&(*keys.get(row)?)?.0).ok();
        let found = Vec::from_iter(all.iter().map(|&row| find(&keys, row).or_else(|| find(&verbatim, row))));
        let column = |means: &[f32]| {
            found.iter().map(|level| level.map_or(f64::NAN, |level| means[level].into())).collect()
        };
        Table::new(self.means.iter().map(|(name, means)| (name, Column::Numbers(column(means)))))
    }

    pub(super) fn is_sound(&self) -> bool {
        self.means.iter().all(|(_, means)| means.len() == self.levels.len())
    }
}
