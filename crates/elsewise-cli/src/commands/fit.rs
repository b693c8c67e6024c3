//! `elsewise fit`.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Model, Result, Roles, Settings, Table};

use crate::console::Console;
use crate::files::{about, start_file};
use crate::flags::{ReadFlags, SettingFlags, TrainingTable};

#[derive(Args)]
pub struct Fit {
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    out: PathBuf,
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let file = start_file(&self.out, [&self.training.table])?;
        let (table, roles) = self.training.read(&self.reading, &self.console)?;
        let model =
            fit_aloud(&self.training.name(), &table, &roles, &self.settings.settings(), &self.console)?;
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
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    console: &Console,
) -> Result<Model> {
    let model = console.training(|runtime| elsewise::fit(table, roles, settings, runtime));
    let model = model.map_err(about(format!("cannot fit {name}")))?;
    console.notes(&model.training().typed_notes);
    Ok(model)
}
