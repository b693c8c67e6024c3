//! Columns to and from Python. A caller's come as Arrow streams, and the library's own cross as NumPy arrays
//! for numbers and lists for text.

use arrow_array::ffi_stream::RecordBatchStreamReader;
use elsewise::Column;
use elsewise::internal::Ranges;
use elsewise_io::TypedColumn;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyByteArray, PyCapsule, PyList, PyString};

use crate::work::raised;

/// Each column under its name.
pub type Named<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// The one column of a table that speaks Arrow's C stream interface.
#[allow(unsafe_code)]
pub fn typed(name: &str, table: &Bound<'_, PyAny>) -> PyResult<TypedColumn> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of that name holds a stream. It is moved out, and the capsule is left a released one.
    let batches = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }
        .map_err(|cause| PyValueError::new_err(format!("cannot read column '{name}': {cause}")))?;
    TypedColumn::new(name, batches).map_err(raised)
}

/// The same as numbers or text, whichever its type says.
#[pyfunction]
pub fn as_given<'py>(name: &str, table: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    cells(table.py(), &typed(name, table)?.as_given().map_err(raised)?)
}

#[derive(FromPyObject)]
pub enum Cells {
    Doubles(PyBuffer<f64>),
    Integers(PyBuffer<i64>),
    Text(Vec<Option<PyBackedStr>>),
}

impl Cells {
    pub fn into_column(self, py: Python<'_>) -> PyResult<Column> {
        Ok(match self {
            Self::Doubles(cells) => Column::Numbers(cells.to_vec(py)?),
            Self::Integers(cells) => Column::Integers(cells.to_vec(py)?),
            Self::Text(cells) => Column::Labels(cells.into_iter().collect()),
        })
    }
}

fn array<'py, T: Copy, const BYTES: usize>(
    py: Python<'py>,
    dtype: &str,
    values: &[T],
    bytes_of: impl Fn(T) -> [u8; BYTES],
) -> PyResult<Bound<'py, PyAny>> {
    let buffer = PyByteArray::new_with(py, values.len() * BYTES, |bytes| {
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(slot, &value)| *slot = bytes_of(value));
        Ok(())
    })?;
    py.import("numpy")?.call_method1("frombuffer", (buffer, dtype))
}

pub fn floats<'py>(py: Python<'py>, values: &[f64]) -> PyResult<Bound<'py, PyAny>> {
    array(py, "float64", values, f64::to_ne_bytes)
}

pub fn integers<'py>(py: Python<'py>, values: &[i64]) -> PyResult<Bound<'py, PyAny>> {
    array(py, "int64", values, i64::to_ne_bytes)
}

fn cells<'py>(py: Python<'py>, column: &Column) -> PyResult<Bound<'py, PyAny>> {
    match column {
        Column::Numbers(cells) => floats(py, cells),
        Column::Integers(cells) => integers(py, cells),
        Column::Flags(cells) => array(py, "bool", cells, |flag| [u8::from(flag)]),
        Column::Labels(cells) => {
            let levels: Vec<_> = cells.levels().iter().map(|level| PyString::new(py, level)).collect();
            Ok(PyList::new(py, cells.codes().iter().map(|&code| levels.get(code as usize)))?.into_any())
        }
    }
}

pub fn named<'py>(py: Python<'py>, table: &elsewise::Table) -> PyResult<Named<'py>> {
    let columns = table.names().iter().zip(table.columns());
    columns.map(|(name, column)| Ok((name.clone(), cells(py, column)?))).collect()
}

/// A table that has been read. It can be pickled, so that it reaches other processes.
#[pyclass(frozen, module = "elsewise._native")]
pub struct Table(pub elsewise::Table);

#[pymethods]
impl Table {
    #[new]
    fn new(py: Python<'_>, columns: Vec<(String, Cells)>) -> PyResult<Self> {
        let columns = columns.into_iter().map(|(name, cells)| Ok((name, cells.into_column(py)?)));
        elsewise::Table::new(columns.collect::<PyResult<Vec<_>>>()?).map(Self).map_err(raised)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Named<'py>,)> {
        Ok((named(py, &self.0)?,))
    }

    /// The name in a grouping such as `age:4`, and the number of ranges.
    fn grouping<'a>(&self, by: &'a str) -> (&'a str, Option<usize>) {
        Ranges::parse(by, |name| self.0.column(name).is_ok())
    }

    fn ranges<'py>(&self, py: Python<'py>, name: &str, count: usize) -> PyResult<Bound<'py, PyAny>> {
        cells(py, &self.0.ranges(name, count).map_err(raised)?)
    }

    fn column<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        cells(py, self.0.column(name).map_err(raised)?)
    }
}
