//! `elsewise assign`: a saved policy, applied to new units.

use std::path::PathBuf;

use clap::Args;
use elsewise::Result;
use elsewise::internal::Response;
use elsewise_io::Kind;

use crate::console::Console;
use crate::files::{about, read_policy};
use crate::flags::{ReadFlags, Records};
use crate::stream::{FindingFlags, whole};

#[derive(Args)]
#[command(mut_arg("out", |out| out.default_value("-").default_value_if("json", "true", None).help("Where each unit's action goes: CSV, TSV or Parquet, by its ending")))]
pub struct Assign {
    /// A file written by `policy --save`
    #[arg(value_name = "POLICY")]
    policy: PathBuf,
    /// One row for each unit, with its evidence. `-` is standard input
    #[arg(value_name = "TABLE")]
    table: PathBuf,
    #[command(flatten)]
    output: FindingFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Assign {
    pub fn run(self) -> Result<()> {
        let Self { console, reading, .. } = &self;
        let output = self.output.start([&self.policy, &self.table])?;
        let policy = read_policy(&self.policy)?;
        let more = Vec::from_iter(policy.columns().into_iter().map(|name| (name, Kind::Number)));
        let selection =
            console.reading(|| reading.with_design(&self.table, policy.model(), Records::Unused, &more))?;
        let (name, table) = whole(selection, console)?;
        let assignment = policy.assign(&table, &console.estimating()?).map_err(about(name))?;
        output.write(&Response::of_an_assignment(assignment)?, console)
    }
}
