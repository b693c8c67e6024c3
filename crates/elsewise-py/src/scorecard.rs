//! Studies with no model: of a table that is here, or of one whose parts are read elsewhere. Sums travel as bytes.

use elsewise::internal::{self, Command, PartSums, Response, Sampling, Survey, Wording};
use elsewise::{Planning, Roles, Settings, Study};
use elsewise_report::StudyReport;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::columns::{Named, Table, named};
use crate::json::{self, Document, Report};
use crate::notes::{Told, told};
use crate::parts::{read, write};
use crate::request::{self, Responded, responded};
use crate::study::StudyModel;
use crate::work::{raised, run};

/// A study with its averages, its report, and its first table if it has one.
type Studied<'py> = (Responded<'py>, Report, Option<Named<'py>>);

fn studied(py: Python<'_>, study: Study, wording: Wording) -> PyResult<Studied<'_>> {
    let response = responded(py, Response::of_a_study(&study).map_err(raised)?)?;
    let table_one = study.table_one().ok().map(|table| named(py, &table)).transpose()?;
    let report = StudyReport::new(study, wording);
    Ok((response, json::report(&report, report.html())?, table_one))
}

#[pyfunction]
pub fn estimate<'py>(
    py: Python<'py>,
    table: &Table,
    roles: &str,
    settings: &str,
    options: &str,
    threads: Option<usize>,
) -> PyResult<Studied<'py>> {
    let roles: Roles = json::read(roles)?;
    let settings: Settings = json::read(settings)?;
    let request = request::read(Command::Estimate, options)?;
    let wording = request::wording(&request, table)?;
    let study = run(py, threads, |runtime| {
        elsewise::estimate(&table.0, &roles, &settings, &request.estimation, runtime)
    })?;
    studied(py, study, wording)
}

#[pyfunction]
pub fn power(
    py: Python<'_>,
    table: &Table,
    roles: &str,
    settings: &str,
    planning: &str,
    threads: Option<usize>,
) -> PyResult<(Document, Told)> {
    let roles: Roles = json::read(roles)?;
    let settings: Settings = json::read(settings)?;
    let planning: Planning = json::read(planning)?;
    let plan = run(py, threads, |runtime| elsewise::power(&table.0, &roles, &settings, &planning, runtime))?;
    Ok((json::document(&plan)?, told(&plan.notes())))
}

/// The rows of a table of so many that a scorecard learns from.
#[pyfunction]
pub fn sampled_rows(rows: usize) -> Vec<usize> {
    Sampling { rows }.rows().collect()
}

/// The sums of some parts of a scorecard, which are in their order.
#[pyfunction]
pub fn merge_part_sums(py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let mut sums = PartSums::default();
        parts.iter().try_for_each(|part| sums.merge(read(part)?).map_err(raised))?;
        write(&sums)
    })
}

#[pyclass(frozen, module = "elsewise._native")]
pub struct Scorecard {
    plan: internal::Scorecard,
    /// How the sample was read, which every part must follow.
    reading: elsewise::StudyModel,
    wording: Wording,
    threads: Option<usize>,
}

#[pymethods]
impl Scorecard {
    /// From the sample of a table of so many rows. None if the study needs the whole table at once.
    #[staticmethod]
    fn plan(
        py: Python<'_>,
        sample: &Table,
        rows: usize,
        roles: &str,
        settings: &str,
        options: &str,
        threads: Option<usize>,
    ) -> PyResult<Option<Self>> {
        let roles: Roles = json::read(roles)?;
        let settings: Settings = json::read(settings)?;
        let request = request::read(Command::Estimate, options)?;
        let wording = request::wording(&request, sample)?;
        let estimation = request.estimation;
        let reading = elsewise::StudyModel::reading(&sample.0, &roles);
        let plan = run(py, threads, |runtime| {
            internal::plan_in_parts(
                sample.0.clone(),
                Sampling { rows },
                &roles,
                &settings,
                &estimation,
                runtime,
            )
        })?;
        Ok(plan.map(|plan| Self { plan, reading, wording, threads }))
    }

    fn reading(&self) -> StudyModel {
        StudyModel(self.reading.clone())
    }

    fn needs_a_survey(&self) -> bool {
        self.plan.needs_a_survey()
    }

    fn of_part(
        &self,
        py: Python<'_>,
        part: &Table,
        rows_before: usize,
        survey: Option<&[u8]>,
    ) -> PyResult<Vec<u8>> {
        let survey: Option<Survey> = survey.map(read).transpose()?;
        let part = part.0.clone().after_rows(rows_before);
        write(&run(py, self.threads, |runtime| self.plan.of_part(&part, survey.as_ref(), runtime))?)
    }

    fn survey(&self, sums: &[u8]) -> PyResult<Vec<u8>> {
        write(&self.plan.survey(&mut read(sums)?).map_err(raised)?)
    }

    fn finish<'py>(&self, py: Python<'py>, sums: &[u8], survey: Option<&[u8]>) -> PyResult<Studied<'py>> {
        let sums = read(sums)?;
        let survey = survey.map(read).transpose()?;
        studied(py, run(py, Some(1), |_| self.plan.finish(sums, survey))?, self.wording.clone())
    }
}
