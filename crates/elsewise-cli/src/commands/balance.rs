//! `elsewise balance`: how alike the groups of an average effect are, before its weights and after.

use clap::Args;
use elsewise::{Coupling, Result};

use crate::console::Console;
use crate::files::about;
use crate::flags::{AmongFlag, EndFlags, HorizonFlag, ReadFlags};
use crate::stream::{FindingFlags, ModelAndTable};

#[derive(Args)]
pub struct Balance {
    #[command(flatten)]
    ends: EndFlags,
    #[command(flatten)]
    population: AmongFlag,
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

impl Balance {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let output = self.output.start(inputs.paths())?;
        let ((from, to), model) = (self.ends.questions()?, self.horizon.apply(inputs.model(console)?)?);
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let units =
            model.abduct(&table, &Coupling::default(), &console.estimating()?).map_err(about(name))?;
        let balance = units.balance(&from, &to, self.population.among)?;
        console.notes(units.remarks());
        console.notes(&balance.average.notes());
        output.write(&balance, &balance.units, console)
    }
}
