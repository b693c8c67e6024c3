//! `elsewise bench ceiling`: its arguments, and running its cells.

use std::path::PathBuf;

use clap::Args;
use elsewise::Result;

use super::arguments::{Scale, Work};
use crate::ceiling::{Ceiling, Plan};
use crate::run::to_json;

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  elsewise bench ceiling out/ceiling --size tiny")]
pub struct Arguments {
    /// The folder of the search; cells that are done there are kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How many units and worlds to use: full, small or tiny
    #[arg(long, default_value = "full", hide_possible_values = true)]
    size: Scale,
    /// Do no cell, and show the findings of those that are done
    #[arg(long)]
    report_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    work: Work,
}

impl Arguments {
    pub(super) fn run(&self) -> Result<String> {
        let ceiling = if self.report_only { Ceiling::open(&self.folder)? } else { self.run_cells()? };
        let findings = ceiling.findings()?;
        if self.json { to_json(&findings) } else { Ok(findings.to_string()) }
    }

    fn run_cells(&self) -> Result<Ceiling> {
        let ceiling = Ceiling::start(&self.folder, Plan::within(&self.size.plan()))?;
        let groups = Vec::from_iter(ceiling.cells().into_iter().map(|cell| vec![cell]));
        self.work.each_in_groups(&groups, |(), cell| ceiling.run_cell(cell))?;
        Ok(ceiling)
    }
}
