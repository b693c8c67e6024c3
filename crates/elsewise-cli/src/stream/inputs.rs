//! The two arguments of every command that applies a model to a table.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::Purpose;
use elsewise::{Model, Result, Setting, Table};
use elsewise_io::Selection;

use crate::console::Console;
use crate::files::read_model;
use crate::flags::{Asks, Options, ReadFlags, Records};

#[derive(Args)]
pub struct ModelAndTable {
    /// A model file written by `fit`
    #[arg(value_name = "MODEL", help_heading = None)]
    pub model: PathBuf,
    /// One row for each unit: CSV, TSV, xlsx, Parquet, Feather, or a partitioned folder. `-` is standard input
    #[arg(value_name = "TABLE", help_heading = None)]
    pub table: PathBuf,
    /// Samples of a unit state that the model cannot integrate exactly [default: the model's]
    #[arg(long, value_name = "N", help_heading = "Running")]
    particles: Option<usize>,
}

/// What messages call a table, and all its rows.
pub fn whole(mut selection: Selection, console: &Console) -> Result<(String, Table)> {
    console.notes(&selection.notes());
    Ok((selection.name().to_owned(), console.reading(|| selection.read())?))
}

impl ModelAndTable {
    pub fn model(&self, console: &Console) -> Result<Model> {
        let model = read_model(&self.model)?;
        let given = self.particles.map(|_| Setting::Particles);
        console.notes(&model.unused_settings(given.as_slice(), Purpose::Answers, true));
        self.particles.map_or(Ok(model.clone()), |particles| model.with_particles(particles))
    }

    /// The model as it is to answer a request. A wrong one is refused before the table is read.
    pub fn model_for<C: Asks>(&self, request: &Options<C>, console: &Console) -> Result<Model> {
        request.checked(C::COMMAND, &self.model(console)?)
    }

    /// For work that needs all rows at once: what messages call the table, and the table.
    pub fn whole_table(
        &self,
        model: &Model,
        records: Records,
        reading: &ReadFlags,
        console: &Console,
    ) -> Result<(String, Table)> {
        whole(console.reading(|| reading.units(&self.table, model, records))?, console)
    }

    /// The same for an average, which reads the records and the design.
    pub fn population(
        &self,
        model: &Model,
        reading: &ReadFlags,
        console: &Console,
    ) -> Result<(String, Table)> {
        whole(console.reading(|| reading.with_design(&self.table, model, Records::Used, None))?, console)
    }

    pub fn paths(&self) -> [&PathBuf; 2] {
        [&self.model, &self.table]
    }
}
