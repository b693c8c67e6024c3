//! The groups of an average, in a table that is read in parts.

use std::borrow::Cow;

use elsewise::internal::Ranges;
use elsewise::{Column, Result, Table};
use elsewise_io::Selection;

const ROWS_AT_ONCE: usize = 20_000;

/// The column that groups the units, and its ranges if it is cut.
pub struct Grouping {
    pub name: String,
    ranges: Option<Ranges>,
}

impl Grouping {
    /// Ranges cost a pass over the table, and 8 bytes a row.
    pub(super) fn new(selection: &mut Selection, name: &str, count: Option<usize>) -> Result<Self> {
        let cut = |count: usize| {
            let mut values = Vec::new();
            selection.for_each_chunk(ROWS_AT_ONCE, |part| {
                Ranges::values(&part, name).map(|more| values.extend(more))
            })?;
            Ranges::new(values, count)
        };
        Ok(Self { name: name.into(), ranges: count.map(cut).transpose()? })
    }

    pub fn groups<'t>(&self, part: &'t Table) -> Result<Cow<'t, Column>> {
        match &self.ranges {
            Some(ranges) => Ok(Cow::Owned(ranges.labels(&Ranges::values(part, &self.name)?))),
            None => part.column(&self.name).map(Cow::Borrowed),
        }
    }
}
