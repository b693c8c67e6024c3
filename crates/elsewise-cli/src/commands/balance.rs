//! `elsewise balance`: how alike the groups of an average effect are, before its weights and after.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Coupling, Error, Result};

use crate::console::Console;
use crate::files::{about, print, rendered};
use crate::flags::{AmongFlag, EndFlags, ReadFlags};
use crate::stream::{Answers, ModelAndTable};

#[derive(Args)]
pub struct Balance {
    #[command(flatten)]
    ends: EndFlags,
    #[command(flatten)]
    population: AmongFlag,
    /// Print JSON, not text
    #[arg(long)]
    json: bool,
    /// Also write each row's propensity, weight and score: CSV, TSV or Parquet, by its ending
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Balance {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let rows_are_printed = self.out.as_ref().is_some_and(|out| out.as_os_str() == "-");
        if rows_are_printed && self.json {
            return Err(Error::Input(
                "the rows and the JSON cannot both go to standard output: name a file".into(),
            ));
        }
        let answers = self.out.as_ref().map(|out| Answers::create(out, inputs.paths())).transpose()?;
        let ((from, to), model) = (self.ends.questions()?, inputs.model(console)?);
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let units = model.abduct(&table, &Coupling::default(), &console.runtime()?).map_err(about(name))?;
        let balance = units.balance(&from, &to, self.population.among)?;
        if let Some(mut answers) = answers {
            answers.write(&balance.units)?;
            answers.finish(console)?;
        }
        console.notes(units.remarks());
        console.notes(&balance.average.notes());
        if rows_are_printed { Ok(()) } else { print(rendered(&balance, self.json)?) }
    }
}
