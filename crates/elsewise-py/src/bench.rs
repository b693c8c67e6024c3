//! A run of the benchmark.

use std::path::PathBuf;

use elsewise::Error;
use elsewise_bench::{Cell, Family, Plan, Shard, Submission};
use pyo3::prelude::*;

use crate::columns::{Named, named};
use crate::json::{self, Document, Report};
use crate::work::{raised, run};

#[pyclass(frozen, module = "elsewise._native")]
pub struct Run(elsewise_bench::Run);

#[pymethods]
impl Run {
    #[new]
    fn new(folder: PathBuf) -> PyResult<Self> {
        elsewise_bench::Run::open(folder).map(Self).map_err(raised)
    }

    #[staticmethod]
    fn develop(py: Python<'_>, folder: PathBuf, plan: &str) -> PyResult<()> {
        let plan: Plan = json::read(plan)?;
        run(py, Some(1), |_| elsewise_bench::Run::develop(folder, &plan).map(drop))
    }

    fn freeze(&self, py: Python<'_>, folder: PathBuf, control_worlds: usize) -> PyResult<()> {
        run(py, Some(1), |_| self.0.freeze(folder, control_worlds).map(drop))
    }

    fn seal(&self, commit: &str) -> PyResult<()> {
        self.0.seal(commit).map_err(raised)
    }

    fn protocol(&self) -> PyResult<String> {
        json::write(self.0.protocol())
    }

    /// The protocol's cells, in groups that can share a fit.
    fn groups(&self) -> PyResult<Vec<Vec<String>>> {
        let cells = self.0.protocol().cells();
        // With as many shards as cells, each of the first shards is one group.
        let shards = (1..=cells.len()).map(|index| format!("{index}/{}", cells.len()).parse());
        let shards: Vec<Shard> = shards.collect::<Result<_, _>>().map_err(raised)?;
        let groups = shards.into_iter().map(|shard| spelled(&shard.select(cells.clone())));
        Ok(groups.take_while(|group| !group.is_empty()).collect())
    }

    fn run_cell(&self, py: Python<'_>, cell: &str) -> PyResult<bool> {
        run(py, None, |runtime| self.0.run_cell(&cell.parse()?, runtime))
    }

    fn score_cell(&self, py: Python<'_>, cell: &str) -> PyResult<bool> {
        run(py, Some(1), |_| self.0.score_cell(&cell.parse()?))
    }

    fn rerun_cell(&self, py: Python<'_>, cell: &str) -> PyResult<(bool, f64)> {
        let found = run(py, None, |runtime| self.0.rerun_cell(&cell.parse()?, runtime))?;
        Ok((found.same_bytes, found.largest_change))
    }

    fn locked_cells(&self) -> PyResult<Vec<String>> {
        Ok(spelled(&self.0.locked_cells().map_err(raised)?))
    }

    /// The training, validation and test records, the queries, and the terms as JSON.
    fn public<'py>(
        &self,
        py: Python<'py>,
        world: usize,
        control: &str,
    ) -> PyResult<(Vec<Named<'py>>, String)> {
        let public = run(py, Some(1), |_| self.0.public_tables(world, control.parse()?))?;
        let tables = [&public.train, &public.validation, &public.test, &public.queries];
        Ok((
            tables.iter().map(|table| named(py, table)).collect::<PyResult<_>>()?,
            json::write(&public.terms)?,
        ))
    }

    fn check_open(&self, cell: &str) -> PyResult<()> {
        cell.parse().and_then(|cell| self.0.require_open(&cell)).map_err(raised)
    }

    fn submit(&self, py: Python<'_>, cell: &str, informed: &[u8], blind: Option<&[u8]>) -> PyResult<()> {
        run(py, Some(1), |_| self.0.submit(&cell.parse()?, Submission { informed, blind, model: None }))
    }

    fn report(&self, py: Python<'_>) -> PyResult<Report> {
        let report = run(py, Some(1), |_| self.0.report())?;
        json::report(&report, elsewise_bench::bench_html(&report))
    }
}

fn spelled(cells: &[Cell]) -> Vec<String> {
    cells.iter().map(Cell::to_string).collect()
}

/// A plan of the given size, as JSON.
#[pyfunction]
pub fn plan(size: &str) -> PyResult<String> {
    json::write(&sized(size)?)
}

fn sized(size: &str) -> PyResult<Plan> {
    match size {
        "full" => Ok(Plan::full()),
        "small" => Ok(Plan::small()),
        "tiny" => Ok(Plan::tiny()),
        _ => Err(raised(Error::Input(format!("there is no size '{size}': choose from full, small, tiny")))),
    }
}

#[pyfunction]
pub fn preflight(py: Python<'_>, seed: u64, size: &str, family: Option<&str>) -> PyResult<Document> {
    let unknown = |cause| raised(Error::Input(format!("there is no such family: {cause}")));
    let family: Option<Family> = serde_json::from_value(family.into()).map_err(unknown)?;
    let size = sized(size)?.size;
    let gates = || {
        family.map_or_else(|| elsewise_bench::preflight(seed, &size), |family| family.preflight(seed, &size))
    };
    json::document(&run(py, Some(1), |_| Ok(gates()))?)
}
