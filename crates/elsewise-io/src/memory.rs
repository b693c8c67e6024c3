//! Columns that are in memory already, read by the same rules as those of a file.

use elsewise::{Column, Error, Notes, Result, Table};

use crate::cell::Cell;
use crate::column::{Builder, Hints, Survey, decide};
use crate::layout::Place;
use crate::options::{Kind, ReadOptions};
use crate::source::is_padding;

/// The table that a file with these cells would give, and what was guessed on the way.
pub fn interpret(
    columns: Vec<(String, Kind, Column)>,
    rows: usize,
    options: &ReadOptions,
) -> Result<(Table, Notes)> {
    let blanks = &options.blanks;
    let mut surveys = Vec::new();
    for (_, kind, column) in &columns {
        let mut survey = Survey::default();
        if matches!(kind, Kind::Infer | Kind::Number) {
            for_each_cell(column, |row, cell| {
                survey.observe(cell, Place::without_line(row + 1), blanks);
                Ok(())
            })?;
        }
        surveys.push(survey);
    }
    let mut notes = Notes::default();
    let surveyed =
        columns.iter().zip(&surveys).map(|((name, kind, _), survey)| (&**name, kind.clone(), survey));
    let hints = Hints { point_is_usual: true, other_columns: Vec::new() };
    let (readings, spellings) = decide(surveyed.collect(), options, &hints, &mut notes)?;

    let mut converted = Vec::new();
    for ((name, _, column), reading) in columns.into_iter().zip(&readings) {
        let mut builder = Builder::new(reading, blanks, rows)
            .ok_or_else(|| Error::Failed(format!("there is no memory for {rows} rows of '{name}'")))?;
        for_each_cell(&column, |_, cell| builder.push(cell))?;
        converted.push((name, builder.finish()?));
    }
    Ok((Table::new(converted)?.with_spellings(spellings), notes))
}

fn for_each_cell(column: &Column, mut visit: impl FnMut(usize, Cell) -> Result<()>) -> Result<()> {
    let mut digits = itoa::Buffer::new();
    match column {
        Column::Numbers(cells) => cells.iter().enumerate().try_for_each(|(row, &value)| {
            visit(row, if value.is_nan() { Cell::Empty } else { Cell::Number(value) })
        }),
        // Spelled out, so that a long id keeps every digit.
        Column::Integers(cells) => cells
            .iter()
            .enumerate()
            .try_for_each(|(row, &value)| visit(row, Cell::Text(digits.format(value)))),
        Column::Flags(cells) => (cells.iter().enumerate())
            .try_for_each(|(row, &value)| visit(row, Cell::Text(if value { "true" } else { "false" }))),
        Column::Labels(cells) => (0..cells.codes().len()).try_for_each(|row| {
            let text = cells.get(row).unwrap_or_default().trim_matches(is_padding);
            visit(row, if text.is_empty() { Cell::Empty } else { Cell::Text(text) })
        }),
    }
}
