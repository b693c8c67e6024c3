//! `elsewise bench study`: its arguments, and running its cells.

use std::path::PathBuf;

use clap::Args;
use elsewise::{Result, Runtime};

use super::arguments::Work;
use crate::run::{Shard, to_json};
use crate::study::{Cell, Plan, Study};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Size {
    /// 16,000 training units and 24 action columns: the study proper
    Full,
    /// 2,000 training units and 12 action columns, to try things out
    Small,
    /// 200 training units and hardly any training, for tests
    Tiny,
}

#[derive(Debug, Args)]
#[command(after_help = "Example:\n  elsewise bench study out/study --size small")]
pub struct Arguments {
    /// The folder of the study; cells that are done there are kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The sizes and the budget
    #[arg(long, default_value = "full")]
    size: Size,
    /// Study all nine models under four noises, in worlds with light, heavy and Cauchy tails
    #[arg(long)]
    all_models: bool,
    /// Study the abduction law, the query, predictors as their own evidence, and worlds that are not bilinear
    #[arg(long, conflicts_with = "all_models")]
    axes: bool,
    /// Pair the models over the seeds 1 to N
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1000))]
    seeds: u64,
    /// Do only part I of N, counted from 1, as in a Slurm array, and show no findings
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Do no cell, and show the findings of those that are done
    #[arg(long, conflicts_with = "shard")]
    report_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    work: Work,
}

impl Arguments {
    pub(super) fn run(&self) -> Result<String> {
        let study = if self.report_only { Study::open(&self.folder)? } else { self.run_cells()? };
        if self.shard.is_some() {
            return Ok(String::new());
        }
        let findings = study.findings(self.seeds)?;
        if self.json { to_json(&findings) } else { Ok(findings.to_string()) }
    }

    fn run_cells(&self) -> Result<Study> {
        let mut plan = match self.size {
            Size::Full => Plan::full(),
            Size::Small => Plan::small(),
            Size::Tiny => Plan::tiny(),
        };
        plan.all_models = self.all_models;
        let study = Study::start(&self.folder, if self.axes { plan.of_axes() } else { plan })?;
        let mut groups: Vec<Vec<Cell>> = study.cells(self.seeds).into_iter().map(|cell| vec![cell]).collect();
        if let Some(shard) = self.shard {
            groups = shard.deal(groups).collect();
        }
        self.work.each_in_groups(&groups, |(), cell| study.run_cell(cell, &Runtime::new(Some(1))?))?;
        Ok(study)
    }
}
