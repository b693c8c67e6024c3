//! `elsewise heterogeneity`: whether an effect differs between units, and how.

use clap::Args;
use elsewise::{Coupling, Result};

use super::assumption;
use crate::console::Console;
use crate::files::about;
use crate::flags::{EndFlags, HorizonFlag, ReadFlags};
use crate::stream::{FindingFlags, ModelAndTable};

#[derive(Args)]
pub struct Heterogeneity {
    #[command(flatten)]
    ends: EndFlags,
    #[command(flatten)]
    horizon: HorizonFlag,
    #[command(flatten)]
    output: FindingFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Heterogeneity {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let output = self.output.start(inputs.paths())?;
        let ((from, to), model) = (self.ends.questions()?, self.horizon.apply(inputs.model(console)?)?);
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let units =
            model.abduct(&table, &Coupling::default(), &console.estimating()?).map_err(about(name))?;
        let found = units.heterogeneity(&from, &to)?;
        console.notes(units.remarks());
        console.notes(&found.notes());
        console.tell("assumed", assumption(&model));
        output.write(&found, &found.units, console)
    }
}
