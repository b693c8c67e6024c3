//! `elsewise sensitivity`: how strong a hidden confounder would have to be.

use clap::Args;
use elsewise::internal::find_name;
use elsewise::{Confounding, Result};

use crate::console::Console;
use crate::files::{Document, about};
use crate::flags::{AmongFlag, EndFlags, HorizonFlag, ReadFlags, names_in};
use crate::stream::ModelAndTable;

#[derive(Args)]
pub struct Sensitivity {
    #[command(flatten)]
    ends: EndFlags,
    #[command(flatten)]
    population: AmongFlag,
    #[command(flatten)]
    horizon: HorizonFlag,
    /// Evidence to compare a confounder with. Each column costs a fit, and several one more for all together
    #[arg(long, value_name = "COL,…")]
    benchmark: Vec<String>,
    /// The share that the confounder explains of what the evidence leaves, of the outcome and of the action
    #[arg(long, value_name = "R", default_value_t = Confounding::default().strength)]
    strength: f64,
    #[command(flatten)]
    document: Document,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Sensitivity {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let document = self.document.start(inputs.paths())?;
        let ((from, to), model) = (self.ends.questions()?, self.horizon.apply(inputs.model(console)?)?);
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let (mut confounding, evidence) =
            (Confounding::default(), model.roles().evidence.as_deref().unwrap_or_default());
        (confounding.among, confounding.strength) = (self.population.among, self.strength);
        confounding.benchmarks =
            names_in(&self.benchmark, |name| find_name(evidence, name).is_ok()).map(str::to_owned).collect();
        let found = console
            .training(|runtime| model.sensitivity(&table, &from, &to, &confounding, runtime))
            .map_err(about(name))?;
        console.notes(&found.average.notes());
        document.write(&found)
    }
}
