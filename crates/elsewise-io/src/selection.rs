//! The second pass: checked columns as tables, whole or in parts.

use arrow_array::ArrayRef;
use elsewise::internal::Spellings;
use elsewise::{Notes, Result, Table};

use crate::column::{Builder, Reading, changed};
use crate::layout::Layout;
use crate::limits::Room;
use crate::message::in_file;
use crate::source::{Row, Source, unpadded};
use crate::typed::Decoder;

/// Columns of a [`TableFile`](crate::TableFile) whose every cell has been checked. They can be read any number of times.
pub struct Selection {
    pub(crate) name: String,
    pub(crate) source: Source,
    pub(crate) layout: Layout,
    pub(crate) notes: Notes,
    pub(crate) labels: Vec<(String, String)>,
    pub(crate) positions: Vec<usize>,
    pub(crate) checked: Checked,
    /// Whether a pass has shown that every batch can be decoded.
    pub(crate) is_decoded: bool,
}

/// What the first pass has settled.
pub(crate) struct Checked {
    pub readings: Vec<Reading>,
    pub spellings: Spellings,
    pub blanks: Vec<String>,
    pub rows: usize,
    /// Which columns are stored as plain numbers, if the table is read a batch at a time.
    pub are_plain: Option<Vec<bool>>,
}

/// Gathers rows into tables of the wanted sizes.
struct Parts<'a> {
    checked: &'a Checked,
    names: Vec<String>,
    sizes: &'a mut dyn Iterator<Item = usize>,
    take: &'a mut dyn FnMut(Table) -> Result<()>,
    columns: Vec<Builder<'a>>,
    /// The rows that the part in hand starts and ends at, and how many have come in all.
    start: usize,
    end: usize,
    done: usize,
}

impl Parts<'_> {
    /// How many more rows the part in hand takes. It starts one if there is none.
    fn room(&mut self) -> Result<usize> {
        let Checked { readings, blanks, rows, .. } = self.checked;
        if self.done == *rows {
            return Err(changed());
        }
        if self.done == self.end {
            let size = self.sizes.next().unwrap_or(*rows).clamp(1, rows - self.done);
            self.columns = builders(readings, blanks, size)?;
            (self.start, self.end) = (self.done, self.done + size);
        }
        Ok(self.end - self.done)
    }

    /// Counts some rows that were added, and hands the part on if they fill it.
    fn advance(&mut self, rows: usize) -> Result<()> {
        self.done += rows;
        if self.done < self.end {
            return Ok(());
        }
        let columns = self.columns.drain(..).map(Builder::finish).collect::<Result<Vec<_>>>()?;
        let table = Table::new(self.names.iter().cloned().zip(columns))?.after_rows(self.start);
        (self.take)(table.with_spellings(self.checked.spellings.clone()))
    }

    fn add_row(&mut self, row: &Row, positions: &[usize]) -> Result<()> {
        self.room()?;
        self.columns
            .iter_mut()
            .zip(positions)
            .try_for_each(|(column, &position)| column.push(row.cell(position)))?;
        self.advance(1)
    }

    /// A plain column has no decoder.
    fn add_batch(&mut self, arrays: &[ArrayRef], decoders: &mut [Option<Decoder>]) -> Result<()> {
        let mut added = 0;
        while added < arrays[0].len() {
            let rows = self.room()?.min(arrays[0].len() - added);
            for ((column, array), decoder) in self.columns.iter_mut().zip(arrays).zip(&mut *decoders) {
                match decoder {
                    None => column.extend(&array.slice(added, rows))?,
                    Some(decoder) => (0..rows).try_for_each(|at| {
                        column.push(unpadded(decoder.cell(array, added + at, self.done + at + 1)?))
                    })?,
                }
            }
            added += rows;
            self.advance(rows)?;
        }
        Ok(())
    }
}

impl Selection {
    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the selected columns.
    pub fn names(&self) -> Vec<String> {
        self.positions.iter().map(|&position| self.layout.names[position].clone()).collect()
    }

    /// As [`TableFile::labels`](crate::TableFile::labels) gives them.
    pub fn labels(&self) -> &[(String, String)] {
        &self.labels
    }

    /// The number of rows, which is at least 1.
    pub fn rows(&self) -> usize {
        self.checked.rows
    }

    /// What was guessed, each with the flag that says otherwise.
    pub fn notes(&self) -> Notes {
        self.notes.iter().map(|note| note.about(&self.name)).collect()
    }

    /// All the rows, at 8 bytes a number and 4 a label. It is refused at once if they cannot fit in memory.
    pub fn read(&mut self) -> Result<Table> {
        let mut whole = Table::default();
        self.convert(std::iter::empty(), |table| {
            whole = table;
            Ok(())
        })?;
        Ok(whole)
    }

    /// Hands on the rows in order, at most `chunk_rows` at a time, until `take` fails.
    pub fn for_each_chunk(&mut self, chunk_rows: usize, take: impl FnMut(Table) -> Result<()>) -> Result<()> {
        self.for_each_part(std::iter::repeat(chunk_rows), take)
    }

    /// Hands on the rows in order, in parts of the given sizes and then the rest, until `take` fails.
    pub fn for_each_part(
        &mut self,
        sizes: impl Iterator<Item = usize>,
        take: impl FnMut(Table) -> Result<()>,
    ) -> Result<()> {
        // The first pass has not decoded whole numbers, and damage in those must be told before any part is taken.
        if let (Source::Columnar(table), Some(_), false) =
            (&self.source, &self.checked.are_plain, self.is_decoded)
        {
            table
                .scan_batches(&self.positions, &mut |_| Ok(()))
                .map_err(|error| in_file(&self.name, error))?;
            self.is_decoded = true;
        }
        self.convert(sizes, take)
    }

    fn convert(
        &mut self,
        mut sizes: impl Iterator<Item = usize>,
        mut take: impl FnMut(Table) -> Result<()>,
    ) -> Result<()> {
        let names = self.names();
        let Self { name, source, layout, positions, checked, .. } = self;
        // The caller's errors are not the file's.
        let mut caller_failed = false;
        let take = &mut |table| take(table).inspect_err(|_| caller_failed = true);
        let mut parts =
            Parts { checked, names, sizes: &mut sizes, take, columns: Vec::new(), start: 0, end: 0, done: 0 };
        let scanned = match (source, &checked.are_plain) {
            (Source::Columnar(table), Some(are_plain)) => {
                let decoder =
                    |(&position, &is_plain): (&usize, &bool)| (!is_plain).then(|| table.decoder(position));
                let mut decoders = Vec::from_iter(positions.iter().zip(are_plain).map(decoder));
                table.scan_batches(positions, &mut |arrays| parts.add_batch(arrays, &mut decoders))
            }
            (source, _) => {
                layout.scan(source, positions, &mut |row, _| parts.add_row(row, positions)).map(drop)
            }
        };
        let outcome = scanned.and_then(|()| if parts.done == checked.rows { Ok(()) } else { Err(changed()) });
        outcome.map_err(|error| if caller_failed { error } else { in_file(name, error) })
    }
}

fn builders<'a>(readings: &'a [Reading], blanks: &'a [String], rows: usize) -> Result<Vec<Builder<'a>>> {
    let bytes_a_row = readings.iter().map(Reading::bytes_a_row).sum();
    let room = Room { rows: rows as u64, columns: readings.len(), bytes_a_row };
    room.check()?;
    let builders = readings.iter().map(|reading| Builder::new(reading, blanks, rows));
    builders.collect::<Option<_>>().ok_or_else(|| room.refusal())
}
