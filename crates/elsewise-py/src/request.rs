//! Requests in, and responses out.

use clap::Args;
use elsewise::internal::{Command, Request, Response, Wording};
use elsewise_report::chart::ChartFile;
use pyo3::prelude::*;

use crate::columns::{Named, Table, named};
use crate::json::{self, Document};
use crate::notes::{Told, told, with_parameters};
use crate::work::raised;

/// A result, the columns of its table, and the notes on both.
pub type Responded<'py> = (Document, Named<'py>, Told);

pub fn command(name: &str) -> PyResult<Command> {
    json::parse(&json::write(&name)?)
}

/// From the JSON of a command's options.
pub fn read(command: Command, options: &str) -> PyResult<Request> {
    Request::from_json(command, options).map_err(raised)
}

pub fn wording(request: &Request, table: &Table) -> PyResult<Wording> {
    request.wording.wording(table.0.names(), &[]).map_err(raised)
}

/// The name and the SVG of each chart of a report.
#[pyfunction]
pub fn charts(page: &str) -> Vec<(String, String)> {
    ChartFile::of_a_page(page).into_iter().map(|chart| (chart.name, chart.svg)).collect()
}

pub fn responded(py: Python<'_>, Response { json, text, table, notes }: Response) -> PyResult<Responded<'_>> {
    Ok(((json, with_parameters(text)), named(py, &table)?, [told(&notes), told(table.notes())].concat()))
}

/// The options of a command, each with what it means.
#[pyfunction]
pub fn options(name: &str) -> PyResult<Vec<(&'static str, String)>> {
    let all = Request::augment_args(clap::Command::new("elsewise"));
    let meaning =
        |name: &str| Some(all.get_arguments().find(|one| one.get_id() == name)?.get_help()?.to_string());
    Ok(command(name)?.options().into_iter().map(|name| (name, meaning(name).unwrap_or_default())).collect())
}
