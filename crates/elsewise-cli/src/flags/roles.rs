//! The training table, and the flags that give its columns their roles.

use std::path::{Path, PathBuf};

use clap::Args;
use elsewise::{Propensity, Result, Roles, Table};
use elsewise_io::{TableFile, wanted};

use super::ReadFlags;
use crate::console::Console;

#[derive(Args)]
pub struct TrainingTable {
    /// One row for each unit: CSV, TSV, xlsx, Parquet, Feather, or a partitioned folder. `-` is standard input
    #[arg(value_name = "TABLE", help_heading = None)]
    pub table: PathBuf,
    #[command(flatten)]
    roles: RoleFlags,
    #[command(flatten)]
    design: DesignFlags,
}

#[derive(Args)]
#[command(next_help_heading = "The design of the study, which the model remembers")]
struct DesignFlags {
    /// How much each row counts, in training and in averages
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// Rows of a cluster share a fold and their errors
    #[arg(long, value_name = "COL")]
    cluster: Option<String>,
    /// Fixed effects: each level has a baseline of its own, and errors are clustered by the first column
    #[arg(long, value_name = "COL,…")]
    within: Vec<String>,
    /// Every unit had the same chances of each action
    #[arg(long, alias = "randomized")]
    randomised: bool,
    /// A column with the known chance of the action that each row got, or the chance of the second of two treatments
    #[arg(long, value_name = "P|COL")]
    propensity: Option<String>,
    /// 1 where the outcome was seen, and 0 where it is only known to lie beyond that value: a censored time
    #[arg(long, value_name = "COL")]
    observed: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Roles")]
struct RoleFlags {
    /// The number to answer about
    #[arg(long, value_name = "COL")]
    outcome: String,
    /// For an outcome of two words: the one that counts as 1
    #[arg(long, value_name = "LABEL")]
    positive: Option<String>,
    /// What was set, and what a question changes. With none, the model is a plain regression
    #[arg(long, value_name = "COL,…")]
    action: Vec<String>,
    /// What was known before the action [default: every column with no other role]
    #[arg(long, value_name = "COL,…")]
    evidence: Option<Vec<String>>,
    /// Columns to keep out of the default evidence
    #[arg(long, value_name = "COL,…")]
    ignore: Vec<String>,
    /// The name of each unit
    #[arg(long, value_name = "COL")]
    id: Option<String>,
    /// The setting of the action, which a question may change while the unit stays fixed
    #[arg(long, value_name = "COL,…")]
    context: Vec<String>,
    /// Columns to read as categories, whatever they look like
    #[arg(long, value_name = "COL,…")]
    text: Vec<String>,
    /// Columns to read as numbers, whatever they look like
    #[arg(long, value_name = "COL,…")]
    number: Vec<String>,
}

impl TrainingTable {
    /// Reads the columns that have a role. Ignored ones are not even parsed.
    pub fn read(&self, reading: &ReadFlags, console: &Console) -> Result<(Table, Roles)> {
        let (mut file, flags, design) =
            (console.reading(|| reading.open(&self.table, None))?, &self.roles, &self.design);
        let one = |name: &String| file.find(name).map(str::to_owned);
        let mut roles = Roles::new(&one(&flags.outcome)?, &[]);
        roles.actions = listed(&file, &flags.action)?;
        roles.context = listed(&file, &flags.context)?;
        roles.id = flags.id.as_ref().map(one).transpose()?;
        roles.weight = design.weight.as_ref().map(one).transpose()?;
        roles.observed = design.observed.as_ref().map(one).transpose()?;
        roles.cluster = design.cluster.as_ref().map(one).transpose()?;
        (roles.within, roles.randomised) = (listed(&file, &design.within)?, design.randomised);
        let propensity = |text: &String| match (one(text), text.parse()) {
            (Err(_), Ok(chance)) => Ok(Propensity::Chance(chance)),
            (column, _) => column.map(Propensity::Column),
        };
        roles.propensity = design.propensity.as_ref().map(propensity).transpose()?;
        roles.evidence = flags.evidence.as_ref().map(|lists| listed(&file, lists)).transpose()?;
        let (text, number) = (listed(&file, &flags.text)?, listed(&file, &flags.number)?);
        roles.ignore = listed(&file, &flags.ignore)?;

        let (columns, left_out) = wanted::training(file.names(), &file.indexes(), &mut roles, &text, &number);
        if let Some(word) = &flags.positive {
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

/// Each name in comma-separated lists. A name with a comma in it is given alone.
pub fn names_in(lists: &[String], is_a_name: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    lists.iter().flat_map(move |list| match is_a_name(list) {
        true => vec![list.as_str()],
        false => list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
    })
}

/// The file's spelling of each of them.
fn listed(file: &TableFile, lists: &[String]) -> Result<Vec<String>> {
    names_in(lists, |name| file.find(name).is_ok()).map(|name| file.find(name).map(str::to_owned)).collect()
}
