//! Where rows come from: the format of a file, told by its content, and a scan of its rows.

mod columnar;
mod dataset;
mod delimited;
mod encodings;
mod features;
mod foreign;
mod row;
mod text;
mod xlsx;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use elsewise::{Error, Notes, Result};

use self::columnar::{Columnar, Format};
use self::dataset::{Dataset, Program};
pub(crate) use self::row::{Row, Visitor, unpadded};
use self::{delimited::Delimited, text::Text, xlsx::Sheet};
use crate::message::{damaged, refuse};
use crate::options::ReadOptions;

/// A file whose rows can be scanned any number of times.
pub(crate) enum Source {
    Delimited(Delimited),
    Sheet(Box<Sheet>),
    Columnar(Columnar),
    Dataset(Dataset),
}

impl Source {
    /// A stream has no `path`.
    pub fn open(file: File, path: Option<&Path>, options: &ReadOptions, notes: &mut Notes) -> Result<Self> {
        let mut magic = Vec::new();
        rewound(&file)?.take(foreign::TELLING_BYTES).read_to_end(&mut magic).map_err(unreadable)?;
        if let Some(program) = Program::of(&magic) {
            return Dataset::open(program, file, path, options, notes).map(Self::Dataset);
        }
        foreign::check(&magic)?;
        Ok(match magic.as_slice() {
            [b'P', b'K', 3, 4, ..] => {
                Self::Sheet(Box::new(Sheet::open(file, options.sheet.as_deref(), notes)?))
            }
            start if Format::of(start).is_some() => Self::Columnar(Columnar::file(file)?),
            _ => {
                let text =
                    Text::open(file, magic.starts_with(b"\x1f\x8b"), options.encoding.as_deref(), notes)?;
                Self::Delimited(Delimited::open(text, options, notes)?)
            }
        })
    }

    pub fn folder(path: &Path, notes: &mut Notes) -> Result<Self> {
        Columnar::folder(path, notes).map(Self::Columnar)
    }

    /// The names of the columns, if the format keeps them apart from the rows.
    pub fn stated_names(&self) -> Option<Vec<&String>> {
        match self {
            Self::Columnar(table) => Some(table.names().collect()),
            Self::Dataset(dataset) => Some(dataset.names().collect()),
            Self::Delimited(_) | Self::Sheet(_) => None,
        }
    }

    pub fn stated_rows(&self) -> Option<u64> {
        match self {
            Self::Columnar(table) => Some(table.rows),
            Self::Dataset(dataset) => dataset.stated_rows(),
            Self::Delimited(_) | Self::Sheet(_) => None,
        }
    }

    /// Visits the rows in order. Columns that are not `wanted` may be left empty.
    pub fn scan(&mut self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        match self {
            Self::Delimited(text) => text.scan(visit),
            Self::Sheet(sheet) => sheet.scan(visit),
            Self::Columnar(table) => table.scan(wanted, visit),
            Self::Dataset(dataset) => dataset.scan(wanted, visit),
        }
    }
}

/// The first rows that are not empty, from a given line on, and the fault that ended them early, if any.
pub(crate) fn sample(
    from_line: usize,
    scan: impl FnOnce(&mut Visitor) -> Result<()>,
) -> (Vec<Row>, Result<()>) {
    const ROWS: usize = 200;
    const BYTES: usize = 4 << 20;
    let (mut rows, mut bytes) = (Vec::new(), 0);
    let end = scan(&mut |row| {
        if row.line >= from_line && !row.is_empty() {
            bytes += row.bytes();
            rows.push(row.clone());
        }
        Ok(if rows.len() < ROWS && bytes < BYTES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    });
    (rows, end)
}

/// A handle at the start of the file. Handles share their position, so only one may be in use.
fn rewound(file: &File) -> Result<File> {
    let mut file = file.try_clone().map_err(unreadable)?;
    file.rewind().map_err(unreadable)?;
    Ok(file)
}

pub(crate) fn unreadable(cause: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, NotFound, PermissionDenied, UnexpectedEof};
    match cause.kind() {
        NotFound => Error::Input("there is no such file".into()),
        PermissionDenied => Error::Input(format!("cannot read it: {cause}")),
        InvalidData | InvalidInput | UnexpectedEof => damaged("packed", cause),
        _ => Error::Failed(format!("cannot read it: {cause}")),
    }
}

/// Calls into a format's library, which may answer a damaged file with an error or with a panic.
fn guarded<T, E: std::fmt::Display>(
    format: &str,
    call: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause)) if cause.to_string().ends_with("not supported") => {
            refuse!(
                "the {format} file has a type that cannot be read ({cause}): store that column in a plainer one"
            )
        }
        Ok(Err(cause)) => Err(damaged(format, cause)),
        Err(_) => Err(damaged(format, "its parts contradict each other")),
    }
}
