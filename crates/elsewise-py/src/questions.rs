//! A grid of actions for every unit, or a table of them.

use pyo3::prelude::*;

use crate::columns::Table;

#[derive(FromPyObject, IntoPyObjectRef)]
pub enum Asked {
    Listed(Py<Table>),
    Grid(Vec<(String, Vec<String>)>),
}

#[pyclass(frozen, module = "elsewise._native")]
pub struct Questions(pub Asked);

#[pymethods]
impl Questions {
    #[new]
    fn new(asked: Asked) -> Self {
        Self(asked)
    }

    fn __getnewargs__(&self) -> (&Asked,) {
        (&self.0,)
    }
}

impl Questions {
    pub fn get(&self) -> elsewise::Questions {
        match &self.0 {
            Asked::Listed(table) => elsewise::Questions::listed(table.get().0.clone()),
            Asked::Grid(columns) => elsewise::Questions::grid(columns.clone()),
        }
    }
}
