//! Columns that are in memory already, read by the same rules as those of a file.

use arrow_array::{Array, ArrayRef, RecordBatchReader};
use arrow_schema::{DataType, FieldRef};
use elsewise::{Column, Error, Notes, Result, Table};

use crate::cell::Cell;
use crate::column::{Builder, Hints, Reading, Survey, decide};
use crate::layout::Place;
use crate::message::{quoted, refuse};
use crate::options::{DecimalMark, Kind, ReadOptions};
use crate::source::unpadded;
use crate::typed::{Asked, Declared, Decoder, Meaning, plain};

const AS_TEXT: Reading = Reading::Verbatim { is_id: true };

const CELLS_BETWEEN_ASKING: usize = 1 << 15;

/// Is asked now and then, and ends the reading if it fails.
type GoOn<'a> = &'a dyn Fn() -> Result<()>;

/// A named column of Arrow values.
pub struct TypedColumn {
    name: String,
    field: FieldRef,
    chunks: Vec<ArrayRef>,
}

impl TypedColumn {
    /// The one column of some batches.
    pub fn new(name: &str, batches: impl RecordBatchReader) -> Result<Self> {
        let schema = batches.schema();
        let [field] = &schema.fields()[..] else { refuse!("{} is not one column", quoted(name)) };
        let chunks = batches
            // The C interface trusts its producer, and pyarrow lets text through that is not UTF-8.
            .map(|batch| {
                let chunk = batch?.column(0).clone();
                chunk.to_data().validate_full().map(|()| chunk)
            })
            .collect::<std::result::Result<_, arrow_schema::ArrowError>>();
        let chunks =
            chunks.map_err(|cause| Error::Input(format!("cannot read column {}: {cause}", quoted(name))))?;
        Ok(Self { name: name.into(), field: field.clone(), chunks })
    }

    /// Its numbers as numbers and all else as text, with nothing inferred from how that is written.
    pub fn as_given(&self) -> Result<Column> {
        let kind = self.field.data_type();
        if matches!(Declared::of(&self.field).meaning, Meaning::Period(_)) {
            return self.convert(Asked::Anything, &AS_TEXT, &[], &|| Ok(()));
        }
        let is_numeric = kind.is_numeric() || matches!(kind, DataType::Duration(_) | DataType::Interval(_));
        let (mut integers, mut is_whole, mut is_exact) = (Vec::new(), kind.is_integer(), true);
        if kind.is_integer() {
            self.for_each_cell(Asked::Anything, &|| Ok(()), |_, cell| {
                let value = cell.text().parse::<i64>().ok();
                is_whole &= value.is_some();
                is_exact &= !cell.is_filled() || value.is_some_and(|value| value.unsigned_abs() < 1 << 53);
                integers.extend(value);
                Ok(())
            })?;
        }
        if is_whole {
            return Ok(Column::Integers(integers));
        }
        let reading = if is_numeric && is_exact { Reading::Numbers(DecimalMark::Point) } else { AS_TEXT };
        self.convert(Asked::Anything, &reading, &[], &|| Ok(()))
    }

    fn builder<'a>(&self, reading: &'a Reading, blanks: &'a [String]) -> Result<Builder<'a>> {
        let rows = self.chunks.iter().map(Array::len).sum();
        let builder = Builder::new(reading, blanks, rows);
        builder.ok_or_else(|| {
            Error::Failed(format!("there is no memory for {rows} rows of {}", quoted(&self.name)))
        })
    }

    fn is_plain(&self, kind: &Kind, options: &ReadOptions) -> bool {
        Declared::of(&self.field).is_plain(self.field.data_type(), &self.name, kind, options)
            && self.chunks.iter().all(|chunk| plain::is_finite(chunk))
    }

    fn convert_plain(&self, reading: &Reading) -> Result<Column> {
        let mut builder = self.builder(reading, &[])?;
        self.chunks.iter().try_for_each(|chunk| builder.extend(chunk))?;
        builder.finish()
    }

    fn convert(&self, asked: Asked, reading: &Reading, blanks: &[String], go_on: GoOn) -> Result<Column> {
        let mut builder = self.builder(reading, blanks)?;
        self.for_each_cell(asked, go_on, |_, cell| builder.push(cell))?;
        builder.finish()
    }

    fn for_each_cell(
        &self,
        asked: Asked,
        go_on: GoOn,
        mut visit: impl FnMut(usize, Cell) -> Result<()>,
    ) -> Result<()> {
        let mut decoder = Decoder::new(&self.name, Declared::of(&self.field).meaning, asked);
        let places = self.chunks.iter().flat_map(|chunk| (0..chunk.len()).map(move |at| (chunk, at)));
        for (row, (chunk, at)) in (1..).zip(places) {
            if row % CELLS_BETWEEN_ASKING == 0 {
                go_on()?;
            }
            visit(row, unpadded(decoder.cell(chunk, at, row)?))?;
        }
        Ok(())
    }
}

/// The table that a Parquet file with these columns would give, and what was guessed on the way.
pub fn interpret(
    columns: Vec<(TypedColumn, Kind)>,
    options: &ReadOptions,
    go_on: GoOn,
) -> Result<(Table, Notes)> {
    let (mut notes, mut surveyed) = (Notes::default(), Vec::new());
    for (column, kind) in columns {
        let (kind, asked, note) = Declared::of(&column.field).settle(&column.name, kind, options);
        notes.extend(note);
        let mut survey = Survey::default();
        if matches!(kind, Kind::Infer | Kind::Number) && !column.is_plain(&kind, options) {
            column.for_each_cell(asked, go_on, |row, cell| {
                survey.observe(cell, Place::without_line(row), &options.blanks);
                Ok(())
            })?;
        }
        surveyed.push((column, kind, asked, survey));
    }
    let surveys = surveyed.iter().map(|(column, kind, _, survey)| (&*column.name, kind.clone(), survey));
    let hints = Hints { point_is_usual: true, has_nulls: true, other_columns: Vec::new() };
    let (readings, spellings) = decide(surveys.collect(), options, &hints, &mut notes)?;

    let mut converted = Vec::new();
    for ((column, kind, asked, _), reading) in surveyed.into_iter().zip(&readings) {
        go_on()?;
        let cells = match column.is_plain(&kind, options) {
            true => column.convert_plain(reading)?,
            false => column.convert(asked, reading, &options.blanks, go_on)?,
        };
        converted.push((column.name, cells));
    }
    Ok((Table::new(converted)?.with_spellings(spellings), notes))
}
