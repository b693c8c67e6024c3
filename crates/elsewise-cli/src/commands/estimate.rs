//! `elsewise estimate`: from a table to its average effects, with no model file.

use clap::Args;
use elsewise::Result;

use crate::console::Console;
use crate::files::about;
use crate::flags::{Options, ReadFlags, TrainingTable, WithoutNetworks, of};
use crate::stream::FindingFlags;

#[derive(Args)]
#[command(mut_arg("actions", |action| action.required(true).help("What was set, and whose effect is wanted")))]
#[command(mut_arg("out", |out| out.help("Also write a row for each average: CSV, TSV or Parquet, by its ending")))]
pub struct Estimate {
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    request: Options<of::Estimate>,
    #[command(flatten)]
    output: FindingFlags,
    #[command(flatten)]
    settings: Options<WithoutNetworks>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Estimate {
    pub fn run(self) -> Result<()> {
        let Self { training, request, settings, console, .. } = &self;
        request.estimation.check()?;
        let output = self.output.start([&training.table])?;
        let (table, roles) = training.read(request.estimation.by.as_deref(), &self.reading, console)?;
        let response = console.learning(|runtime| request.estimate(&table, &roles, settings, runtime));
        output.write(&response.map_err(about(training.name()))?, console)
    }
}
