//! The second pass over a column: its cells become numbers or labels.

use std::borrow::Cow;

use arrow_array::Array;
use elsewise::{Column, Error, Labels, Result};
use indexmap::IndexSet;

use super::Reading;
use crate::cell::{Cell, date, number, word};
use crate::typed::plain;

pub(crate) struct Builder<'a> {
    reading: &'a Reading,
    blanks: &'a [String],
    numbers: Vec<f64>,
    levels: IndexSet<String>,
    codes: Vec<u32>,
    /// The codes of the whole numbers that have come as labels. They are spelled only at the end.
    integers: IndexSet<i128>,
}

impl Reading {
    /// The bytes that a row takes, apart from the text of distinct labels.
    pub fn bytes_a_row(&self) -> usize {
        if self.gives_labels() { size_of::<u32>() } else { size_of::<f64>() }
    }

    fn gives_labels(&self) -> bool {
        matches!(self, Self::Labels(_) | Self::Verbatim { .. })
    }
}

impl<'a> Builder<'a> {
    /// None if there is no memory for so many rows.
    pub fn new(reading: &'a Reading, blanks: &'a [String], rows: usize) -> Option<Self> {
        let mut builder = Self {
            reading,
            blanks,
            numbers: Vec::new(),
            levels: IndexSet::new(),
            codes: Vec::new(),
            integers: IndexSet::new(),
        };
        if reading.gives_labels() {
            builder.codes.try_reserve_exact(rows).ok()?;
        } else {
            builder.numbers.try_reserve_exact(rows).ok()?;
        }
        Some(builder)
    }

    pub fn push(&mut self, cell: Cell) -> Result<()> {
        let is_blank = !cell.is_filled()
            || (cell.is_among(self.blanks) && !matches!(self.reading, Reading::Verbatim { is_id: true }));
        let value = match (self.reading, cell) {
            (Reading::Verbatim { .. }, _) => return self.push_label((!is_blank).then(|| cell.text())),
            (Reading::Labels(levels), _) => {
                return self.push_label(levels.label(&cell.text()).filter(|_| !is_blank));
            }
            (_, Cell::Empty) => Some(f64::NAN),
            _ if is_blank => Some(f64::NAN),
            (_, Cell::Number(value)) => Some(value),
            (Reading::Numbers(mark), Cell::Text(text)) => {
                number::parse(text, *mark).map(|amount| amount.value)
            }
            (Reading::Dates(order), Cell::Text(text)) => date::parse(text, *order),
            (Reading::Binary(labels), Cell::Text(text)) => {
                labels.iter().position(|label| label == text).map(|at| at as f64)
            }
            (Reading::Indicator, Cell::Text(text)) => word::truth(text).map(f64::from),
        };
        let means_blank = || word::is_missing(&cell.text()) || word::is_placeholder(&cell.text());
        let value = value.or_else(|| means_blank().then_some(f64::NAN)).filter(|value| !value.is_infinite());
        // Adding zero makes -0 plain 0, so that both give a row the same fingerprint.
        self.numbers.push(value.ok_or_else(changed)? + 0.0);
        Ok(())
    }

    fn push_label(&mut self, label: Option<Cow<str>>) -> Result<()> {
        let code = label.map_or(Labels::BLANK as usize, |label| {
            let known = repeated(&self.levels, &self.codes, |last| *last == label);
            let known = known.or_else(|| self.levels.get_index_of(&*label));
            known.unwrap_or_else(|| self.levels.insert_full(label.into_owned()).0)
        });
        self.codes.push(code.try_into().map_err(|_| too_many_levels())?);
        Ok(())
    }

    /// Adds a plain array. A column gets either these or cells.
    pub fn extend(&mut self, array: &dyn Array) -> Result<()> {
        if !self.reading.gives_labels() {
            return plain::extend_numbers(&mut self.numbers, array).then_some(()).ok_or_else(changed);
        }
        let is_plain = plain::for_each_integer(array, |value| {
            let code = value.map_or(Labels::BLANK as usize, |value| {
                let known = repeated(&self.integers, &self.codes, |last| *last == value);
                known.unwrap_or_else(|| self.integers.insert_full(value).0)
            });
            self.codes.push(code as u32);
        });
        if self.integers.len() > Labels::BLANK as usize {
            return Err(too_many_levels());
        }
        is_plain.then_some(()).ok_or_else(changed)
    }

    pub fn finish(self) -> Result<Column> {
        Ok(if self.reading.gives_labels() {
            let levels = self.levels.into_iter().chain(self.integers.iter().map(i128::to_string));
            Column::Labels(Labels::new(levels.collect(), self.codes)?)
        } else {
            Column::Numbers(self.numbers)
        })
    }
}

/// The code of the row before, or the next one, if that is this row's level. In a sorted table it usually is, which
/// saves a hash.
fn repeated<T>(levels: &IndexSet<T>, codes: &[u32], is_it: impl Fn(&T) -> bool) -> Option<usize> {
    let last = *codes.last()? as usize;
    [last, last + 1].into_iter().find(|&code| levels.get_index(code).is_some_and(&is_it))
}

fn too_many_levels() -> Error {
    Error::Input("a column has too many distinct values".into())
}

/// The second pass has met what the first did not.
pub(crate) fn changed() -> Error {
    Error::Failed("the file changed while it was being read: run the command again".into())
}
