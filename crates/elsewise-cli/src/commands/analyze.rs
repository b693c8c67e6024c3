//! `elsewise analyze`: from a table to a folder with the model and every row's answers.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use elsewise::{Error, Questions, Result};

use super::fit::fit_aloud;
use crate::console::Console;
use crate::files::{print, start_file};
use crate::flags::{CouplingFlags, ReadFlags, SettingFlags, TrainingTable};
use crate::stream::Answers;

#[derive(Args)]
pub struct Analyze {
    /// The folder to write into
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Values of an action: price=5,10 or price=0:20:5 or price=+10%,own. Repeat it for a grid
    #[arg(long, value_name = "COL=V,V,…")]
    set: Vec<String>,
    /// The levels of the quantile columns
    #[arg(long, value_name = "P,P,…", value_delimiter = ',', default_value = "0.05,0.95")]
    quantiles: Vec<f64>,
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    coupling: CouplingFlags,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Analyze {
    pub fn run(self) -> Result<()> {
        let Self { out, training, console, .. } = &self;
        let questions = Questions::parse(&self.set)?;
        let (table, roles) = training.read(&self.reading, console)?;
        fs::create_dir_all(out)
            .map_err(|cause| Error::Input(format!("cannot make the folder {}: {cause}", out.display())))?;
        let model_file = start_file(&out.join("model"), [&training.table])?;
        let mut answers = Answers::create(&out.join("answers.csv"), [&training.table])?;

        let model = fit_aloud(&training.name(), &table, &roles, &self.settings.settings(), console)?;
        let (coupling, runtime) = (self.coupling.coupling(), console.runtime()?);
        let units = model.abduct(&table, &coupling, &runtime)?;
        console.tell("coupling", units.coupling());
        answers.write(&units.answer(&questions, &self.quantiles)?)?;
        let evaluation = model.evaluate(&table, &coupling, &runtime)?;

        model_file.commit_with(&model.to_bytes()?)?;
        answers.finish(console)?;
        print(format_args!("{}\n\n{evaluation}", model.summary()))
    }
}
