//! Any bytes are read as a table or refused as bad input, and chunks add up to the whole.

#![no_main]

use elsewise::{Column, Error, Result};
use elsewise_io::{Kind, Levels, ReadOptions, TableFile};

fn read(bytes: &[u8]) -> Result<()> {
    let file = TableFile::from_reader("fuzz", bytes, &ReadOptions::default())?;
    let kind = |name: &str| match name.chars().next() {
        Some('i') => Kind::Text,
        Some('n') => Kind::Number,
        Some('c') => Kind::Category(Levels::new(["true", "false"])),
        _ => Kind::Infer,
    };
    let columns: Vec<_> = file.names().iter().map(|name| (name.clone(), kind(name))).collect();
    let mut selection = file.select(columns)?;
    let whole = selection.read().expect("what passed the survey can be read");
    for column in whole.columns() {
        assert!(!matches!(column, Column::Numbers(cells) if cells.iter().any(|cell| cell.is_infinite())));
    }
    selection.for_each_chunk(3, |chunk| {
        for (part, column) in chunk.columns().iter().zip(whole.columns()) {
            assert!((0..chunk.rows()).all(|row| part.text(row) == column.text(chunk.row_number(row) - 1)));
        }
        Ok(())
    })
}

libfuzzer_sys::fuzz_target!(
    // The reader catches the panics of the Parquet and xlsx libraries. Only one that escapes is a finding.
    init: std::panic::set_hook(Box::new(|panic| eprintln!("{panic}"))),
    |bytes: &[u8]| assert!(matches!(read(bytes), Ok(()) | Err(Error::Input(_))))
);
