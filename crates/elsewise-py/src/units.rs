//! A posterior over units, and the questions that it answers.

use std::collections::HashMap;
use std::sync::LazyLock;

use elsewise::internal::{Command, Response, Subject, Supplied, TrainingRows, find_name};
use elsewise::{AverageEffect, Column, Coupling, Runtime};
use pyo3::prelude::*;

use crate::columns::{Cells, Named, Table, floats, integers, named};
use crate::json::{self, Document};
use crate::laws::Laws;
use crate::model::Model;
use crate::notes::{Told, told};
use crate::policy::SavedPolicy;
use crate::questions::{Asked, Questions};
use crate::request::{self, Responded, responded};
use crate::work::{raised, run};

/// Where units wait between questions. No work is ever sent to it, so a fork cannot hang on it.
static PARKED: LazyLock<elsewise::Result<Runtime>> = LazyLock::new(|| Runtime::new(Some(1)));

/// The columns of an answer, the position of each row's unit, and the notes.
type Answers<'py> = (Named<'py>, Bound<'py, PyAny>, Told);

type Treatments = Option<(usize, [usize; 2])>;

#[pyclass(frozen, module = "elsewise._native")]
pub struct Units {
    units: elsewise::Units,
    model: Py<Model>,
    table: Py<Table>,
    with_records: bool,
    coupling: String,
    threads: Option<usize>,
}

#[pymethods]
impl Units {
    #[new]
    fn new(
        py: Python<'_>,
        model: Py<Model>,
        table: Py<Table>,
        with_records: bool,
        coupling: String,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let declared: Coupling = json::read(&coupling)?;
        let believe = if with_records { elsewise::Model::abduct } else { elsewise::Model::predict };
        let parked = PARKED.clone().map_err(raised)?;
        let units = run(py, threads, |runtime| {
            Ok(believe(&model.get().0, &table.get().0, &declared, runtime)?.on(&parked))
        })?;
        Ok(Self { units, model, table, with_records, coupling, threads })
    }

    /// A pickle holds the records, and gives the same posterior by abducting them again.
    fn __getnewargs__(&self) -> (&Py<Model>, &Py<Table>, bool, &str, Option<usize>) {
        (&self.model, &self.table, self.with_records, &self.coupling, self.threads)
    }

    /// The table's own spelling of the model's id column, if it has that.
    fn id_column(&self) -> Option<&String> {
        let names = self.table.get().0.names();
        Some(&names[find_name(names, self.model.get().0.roles().id.as_ref()?).ok()?])
    }

    /// The row of the table that stands for each unit.
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        integers(py, &Vec::from_iter(self.units.table_rows().into_iter().map(|row| row as i64)))
    }

    fn remarks(&self) -> Told {
        told(self.units.remarks())
    }

    /// The warnings about the parts of the coupling that have no effect on what is asked, given as JSON.
    fn unused_settings(&self, purpose: &str) -> PyResult<Told> {
        let given = json::parse::<Coupling>(&self.coupling)?.given();
        Ok(told(&self.model.get().0.unused_settings(&given, json::parse(purpose)?, self.with_records)))
    }

    fn coupling(&self) -> PyResult<Document> {
        json::document(&self.units.coupling())
    }

    fn answer<'py>(&self, py: Python<'py>, asked: &Questions, levels: Vec<f64>) -> PyResult<Answers<'py>> {
        self.answers(py, asked, |units| units.answer(&asked.get(), &levels))
    }

    fn draws<'py>(
        &self,
        py: Python<'py>,
        asked: &Questions,
        count: usize,
        seed: u64,
    ) -> PyResult<Answers<'py>> {
        self.answers(py, asked, |units| units.draws(&asked.get(), count, seed))
    }

    fn effect<'py>(
        &self,
        py: Python<'py>,
        before: &Questions,
        after: &Questions,
        levels: Vec<f64>,
        minimize: bool,
    ) -> PyResult<Answers<'py>> {
        self.answers(py, after, |units| units.effect(&before.get(), &after.get(), &levels, minimize))
    }

    fn best<'py>(
        &self,
        py: Python<'py>,
        asked: &Questions,
        options: &str,
        levels: Vec<f64>,
    ) -> PyResult<Answers<'py>> {
        let goal = request::read(Command::Best, options)?.goal.goal().map_err(raised)?;
        self.answers(py, asked, |units| units.best(&asked.get(), &goal, &levels))
    }

    /// `supplied` are the means and the propensities that were learned from [`Self::training_rows`].
    fn average_effects(
        &self,
        py: Python<'_>,
        options: &str,
        grouping: (Option<Cells>, Option<String>),
        supplied: (Option<Vec<f64>>, Option<Vec<f64>>),
    ) -> PyResult<(Vec<Document>, Told)> {
        let request = request::read(Command::Effect, options)?;
        let (groups, grouped_by) = grouping;
        let (means, propensities) = supplied;
        let groups = groups.map(|cells| cells.into_column(py)).transpose()?;
        let averages = self.ask_once(py, |units| {
            let model = request.checked(Command::Effect, &self.model.get().0)?;
            let mut averages = request.average_effects(&model)?;
            let supplied = Supplied { means, propensities };
            averages.add(&units.under(&model), groups.as_ref(), grouped_by.as_deref(), &supplied)?;
            averages.finish()
        })?;
        let notes = told(&AverageEffect::notes_on_all(&averages));
        Ok((averages.iter().map(json::document).collect::<PyResult<_>>()?, notes))
    }

    /// The inputs, folds, weights, outcomes and actions, and the treatments.
    fn training_rows<'py>(
        &self,
        py: Python<'py>,
        options: &str,
    ) -> PyResult<([Bound<'py, PyAny>; 5], Treatments)> {
        let request = request::read(Command::Effect, options)?;
        let [from, to] = request.ends();
        let TrainingRows { inputs, folds, weights, outcomes, actions, treatments } =
            self.ask_once(py, |units| {
                let model = request.checked(Command::Effect, &self.model.get().0)?;
                units.under(&model).training_rows(&from, &to, request.estimation.averaging.among)
            })?;
        let arrays = [
            floats(py, &inputs)?,
            integers(py, &folds)?,
            floats(py, &weights)?,
            floats(py, &outcomes)?,
            floats(py, &actions)?,
        ];
        Ok((arrays, treatments))
    }

    fn respond<'py>(&self, py: Python<'py>, name: &str, options: &str) -> PyResult<Responded<'py>> {
        let command = request::command(name)?;
        let request = request::read(command, options)?;
        let table = &self.table.get().0;
        responded(
            py,
            self.ask_once(py, |units| {
                request.respond(command, Subject { units, table, queries: None, scores: None })
            })?,
        )
    }

    /// Also the policy itself, unless it is of `queries`.
    fn policy<'py>(
        &self,
        py: Python<'py>,
        options: &str,
        queries: Option<&Table>,
        scores: Option<&Table>,
    ) -> PyResult<(Responded<'py>, Option<SavedPolicy>)> {
        let request = request::read(Command::Policy, options)?;
        let table = &self.table.get().0;
        let queries = queries.map(|queries| queries.0.clone());
        let scores = scores.map(|scores| &scores.0);
        let policy =
            self.ask_once(py, |units| request.policy_for(Subject { units, table, queries, scores }))?;
        let saved = policy.saved().ok().map(SavedPolicy);
        Ok((responded(py, Response::of_a_policy(policy).map_err(raised)?)?, saved))
    }

    fn explain<'py>(&self, py: Python<'py>) -> PyResult<(Named<'py>, Bound<'py, PyAny>)> {
        let explanation = self.ask(py, elsewise::Units::explain)?;
        Ok((named(py, &explanation.units)?, floats(py, &explanation.spectrum)?))
    }

    fn laws(&self, py: Python<'_>, asked: &Questions) -> PyResult<Laws> {
        Ok(Laws::new(self.ask(py, |units| units.distributions(&asked.get()))?, self.threads))
    }

    /// The draws of each question, one question after another.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        asked: &Questions,
        count: usize,
        seed: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        floats(py, &self.ask(py, |units| Ok(units.sample(&asked.get(), count, seed)?.concat()))?)
    }
}

impl Units {
    pub fn ask<T: Send>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&elsewise::Units) -> elsewise::Result<T> + Send,
    ) -> PyResult<T> {
        self.ask_once(py, |units| question(&units))
    }

    /// The same, for a question that uses the units up.
    pub fn ask_once<T: Send>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(elsewise::Units) -> elsewise::Result<T> + Send,
    ) -> PyResult<T> {
        run(py, self.threads, |runtime| question(self.units.clone().on(runtime)))
    }

    fn answers<'py>(
        &self,
        py: Python<'py>,
        asked: &Questions,
        question: impl FnOnce(&elsewise::Units) -> elsewise::Result<elsewise::Table> + Send,
    ) -> PyResult<Answers<'py>> {
        let table = self.ask(py, question)?;
        Ok((named(py, &table)?, integers(py, &self.owners(&table, asked))?, told(table.notes())))
    }

    /// A grid gives every unit as many rows. A list names its units, and is refused if an id is not unique.
    fn owners(&self, answers: &elsewise::Table, asked: &Questions) -> Vec<i64> {
        let (rows, units) = (0..answers.rows(), self.units.table_rows());
        let ids = self.id_column().and_then(|name| self.table.get().0.column(name).ok());
        match (&answers.columns()[0], ids, &asked.0) {
            (Column::Integers(numbers), None, _) => numbers.iter().map(|number| number - 1).collect(),
            (owners, Some(ids), Asked::Listed(_)) => {
                let positions: HashMap<_, _> =
                    units.iter().map(|&unit| (ids.text(unit), unit as i64)).collect();
                rows.map(|row| positions[&owners.text(row)]).collect()
            }
            _ => rows.map(|row| units[row / (answers.rows() / units.len())] as i64).collect(),
        }
    }
}
