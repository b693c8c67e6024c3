//! `elsewise explain`: what a model makes of each unit.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Coupling, Result};

use crate::console::Console;
use crate::files::about;
use crate::flags::{ReadFlags, Records};
use crate::stream::{Answers, ModelAndTable};

#[derive(Args)]
pub struct Explain {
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

impl Explain {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let (mut answers, model) = (Answers::create(&self.out, inputs.paths())?, inputs.model(console)?);
        let (name, table) = inputs.whole_table(&model, Records::Unused, &self.reading, console)?;
        let units =
            model.predict(&table, &Coupling::default(), &console.estimating()?).map_err(about(&name))?;
        let explanation = units.explain().map_err(about(&name))?;
        answers.write(&explanation.units)?;
        answers.finish(console)?;
        console.notes(units.remarks());
        if !explanation.spectrum.is_empty() {
            console.tell(
                "spread of the slopes, by principal direction",
                format!("{:.3?}", explanation.spectrum),
            );
        }
        Ok(())
    }
}
