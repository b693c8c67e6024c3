//! Reports for people: the [`Analysis`] of a table, the [`StudyReport`] of a study with no unit model, the page of a comparison, and the parts that pages are
//! drawn from. It computes no statistic.
//!
//! This crate is a part of the `elsewise` program. Its items are not promised to other programs.
//!
//! Each page is one HTML file with inline SVG. It has no script, loads nothing, and has the same bytes for
//! the same input. All text passes through `maud`, which escapes it.

#![doc(hidden)]
#![allow(missing_docs)]

mod analysis;
mod brief;
pub mod chart;
pub mod checks;
mod comparison;
mod labels;
pub mod number;
pub mod page;
mod study;
mod words;

pub use analysis::Analysis;
pub use comparison::comparison_html;
pub use study::StudyReport;
