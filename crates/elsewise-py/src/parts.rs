//! Questions about a table in parts. Sums travel between processes as bytes.

use elsewise::internal::{self, Summed, Sums};
use elsewise::{Averaging, Goal};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::columns::{Named, named};
use crate::json::{self, Document};
use crate::model::Model;
use crate::notes::{Told, told};
use crate::questions::Questions;
use crate::units::Units;
use crate::work::{raised, run};

fn read(bytes: &[u8]) -> PyResult<Sums> {
    rmp_serde::from_slice(bytes).map_err(|cause| {
        PyRuntimeError::new_err(format!(
            "cannot read a part's sums: do all workers have this version of elsewise? {cause}"
        ))
    })
}

fn write(sums: &Sums) -> PyResult<Vec<u8>> {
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
    arguments: (Py<Model>, String, Vec<Py<Questions>>, String),
}

#[pymethods]
impl OverParts {
    /// `settings` are the goal of a policy, and otherwise the averaging.
    #[new]
    fn new(model: Py<Model>, kind: String, asked: Vec<Py<Questions>>, settings: String) -> PyResult<Self> {
        let (inner, averaging) = (&model.get().0, || json::read::<Averaging>(&settings));
        let question = match (&*kind, &Vec::from_iter(asked.iter().map(|one| one.get().get()))[..]) {
            ("effect", [from, to]) => internal::OverParts::effect(inner, [from, to], averaging()?),
            ("balance", [from, to]) => internal::OverParts::balance(inner, [from, to], averaging()?.among),
            ("curve", [grid]) => internal::OverParts::curve(inner, grid, averaging()?.among),
            ("policy", [grid]) => internal::OverParts::policy(inner, grid, &json::read::<Goal>(&settings)?),
            _ => return Err(PyValueError::new_err(format!("there is no such question as '{kind}'"))),
        };
        Ok(Self { question: question.map_err(raised)?, arguments: (model, kind, asked, settings) })
    }

    fn __getnewargs__(&self) -> (&Py<Model>, &String, &Vec<Py<Questions>>, &String) {
        let (model, kind, asked, settings) = &self.arguments;
        (model, kind, asked, settings)
    }

    fn passes(&self) -> usize {
        self.question.passes()
    }

    fn of_part(&self, py: Python<'_>, units: &Units, earlier: Option<&[u8]>) -> PyResult<Vec<u8>> {
        let earlier = earlier.map(read).transpose()?;
        write(&units.ask(py, |units| self.question.of_part(units, earlier.as_ref()))?)
    }

    /// A curve is columns, and the others are documents.
    fn finish<'py>(&self, py: Python<'py>, sums: &[u8]) -> PyResult<(Document, Named<'py>, Told)> {
        let sums = read(sums)?;
        Ok(match run(py, Some(1), |_| self.question.finish(sums))? {
            Summed::Effect(average) => (json::document(&average)?, Vec::new(), told(&average.notes())),
            Summed::Curve(curve) => (Document::default(), named(py, &curve)?, told(curve.notes())),
            Summed::Balance(balance) => {
                (json::document(&balance)?, Vec::new(), told(&balance.average.notes()))
            }
            Summed::Policy(value) => (json::document(&value)?, Vec::new(), told(&value.warnings)),
        })
    }
}
