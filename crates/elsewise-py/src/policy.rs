//! A saved policy.

use std::path::PathBuf;

use elsewise::internal::Response;
use pyo3::prelude::*;

use crate::columns::Table;
use crate::model::{Model, write_file};
use crate::request::{Responded, responded};
use crate::work::{raised, run};

#[pyclass(frozen, module = "elsewise._native")]
pub struct SavedPolicy(pub elsewise::SavedPolicy);

#[pymethods]
impl SavedPolicy {
    /// Reads the contents of its file.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        elsewise::SavedPolicy::from_bytes(bytes).map(Self).map_err(raised)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(raised)?,))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        write_file(py, path, &self.0.to_bytes().map_err(raised)?)
    }

    fn model(&self) -> Model {
        Model(self.0.model().clone())
    }

    fn columns(&self) -> Vec<&str> {
        self.0.columns()
    }

    fn verdict(&self) -> &str {
        self.0.verdict()
    }

    fn assign<'py>(
        &self,
        py: Python<'py>,
        table: &Table,
        more: &Table,
        threads: Option<usize>,
    ) -> PyResult<Responded<'py>> {
        responded(
            py,
            run(py, threads, |runtime| {
                Response::of_an_assignment(self.0.assign_with(&table.0, &more.0, runtime)?)
            })?,
        )
    }
}
