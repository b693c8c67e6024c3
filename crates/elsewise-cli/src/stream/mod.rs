//! Takes a table of units through a model one chunk at a time, so that memory does not grow with the rows.

mod queries;

use std::path::{Path, PathBuf};

use clap::Args;
use elsewise::{Column, Coupling, Error, Model, Questions, Remarks, Result, Table, Units};
use elsewise_io::{Selection, TableWriter};

use crate::console::Console;
use crate::files::{about, keep_inputs, read_model};
use crate::flags::{QuestionFlags, ReadFlags, Records};

/// A chunk holds about this many cells of input and answers together.
const CELLS_IN_A_CHUNK: usize = 1 << 20;

#[derive(Args)]
pub struct ModelAndTable {
    /// A model file written by `fit`
    #[arg(value_name = "MODEL", help_heading = None)]
    pub model: PathBuf,
    /// One row for each unit: CSV, TSV, xlsx or Parquet. `-` is standard input
    #[arg(value_name = "TABLE", help_heading = None)]
    pub table: PathBuf,
    /// Samples of a unit state that the model cannot integrate exactly [default: the model's]
    #[arg(long, value_name = "N", help_heading = "Running")]
    particles: Option<usize>,
}

impl ModelAndTable {
    pub fn model(&self) -> Result<Model> {
        let model = read_model(&self.model)?;
        self.particles.map_or(Ok(model.clone()), |particles| model.with_particles(particles))
    }

    pub fn paths(&self) -> [&PathBuf; 2] {
        [&self.model, &self.table]
    }
}

/// A checked table of units, and how the model is to read them.
pub struct UnitStream<'a> {
    pub model: &'a Model,
    pub coupling: Coupling,
    pub records: Records,
    pub selection: Selection,
    pub console: &'a Console,
}

/// The same grid for every unit, or a table with each unit's own questions.
pub enum Asking {
    Grid(Questions),
    Queries(Box<Selection>),
}

/// One chunk of the table, with its units and the questions about them.
pub struct Chunk<'a> {
    pub units: &'a Units,
    pub questions: &'a Questions,
}

impl UnitStream<'_> {
    pub fn asking(&self, flags: &QuestionFlags, reading: &ReadFlags) -> Result<Asking> {
        let Some(path) = &flags.queries else { return Questions::parse(&flags.set).map(Asking::Grid) };
        let queries = reading.queries(path, self.model, self.id().unwrap_or("row"))?;
        self.console.notes(queries.notes());
        Ok(Asking::Queries(Box::new(queries)))
    }

    /// The model's id column, if this table has it.
    fn id(&self) -> Option<&str> {
        self.model.roles().id.as_deref().filter(|id| elsewise::find_name(&self.selection.names(), id).is_ok())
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
        let cells_a_question = cells_a_question.saturating_add(model.action_columns().len());
        let cells_a_unit = questions_a_unit.saturating_mul(cells_a_question);
        let chunk_rows =
            (CELLS_IN_A_CHUNK / cells_a_unit.saturating_add(self.selection.names().len())).max(1);

        let (id, name) = (self.id().map(str::to_owned), self.selection.name().to_owned());
        let (bar, mut remarks) = (self.console.answering(rows), Remarks::default());
        let mut visit = |table: &Table, questions: &Questions| {
            let units = match self.records {
                Records::Used => model.abduct(table, &self.coupling, &runtime),
                Records::Unused => model.predict(table, &self.coupling, &runtime),
            };
            let units = units.map_err(about(&name))?;
            remarks.merge(units.remarks());
            take(Chunk { units: &units, questions })?;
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
        self.console.notes(remarks.lines().iter().map(|line| format!("{name}: {line}")));
        Ok(())
    }
}

/// Answers on their way out, with a count of those outside the support.
pub struct Answers {
    writer: TableWriter,
    rows: usize,
    unsupported: usize,
}

impl Answers {
    pub fn create<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Result<Self> {
        if inputs.clone().into_iter().filter(|input| *input == Path::new("-")).count() > 1 {
            return Err(Error::Input("only one input can come from standard input: name a file".into()));
        }
        keep_inputs(out, inputs)?;
        Ok(Self { writer: TableWriter::create(out)?, rows: 0, unsupported: 0 })
    }

    pub fn write(&mut self, answers: &Table) -> Result<()> {
        if let Ok(Column::Flags(in_support)) = answers.column("in_support") {
            self.unsupported += in_support.iter().filter(|&&supported| !supported).count();
        }
        self.rows += answers.rows();
        self.writer.write(answers)
    }

    pub fn finish(self, console: &Console) -> Result<()> {
        self.writer.finish()?;
        if self.unsupported > 0 {
            console.note(&format!(
                "warning: {} of {} answers are outside the support (in_support is false): training saw few or \
                 no such units under that action, so these are extrapolations",
                self.unsupported, self.rows
            ));
        }
        Ok(())
    }
}
