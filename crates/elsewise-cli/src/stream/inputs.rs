//! The two arguments of every command that applies a model to a table.

use std::cell::OnceCell;
use std::path::PathBuf;

use clap::Args;
use elsewise::internal::{Purpose, Response};
use elsewise::{Error, Model, Result, Setting, StudyModel, Table};
use elsewise_io::Selection;

use crate::console::Console;
use crate::files::{Stored, about, read_model};
use crate::flags::{Asks, Options, ReadFlags, Records};

#[derive(Args)]
pub struct ModelAndTable {
    /// A model file written by `fit`
    #[arg(value_name = "MODEL", help_heading = None)]
    pub model: PathBuf,
    /// One row for each unit: CSV, TSV, xlsx, Parquet, Feather, Stata, SPSS, SAS, or a partitioned folder. `-` is standard input
    #[arg(value_name = "TABLE", help_heading = None)]
    pub table: PathBuf,
    /// Samples of a unit state that the model cannot integrate exactly [default: the model's]
    #[arg(long, value_name = "N", help_heading = "Running")]
    particles: Option<usize>,
    /// The file may be a pipe, which can be read only once.
    #[arg(skip)]
    stored: OnceCell<Result<Stored>>,
}

/// What messages call a table, and all its rows.
pub fn whole(mut selection: Selection, console: &Console) -> Result<(String, Table)> {
    console.notes(&selection.notes());
    Ok((selection.name().to_owned(), console.reading(|| selection.read())?))
}

impl ModelAndTable {
    fn stored(&self) -> Result<&Stored> {
        self.stored.get_or_init(|| read_model(&self.model)).as_ref().map_err(Error::clone)
    }

    /// The model, if it is that of a panel, an instrument or a cutoff.
    pub fn study(&self) -> Result<Option<&StudyModel>> {
        Ok(if let Stored::Study(model) = self.stored()? { Some(model) } else { None })
    }

    /// The answer of such a model. `levels` are those of its rows' quantiles.
    pub fn ask_a_study<C: Asks>(
        &self,
        model: &StudyModel,
        request: &Options<C>,
        levels: Option<&[f64]>,
        reading: &ReadFlags,
        console: &Console,
    ) -> Result<Response> {
        request.check_for_a_study(C::COMMAND)?;
        let by = &request.estimation.by;
        let (name, table) = whole(console.reading(|| reading.study(&self.table, model, by))?, console)?;
        let response = console
            .learning(|runtime| request.respond_from_a_study(C::COMMAND, model, &table, levels, runtime));
        response.map_err(about(name))
    }

    pub fn model(&self, console: &Console) -> Result<Model> {
        let Stored::Units(model) = self.stored()? else {
            return Err(about(self.model.display())(StudyModel::refusal()));
        };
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
        whole(console.reading(|| reading.with_design(&self.table, model, Records::Used, &[]))?, console)
    }

    pub fn paths(&self) -> [&PathBuf; 2] {
        [&self.model, &self.table]
    }
}
