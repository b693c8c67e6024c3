//! `elsewise fit`.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Estimation, Model, Result, Runtime, Settings, StudyModel};

use crate::console::Console;
use crate::files::{about, start_file};
use crate::flags::{OF_AN_ESTIMATE, ReadFlags, TrainingTable, hiding};

#[derive(Args)]
#[command(mut_args(hiding(OF_AN_ESTIMATE)))]
pub struct Fit {
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    out: PathBuf,
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let file = start_file(&self.out, [&self.training.table])?;
        let (table, roles) = self.training.read(&[], &self.reading, &self.console)?;
        if roles.is_quasi_experiment() {
            let fit = |runtime: &Runtime| {
                StudyModel::fit(&table, &roles, &self.settings, &Estimation::default(), runtime)
            };
            let (model, study) =
                self.console.learning(fit).map_err(about(format!("cannot fit {}", self.training.name())))?;
            self.console.notes(&study.notes());
            file.commit_with(&model.with_blank_words(&self.reading.blank).to_bytes()?)?;
            self.console.tell("wrote", self.out.display());
            return Ok(());
        }
        let fit = |runtime: &Runtime| elsewise::fit(&table, &roles, &self.settings, runtime);
        let model = fit_aloud(&self.training.name(), &self.console, fit)?;
        drop(table);
        file.commit_with(&model.with_blank_words(&self.reading.blank).to_bytes()?)?;
        self.console.tell("coupling", model.summary().coupling);
        self.console.tell("wrote", self.out.display());
        Ok(())
    }
}

/// Fits under a progress bar, and tells what was guessed, left out or suspected.
pub fn fit_aloud(
    name: &str,
    console: &Console,
    fit: impl FnOnce(&Runtime) -> Result<Model>,
) -> Result<Model> {
    let model = console.training(fit);
    let model = model.map_err(about(format!("cannot fit {name}")))?;
    console.notes(&model.training().typed_notes);
    Ok(model)
}
