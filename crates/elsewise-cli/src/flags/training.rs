//! The table that a study or a fit learns from.

use std::path::{Path, PathBuf};

use clap::Args;
use elsewise::internal::names_in;
use elsewise::{Result, Roles, Table};
use elsewise_io::wanted;

use super::reading::ReadFlags;
use crate::console::Console;

#[derive(Args)]
pub struct TrainingTable {
    /// One row for each unit: CSV, TSV, xlsx, Parquet, Feather, or a partitioned folder. `-` is standard input
    #[arg(value_name = "TABLE", help_heading = None)]
    pub table: PathBuf,
    #[command(flatten)]
    roles: Roles,
    /// For an outcome of two words: the one that counts as 1
    #[arg(long, value_name = "LABEL")]
    positive: Option<String>,
    /// Columns to read as categories, whatever they look like
    #[arg(long, value_name = "COL,…")]
    text: Vec<String>,
    /// Columns to read as numbers, whatever they look like
    #[arg(long, value_name = "COL,…")]
    number: Vec<String>,
}

impl TrainingTable {
    /// Reads the columns that have a role, and the one that `by` groups the units by. Others are not even parsed.
    pub fn read(&self, by: Option<&str>, reading: &ReadFlags, console: &Console) -> Result<(Table, Roles)> {
        let mut file = console.reading(|| reading.open(&self.table, None))?;
        let find = |name: &str| file.find(name).map(str::to_owned);
        let listed = |lists| names_in(lists, |name| find(name).is_ok()).map(find).collect::<Result<Vec<_>>>();
        let mut roles = self.roles.spelled(find)?;
        let text = listed(&self.text)?;
        let number = listed(&self.number)?;

        let (mut columns, left_out) =
            wanted::training(file.names(), &file.indexes(), &mut roles, &text, &number);
        by.map(|by| wanted::add_grouping(&mut columns, file.names(), &mut roles, by)).transpose()?;
        if let Some(word) = &self.positive {
            file.count_as_one(&roles.outcome, word);
        }
        file.check_room(columns.len())?;
        let mut selection = console.reading(|| file.select(columns))?;
        console.notes(&selection.notes());
        console.notes(&left_out);
        Ok((console.reading(|| selection.read())?, roles))
    }

    /// What messages and reports call the table.
    pub fn name(&self) -> String {
        if self.table == Path::new("-") { "standard input".into() } else { self.table.display().to_string() }
    }
}
