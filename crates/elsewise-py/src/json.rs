//! Settings in, and results out.

use std::fmt::Display;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::notes::with_parameters;

/// A result as JSON, and as the text that the command line prints.
pub type Document = (String, String);

pub fn document(result: &(impl Serialize + Display)) -> PyResult<Document> {
    Ok((write(result)?, with_parameters(result)))
}

/// The same, and as an HTML page.
pub type Report = (String, String, String);

pub fn report(result: &(impl Serialize + Display), page: String) -> PyResult<Report> {
    Ok((write(result)?, with_parameters(result), page))
}

pub fn write(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value)
        .map_err(|cause| PyRuntimeError::new_err(format!("cannot write JSON: {cause}")))
}

pub fn parse<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// Reads an object whose every field has a default. An error names the field, which serde's own does not.
pub fn read<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    let refused = |cause: serde_json::Error| PyValueError::new_err(cause.to_string());
    let fields: Map<String, Value> = parse(text)?;
    for (name, value) in &fields {
        T::deserialize(Value::Object(Map::from_iter([(name.clone(), value.clone())])))
            .map_err(|cause| PyValueError::new_err(format!("{name}: {cause}")))?;
    }
    T::deserialize(Value::Object(fields)).map_err(refused)
}
