//! What a sheet has besides its cells' values: merged cells, a row of totals, clocks, and formulas that were never calculated.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Dimensions, Xlsx};
use elsewise::Result;

use super::xlsx::FORMAT;
use super::{Row, guarded};
use crate::cell::Cell;
use crate::limits;

/// A table's extent is only told with all its cells, which are then in memory.
const MOST_CELLS_OF_A_TABLE: u64 = 10_000_000;
/// In days. No real date has so small a number.
const LONGEST_CLOCK: f64 = 61.0;

#[derive(Default)]
struct ColumnFeatures {
    formulas: usize,
    calculated: usize,
    has_a_time_of_day: bool,
    has_a_date: bool,
}

pub(super) struct Features {
    columns: BTreeMap<usize, ColumnFeatures>,
    /// Those that span rows, in the order of their first.
    merges: Vec<Dimensions>,
    /// The line of the totals, and how many rows with cells there are from it on.
    pub totals: Option<(usize, usize)>,
}

impl Features {
    pub fn of(workbook: &mut Xlsx<BufReader<File>>, sheet: &str, has_totals: bool) -> Result<Self> {
        let (mut columns, mut filled_rows) = (BTreeMap::<usize, ColumnFeatures>::new(), Vec::new());
        let (mut cells, mut last) = (guarded(FORMAT, || workbook.worksheet_cells_reader(sheet))?, (0, 0));
        while let Some(cell) = guarded(FORMAT, || cells.next_cell_with_formula_metadata())? {
            let ((row, column), is_filled) = (cell.pos, cell.value != DataRef::Empty);
            limits::check_columns(column as usize + 1)?;
            let features = columns.entry(column as usize).or_default();
            features.formulas += usize::from(cell.formula.is_some());
            features.calculated += usize::from(cell.formula.is_some() && is_filled);
            if let DataRef::DateTime(moment) = cell.value {
                features.has_a_time_of_day |= moment.as_f64() < 1.0;
                features.has_a_date |= moment.as_f64() >= LONGEST_CLOCK;
            }
            filled_rows.extend((has_totals && is_filled && filled_rows.last() != Some(&row)).then_some(row));
            last = (last.0.max(u64::from(row)), last.1.max(u64::from(column)));
        }
        drop(cells);

        let mut merges = guarded(FORMAT, || workbook.merge_cells_by_sheet_name(sheet))?;
        merges.retain(|merge| merge.end.0 > merge.start.0 && (merge.start.1 as usize) < limits::COLUMNS);
        merges.sort_by_key(|merge| merge.start);
        let is_small = (last.0 + 1) * (last.1 + 1) <= MOST_CELLS_OF_A_TABLE;
        let end = if has_totals && is_small { end_of_the_table(workbook, sheet)? } else { None };
        let totals = end.map(|end| end + 1).filter(|row| filled_rows.contains(row));
        let totals =
            totals.map(|row| (row as usize + 1, filled_rows.iter().filter(|&&other| other >= row).count()));
        Ok(Self { columns, merges, totals })
    }

    pub fn is_uncalculated(&self, column: usize) -> bool {
        self.columns.get(&column).is_some_and(|one| one.formulas > 0 && one.calculated == 0)
    }

    /// Whether a column holds times of day, some of which may run past midnight.
    pub fn is_a_clock(&self, column: usize) -> bool {
        self.columns.get(&column).is_some_and(|one| one.has_a_time_of_day && !one.has_a_date)
    }

    pub fn merged(&self) -> Merged<'_> {
        Merged { waiting: &self.merges, open: Vec::new() }
    }
}

/// The last row of data, if the sheet has one table.
fn end_of_the_table(workbook: &mut Xlsx<BufReader<File>>, sheet: &str) -> Result<Option<u32>> {
    guarded(FORMAT, || workbook.load_tables())?;
    let [name] = workbook.table_names_in_sheet(sheet)[..] else { return Ok(None) };
    let name = name.clone();
    let end = guarded(FORMAT, || workbook.table_by_name_ref(&name).map(|table| table.data().end()))?;
    Ok(end.map(|(row, _)| row))
}

/// Gives each row the value of any merged cell that reaches down to it.
pub(super) struct Merged<'a> {
    waiting: &'a [Dimensions],
    /// The column, the last line and, as a row of its own, the value.
    open: Vec<(usize, usize, Row)>,
}

impl Merged<'_> {
    pub fn fill(&mut self, row: &mut Row) -> Result<()> {
        self.open.retain(|(_, last, _)| row.line <= *last);
        let is_data = !row.is_empty();
        for (column, _, value) in &self.open {
            if is_data && row.cell(*column) == Cell::Empty {
                row.set(*column, value.cell(0))?;
            }
        }
        while let [merge, rest @ ..] = self.waiting
            && (merge.start.0 as usize) < row.line
        {
            let (column, mut value) = (merge.start.1 as usize, Row::default());
            if merge.start.0 as usize + 1 == row.line {
                value.set(0, row.cell(column))?;
                self.open.push((column, merge.end.0 as usize + 1, value));
            }
            self.waiting = rest;
        }
        Ok(())
    }
}
