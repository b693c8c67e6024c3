//! The table that a study or a fit learns from.

use std::path::{Path, PathBuf};

use clap::{Arg, Args};
use elsewise::internal::names_in;
use elsewise::{Result, Roles, Table};
use elsewise_io::{Selection, TableFile, wanted};

use super::reading::ReadFlags;
use crate::console::Console;

/// The roles that the library refuses for a unit model.
pub const OF_AN_ESTIMATE: &[&str] = &["strata", "count", "cause", "entry"];

/// Keeps some flags out of a command's help.
pub fn hiding(names: &'static [&str]) -> impl FnMut(Arg) -> Arg {
    |flag| if names.contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }
}

#[derive(Args)]
pub struct TrainingTable {
    /// One row for each unit: CSV, TSV, xlsx, Parquet, Feather, Stata, SPSS, SAS, or a partitioned folder. `-` is standard input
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
    /// Reads the columns that have a role, and those that `by` groups the units by. Others are not even parsed.
    pub fn read(&self, by: &[String], reading: &ReadFlags, console: &Console) -> Result<(Table, Roles)> {
        let (mut selection, roles) = self.select_whole(by, reading, console)?;
        Ok((console.reading(|| selection.read())?, roles))
    }

    /// The same columns, checked and not yet read.
    pub fn select_whole(
        &self,
        by: &[String],
        reading: &ReadFlags,
        console: &Console,
    ) -> Result<(Selection, Roles)> {
        self.select_if(by, reading, console, TableFile::check_room)
    }

    /// The same, if they need not fit in memory.
    pub fn select(
        &self,
        by: &[String],
        reading: &ReadFlags,
        console: &Console,
    ) -> Result<(Selection, Roles)> {
        self.select_if(by, reading, console, |_, _| Ok(()))
    }

    fn select_if(
        &self,
        by: &[String],
        reading: &ReadFlags,
        console: &Console,
        has_room: impl Fn(&TableFile, usize) -> Result<()>,
    ) -> Result<(Selection, Roles)> {
        let mut file = console.reading(|| reading.open(&self.table, None))?;
        let find = |name: &str| file.find(name).map(str::to_owned);
        let listed = |lists| names_in(lists, |name| find(name).is_ok()).map(find).collect::<Result<Vec<_>>>();
        let mut roles = self.roles.spelled(find)?;
        let text = listed(&self.text)?;
        let number = listed(&self.number)?;

        let (mut columns, left_out) =
            wanted::training(file.names(), &file.indexes(), &mut roles, &text, &number);
        by.iter().try_for_each(|by| wanted::add_grouping(&mut columns, file.names(), &mut roles, by))?;
        if let Some(word) = &self.positive {
            file.count_as_one(&roles.outcome, word);
        }
        has_room(&file, columns.len())?;
        let selection = console.reading(|| file.select(columns))?;
        console.notes(&selection.notes());
        console.notes(&left_out);
        Ok((selection, roles))
    }

    /// What messages and reports call the table.
    pub fn name(&self) -> String {
        if self.table == Path::new("-") { "standard input".into() } else { self.table.display().to_string() }
    }
}
