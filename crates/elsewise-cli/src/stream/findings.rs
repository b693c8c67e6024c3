//! Results that are a finding about a whole table, with a table of its own beside it.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::Response;
use elsewise::{Error, Result};

use super::Answers;
use crate::console::{Console, say};
use crate::files::{print, shown};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct FindingFlags {
    /// Print JSON, not text
    #[arg(long)]
    json: bool,
    /// Also write a row for each unit: CSV, TSV or Parquet, by its ending
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub struct OpenFinding {
    json: bool,
    rows: Option<Answers>,
    rows_are_printed: bool,
}

impl FindingFlags {
    /// The file that the rows go to, if any.
    pub fn file(&self) -> Option<&PathBuf> {
        self.out.as_ref()
    }

    pub fn start<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Result<OpenFinding> {
        let rows_are_printed = self.out.as_ref().is_some_and(|out| out.as_os_str() == "-");
        if rows_are_printed && self.json {
            return Err(Error::Input(
                "the rows and the JSON cannot both go to standard output: name a file".into(),
            ));
        }
        let rows = self.out.as_ref().map(|out| Answers::create(out, inputs)).transpose()?;
        Ok(OpenFinding { json: self.json, rows, rows_are_printed })
    }
}

impl OpenFinding {
    pub fn write(self, response: &Response, console: &Console) -> Result<()> {
        console.notes(&response.notes);
        if let Some(mut rows) = self.rows {
            rows.write(&response.table)?;
            rows.finish(console)?;
        }
        if !self.rows_are_printed {
            return print(shown(response, self.json));
        }
        if !console.is_quiet() {
            say(&shown(response, false));
        }
        Ok(())
    }
}
