//! A comparison in parts, so that joblib can spread them.

use elsewise::internal::Contender;
use elsewise::{Comparison, Roles, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::columns::Table;
use crate::json::{self, Report};
use crate::work::{raised, run};

/// The models to compare, checked: those named, or else the usual ones.
#[pyfunction]
pub fn contenders(names: Option<Vec<String>>, settings: &str, level: f64) -> PyResult<Vec<String>> {
    let names = names.unwrap_or_else(|| Comparison::DEFAULT_MODELS.iter().map(|&name| name.into()).collect());
    Comparison::check(&names, &json::read(settings)?, level).map_err(raised)?;
    Ok(names)
}

/// One model's held-out scores, as JSON.
#[pyfunction]
pub fn contend(py: Python<'_>, table: &Table, roles: &str, settings: &str, name: &str) -> PyResult<String> {
    let (roles, settings): (Roles, Settings) = (json::read(roles)?, json::read(settings)?);
    json::write(&run(py, None, |runtime| {
        elsewise::internal::contend(&table.0, &roles, &settings, name, runtime)
    })?)
}

/// Puts the results of [`contend`] together.
#[pyfunction]
pub fn comparison(parts: Vec<String>, roles: &str, level: f64) -> PyResult<Report> {
    let contenders: Result<Vec<Contender>, _> = parts.iter().map(|part| serde_json::from_str(part)).collect();
    let contenders = contenders
        .map_err(|cause| PyValueError::new_err(format!("a model's scores cannot be read: {cause}")))?;
    let comparison = Comparison::new(contenders, level).map_err(raised)?;
    json::report(&comparison, elsewise_report::comparison_html(&comparison, &json::read(roles)?))
}
