//! The rows that a table is audited on and learned from. They depend on its length alone, and not on its parts.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::data::{DesignColumns, cells};
use crate::error::Result;
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::numeric::Key;
use crate::settings::Roles;
use crate::table::{Column, Table, find_name};

/// The units that a sample keeps of each arm, if there are at most so many arms.
const FEWEST_OF_AN_ARM: f64 = 100.0;
const MOST_ARMS: usize = 100;

/// One row at random from each of some even stretches of a table. A short table is its own sample.
#[derive(Debug, Clone, Copy)]
pub struct Sampling {
    /// Of the whole table.
    pub rows: usize,
}

impl Sampling {
    fn size(self) -> usize {
        self.rows.min(MOST_LEARNING_ROWS)
    }

    /// Whether the sample has every row.
    pub fn is_whole(self) -> bool {
        self.size() == self.rows
    }

    fn row_at(self, position: usize) -> usize {
        let [start, end] = [position, position + 1].map(|at| at * self.rows / self.size());
        start + (Key(0).with(position as u64).0 % (end - start) as u64) as usize
    }

    /// Where a row of the table is in the sample, if it is.
    fn position(self, row: usize) -> Option<usize> {
        let position = ((row + 1) * self.size() - 1) / self.rows;
        (self.row_at(position) == row).then_some(position)
    }

    /// The sampled rows, in order.
    pub fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.size()).map(move |position| self.row_at(position))
    }

    /// Those of a part, which knows where it starts.
    pub(crate) fn of_part(self, part: &Table) -> Table {
        let is_taken = |&row: &usize| self.position(part.row_number(row) - 1).is_some();
        part.take(&Vec::from_iter((0..part.rows()).filter(is_taken)))
    }
}

/// A code for each row. They are all one unless the action is one column of a few treatments.
fn arms_of(table: &Table, roles: &Roles) -> Result<Vec<u32>> {
    let labels = roles
        .actions
        .first()
        .map(|name| cells::labels(table, &table.names()[find_name(table.names(), name)?]))
        .transpose()?;
    let of_a_few = labels.filter(|labels| labels.levels().len() <= MOST_ARMS);
    Ok(of_a_few.map_or_else(|| vec![0; table.rows()], |labels| labels.codes().to_vec()))
}

/// A row for each unit, or for about `most` that are spread evenly over them. Also whether those are all.
///
/// A very rare arm keeps more than its share. That scales all its propensities alike, which its weighted mean does not feel.
pub(crate) fn expanded<'t>(table: &'t Table, roles: &Roles, most: usize) -> Result<(Cow<'t, Table>, bool)> {
    let Some(name) = &roles.count else { return Ok((Cow::Borrowed(table), true)) };
    let name = &table.names()[find_name(table.names(), name)?];
    let counts = DesignColumns::read(table, &Roles { count: Some(name.clone()), ..Roles::default() })?.counts;
    let stride = (counts.iter().sum::<f64>() / most as f64).max(1.0);
    let arms = arms_of(table, roles)?;
    let mut totals = BTreeMap::<u32, f64>::new();
    arms.iter().zip(&counts).for_each(|(&arm, count)| *totals.entry(arm).or_default() += count);
    let mut rows = Vec::new();
    let mut passed = BTreeMap::<u32, f64>::new();
    for (row, (&arm, count)) in arms.iter().zip(&counts).enumerate() {
        let own_stride = (totals[&arm] / FEWEST_OF_AN_ARM).clamp(1.0, stride);
        let passed = passed.entry(arm).or_default();
        let before = (*passed / own_stride).round();
        *passed += count;
        rows.extend(std::iter::repeat_n(row, ((*passed / own_stride).round() - before) as usize));
    }
    let ones = Column::Numbers(vec![1.0; rows.len()]);
    Ok((Cow::Owned(table.excerpt(&rows).with_column(name, ones)), stride == 1.0))
}

/// How the rows of a sample stand to those of the table.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Sample {
    /// It is the table, with a row for each unit.
    Whole,
    Rows(Sampling),
    /// It is some of the units that the rows stand for.
    Units,
}

impl Sample {
    pub(crate) fn is_whole(self) -> bool {
        matches!(self, Self::Whole)
    }

    /// Where a row of a part is in the sample, if it is.
    pub(crate) fn position(self, part: &Table, row: usize) -> Option<usize> {
        match self {
            Self::Whole => Some(row),
            Self::Rows(sampling) => sampling.position(part.row_number(row) - 1),
            Self::Units => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_finds_its_own_rows_and_follows_no_period() {
        for rows in [7, 100_000, 100_001, 400_000, 1_234_567] {
            let sampling = Sampling { rows };
            let taken = Vec::from_iter((0..rows).filter(|&row| sampling.position(row).is_some()));
            assert_eq!(taken, Vec::from_iter(sampling.rows()));
            assert_eq!(taken.len(), rows.min(100_000));
            let even = taken.iter().filter(|row| row.is_multiple_of(2)).count();
            assert!((2 * even).abs_diff(taken.len()) <= 1 + taken.len() / 50);
        }
    }
}
