//! `elsewise._native`: the library's calls as Python sees them. Their types are in `_native.pyi`.
//!
//! Columns cross as arrays, and settings and results as JSON, so that the library's own types define them.

mod bench;
mod columns;
mod compare;
mod json;
mod laws;
mod model;
mod notes;
mod parts;
mod policy;
mod questions;
mod reading;
mod request;
mod scorecard;
mod study;
mod units;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| elsewise_cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        bench::{Run, plan, preflight},
        columns::{Table, as_given},
        compare::{comparison, contend, contenders},
        laws::Laws,
        main,
        model::{Model, write_file},
        notes::notes,
        parts::{OverParts, merge_sums},
        policy::SavedPolicy,
        questions::Questions,
        reading::Reader,
        request::{charts, options},
        scorecard::{Scorecard, estimate, merge_part_sums, power, sampled_rows},
        study::StudyModel,
        units::Units,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
