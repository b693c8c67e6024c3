//! The one reader: open a file, and select and check its columns.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use arrow_array::ArrayRef;
use arrow_schema::DataType;
use elsewise::internal::find_name;
use elsewise::{Error, Notes, Result};

use crate::cell::word;
use crate::column::{Hints, Survey, decide};
use crate::layout::{Layout, Place};
use crate::limits::Room;
use crate::message::{in_file, quoted, refuse};
use crate::options::{Kind, ReadOptions};
use crate::selection::{Checked, Selection};
use crate::source::{Source, unreadable};
use crate::typed::{Declared, plain};

/// A table whose format and header are known.
pub struct TableFile {
    name: String,
    source: Source,
    layout: Layout,
    options: ReadOptions,
    notes: Notes,
    /// The columns that have a name, and where each is in the file.
    names: Vec<String>,
    positions: Vec<usize>,
}

impl TableFile {
    /// Opens CSV or TSV (plain or gzipped), xlsx, Parquet or Arrow, whatever its name, or a folder of the last
    /// two. `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin().lock(), options);
        }
        let name = path.display().to_string();
        if path.is_dir() {
            return Self::from_source(name, options, |notes| Source::folder(path, notes));
        }
        let file = File::open(path).map_err(|cause| in_file(&name, unreadable(cause)))?;
        if path.is_file() {
            Self::from_file(name, file, options)
        } else {
            Self::from_reader(&name, file, options)
        }
    }

    /// Reads a stream, which waits in a temporary file so that it can be read twice in little memory.
    pub fn from_reader(name: &str, mut stream: impl Read, options: &ReadOptions) -> Result<Self> {
        let copy = tempfile::tempfile().and_then(|mut copy| io::copy(&mut stream, &mut copy).map(|_| copy));
        let copy = copy.map_err(|cause| {
            Error::Failed(format!(
                "{name}: cannot keep it in a temporary file ({cause}): set TMPDIR, or name a file"
            ))
        })?;
        Self::from_file(name.into(), copy, options)
    }

    fn from_file(name: String, file: File, options: &ReadOptions) -> Result<Self> {
        Self::from_source(name, options, |notes| Source::open(file, options, notes))
    }

    fn from_source(
        name: String,
        options: &ReadOptions,
        open: impl FnOnce(&mut Notes) -> Result<Source>,
    ) -> Result<Self> {
        let mut notes = Notes::default();
        let mut source = open(&mut notes).map_err(|error| in_file(&name, error))?;
        let layout = Layout::find(&mut source, options, &mut notes).map_err(|error| in_file(&name, error))?;
        let (positions, names) =
            layout.names.iter().cloned().enumerate().filter(|(_, name)| !name.is_empty()).unzip();
        Ok(Self { name, source, layout, options: options.clone(), notes, names, positions })
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Those that were a frame's index.
    pub fn indexes(&self) -> Vec<String> {
        let Source::Columnar(table) = &self.source else { return Vec::new() };
        let columns = self.names.iter().zip(&self.positions);
        columns.filter(|(_, position)| table.is_an_index(**position)).map(|(name, _)| name.clone()).collect()
    }

    /// The file's own spelling of a column's name. The error suggests the nearest one.
    pub fn find(&self, name: &str) -> Result<&str> {
        Ok(&self.names[self.index_of(name)?])
    }

    /// See [`ReadOptions::count_as_one`].
    pub fn count_as_one(&mut self, column: &str, word: &str) {
        self.options.count_as_one(column, word);
    }

    fn index_of(&self, name: &str) -> Result<usize> {
        find_name(&self.names, &word::normalised(name)).map_err(|error| {
            // The guesses about the header and the delimiter may be what hid the column.
            let guesses: String = self.notes.iter().map(|note| format!("\n  {note}")).collect();
            Error::Input(format!("{}: {error}{guesses}", self.name))
        })
    }

    /// Refuses a file that states too many rows to hold so many columns in memory, before any row is read.
    pub fn check_room(&self, columns: usize) -> Result<()> {
        let Source::Columnar(table) = &self.source else { return Ok(()) };
        let room = Room { rows: table.rows, columns, bytes_a_row: columns * size_of::<u32>() };
        room.check().map_err(|error| in_file(&self.name, error))
    }

    /// Checks every cell of the given columns, and settles how each is read. Other columns are not parsed.
    /// Of two mentions of one column, the first counts.
    pub fn select<S: AsRef<str>>(
        mut self,
        columns: impl IntoIterator<Item = (S, Kind)>,
    ) -> Result<Selection> {
        let (mut positions, mut kinds) = (Vec::new(), Vec::new());
        for (name, kind) in columns {
            let index = self.index_of(name.as_ref())?;
            let name = &self.names[index];
            if self.names.iter().filter(|other| *other == name).count() > 1 {
                refuse!("{}: two columns are named {}: rename one", self.name, quoted(name));
            }
            if !positions.contains(&self.positions[index]) {
                positions.push(self.positions[index]);
                kinds.push(match &mut self.source {
                    Source::Columnar(table) => {
                        table.settle(self.positions[index], name, kind, &self.options, &mut self.notes)
                    }
                    _ => kind,
                });
            }
        }
        let checked = self.check(&positions, kinds).map_err(|error| in_file(&self.name, error))?;
        let Self { name, source, layout, notes, .. } = self;
        Ok(Selection { name, source, layout, notes, positions, checked })
    }

    /// How many rows there are, if all these columns are stored as plain numbers. A survey words any fault.
    fn plain_rows(&self, positions: &[usize], kinds: &[Kind]) -> Option<usize> {
        let Source::Columnar(table) = &self.source else { return None };
        if positions.is_empty() || self.options.footer.is_some() {
            return None;
        }
        let mut fractional = BTreeSet::new();
        let is_plain = |column: usize, declared: &Declared, values: &DataType| {
            fractional.extend(values.is_floating().then_some(positions[column]));
            declared.is_plain(values, &self.layout.names[positions[column]], &kinds[column], &self.options)
        };
        table.stores(positions, is_plain).ok()?.then_some(())?;
        let mut is_finite = true;
        let mut check = |arrays: &[ArrayRef]| {
            is_finite &= arrays.iter().all(|array| plain::is_finite(array));
            Ok(())
        };
        table.scan_batches(&Vec::from_iter(fractional), &mut check).ok()?;
        is_finite.then_some(table.rows as usize)
    }

    fn check(&mut self, positions: &[usize], kinds: Vec<Kind>) -> Result<Checked> {
        let mut surveys: Vec<Survey> = kinds.iter().map(|_| Survey::default()).collect();
        let plain_rows = self.plain_rows(positions, &kinds);
        let rows = plain_rows.map_or_else(|| self.survey(positions, &kinds, &mut surveys), Ok)?;
        if rows == 0 {
            refuse!("it has a header but no rows: a table needs a row for each unit");
        }
        let hints = self.hints();
        let names = positions.iter().map(|&position| self.layout.names[position].as_str());
        let columns = names.zip(kinds).zip(&surveys).map(|((name, kind), survey)| (name, kind, survey));
        let (readings, spellings) = decide(columns.collect(), &self.options, &hints, &mut self.notes)?;
        Ok(Checked {
            readings,
            spellings,
            blanks: self.options.blanks.clone(),
            rows,
            is_plain: plain_rows.is_some(),
        })
    }

    /// Returns the number of rows.
    fn survey(&mut self, positions: &[usize], kinds: &[Kind], surveys: &mut [Survey]) -> Result<usize> {
        let mut rows = 0;
        let totals = self.layout.scan(&mut self.source, positions, &mut |row, place| {
            rows = place.row;
            for ((survey, &position), kind) in surveys.iter_mut().zip(positions).zip(kinds) {
                if matches!(kind, Kind::Infer | Kind::Number) {
                    survey.observe(row.cell(position), place, &self.options.blanks);
                }
            }
            Ok(())
        })?;
        self.notes.extend(totals);
        if let Source::Sheet(sheet) = &self.source {
            let named = positions.iter().map(|&position| (position, self.layout.names[position].as_str()));
            self.notes.extend(named.filter_map(|(position, name)| sheet.uncalculated(position, name)));
        }
        Ok(rows)
    }

    /// Commands read different columns of one file, and must all find the same decimal mark.
    fn hints(&self) -> Hints {
        const MOST_WITNESSES: usize = 200;
        let delimiter = if let Source::Delimited(text) = &self.source { text.delimiter } else { b',' };
        let witness = |&position: &usize| {
            let mut survey = Survey::default();
            for (row, cells) in (1..).zip(&self.layout.first_rows) {
                survey.observe(cells.cell(position), Place::without_line(row), &self.options.blanks);
            }
            survey
        };
        let asked = self.positions.iter().take(if delimiter == b',' { 0 } else { MOST_WITNESSES });
        Hints {
            point_is_usual: delimiter != b';',
            has_nulls: matches!(self.source, Source::Columnar(_)),
            other_columns: asked.map(witness).collect(),
        }
    }
}
