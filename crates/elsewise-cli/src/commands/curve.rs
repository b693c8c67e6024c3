//! `elsewise curve`: the average dose-response curve.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::findings::default_questions;
use elsewise::{Averaging, Coupling, Questions, Result};

use super::assumption;
use crate::console::Console;
use crate::files::about;
use crate::flags::{AmongFlag, ReadFlags};
use crate::stream::{Answers, ModelAndTable};

#[derive(Args)]
pub struct Curve {
    /// Values of an action: price=5,10 or price=0:20:5 or price=+10%,own. Repeat it for a grid [default: every
    /// treatment, or a grid of doses]
    #[arg(long, value_name = "COL=V,V,…")]
    set: Vec<String>,
    #[command(flatten)]
    population: AmongFlag,
    /// Also give the percent change of the outcome for 1% of the action
    #[arg(long)]
    elasticity: bool,
    /// CSV, TSV or Parquet, by its ending [default: CSV to standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    out: PathBuf,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Curve {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let mut answers = Answers::create(&self.out, inputs.paths())?;
        let (model, asked) = (inputs.model(console)?, Questions::parse(&self.set)?);
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let questions = if self.set.is_empty() { default_questions(&model, &table)? } else { asked };
        let units = model.abduct(&table, &Coupling::default(), &console.runtime()?).map_err(about(name))?;
        let mut averaging = Averaging::default();
        (averaging.among, averaging.elasticity) = (self.population.among, self.elasticity);
        let curve = units.dose_response_with(&questions, &averaging)?;
        answers.write(&curve)?;
        answers.finish(console)?;
        console.notes(units.remarks());
        console.tell("assumed", assumption(&model));
        Ok(())
    }
}
