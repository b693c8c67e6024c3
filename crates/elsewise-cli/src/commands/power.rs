//! `elsewise power`: how large an experiment must be.

use clap::Args;
use elsewise::{Planning, Result};

use crate::console::Console;
use crate::files::{about, print, rendered};
use crate::flags::{Options, ReadFlags, TrainingTable, WithoutNetworks, hiding};

/// The roles that no plan takes. The library refuses them.
const HIDDEN: &[&str] = &[
    "context",
    "strata",
    "within",
    "randomised",
    "propensity",
    "observed",
    "cause",
    "entry",
    "time",
    "instruments",
    "running",
    "cutoff",
];

#[derive(Args)]
#[command(mut_args(hiding(HIDDEN)))]
pub struct Power {
    /// Print JSON, not text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    past: TrainingTable,
    #[command(flatten)]
    planning: Planning,
    #[command(flatten)]
    settings: Options<WithoutNetworks>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Power {
    pub fn run(self) -> Result<()> {
        let Self { past, planning, settings, console, .. } = &self;
        let (table, roles) = past.read(&[], &self.reading, console)?;
        let plan = console.learning(|runtime| elsewise::power(&table, &roles, settings, planning, runtime));
        let plan = plan.map_err(about(past.name()))?;
        console.notes(&plan.notes());
        print(rendered(&plan, self.json)?)
    }
}
