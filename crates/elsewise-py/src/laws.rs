//! The whole law of many answers, read an array at a time.

use elsewise::Distribution;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::columns::floats;
use crate::work::run;

const VALUES_IN_A_JOB: usize = 256;

#[pyclass(frozen, module = "elsewise._native")]
pub struct Laws {
    laws: Vec<Option<Distribution>>,
    threads: Option<usize>,
}

impl Laws {
    pub fn new(laws: Vec<Option<Distribution>>, threads: Option<usize>) -> Self {
        Self { laws, threads }
    }
}

#[pymethods]
impl Laws {
    fn __len__(&self) -> usize {
        self.laws.len()
    }

    /// A function of each law at as many points, one law after another. NaN stands for no answer.
    fn at<'py>(&self, py: Python<'py>, function: &str, points: PyBuffer<f64>) -> PyResult<Bound<'py, PyAny>> {
        let function: fn(&Distribution, f64) -> f64 = match function {
            "quantile" => Distribution::quantile,
            "outer_quantile" => Distribution::outer_quantile,
            "cdf" => Distribution::cdf,
            "logpdf" => Distribution::log_density,
            "crps" => Distribution::crps,
            "mean" => |law, _| law.mean().unwrap_or(f64::NAN),
            other => return Err(PyValueError::new_err(format!("a law has no function '{other}'"))),
        };
        let points = points.to_vec(py)?;
        let points_a_law = points.len().div_ceil(self.laws.len().max(1));
        let value = |at: usize| match &self.laws[at / points_a_law] {
            Some(law) if !points[at].is_nan() => function(law, points[at]),
            _ => f64::NAN,
        };
        let starts: Vec<usize> = (0..points.len()).step_by(VALUES_IN_A_JOB).collect();
        let job =
            |&start: &usize| Ok((start..points.len()).take(VALUES_IN_A_JOB).map(value).collect::<Vec<_>>());
        floats(py, &run(py, self.threads, |runtime| runtime.map(&starts, job))?.concat())
    }
}
