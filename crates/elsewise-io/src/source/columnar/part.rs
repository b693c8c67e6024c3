//! One Parquet or Arrow file: its columns, wherever each is kept, and a scan of its rows.

use std::fs::File;
use std::io::Read;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, SchemaRef};
use elsewise::Result;

use super::feather::{self, Feather};
use super::parquet::{self, Parquet};
use super::{Batches, Column};
use crate::cell::Cell;
use crate::column::changed;
use crate::message::{damaged, quoted, refuse};
use crate::source::{Row, Visitor, guarded, unreadable};
use crate::typed::{Asked, Declared, Decoder, FrameDescription, Meaning, RangeIndex};

/// Few, since each row may hold a cell of the largest size.
const ROWS_OF_ANY_CELLS: usize = 64;
const NUMBERS_AT_ONCE: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Parquet,
    ArrowFile,
    ArrowStream,
}

impl Format {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            // A page header or the footer follows, whereas a column named PAR1 is followed by text.
            [b'P', b'A', b'R', b'1', next, ..] if !next.is_ascii_graphic() && !next.is_ascii_whitespace() => {
                Some(Self::Parquet)
            }
            _ if start.starts_with(b"ARROW1\0\0") => Some(Self::ArrowFile),
            _ => start.starts_with(&feather::MARKER).then_some(Self::ArrowStream),
        }
    }
}

enum Stored {
    Parquet(Parquet),
    Feather(Feather),
}

impl Stored {
    /// The format's name, and its columns at some ascending positions.
    fn batches(self, projection: &[usize], rows: usize) -> Result<(&'static str, Batches)> {
        Ok(match self {
            Self::Parquet(file) => (parquet::FORMAT, file.batches(projection, rows)?),
            Self::Feather(file) => (feather::FORMAT, file.batches(projection)?),
        })
    }
}

/// Where a column's cells come from.
enum Origin {
    Stored(usize),
    /// The name of a folder.
    Constant(String),
    Range(RangeIndex),
}

pub(super) struct Part {
    stored: Stored,
    schema: SchemaRef,
    pub rows: u64,
    pub bytes: u64,
    frame: FrameDescription,
    columns: Vec<(String, Declared, Origin)>,
}

impl Part {
    pub fn open(file: File, partitions: Vec<(String, String)>) -> Result<Self> {
        let (mut start, bytes) = (Vec::new(), file.metadata().map_err(unreadable)?.len());
        (&file).take(8).read_to_end(&mut start).map_err(unreadable)?;
        let (schema, rows, declared, stored) = match Format::of(&start) {
            Some(Format::Parquet) => {
                let file = Parquet::open(file)?;
                (file.schema.clone(), file.rows, file.declared.clone(), Stored::Parquet(file))
            }
            Some(format) => {
                let file = Feather::open(file, format == Format::ArrowStream)?;
                let declared = file.schema.fields().iter().map(|field| Declared::of(field)).collect();
                (file.schema.clone(), file.rows, declared, Stored::Feather(file))
            }
            None => refuse!(
                "a folder is read as a table in Parquet or Arrow files, and this is neither: move it out, or name one file"
            ),
        };

        let frame = FrameDescription::parse(schema.metadata().get("pandas"));
        let fields = schema.fields().iter().zip(declared).enumerate();
        let mut columns = Vec::from_iter(
            fields.map(|(at, (field, declared))| (field.name().clone(), declared, Origin::Stored(at))),
        );
        let constants = partitions.into_iter().map(|(name, value)| (name, Origin::Constant(value)));
        let range =
            frame.named_range(rows).and_then(|range| Some((range.name.clone()?, Origin::Range(range))));
        for (name, origin) in constants.chain(range) {
            if columns.iter().all(|(known, ..)| *known != name) {
                columns.push((name, Declared::default(), origin));
            }
        }
        columns.iter_mut().for_each(|(name, declared, _)| frame.complete(name, declared));
        Ok(Self { stored, schema, rows, bytes, frame, columns })
    }

    pub fn columns(&self) -> impl Iterator<Item = (String, Column)> {
        self.columns.iter().map(|(name, declared, origin)| {
            let is_an_index = matches!(origin, Origin::Range(_)) || self.frame.is_an_index(name);
            (name.clone(), Column { declared: *declared, is_an_index, asked: Asked::Anything })
        })
    }

    /// Where a column is stored, and as what. None if it is not.
    pub fn stored(&self, name: &str) -> Option<(usize, &Declared, &DataType)> {
        let Ok((declared, &Origin::Stored(at))) = find(&self.columns, name) else { return None };
        Some((at, declared, self.schema.field(at).data_type()))
    }

    /// Visits some stored columns a batch at a time.
    pub fn scan_batches(
        self,
        names: &[&str],
        visit: &mut dyn FnMut(&[ArrayRef]) -> Result<()>,
    ) -> Result<()> {
        let places = names.iter().map(|name| self.stored(name).map(|(at, ..)| at).ok_or_else(changed));
        let places = places.collect::<Result<Vec<usize>>>()?;
        let mut projection = places.clone();
        projection.sort_unstable();
        let (format, mut batches) =
            self.stored.batches(&projection, NUMBERS_AT_ONCE.div_ceil(names.len()))?;
        let mut done = 0;
        while let Some(batch) = guarded(format, || batches.next().transpose())? {
            done += batch.num_rows() as u64;
            if done > self.rows {
                return Err(damaged(format, "it has more rows than it says"));
            }
            let column = |at: &usize| batch.column(projection.partition_point(|other| other < at)).clone();
            visit(&Vec::from_iter(places.iter().map(column)))?;
        }
        if done < self.rows { Err(damaged(format, "a column ends early")) } else { Ok(()) }
    }

    /// Fills the `wanted` places of each row, and counts the rows on from `line`. Tells whether to go on.
    pub fn scan(
        self,
        wanted: &[(usize, &str, Asked)],
        line: &mut usize,
        visit: &mut Visitor,
    ) -> Result<bool> {
        if self.rows == 0 {
            return Ok(true);
        }
        let (mut readers, mut projection) = (Vec::new(), Vec::new());
        for &(position, name, asked) in wanted {
            let (declared, origin) = find(&self.columns, name)?;
            if let Origin::Stored(at) = *origin {
                if !holds_cells(self.schema.field(at).data_type(), declared.meaning) {
                    refuse!(
                        "column {} holds lists or records: flatten it, or leave it out with `ignore`",
                        quoted(name)
                    );
                }
                projection.push(at);
            }
            readers.push((position, origin, Decoder::new(name, declared.meaning, asked)));
        }
        projection.sort_unstable();
        let in_batch = |origin: &Origin| match origin {
            Origin::Stored(at) => projection.partition_point(|other| other < at),
            _ => 0,
        };
        let places = Vec::from_iter(readers.iter().map(|(_, origin, _)| in_batch(origin)));
        let (format, mut batches) = self.stored.batches(&projection, ROWS_OF_ANY_CELLS)?;
        let (mut row, mut done) = (Row::default(), 0);
        while let Some(batch) = guarded(format, || batches.next().transpose())? {
            for at in 0..batch.num_rows() {
                *line += 1;
                row.start(*line);
                for ((position, origin, decoder), &place) in readers.iter_mut().zip(&places) {
                    match origin {
                        Origin::Stored(_) => {
                            row.set(*position, decoder.cell(batch.column(place), at, *line)?)
                        }
                        Origin::Constant(value) => row.set(*position, Cell::Text(value)),
                        Origin::Range(range) => {
                            row.set(*position, Cell::Text(itoa::Buffer::new().format(range.at(done))))
                        }
                    }?;
                    row.check_size()?;
                }
                done += 1;
                if done > self.rows {
                    return Err(damaged(format, "it has more rows than it says"));
                } else if visit(&mut row)?.is_break() {
                    return Ok(false);
                }
            }
        }
        if done < self.rows { Err(damaged(format, "a column ends early")) } else { Ok(true) }
    }
}

fn holds_cells(values: &DataType, meaning: Meaning) -> bool {
    !values.is_nested()
        || matches!(meaning, Meaning::Range(_))
        || matches!(values, DataType::RunEndEncoded(..))
}

fn find<'a>(columns: &'a [(String, Declared, Origin)], name: &str) -> Result<(&'a Declared, &'a Origin)> {
    let mut found = columns.iter().filter(|(known, ..)| known == name);
    match (found.next(), found.next()) {
        (Some((_, declared, origin)), None) => Ok((declared, origin)),
        (Some(_), Some(_)) => refuse!("two columns are named {}: rename one", quoted(name)),
        (None, _) => refuse!(
            "it has no column {}, which other parts have: add it, or leave it out with `ignore`",
            quoted(name)
        ),
    }
}
