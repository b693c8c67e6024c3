//! Takes a table of units through a model one chunk at a time, so that memory does not grow with the rows.

mod answers;
mod findings;
mod ids;
mod inputs;
mod queries;

pub use answers::Answers;
use elsewise::internal::{Purpose, Request, find_name};
use elsewise::{Coupling, Model, Notes, Questions, Result, Setting, Table, Units};
use elsewise_io::Selection;
pub use findings::FindingFlags;
pub use inputs::{ModelAndTable, whole};

use crate::console::Console;
use crate::files::about;
use crate::flags::{QueriesFlag, ReadFlags, Records};

/// A chunk holds about this many cells of input and answers together.
const CELLS_IN_A_CHUNK: usize = 1 << 20;

/// A checked table of units, and how the model is to read them.
pub struct UnitStream<'a> {
    model: &'a Model,
    coupling: Coupling,
    has_records: bool,
    selection: Selection,
    console: &'a Console,
    /// Takes the table whole if an id repeats.
    pub keep_ids_together: bool,
}

/// The same grid for every unit, or a table with each unit's own questions.
pub enum Asking {
    Grid(Questions),
    Queries(Box<Selection>),
}

/// One chunk of the table, with its units and the questions about them.
pub struct Chunk<'a> {
    pub table: &'a Table,
    pub units: &'a Units,
    pub questions: &'a Questions,
}

/// How many rows make a chunk, if each has so many questions with answers of about so many cells.
pub fn chunk_rows(model: &Model, questions_a_unit: usize, cells_a_question: usize) -> usize {
    let roles = model.roles();
    let cells_a_question = cells_a_question.saturating_add(roles.actions.len() + roles.context.len());
    let evidence = roles.evidence.as_ref().map_or(0, Vec::len);
    (CELLS_IN_A_CHUNK / questions_a_unit.saturating_mul(cells_a_question).saturating_add(evidence).max(1))
        .max(1)
}

/// The first column of the outcome and the actions that a table lacks.
pub fn missing_from_a_record<'m>(model: &'m Model, names: &[String]) -> Option<&'m String> {
    let roles = model.roles();
    let mut record =
        [&roles.outcome].into_iter().chain(&roles.actions).chain(&roles.context).chain(&roles.observed);
    record.find(|name| find_name(names, name).is_err())
}

impl<'a> UnitStream<'a> {
    pub fn new(
        model: &'a Model,
        coupling: Coupling,
        records: Records,
        selection: Selection,
        console: &'a Console,
    ) -> Result<Self> {
        model.coupling(&coupling)?;
        console.notes(&selection.notes());
        let missing = missing_from_a_record(model, &selection.names());
        if let (Records::IfThere, Some(missing)) = (records, missing) {
            let alone =
                format!("there is no column '{missing}', so units are answered from their evidence alone");
            console.tell("note", format!("{}: {alone}", selection.name()));
        }
        let has_records = records != Records::Unused && missing.is_none();
        Ok(Self { model, coupling, has_records, selection, console, keep_ids_together: false })
    }

    pub fn has_records(&self) -> bool {
        self.has_records
    }

    /// Warns of the settings, the coupling's and `others`, that have no effect on what is asked.
    pub fn check_settings(&self, purpose: Purpose, others: impl IntoIterator<Item = Setting>) {
        let given: Vec<Setting> = self.coupling.given().into_iter().chain(others).collect();
        self.console.notes(&self.model.unused_settings(&given, purpose, self.has_records));
    }

    pub fn tell_coupling(&self) -> Result<()> {
        self.console.tell("coupling", self.model.coupling(&self.coupling)?);
        Ok(())
    }

    pub fn asking(&self, request: &Request, flags: &QueriesFlag, reading: &ReadFlags) -> Result<Asking> {
        let Some(path) = &flags.queries else { return Ok(Asking::Grid(request.questions())) };
        let queries = reading.queries(path, self.model, self.id().unwrap_or("row"))?;
        self.console.notes(&queries.notes());
        Ok(Asking::Queries(Box::new(queries)))
    }

    /// The model's id column, if this table has it.
    fn id(&self) -> Option<&str> {
        self.model.roles().id.as_deref().filter(|id| find_name(&self.selection.names(), id).is_ok())
    }

    /// Hands on every chunk in order, and then tells what needed special handling.
    /// `cells_a_question` is about the size of one question's answer.
    pub fn for_each(
        mut self,
        asking: Asking,
        cells_a_question: usize,
        mut take: impl FnMut(Chunk) -> Result<()>,
    ) -> Result<()> {
        let (model, runtime, rows) = (self.model, self.console.runtime()?, self.selection.rows());
        let questions_a_unit = match &asking {
            Asking::Grid(questions) => questions.per_unit(model)?,
            Asking::Queries(queries) => queries.rows().div_ceil(rows),
        };
        let (id, name) = (self.id().map(str::to_owned), self.selection.name().to_owned());
        let mut chunk_rows = chunk_rows(model, questions_a_unit, cells_a_question);
        let ids_matter =
            self.keep_ids_together || self.coupling.all_records || matches!(asking, Asking::Queries(_));
        if let Some(id) = id.as_deref().filter(|_| ids_matter && rows > chunk_rows)
            && ids::any_repeats(&mut self.selection, id, chunk_rows)?
        {
            chunk_rows = rows;
        }
        let (bar, mut remarks) = (self.console.answering(rows), Notes::default());
        let mut visit = |table: &Table, questions: &Questions| {
            let believe = if self.has_records { Model::abduct } else { Model::predict };
            let units = believe(model, table, &self.coupling, &runtime).map_err(about(&name))?;
            remarks.merge(units.remarks());
            take(Chunk { table, units: &units, questions })?;
            bar.set_position(table.row_number(table.rows() - 1) as u64);
            Ok(())
        };
        match asking {
            Asking::Grid(questions) => {
                self.selection.for_each_chunk(chunk_rows, |table| visit(&table, &questions))?;
            }
            Asking::Queries(mut queries) => {
                queries::for_each(&mut self.selection, id.as_deref(), chunk_rows, &mut queries, visit)?;
            }
        }
        bar.finish_and_clear();
        self.console.notes(&remarks.iter().map(|note| note.about(&name)).collect());
        Ok(())
    }
}
