//! One row of a file, in buffers that the next row reuses.

use std::ops::ControlFlow;

use elsewise::Result;

use crate::cell::{Cell, formula};
use crate::limits::{CELL_BYTES, MIB, ROW_BYTES};
use crate::message::refuse;

/// Takes rows one by one, and says whether to go on. It may swap the row for another.
pub(crate) type Visitor<'a> = dyn FnMut(&mut Row) -> Result<ControlFlow<()>> + 'a;

#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    /// Where the row starts: a line of text or a row of a sheet, from 1.
    pub line: usize,
    text: String,
    slots: Vec<Slot>,
}

#[derive(Debug, Clone, Copy)]
enum Slot {
    Empty,
    Text(usize, usize),
    Number(f64),
}

impl Row {
    pub fn start(&mut self, line: usize) {
        self.line = line;
        self.text.clear();
        self.slots.clear();
    }

    /// Puts a cell in a column. Text loses its padding.
    pub fn set(&mut self, column: usize, cell: Cell) -> Result<()> {
        let slot = match cell {
            Cell::Text(text) if text.len() > CELL_BYTES => refuse!(
                "line {}, column {}: the cell holds more than {} MiB, which is the limit: shorten it",
                self.line,
                column + 1,
                CELL_BYTES / MIB
            ),
            Cell::Text(text) => match text.trim_matches(is_padding) {
                "" => Slot::Empty,
                text => {
                    let start = self.text.len();
                    self.text.push_str(text);
                    Slot::Text(start, self.text.len())
                }
            },
            Cell::Number(value) if !value.is_nan() => Slot::Number(value),
            Cell::Number(_) | Cell::Empty => Slot::Empty,
        };
        if self.slots.len() <= column {
            self.slots.resize(column + 1, Slot::Empty);
        }
        self.slots[column] = slot;
        Ok(())
    }

    /// Adds a cell of delimited text, where a guard against formulas is no part of the value.
    pub fn push_field(&mut self, field: &str) -> Result<()> {
        self.set(self.width(), Cell::Text(formula::unguard(field)))
    }

    pub fn width(&self) -> usize {
        self.slots.len()
    }

    /// The width without the empty cells at the end.
    pub fn filled_width(&self) -> usize {
        self.slots.iter().rposition(|slot| !matches!(slot, Slot::Empty)).map_or(0, |last| last + 1)
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.slots.len()
    }

    /// For a typed table, whose lines are its rows.
    pub fn check_size(&self) -> Result<()> {
        if self.bytes() > ROW_BYTES {
            refuse!(
                "row {} holds more than {} MiB, which is the limit: leave out its long texts",
                self.line,
                ROW_BYTES / MIB
            );
        }
        Ok(())
    }

    pub fn cell(&self, column: usize) -> Cell<'_> {
        match self.slots.get(column) {
            None | Some(Slot::Empty) => Cell::Empty,
            Some(&Slot::Text(start, end)) => Cell::Text(&self.text[start..end]),
            Some(&Slot::Number(value)) => Cell::Number(value),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.width()).map(|column| self.cell(column))
    }

    pub fn filled(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells().filter(|cell| cell.is_filled())
    }

    pub fn is_empty(&self) -> bool {
        self.filled().next().is_none()
    }
}

/// Spaces, the NULs of fixed-width exports, stray byte-order marks and the end-of-file mark of DOS.
pub(crate) fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\0' | '\u{feff}' | '\u{1a}')
}

/// A cell as a row would hold it.
pub(crate) fn unpadded(cell: Cell<'_>) -> Cell<'_> {
    match cell {
        Cell::Text(text) => Some(text.trim_matches(is_padding))
            .filter(|text| !text.is_empty())
            .map_or(Cell::Empty, Cell::Text),
        cell => cell,
    }
}
