//! Writes a table chunk by chunk, as CSV, TSV or Parquet.

mod delimited;
mod parquet;

use std::path::Path;

use elsewise::{Error, Result, Table};

use self::parquet::ParquetWriter;
use crate::atomic::{AtomicFile, write_standard_output};
use crate::message::refuse;

/// A table on its way out. A file takes its place only on [`TableWriter::finish`].
///
/// If the reader of a pipe goes away, the error is [`Error::Interrupted`].
pub struct TableWriter {
    sink: Sink,
    format: Format,
    names: Option<Vec<String>>,
    bytes: Vec<u8>,
}

enum Sink {
    File(AtomicFile),
    StandardOutput,
}

enum Format {
    Delimited(u8),
    Parquet(Option<Box<ParquetWriter>>),
}

impl TableWriter {
    /// Writes Parquet to `.parquet` or `.pq`, TSV to `.tsv`, and otherwise CSV. `-` is standard output.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let format = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "parquet" | "pq" => Format::Parquet(None),
            "tsv" => Format::Delimited(b'\t'),
            ending @ ("xlsx" | "xls" | "ods" | "gz" | "zip" | "zst" | "json" | "jsonl" | "feather"
            | "html") => {
                refuse!(
                    "cannot write {} as .{ending}: end the name in .csv, .tsv or .parquet",
                    path.display()
                )
            }
            _ => Format::Delimited(b','),
        };
        let sink =
            if path == Path::new("-") { Sink::StandardOutput } else { Sink::File(AtomicFile::create(path)?) };
        Ok(Self { sink, format, names: None, bytes: Vec::new() })
    }

    /// Adds rows. Every chunk must have the columns of the first.
    pub fn write(&mut self, chunk: &Table) -> Result<()> {
        let is_first = self.names.is_none();
        if self.names.get_or_insert_with(|| chunk.names().to_vec()) != chunk.names() {
            return Err(Error::Failed("the chunks of one table have different columns".into()));
        }
        self.bytes.clear();
        match &mut self.format {
            Format::Delimited(delimiter) => delimited::encode(chunk, is_first, *delimiter, &mut self.bytes),
            Format::Parquet(slot) => {
                let writer = slot.take().map_or_else(|| ParquetWriter::new(chunk).map(Box::new), Ok)?;
                slot.insert(writer).encode(chunk, &mut self.bytes)?;
            }
        }
        self.send()
    }

    /// Ends the table and puts its file in place.
    pub fn finish(mut self) -> Result<()> {
        if let Format::Parquet(Some(writer)) = &mut self.format {
            writer.finish(&mut self.bytes)?;
            self.send()?;
        }
        match self.sink {
            Sink::File(file) => file.commit(),
            Sink::StandardOutput => Ok(()),
        }
    }

    fn send(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::File(file) => file.append(&self.bytes),
            Sink::StandardOutput => write_standard_output(&self.bytes),
        }
    }
}
