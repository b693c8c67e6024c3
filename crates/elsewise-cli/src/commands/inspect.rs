//! `elsewise inspect`.

use std::path::PathBuf;

use clap::Args;
use elsewise::Result;

use crate::console::Console;
use crate::files::{Document, Stored, read_model};

#[derive(Args)]
pub struct Inspect {
    /// A model file written by `fit`
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    #[command(flatten)]
    document: Document,
    #[command(flatten)]
    console: Console,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let document = self.document.start([&self.model])?;
        match read_model(&self.model)? {
            Stored::Study(model) => document.write(&model),
            Stored::Units(model) => {
                self.console.notes(&model.training().typed_notes);
                document.write(&model.summary())
            }
        }
    }
}
