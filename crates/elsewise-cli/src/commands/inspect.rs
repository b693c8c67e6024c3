//! `elsewise inspect`.

use std::path::PathBuf;

use clap::Args;
use elsewise::Result;

use crate::console::Console;
use crate::files::{Document, read_model};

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
        let model = read_model(&self.model)?;
        self.console.notes(&model.training().typed_notes);
        document.write(&model.summary())
    }
}
