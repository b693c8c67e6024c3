//! Parquet files: the wanted columns, decoded a batch at a time and handed on as rows.

use std::fs::File;

use chrono::DateTime;
use elsewise::Result;
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::{Row, Visitor, guarded};
use crate::cell::{Cell, date};
use crate::limits;
use crate::message::{damaged, quoted, refuse};

const FORMAT: &str = "Parquet";
/// Few, since each row may hold a cell of the largest size.
const BATCH_ROWS: usize = 64;

pub(crate) struct Parquet {
    reader: SerializedFileReader<File>,
    pub names: Vec<String>,
    /// Where each named column is among the stored ones. A list or a record has no single place.
    leaves: Vec<Option<usize>>,
}

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: i32 },
    Date,
    Moment { ticks_a_second: i64, with_date: bool },
    Uuid,
}

impl Parquet {
    pub(super) fn open(file: File) -> Result<Self> {
        let reader = guarded(FORMAT, || SerializedFileReader::new(file))?;
        let schema = reader.metadata().file_metadata().schema_descr();
        let names: Vec<String> =
            schema.root_schema().get_fields().iter().map(|field| field.name().into()).collect();
        limits::check_columns(names.len())?;
        let mut leaves = vec![None; names.len()];
        for (leaf, column) in schema.columns().iter().enumerate() {
            if schema.get_column_root(leaf).is_primitive() && column.max_rep_level() == 0 {
                leaves[schema.get_column_root_idx(leaf)] = Some(leaf);
            }
        }
        Ok(Self { reader, names, leaves })
    }

    pub(super) fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        // Each column's batch is held as a `Row`, which already keeps cells without a `String` apiece.
        let mut batches = vec![Row::default(); wanted.len()];
        let (mut row, mut line) = (Row::default(), 0);
        for group in 0..self.reader.num_row_groups() {
            let group = guarded(FORMAT, || self.reader.get_row_group(group))?;
            let mut decoders = Vec::new();
            for &column in wanted {
                let name = quoted(&self.names[column]);
                let Some((leaf, chunk)) =
                    self.leaves[column].and_then(|leaf| Some((leaf, group.metadata().columns().get(leaf)?)))
                else {
                    refuse!(
                        "column {name} holds lists or records: flatten it, or leave it out with `ignore`"
                    );
                };
                check_chunk(chunk, &name)?;
                decoders.push((guarded(FORMAT, || group.get_column_reader(leaf))?, chunk.column_descr()));
            }
            let mut left =
                usize::try_from(group.metadata().num_rows()).map_err(|cause| damaged(FORMAT, cause))?;
            while left > 0 {
                let rows = left.min(BATCH_ROWS);
                for ((reader, column), batch) in decoders.iter_mut().zip(&mut batches) {
                    batch.start(line + 1);
                    decode(reader, column, rows, batch)?;
                }
                for at in 0..rows {
                    line += 1;
                    row.start(line);
                    for (&column, batch) in wanted.iter().zip(&batches) {
                        row.set(column, batch.cell(at))?;
                    }
                    if visit(&mut row)?.is_break() {
                        return Ok(());
                    }
                }
                left -= rows;
            }
        }
        Ok(())
    }
}

fn check_chunk(chunk: &ColumnChunkMetaData, name: &str) -> Result<()> {
    if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
        refuse!("column {name} is packed with Brotli or LZO: save the file with snappy, zstd, gzip or lz4");
    }
    if chunk.column_descr().logical_type_ref() == Some(&LogicalType::Float16) {
        refuse!("column {name} holds 16-bit floats: save it as 32-bit or 64-bit ones");
    }
    limits::check_unpacked(chunk.uncompressed_size().unsigned_abs(), chunk.compressed_size().unsigned_abs())
}

/// Decodes the next `rows` cells of a column into `batch`.
fn decode(reader: &mut ColumnReader, column: &ColumnDescriptor, rows: usize, batch: &mut Row) -> Result<()> {
    let meaning = meaning(column);
    let mut cells = Cells { batch, column, meaning, at: 0 };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            cells.fill(reader, rows, |cells, &truth| cells.text(if truth { "true" } else { "false" }))
        }
        ColumnReader::Int32ColumnReader(reader) => cells.fill(reader, rows, |cells, &value| match meaning {
            Meaning::Unsigned => cells.integer(value.cast_unsigned().into()),
            _ => cells.integer(value.into()),
        }),
        ColumnReader::Int64ColumnReader(reader) => cells.fill(reader, rows, |cells, &value| match meaning {
            Meaning::Unsigned => cells.integer(value.cast_unsigned().into()),
            _ => cells.integer(value.into()),
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            cells.fill(reader, rows, |cells, value| cells.integer(value.to_micros().into()))
        }
        // Through its shortest spelling, a 32-bit 0.1 is the 0.1 of the same table's CSV.
        ColumnReader::FloatColumnReader(reader) => cells.fill(reader, rows, |cells, &value| {
            cells.number(zmij::Buffer::new().format(value).parse().unwrap_or(f64::NAN))
        }),
        ColumnReader::DoubleColumnReader(reader) => {
            cells.fill(reader, rows, |cells, &value| cells.number(value))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            cells.fill(reader, rows, |cells, bytes| cells.bytes(bytes.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            cells.fill(reader, rows, |cells, bytes| cells.bytes(bytes.data()))
        }
    }
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    let moment = |digits, with_date| Meaning::Moment { ticks_a_second: 10i64.pow(digits), with_date };
    let digits = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 3,
        TimeUnit::MICROS => 6,
        TimeUnit::NANOS => 9,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        _ if column.physical_type() == Type::INT96 => moment(6, true),
        (Some(LogicalType::Timestamp(time)), _) => moment(digits(&time.unit), true),
        (Some(LogicalType::Time(time)), _) => moment(digits(&time.unit), false),
        (Some(LogicalType::Uuid), _) => Meaning::Uuid,
        (_, ConvertedType::TIMESTAMP_MILLIS) => moment(3, true),
        (_, ConvertedType::TIMESTAMP_MICROS) => moment(6, true),
        (_, ConvertedType::TIME_MILLIS) => moment(3, false),
        (_, ConvertedType::TIME_MICROS) => moment(6, false),
        (_, ConvertedType::DATE) => Meaning::Date,
        (_, ConvertedType::DECIMAL) => Meaning::Decimal { scale: column.type_scale() },
        (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Meaning::Unsigned,
        _ => Meaning::Plain,
    }
}

/// Turns the stored values of one column into cells.
struct Cells<'a> {
    batch: &'a mut Row,
    column: &'a ColumnDescriptor,
    meaning: Meaning,
    at: usize,
}

impl Cells<'_> {
    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        put: impl Fn(&mut Self, &T::T) -> Result<()>,
    ) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        guarded(FORMAT, || match reader.read_records(rows, Some(&mut levels), None, &mut values)? {
            (read, ..) if read == rows => Ok(()),
            _ => Err(ParquetError::EOF("a column ends early".into())),
        })?;
        // Only cells that are not null are stored, and a column that cannot be null has no levels.
        let places = (0..rows).filter(|&at| levels.get(at).is_none_or(|&level| level > 0));
        for (at, value) in places.zip(&values) {
            self.at = at;
            put(self, value)?;
        }
        Ok(())
    }

    fn number(&mut self, value: f64) -> Result<()> {
        self.batch.set(self.at, Cell::Number(value))
    }

    fn text(&mut self, text: &str) -> Result<()> {
        if text.len() > limits::CELL_BYTES {
            return self
                .refuse(&format!("text past the limit of {} MiB a cell", limits::CELL_BYTES / limits::MIB));
        }
        self.batch.set(self.at, Cell::Text(text))
    }

    fn integer(&mut self, value: i128) -> Result<()> {
        let (seconds, nanos, with_date) = match self.meaning {
            Meaning::Decimal { scale } if scale > 0 => {
                return self.number(format!("{value}e-{scale}").parse().unwrap_or(f64::NAN));
            }
            Meaning::Date => (value * 86_400, 0, true),
            Meaning::Moment { ticks_a_second, with_date } => {
                let ticks = i128::from(ticks_a_second);
                (value.div_euclid(ticks), value.rem_euclid(ticks) * 1_000_000_000 / ticks, with_date)
            }
            _ => return self.text(itoa::Buffer::new().format(value)),
        };
        match i64::try_from(seconds).ok().and_then(|seconds| DateTime::from_timestamp(seconds, nanos as u32))
        {
            Some(moment) if with_date => self.text(&date::spell(moment.naive_utc())),
            Some(moment) => self.text(&moment.time().to_string()),
            None => self.refuse("a date outside the calendar"),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        match (self.meaning, str::from_utf8(bytes)) {
            (Meaning::Decimal { .. }, _) if bytes.len() > 16 => {
                self.refuse("a decimal of more than 38 digits")
            }
            (Meaning::Decimal { .. }, _) => {
                let sign = if bytes.first().is_some_and(|first| *first >= 0x80) { -1 } else { 0 };
                self.integer(bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte)))
            }
            (Meaning::Uuid, _) => {
                let dash = |at| if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
                self.text(
                    &bytes
                        .iter()
                        .enumerate()
                        .map(|(at, byte)| format!("{}{byte:02x}", dash(at)))
                        .collect::<String>(),
                )
            }
            (_, Ok(text)) => self.text(text),
            (_, Err(_)) => self.refuse("bytes that are not text"),
        }
    }

    fn refuse(&self, what: &str) -> Result<()> {
        let (row, name) = (self.batch.line + self.at, quoted(self.column.name()));
        refuse!("row {row}, column {name} holds {what}: leave the column out with `ignore`")
    }
}
