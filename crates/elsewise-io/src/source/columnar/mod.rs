//! Tables with types of their own: a Parquet or Arrow file, or a folder of such parts.

mod feather;
mod folder;
mod parquet;
mod part;

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::DataType;
use elsewise::{Notes, Result};
use indexmap::IndexMap;

pub(super) use self::part::Format;
use self::part::Part;
use super::{Visitor, rewound, unreadable};
use crate::limits;
use crate::message::{counted, guess, in_file};
use crate::options::{Kind, ReadOptions};
use crate::typed::{Asked, Declared, Decoder};

type Batches = Box<dyn RecordBatchReader>;

pub(crate) struct Columnar {
    parts: Parts,
    /// Of all the parts, each as the first that has it declares it.
    columns: IndexMap<String, Column>,
    /// As the parts state them.
    pub rows: u64,
}

#[derive(Clone, Copy)]
struct Column {
    declared: Declared,
    is_an_index: bool,
    asked: Asked,
}

enum Parts {
    One(File),
    /// Opened one at a time, since there may be thousands.
    InFolder(PathBuf, Vec<PathBuf>),
}

impl Parts {
    /// Goes on for as long as `visit` says so.
    fn for_each(&self, mut visit: impl FnMut(Part) -> Result<bool>) -> Result<()> {
        match self {
            Self::One(file) => visit(Part::open(rewound(file)?, Vec::new())?).map(drop),
            Self::InFolder(folder, files) => {
                for path in files {
                    let file = File::open(folder.join(path)).map_err(unreadable);
                    let part = file.and_then(|file| Part::open(file, folder::partitions(path)));
                    if !part.and_then(&mut visit).map_err(|error| in_file(&path.to_string_lossy(), error))? {
                        break;
                    }
                }
                Ok(())
            }
        }
    }
}

impl Columnar {
    pub(super) fn file(file: File) -> Result<Self> {
        Self::of(Parts::One(file))
    }

    pub(super) fn folder(path: &Path, notes: &mut Notes) -> Result<Self> {
        let files = folder::files(path)?;
        notes.add(guess(format!("read {} as one table", counted(files.len(), "file"))));
        Self::of(Parts::InFolder(path.to_owned(), files))
    }

    fn of(parts: Parts) -> Result<Self> {
        let (mut columns, mut rows, mut bytes) = (IndexMap::new(), 0_u64, 0);
        parts.for_each(|part| {
            (rows, bytes) = (rows.saturating_add(part.rows), bytes + part.bytes);
            part.columns().for_each(|(name, column)| _ = columns.entry(name).or_insert(column));
            limits::check_columns(columns.len()).map(|()| true)
        })?;
        // A run of any length takes a few bytes.
        limits::check_unpacked(rows, bytes)?;
        Ok(Self { parts, columns, rows })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.columns.keys()
    }

    pub fn is_an_index(&self, column: usize) -> bool {
        self.columns[column].is_an_index
    }

    /// The kind that a column is read as, given its own type.
    pub fn settle(
        &mut self,
        column: usize,
        name: &str,
        kind: Kind,
        options: &ReadOptions,
        notes: &mut Notes,
    ) -> Kind {
        let (kind, asked, note) = self.columns[column].declared.settle(name, kind, options);
        self.columns[column].asked = asked;
        notes.extend(note);
        kind
    }

    fn name(&self, position: usize) -> &str {
        self.columns.get_index(position).map_or("", |(name, _)| name)
    }

    /// Whether a part declares a column as the whole table does.
    pub fn declares(&self, position: usize, declared: &Declared) -> bool {
        self.columns[position].declared == *declared
    }

    /// For a column that every part declares alike.
    pub fn decoder(&self, position: usize) -> Decoder<'_> {
        let Column { declared, asked, .. } = self.columns[position];
        Decoder::new(self.name(position), declared.meaning, asked)
    }

    /// Whether every part stores each of some columns in a way that `suits`, which is given its place among them.
    pub fn stores(
        &self,
        wanted: &[usize],
        mut suits: impl FnMut(usize, &Declared, &DataType) -> bool,
    ) -> Result<bool> {
        let mut do_all = true;
        self.parts.for_each(|part| {
            let mut stored = wanted.iter().map(|&position| part.stored(self.name(position))).enumerate();
            do_all = stored.all(|(column, found)| {
                found.is_some_and(|(_, declared, values)| suits(column, declared, values))
            });
            Ok(do_all)
        })?;
        Ok(do_all)
    }

    /// Visits some stored columns a batch at a time.
    pub fn scan_batches(
        &self,
        wanted: &[usize],
        visit: &mut dyn FnMut(&[ArrayRef]) -> Result<()>,
    ) -> Result<()> {
        let names = Vec::from_iter(wanted.iter().map(|&position| self.name(position)));
        self.parts.for_each(|part| {
            if part.rows == 0 || names.is_empty() {
                Ok(true)
            } else {
                part.scan_batches(&names, visit).map(|()| true)
            }
        })
    }

    pub(super) fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        let described = |&position: &usize| {
            self.columns.get_index(position).map(|(name, column)| (position, name.as_str(), column.asked))
        };
        let (wanted, mut rows) = (Vec::from_iter(wanted.iter().filter_map(described)), 0);
        self.parts.for_each(|part| part.scan(&wanted, &mut rows, visit))
    }
}
