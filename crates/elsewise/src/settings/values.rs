//! The values that a question sets an action to, as they were typed.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};

/// An action column and its values. It parses from `price=5,10`, where a value with a comma goes in double quotes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ColumnValues(pub String, pub Vec<String>);

impl FromStr for ColumnValues {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((name, list)) = text.split_once('=') else {
            refuse!("'{text}' sets nothing: write COLUMN=VALUE,VALUE,…");
        };
        let mut is_quoted = false;
        let values = list.split(|character| {
            is_quoted ^= character == '"';
            character == ',' && !is_quoted
        });
        let values = values.map(|value| value.trim().trim_matches('"').to_owned());
        Ok(Self(name.trim().to_owned(), values.collect()))
    }
}

impl fmt::Display for ColumnValues {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoted =
            |value: &String| if value.contains(',') { format!("\"{value}\"") } else { value.clone() };
        write!(f, "{}={}", self.0, Vec::from_iter(self.1.iter().map(quoted)).join(","))
    }
}

/// The two actions that an effect compares. A column that is not named keeps the unit's own value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The average"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ends {
    /// The action to start from: for each column a value, `own`, or a step such as -10%.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL=V"))]
    pub from: Vec<ColumnValues>,
    /// The action to change to.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL=V"))]
    pub to: Vec<ColumnValues>,
}

impl Ends {
    /// From the value that one column starts at, and the value that it changes to.
    pub fn of(column: &str, from: &str, to: &str) -> Self {
        let [from, to] = [from, to].map(|value| vec![ColumnValues(column.into(), vec![value.into()])]);
        Self { from, to }
    }
}
