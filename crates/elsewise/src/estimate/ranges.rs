//! Cutting a numeric column into ranges with equally many rows.

use crate::data::cells;
use crate::error::{Result, refuse};
use crate::numeric::summary::sorted;
use crate::table::{Column, Table};

const MOST_RANGES: usize = 1000;

/// The least and the greatest value of each range.
#[derive(Debug, Clone)]
pub struct Ranges(Vec<(f64, f64)>);

impl Ranges {
    /// A grouping such as `age:4`, as the column's name and the number of ranges. A column's own name comes first.
    pub fn parse(grouping: &str, is_a_column: impl Fn(&str) -> bool) -> (&str, Option<usize>) {
        let parts = grouping.rsplit_once(':').filter(|_| !is_a_column(grouping));
        parts
            .and_then(|(name, count)| Some((name, Some(count.trim().parse().ok()?))))
            .unwrap_or((grouping, None))
    }

    /// The cells of a column that is to be cut.
    pub fn values(table: &Table, name: &str) -> Result<Vec<f64>> {
        Ok(cells::numbers(table, name)?.into_owned())
    }

    /// Equal values stay together, so there may be fewer than `count`.
    pub fn new(mut values: Vec<f64>, count: usize) -> Result<Self> {
        if !(1..=MOST_RANGES).contains(&count) {
            refuse!("a column can be cut into 1 to {MOST_RANGES} ranges, not {count}");
        }
        values.retain(|value| !value.is_nan());
        let (values, mut ranges, mut before, mut last) = (sorted(values), Vec::<(f64, f64)>::new(), 0, None);
        for run in values.chunk_by(|a, b| a == b) {
            let range = Some((before + run.len() / 2) * count / values.len());
            match ranges.last_mut().filter(|_| range == last) {
                Some((_, greatest)) => *greatest = run[0],
                None => ranges.push((run[0], run[0])),
            }
            (before, last) = (before + run.len(), range);
        }
        Ok(Self(ranges))
    }

    /// Each value's range, such as `25 to 34`.
    pub fn labels(&self, values: &[f64]) -> Column {
        let name = |&(low, high): &(f64, f64)| {
            if low == high { format!("{}", low + 0.0) } else { format!("{} to {}", low + 0.0, high + 0.0) }
        };
        let names: Vec<String> = self.0.iter().map(name).collect();
        let label = |value: &f64| {
            names.get(self.0.partition_point(|(_, high)| high < value)).filter(|_| !value.is_nan())
        };
        Column::Labels(values.iter().map(label).collect())
    }
}

impl Table {
    /// A numeric column cut into `count` ranges with about equally many rows, as groups for an average.
    pub fn ranges(&self, name: &str, count: usize) -> Result<Column> {
        let values = Ranges::values(self, name)?;
        Ok(Ranges::new(values.clone(), count)?.labels(&values))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_hold_equally_many_rows_but_never_part_equal_values() {
        let labels = |values: &[f64], count: usize| {
            let column =
                Table::new([("x", Column::Numbers(values.to_vec()))]).unwrap().ranges("x", count).unwrap();
            (0..values.len())
                .map(|row| column.text(row).unwrap_or_default().into_owned())
                .collect::<Vec<_>>()
                .join("|")
        };
        assert_eq!(labels(&[6.0, -1.0, 2.5, f64::NAN, 4.0], 2), "4 to 6|-1 to 2.5|-1 to 2.5||4 to 6");
        assert_eq!(labels(&[0.0, 0.0, 0.0, 0.0, 1.0, 2.0], 3), "0|0|0|0|1 to 2|1 to 2");
        assert_eq!(Ranges::parse("age:4", |_| false), ("age", Some(4)));
        assert_eq!(Ranges::parse("9:30", |name| name == "9:30"), ("9:30", None));
    }
}
