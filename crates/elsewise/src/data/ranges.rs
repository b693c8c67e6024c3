//! Cutting a numeric column into ranges with equally many rows.

use super::cells;
use crate::error::{Result, refuse};
use crate::numeric::summary::sorted;
use crate::table::{Column, Table};

/// A bound on the groups, each of which gets an average of its own.
const MOST_RANGES: usize = 1000;
/// An end of at most so many characters is short enough to be written in full.
const LONGEST_EXACT_END: usize = 10;
/// A longer end keeps at least so many decimals, in scientific notation.
const FEWEST_DECIMALS: usize = 3;
/// So many tell any two numbers apart.
const EXACT_DECIMALS: usize = 16;

#[derive(Debug, Clone)]
struct Range {
    least: f64,
    greatest: f64,
}

/// The least and the greatest value of each range.
#[derive(Debug, Clone)]
pub struct Ranges {
    ranges: Vec<Range>,
}

impl Ranges {
    /// A grouping such as `age:4`, as the column's name and the number of ranges. A column's own name comes first.
    pub fn parse(grouping: &str, is_a_column: impl Fn(&str) -> bool) -> (&str, Option<usize>) {
        if is_a_column(grouping) {
            return (grouping, None);
        }
        let Some((name, count)) = grouping.rsplit_once(':') else { return (grouping, None) };
        match count.trim().parse() {
            Ok(count) => (name, Some(count)),
            Err(_) => (grouping, None),
        }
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
        let values = sorted(values);
        let mut ranges = Vec::<Range>::new();
        let mut before = 0;
        let mut last_place = None;
        for run in values.chunk_by(|a, b| a == b) {
            let middle = before + run.len() / 2;
            let place = Some(middle * count / values.len());
            match ranges.last_mut().filter(|_| place == last_place) {
                Some(range) => range.greatest = run[0],
                None => ranges.push(Range { least: run[0], greatest: run[0] }),
            }
            before += run.len();
            last_place = place;
        }
        Ok(Self { ranges })
    }

    /// Each value's range, such as `25 to 34`. One beyond them all is in the last.
    pub fn labels(&self, values: &[f64]) -> Column {
        let decimals = self.decimals();
        let name = |range: &Range| {
            let low = shortened(range.least, decimals);
            let high = shortened(range.greatest, decimals);
            if low == high { format!("{low}") } else { format!("{low} to {high}") }
        };
        let names: Vec<String> = self.ranges.iter().map(name).collect();
        let label = |value: &f64| {
            let place = self.ranges.partition_point(|range| range.greatest < *value);
            names.get(place).or(names.last()).filter(|_| !value.is_nan())
        };
        Column::Labels(values.iter().map(label).collect())
    }

    /// The fewest decimals, in scientific notation, that keep all ends apart.
    fn decimals(&self) -> usize {
        let mut ends: Vec<f64> = self.ranges.iter().flat_map(|range| [range.least, range.greatest]).collect();
        ends.dedup();
        let keeps_apart =
            |&decimals: &usize| ends.is_sorted_by(|&a, &b| shortened(a, decimals) < shortened(b, decimals));
        (FEWEST_DECIMALS..EXACT_DECIMALS).find(keeps_apart).unwrap_or(EXACT_DECIMALS)
    }
}

/// A value that is short as it stands is left exact.
fn shortened(value: f64, decimals: usize) -> f64 {
    let is_short = value.to_string().len() <= LONGEST_EXACT_END;
    let shown = if is_short { value } else { format!("{value:.decimals$e}").parse().unwrap_or(value) };
    // Adding zero drops the sign of −0.
    shown + 0.0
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
        assert_eq!(labels(&[1.0 / 3.0, 123456.0], 1), "0.3333 to 123456|0.3333 to 123456");
        assert_eq!(labels(&[1.0 / 3.0, 1.0 / 3.0 + 2e-6], 2), "0.33333|0.33334");
        assert_eq!(Ranges::parse("age:4", |_| false), ("age", Some(4)));
        assert_eq!(Ranges::parse("9:30", |name| name == "9:30"), ("9:30", None));
    }
}
