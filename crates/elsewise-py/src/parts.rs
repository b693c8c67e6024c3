//! Questions about a table in parts. Sums travel between processes as bytes.

use elsewise::internal::{self, Sums};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::Model;
use crate::request::{self, Responded, responded};
use crate::units::Units;
use crate::work::{raised, run};

pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    rmp_serde::from_slice(bytes).map_err(|cause| {
        PyRuntimeError::new_err(format!(
            "cannot read a part's sums: do all workers have this version of elsewise? {cause}"
        ))
    })
}

pub fn write(sums: &impl Serialize) -> PyResult<Vec<u8>> {
    rmp_serde::to_vec_named(sums)
        .map_err(|cause| PyRuntimeError::new_err(format!("cannot write sums: {cause}")))
}

/// The sums of some parts, which are in their order.
#[pyfunction]
pub fn merge_sums(py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let mut sums = Sums::default();
        parts.iter().try_for_each(|part| read(part).map(|more| sums.merge(more)))?;
        write(&sums)
    })
}

#[pyclass(frozen, module = "elsewise._native")]
pub struct OverParts {
    question: internal::OverParts,
    arguments: (Py<Model>, String, String),
}

#[pymethods]
impl OverParts {
    #[new]
    fn new(model: Py<Model>, name: String, options: String) -> PyResult<Self> {
        let command = request::command(&name)?;
        let question = internal::OverParts::new(&model.get().0, command, &request::read(command, &options)?);
        Ok(Self { question: question.map_err(raised)?, arguments: (model, name, options) })
    }

    fn __getnewargs__(&self) -> (&Py<Model>, &String, &String) {
        let (model, name, options) = &self.arguments;
        (model, name, options)
    }

    fn passes(&self) -> usize {
        self.question.passes()
    }

    fn of_part(&self, py: Python<'_>, units: &Units, earlier: Option<&[u8]>) -> PyResult<Vec<u8>> {
        let earlier = earlier.map(read).transpose()?;
        write(&units.ask_once(py, |units| self.question.of_part(units, earlier.as_ref()))?)
    }

    fn finish<'py>(&self, py: Python<'py>, sums: &[u8]) -> PyResult<Responded<'py>> {
        let sums = read(sums)?;
        responded(py, run(py, Some(1), |_| self.question.finish(sums))?)
    }
}
