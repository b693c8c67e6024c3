//! The model of a panel, an instrument or a cutoff.

use std::path::PathBuf;

use elsewise::internal::Command;
use elsewise::{Estimation, Roles, Settings};
use elsewise_report::StudyReport;
use pyo3::prelude::*;

use crate::columns::Table;
use crate::json::{self, Document, Report};
use crate::model::write_file;
use crate::notes::{Told, told};
use crate::request::{self, Responded, responded};
use crate::work::{raised, run};

#[pyclass(frozen, module = "elsewise._native")]
pub struct StudyModel(pub elsewise::StudyModel);

#[pymethods]
impl StudyModel {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        Self::opened(bytes)?.ok_or_else(|| raised(elsewise::Error::Input("this is a unit model".into())))
    }

    /// Reads the contents of a model file. None if it holds a unit model.
    #[staticmethod]
    fn opened(bytes: &[u8]) -> PyResult<Option<Self>> {
        Ok(elsewise::StudyModel::from_bytes(bytes).map_err(raised)?.map(Self))
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(raised)?,))
    }

    /// None if the roles ask for a unit model.
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        table: &Table,
        roles: &str,
        settings: &str,
        threads: Option<usize>,
    ) -> PyResult<Option<(Self, Told)>> {
        let (roles, settings): (Roles, Settings) = (json::read(roles)?, json::read(settings)?);
        if !roles.is_quasi_experiment() {
            return Ok(None);
        }
        let (model, study) = run(py, threads, |runtime| {
            elsewise::StudyModel::fit(&table.0, &roles, &settings, &Estimation::default(), runtime)
        })?;
        Ok(Some((Self(model), told(&study.notes()))))
    }

    /// Raises the error for a question that only a unit model answers.
    #[staticmethod]
    fn refuse() -> PyResult<()> {
        Err(raised(elsewise::StudyModel::refusal()))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        write_file(py, path, &self.0.to_bytes().map_err(raised)?)
    }

    fn summary(&self) -> PyResult<Document> {
        json::document(&self.0)
    }

    fn outcome(&self) -> &str {
        &self.0.roles().outcome
    }

    fn weight(&self) -> Option<&String> {
        self.0.roles().weight.as_ref()
    }

    fn respond<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        table: &Table,
        options: &str,
        levels: Option<Vec<f64>>,
        threads: Option<usize>,
    ) -> PyResult<Responded<'py>> {
        let command = request::command(name)?;
        let request = request::read(command, options)?;
        let response = run(py, threads, |runtime| {
            request.respond_from_a_study(command, &self.0, &table.0, levels.as_deref(), runtime)
        })?;
        responded(py, response)
    }

    fn report(
        &self,
        py: Python<'_>,
        table: &Table,
        options: &str,
        threads: Option<usize>,
    ) -> PyResult<Report> {
        let request = request::read(Command::Analyze, options)?;
        request.check_for_a_study(Command::Analyze).map_err(raised)?;
        let wording = request::wording(&request, table)?;
        let study = run(py, threads, |runtime| self.0.study(&table.0, &request.estimation, runtime))?;
        let report = StudyReport::new(study, wording);
        json::report(&report, report.html())
    }
}
