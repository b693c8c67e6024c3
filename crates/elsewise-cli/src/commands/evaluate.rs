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
        let (model, coupling) = (self.inputs.model(&self.console)?, self.shares.coupling());
        let in_force = model.coupling(&coupling)?;
        let (name, table) = self.inputs.whole_table(&model, Records::Used, &self.reading, &self.console)?;
        let evaluation = model.evaluate(&table, &coupling, &self.console.runtime()?).map_err(about(name))?;
        self.console.notes(&evaluation.typed_notes);
        if evaluation.whatif.is_some() {
            self.console.tell("coupling", in_force);
        }
        document.write(&evaluation)
    }
}
