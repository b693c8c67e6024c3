//! The one reader: open a file, and select and check its columns.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use arrow_array::ArrayRef;
use arrow_schema::DataType;
use elsewise::internal::find_name;
use elsewise::{Error, Note, Notes, Result};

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
    /// Opens CSV or TSV (plain or gzipped), xlsx, a file of Stata, SPSS or SAS, Parquet or Arrow, whatever its
    /// name, or a folder of the last two. `-` is standard input.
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
            Self::from_file(name, file, Some(path), options)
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
        Self::from_file(name.into(), copy, None, options)
    }

    fn from_file(name: String, file: File, path: Option<&Path>, options: &ReadOptions) -> Result<Self> {
        Self::from_source(name, options, |notes| Source::open(file, path, options, notes))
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

    /// The name and the label of each column that has one, as the files of Stata, SPSS and SAS may.
    pub fn labels(&self) -> Vec<(String, String)> {
        let Source::Dataset(dataset) = &self.source else { return Vec::new() };
        let columns = self.names.iter().zip(&self.positions);
        let labels = columns.map(|(name, &position)| (name.clone(), dataset.label(position).to_owned()));
        labels.filter(|(_, label)| !label.is_empty()).collect()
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
        let Some(rows) = self.source.stated_rows() else { return Ok(()) };
        let room = Room { rows, columns, bytes_a_row: columns * size_of::<u32>() };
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
        if let Source::Dataset(dataset) = &mut self.source {
            let settled = dataset.settle(&positions, &mut kinds, &self.options, &mut self.notes);
            settled.map_err(|error| in_file(&self.name, error))?;
        }
        let checked = self.check(&positions, kinds).map_err(|error| in_file(&self.name, error))?;
        let labels = self.labels();
        let Self { name, source, layout, notes, .. } = self;
        Ok(Selection { name, source, layout, notes, labels, positions, checked, is_decoded: false })
    }

    /// Which of these columns are stored as plain numbers, if some are and the others can be read in batches beside them. A
    /// survey words any fault.
    fn plain_columns(&self, positions: &[usize], kinds: &[Kind]) -> Option<Vec<bool>> {
        let Source::Columnar(table) = &self.source else { return None };
        let mut are_plain = vec![true; positions.len()];
        let mut fractional = BTreeSet::new();
        let suits = |column: usize, declared: &Declared, values: &DataType| {
            let name = &self.layout.names[positions[column]];
            let is_plain = declared.is_plain(values, name, &kinds[column], &self.options);
            are_plain[column] &= is_plain;
            fractional.extend((is_plain && values.is_floating()).then_some(positions[column]));
            table.declares(positions[column], declared)
        };
        let is_stored = table.stores(positions, suits).ok()?;
        (is_stored && are_plain.contains(&true) && self.options.footer.is_none()).then_some(())?;
        let mut is_finite = true;
        let mut check = |arrays: &[ArrayRef]| {
            is_finite &= arrays.iter().all(|array| plain::is_finite(array));
            Ok(())
        };
        table.scan_batches(&Vec::from_iter(fractional), &mut check).ok()?;
        is_finite.then_some(are_plain)
    }

    /// Surveys the columns that are not plain. None if their cells call for a row to be left out or told of, which only a survey
    /// of all can settle.
    fn survey_beside(
        &mut self,
        are_plain: &[bool],
        positions: &[usize],
        kinds: &[Kind],
    ) -> Option<(usize, Vec<Survey>)> {
        let Source::Columnar(table) = &self.source else { return None };
        let stated = table.rows as usize;
        let mut surveys = Vec::from_iter(kinds.iter().map(|_| Survey::default()));
        let others = Vec::from_iter((0..positions.len()).filter(|&column| !are_plain[column]));
        if others.is_empty() {
            return Some((stated, surveys));
        }
        let (rows, totals) = self.scan_columns(&others, positions, kinds, &mut surveys).ok()?;
        (rows == stated && totals.is_none()).then_some((rows, surveys))
    }

    fn check(&mut self, positions: &[usize], kinds: Vec<Kind>) -> Result<Checked> {
        let are_plain = self.plain_columns(positions, &kinds);
        let beside =
            are_plain.as_ref().and_then(|are_plain| self.survey_beside(are_plain, positions, &kinds));
        let are_plain = are_plain.filter(|_| beside.is_some());
        let (rows, surveys) = beside.map_or_else(|| self.survey(positions, &kinds), Ok)?;
        if rows == 0 {
            refuse!("it has a header but no rows: a table needs a row for each unit");
        }
        let hints = self.hints();
        let names = positions.iter().map(|&position| self.layout.names[position].as_str());
        let columns = names.zip(kinds).zip(&surveys).map(|((name, kind), survey)| (name, kind, survey));
        let (readings, mut spellings) = decide(columns.collect(), &self.options, &hints, &mut self.notes)?;
        if let Source::Dataset(dataset) = &self.source {
            dataset.tell(positions, &self.layout.names, &mut spellings);
        }
        Ok(Checked { readings, spellings, blanks: self.options.blanks.clone(), rows, are_plain })
    }

    /// Surveys some of the columns. Gives the number of rows, and any note on rows of totals.
    fn scan_columns(
        &mut self,
        columns: &[usize],
        positions: &[usize],
        kinds: &[Kind],
        surveys: &mut [Survey],
    ) -> Result<(usize, Option<Note>)> {
        let wanted = Vec::from_iter(columns.iter().map(|&column| positions[column]));
        let mut rows = 0;
        let totals = self.layout.scan(&mut self.source, &wanted, &mut |row, place| {
            rows = place.row;
            for &column in
                columns.iter().filter(|&&column| matches!(kinds[column], Kind::Infer | Kind::Number))
            {
                surveys[column].observe(row.cell(positions[column]), place, &self.options.blanks);
            }
            Ok(())
        })?;
        Ok((rows, totals))
    }

    /// Gives the number of rows too.
    fn survey(&mut self, positions: &[usize], kinds: &[Kind]) -> Result<(usize, Vec<Survey>)> {
        let mut surveys = Vec::from_iter(kinds.iter().map(|_| Survey::default()));
        let (rows, totals) =
            self.scan_columns(&Vec::from_iter(0..positions.len()), positions, kinds, &mut surveys)?;
        self.notes.extend(totals);
        if let Source::Sheet(sheet) = &self.source {
            let named = positions.iter().map(|&position| (position, self.layout.names[position].as_str()));
            self.notes.extend(named.filter_map(|(position, name)| sheet.uncalculated(position, name)));
        }
        Ok((rows, surveys))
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
