//! A fitted model.

use std::path::PathBuf;

use elsewise::internal::findings::Findings;
use elsewise::internal::{Command, Purpose};
use elsewise::{Calibration, Roles, Setting, Settings};
use elsewise_io::Levels;
use elsewise_report::Analysis;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::columns::{Cells, Table};
use crate::json::{self, Document, Report};
use crate::notes::{Told, told};
use crate::request;
use crate::work::{raised, run, run_observed};

#[pyclass(frozen, module = "elsewise._native")]
pub struct Model(pub elsewise::Model);

#[pymethods]
impl Model {
    /// Reads the contents of a model file.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        elsewise::Model::from_bytes(bytes).map(Self).map_err(raised)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(raised)?,))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        table: &Table,
        roles: &str,
        settings: &str,
        threads: Option<usize>,
        observer: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let (roles, settings): (Roles, Settings) = (json::read(roles)?, json::read(settings)?);
        run_observed(py, threads, observer.as_ref(), |runtime| {
            elsewise::fit(&table.0, &roles, &settings, runtime)
        })
        .map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        write_file(py, path, &self.0.to_bytes().map_err(raised)?)
    }

    fn summary(&self) -> PyResult<Document> {
        json::document(&self.0.summary())
    }

    fn outcome(&self) -> &str {
        &self.0.roles().outcome
    }

    /// The name of the column of weights.
    fn weight(&self) -> Option<&String> {
        self.0.roles().weight.as_ref()
    }

    /// The actions whose only categories are true and false.
    fn truth_actions(&self) -> Vec<String> {
        let actions = self.0.action_columns().into_iter();
        actions
            .filter_map(|action| Levels::new(action.categories?).is_boolean().then_some(action.name))
            .collect()
    }

    fn check_grouping(&self, name: &str) -> PyResult<()> {
        self.0.check_grouping(name).map_err(raised)
    }

    /// The warning, if particles have no effect on this model.
    fn unused_particles(&self) -> Told {
        told(&self.0.unused_settings(&[Setting::Particles], Purpose::Answers, true))
    }

    fn with_particles(&self, particles: usize) -> PyResult<Self> {
        self.0.with_particles(particles).map(Self).map_err(raised)
    }

    fn with_labels(&self, negative: &str, positive: &str) -> Self {
        Self(self.0.with_labels(negative, positive))
    }

    fn with_unnamed_columns(&self, count: usize) -> Self {
        Self(self.0.with_unnamed_columns(count))
    }

    fn unnamed_columns(&self) -> Option<usize> {
        self.0.unnamed_columns()
    }

    fn evaluate(
        &self,
        py: Python<'_>,
        table: &Table,
        groups: Option<Cells>,
        options: &str,
        threads: Option<usize>,
    ) -> PyResult<Document> {
        let request = request::read(Command::Evaluate, options)?;
        let model = request.checked(Command::Evaluate, &self.0).map_err(raised)?;
        let groups = groups.map(|cells| cells.into_column(py)).transpose()?;
        json::document(&run(py, threads, |runtime| {
            model.evaluate_by(&table.0, groups.as_ref(), &request.coupling, runtime)
        })?)
    }

    fn report(
        &self,
        py: Python<'_>,
        table: &Table,
        options: &str,
        threads: Option<usize>,
    ) -> PyResult<Report> {
        let request = request::read(Command::Analyze, options)?;
        let brief = request.brief().map_err(raised)?;
        let wording = request::wording(&request, table)?;
        let findings = run(py, threads, |runtime| Findings::new(&self.0, &table.0, &brief, runtime))?;
        let analysis = Analysis::new(findings, wording);
        json::report(&analysis, analysis.html())
    }

    fn calibrate(
        &self,
        py: Python<'_>,
        repeats: &Table,
        level: Option<f64>,
        threads: Option<usize>,
    ) -> PyResult<(Self, Document)> {
        let level = level.unwrap_or(Calibration::USUAL_LEVEL);
        let (model, calibration) =
            run(py, threads, |runtime| self.0.calibrate_at(&repeats.0, level, runtime))?;
        Ok((Self(model), json::document(&calibration)?))
    }
}

/// Writes a file whole or not at all.
#[pyfunction]
pub fn write_file(py: Python<'_>, path: PathBuf, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| elsewise_io::write_file(path, bytes)).map_err(|error| PyOSError::new_err(error.to_string()))
}
