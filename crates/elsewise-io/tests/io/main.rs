//! Tests of reading and writing, through the public interface.

mod atomic;
mod columns;
mod damaged_datasets;
mod datasets;
mod dialects;
mod foreign;
mod properties;
mod refusals;
mod workbooks;
mod writing;

use std::io::Write;

use elsewise::{Column, Error, Result, Table};
use elsewise_io::{Kind, ReadOptions, Selection, TableFile};

fn options(set: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    set(&mut options);
    options
}

/// Every column: `id` as text, and the others inferred.
fn select(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Selection> {
    let file = TableFile::from_reader("t.csv", bytes.as_ref(), options)?;
    let kind = |name: &str| if name == "id" { Kind::Id } else { Kind::Infer };
    let indexes = file.indexes();
    let names = file.names().iter().filter(|name| !indexes.contains(name));
    let columns: Vec<_> = names.map(|name| (name.clone(), kind(name))).collect();
    file.select(columns)
}

fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default())
}

/// Its cells alone, without how they were spelt.
fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Table {
    select(bytes, options)
        .and_then(|mut selection| selection.read())
        .unwrap()
        .with_spellings(Default::default())
}

fn read_column(bytes: impl AsRef<[u8]>, name: &str, kind: Kind) -> Result<Column> {
    let file = TableFile::from_reader("t.csv", bytes.as_ref(), &ReadOptions::default())?;
    Ok(file.select([(name, kind)])?.read()?.columns()[0].clone())
}

fn notes(bytes: impl AsRef<[u8]>) -> String {
    select(bytes, &ReadOptions::default()).unwrap().notes().lines().join("\n")
}

/// Asserts that it is bad input, with a message that has each of the parts.
#[track_caller]
fn assert_refused<T>(outcome: Result<T>, parts: &[&str]) {
    match outcome {
        Err(Error::Input(message)) => assert!(parts.iter().all(|part| message.contains(part)), "{message}"),
        Err(other) => panic!("not told as bad input: {other}"),
        Ok(_) => panic!("accepted, where the refusal should say {parts:?}"),
    }
}

/// Tables are compared as text, in which blanks are equal and numbers are exact.
#[track_caller]
fn assert_same(found: &impl std::fmt::Debug, expected: &impl std::fmt::Debug) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

fn labels<const N: usize>(cells: [&str; N]) -> Column {
    Column::Labels(cells.into_iter().map(|cell| Some(cell).filter(|cell| !cell.is_empty())).collect())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
