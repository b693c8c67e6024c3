//! Rows as Parquet, one row group a chunk, with blanks as nulls.

use std::sync::Arc;

use elsewise::{Column, Error, Result, Table};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

/// Encodes into memory, so that the faults of disks and pipes are met in one place for every format.
pub(super) struct ParquetWriter(SerializedFileWriter<Vec<u8>>);

impl ParquetWriter {
    pub fn new(first: &Table) -> Result<Self> {
        let fields = first.names().iter().zip(first.columns()).map(|(name, column)| {
            let (physical, logical, repetition) = match column {
                Column::Numbers(_) => (Physical::DOUBLE, None, Repetition::OPTIONAL),
                Column::Labels(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String), Repetition::OPTIONAL),
                Column::Integers(_) => (Physical::INT64, None, Repetition::REQUIRED),
                Column::Flags(_) => (Physical::BOOLEAN, None, Repetition::REQUIRED),
            };
            let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
            field.with_repetition(repetition).build().map(Arc::new).map_err(failed)
        });
        let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?).build();
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer =
            SerializedFileWriter::new(Vec::new(), Arc::new(schema.map_err(failed)?), Arc::new(properties));
        writer.map(Self).map_err(failed)
    }

    /// Puts in `out` the bytes that are ready.
    pub fn encode(&mut self, chunk: &Table, out: &mut Vec<u8>) -> Result<()> {
        let mut group = self.0.next_row_group().map_err(failed)?;
        for column in chunk.columns() {
            if let Some(mut writer) = group.next_column().map_err(failed)? {
                write_column(column, writer.untyped()).and_then(|_| writer.close()).map_err(failed)?;
            }
        }
        group.close().map_err(failed)?;
        *out = std::mem::take(self.0.inner_mut());
        Ok(())
    }

    /// Puts in `out` the last bytes.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.0.finish().map_err(failed)?;
        *out = std::mem::take(self.0.inner_mut());
        Ok(())
    }
}

fn write_column(column: &Column, writer: &mut ColumnWriter) -> parquet::errors::Result<usize> {
    match (column, writer) {
        (Column::Numbers(cells), ColumnWriter::DoubleColumnWriter(writer)) => {
            let present: Vec<i16> = cells.iter().map(|cell| i16::from(!cell.is_nan())).collect();
            let values: Vec<f64> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
            writer.write_batch(&values, Some(&present), None)
        }
        (Column::Labels(cells), ColumnWriter::ByteArrayColumnWriter(writer)) => {
            let levels: Vec<ByteArray> = cells.levels().iter().map(|level| level.as_str().into()).collect();
            let labels = || cells.codes().iter().map(|&code| levels.get(code as usize));
            let present: Vec<i16> = labels().map(|label| i16::from(label.is_some())).collect();
            writer.write_batch(&labels().flatten().cloned().collect::<Vec<_>>(), Some(&present), None)
        }
        (Column::Integers(cells), ColumnWriter::Int64ColumnWriter(writer)) => {
            writer.write_batch(cells, None, None)
        }
        (Column::Flags(cells), ColumnWriter::BoolColumnWriter(writer)) => {
            writer.write_batch(cells, None, None)
        }
        _ => Err(ParquetError::General("a column changes its type between chunks".into())),
    }
}

fn failed(cause: ParquetError) -> Error {
    Error::Failed(format!("cannot write Parquet: {cause}"))
}
