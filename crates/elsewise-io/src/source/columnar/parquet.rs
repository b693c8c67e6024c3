//! A Parquet file as Arrow batches.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use elsewise::Result;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{Compression, ConvertedType, LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::Batches;
use crate::limits;
use crate::message::{quoted, refuse};
use crate::source::guarded;
use crate::typed::{Declared, Meaning};

pub(super) const FORMAT: &str = "Parquet";

pub(super) struct Parquet {
    file: File,
    metadata: Arc<ParquetMetaData>,
    /// The types that the writer had, as far as the file tells.
    pub schema: SchemaRef,
    pub declared: Vec<Declared>,
    pub rows: u64,
}

impl Parquet {
    pub fn open(file: File) -> Result<Self> {
        let mut metadata = guarded(FORMAT, || ParquetMetaDataReader::new().parse_and_finish(&file))?;
        let stored = metadata.file_metadata().schema_descr().root_schema().get_fields().to_vec();
        limits::check_columns(stored.len())?;
        if stored.iter().any(is_an_interval) {
            metadata = guarded(FORMAT, || with_intervals_as_bytes(&file, &stored))?;
        }
        let metadata = Arc::new(metadata);
        let types = |as_stored| {
            let options = ArrowReaderOptions::new().with_skip_arrow_metadata(as_stored);
            guarded(FORMAT, || ArrowReaderMetadata::try_new(metadata.clone(), options))
        };
        // One type that Arrow lacks, as Polars' 128-bit numbers, spoils the writer's types for every column.
        let written = types(false);
        let has_a_foreign_type = written.is_err();
        let typed = written.or_else(|_| types(true))?;
        let declare = |(field, stored): (&Arc<Field>, &TypePtr)| {
            let declared = Declared::of(field);
            let meaning = match stored.get_basic_info().logical_type_ref() {
                Some(LogicalType::Uuid) => Meaning::Uuid,
                _ if is_an_interval(stored) => Meaning::PackedInterval,
                None if has_a_foreign_type && field.data_type() == &DataType::FixedSizeBinary(16) => {
                    Meaning::WideInteger
                }
                _ => declared.meaning,
            };
            Declared { meaning, ..declared }
        };
        let declared = typed.schema().fields().iter().zip(&stored).map(declare).collect();
        let rows = metadata.row_groups().iter().map(|group| group.num_rows().unsigned_abs());
        let rows = rows.fold(0, u64::saturating_add);
        Ok(Self { file, metadata, schema: typed.schema().clone(), declared, rows })
    }

    /// The given columns, whose positions ascend, so many rows at a time.
    pub fn batches(self, columns: &[usize], rows: usize) -> Result<Batches> {
        let stored = self.metadata.file_metadata().schema_descr();
        for leaf in 0..stored.num_columns() {
            if columns.binary_search(&stored.get_column_root_idx(leaf)).is_ok() {
                let mut chunks =
                    self.metadata.row_groups().iter().filter_map(|group| group.columns().get(leaf));
                chunks.try_for_each(check_chunk)?;
            }
        }
        let fields = self.schema.fields().iter().zip(stored.root_schema().get_fields());
        let fields = fields
            .map(|(field, stored)| Field::clone(field).with_data_type(decoded(field.data_type(), stored)));
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(Vec::from_iter(fields))));
        let reader = guarded(FORMAT, || {
            let metadata = ArrowReaderMetadata::try_new(self.metadata.clone(), options)?;
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.file, metadata)
                .with_projection(ProjectionMask::roots(stored, columns.iter().copied()))
                .with_batch_size(rows)
                .build()
        })?;
        Ok(Box::new(reader))
    }
}

/// The type that a column is decoded to.
fn decoded(written: &DataType, stored: &Type) -> DataType {
    match written {
        DataType::Dictionary(_, values) => decoded(values, stored),
        // A view does not copy a long text for each row that repeats it.
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
        // Nanoseconds would wrap outside the years 1677 to 2262.
        DataType::Timestamp(..) if stored.is_primitive() && stored.get_physical_type() == Physical::INT96 => {
            DataType::Timestamp(TimeUnit::Microsecond, None)
        }
        other => other.clone(),
    }
}

fn is_an_interval(column: &TypePtr) -> bool {
    column.is_primitive() && column.get_basic_info().converted_type() == ConvertedType::INTERVAL
}

/// The Arrow reader would drop an interval's months.
fn with_intervals_as_bytes(
    file: &File,
    columns: &[TypePtr],
) -> std::result::Result<ParquetMetaData, ParquetError> {
    let plain = |column: &TypePtr| {
        if !is_an_interval(column) {
            return Ok(column.clone());
        }
        let bytes =
            Type::primitive_type_builder(column.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
        bytes.with_repetition(column.get_basic_info().repetition()).build().map(Arc::new)
    };
    let columns = columns.iter().map(plain).collect::<std::result::Result<_, _>>()?;
    let root = Type::group_type_builder("schema").with_fields(columns).build()?;
    let options =
        ArrowReaderOptions::new().with_parquet_schema(Arc::new(SchemaDescriptor::new(Arc::new(root))));
    ParquetMetaDataReader::new()
        .with_metadata_options(Some(options.metadata_options().clone()))
        .parse_and_finish(file)
}

fn check_chunk(chunk: &ColumnChunkMetaData) -> Result<()> {
    let name = quoted(&chunk.column_path().parts().join("."));
    if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
        refuse!("column {name} is packed with Brotli or LZO: save the file with snappy, zstd, gzip or lz4");
    }
    if chunk.column_descr().type_length() > limits::CELL_BYTES as i32 {
        refuse!("column {name} holds cells past the limit of 1 MiB: leave it out with `ignore`");
    }
    limits::check_unpacked(chunk.uncompressed_size().unsigned_abs(), chunk.compressed_size().unsigned_abs())
}
