//! The flags that ask questions, and those that shape and place the answers.

use std::path::PathBuf;

use clap::Args;
use elsewise::Setting;
use elsewise::internal::Request;

use super::Records;

#[derive(Args)]
#[command(next_help_heading = Request::QUESTIONS)]
pub struct QueriesFlag {
    /// A table with a question in each row: the id column and action columns
    #[arg(long, value_name = "TABLE", conflicts_with = "set")]
    pub queries: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct AnswerFlags {
    /// CSV, TSV or Parquet, by its ending [default: CSV to standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub out: PathBuf,
    /// The levels of the quantile columns [default: 0.05,0.95]
    #[arg(long, value_name = "P,P,…", value_delimiter = ',')]
    quantiles: Option<Vec<f64>>,
    /// Fixes the random draws [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl AnswerFlags {
    pub fn quantiles(&self) -> &[f64] {
        self.quantiles.as_deref().unwrap_or(&[0.05, 0.95])
    }

    /// The settings that the user gave.
    pub fn given(&self) -> impl Iterator<Item = Setting> {
        self.quantiles.iter().map(|_| Setting::Quantiles).chain(self.seed.map(|_| Setting::Seed))
    }

    /// About how much memory one answer takes on its way out, in numbers.
    pub fn cells(quantiles: &[f64]) -> usize {
        16 + quantiles.len()
    }
}

#[derive(Args)]
pub struct RecordsFlag {
    /// Do not use each unit's own action and outcome, even if the table has them
    #[arg(long)]
    evidence_only: bool,
}

impl RecordsFlag {
    pub fn wanted(&self) -> Records {
        if self.evidence_only { Records::Unused } else { Records::IfThere }
    }
}
