//! `elsewise evaluate`.

use clap::Args;
use elsewise::Result;

use crate::console::Console;
use crate::files::{Document, about};
use crate::flags::{Options, ReadFlags, Records, of};
use crate::stream::{ModelAndTable, whole};

#[derive(Args)]
#[command(mut_arg("by", |by| by.help("Also score within each value of a column, such as the action, or within N ranges of it")))]
pub struct Evaluate {
    #[command(flatten)]
    request: Options<of::Evaluate>,
    #[command(flatten)]
    document: Document,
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
        let model = self.inputs.model_for(&self.request, &self.console)?;
        let coupling = self.request.coupling;
        let in_force = model.coupling(&coupling)?;
        let (selection, grouping) = self.console.reading(|| {
            self.reading.population(
                &self.inputs.table,
                &model,
                Records::Used,
                self.request.estimation.grouping(),
            )
        })?;
        let (name, table) = whole(selection, &self.console)?;
        let groups = grouping.as_ref().map(|grouping| grouping.groups(&table)).transpose()?;
        let evaluation = model
            .evaluate_by(&table, groups.as_deref(), &coupling, &self.console.estimating()?)
            .map_err(about(name))?;
        self.console.notes(&evaluation.typed_notes);
        if evaluation.whatif.is_some() {
            self.console.tell("coupling", in_force);
        }
        document.write(&evaluation)
    }
}
