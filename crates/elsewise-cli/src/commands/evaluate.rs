//! `elsewise evaluate`.

use clap::Args;
use elsewise::Result;

use crate::console::Console;
use crate::files::{Document, about};
use crate::flags::{ReadFlags, Records, ShareFlags};
use crate::stream::ModelAndTable;

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    document: Document,
    #[command(flatten)]
    shares: ShareFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let document = self.document.start(self.inputs.paths())?;
        let (model, coupling) = (self.inputs.model()?, self.shares.coupling());
        let in_force = model.coupling(&coupling)?;
        let mut selection = self.reading.units(&self.inputs.table, &model, Records::Used, None)?;
        self.console.notes(selection.notes());
        let evaluation = model.evaluate(&selection.read()?, &coupling, &self.console.runtime()?);
        let evaluation = evaluation.map_err(about(selection.name()))?;
        self.console.notes(&evaluation.notes);
        if evaluation.whatif.is_some() {
            self.console.tell("coupling", in_force);
        }
        document.write(&evaluation)
    }
}
