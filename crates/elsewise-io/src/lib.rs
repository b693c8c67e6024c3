//! Tables in and out, as people really have them, and files that are never half written.
//!
//! This crate is a part of the `elsewise` program. Its items are not promised to other programs.
//!
//! A table is read twice. The first pass surveys the wanted columns and settles how each is spelled; the
//! second converts them. So a fault in the last row is told before any answer is written, no reading depends
//! on where a chunk ends, and memory is asked for once, at its exact size.
//!
//! ```
//! use elsewise::Column;
//! use elsewise_io::{Kind, ReadOptions, TableFile};
//!
//! let text = "Sales, spring\nshop;price\n007;1.234,5\n008;2,25\n";
//! let file = TableFile::from_reader("sales.csv", text.as_bytes(), &ReadOptions::default())?;
//! let table = file.select([("shop", Kind::Text), ("price", Kind::Infer)])?.read()?;
//! assert_eq!(table.column("price")?, &Column::Numbers(vec![1234.5, 2.25]));
//! # Ok::<(), elsewise::Error>(())
//! ```

#![doc(hidden)]

mod atomic;
mod cell;
mod column;
mod layout;
mod limits;
mod memory;
mod message;
mod options;
mod read;
mod selection;
mod source;
mod typed;
pub mod wanted;
mod write;

pub use atomic::{AtomicFile, write_file, write_standard_output};
pub use column::Levels;
pub use memory::{TypedColumn, interpret};
pub use options::{DateOrder, DecimalMark, Kind, ReadOptions};
pub use read::TableFile;
pub use selection::Selection;
pub use write::TableWriter;
