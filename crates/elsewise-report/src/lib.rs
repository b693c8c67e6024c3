//! Reports for people: an [`Analysis`] of a table, and pages for a comparison and for the benchmark.
//!
//! This crate is a part of the `elsewise` program. Its items are not promised to other programs.
//!
//! Each page is one HTML file with inline SVG. It has no script, loads nothing, and has the same bytes for
//! the same input. All text passes through `maud`, which escapes it.

#![doc(hidden)]

mod analysis;
mod bench;
mod chart;
mod comparison;
mod number;
mod page;

pub use analysis::{Analysis, default_questions};
pub use bench::bench_html;
pub use comparison::comparison_html;
