//! The reader's own words for a study and its columns.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::{Result, refuse};
use crate::table::find_name;

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The report"))]
#[serde(default)]
pub struct WordingOptions {
    /// The words for a column in findings, charts and the report, such as qsmk="quitting smoking". There may be several.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL=TEXT"))]
    label: Vec<String>,
    /// The title of the report.
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    title: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Wording {
    pub title: Option<String>,
    /// By the column.
    pub labels: BTreeMap<String, String>,
    /// The labels that were asked for. A file's own were not written to stand in a sentence.
    pub chosen: Vec<String>,
}

/// A column as the table spells it, or a ratio of two.
fn spelled(columns: &[String], name: &str) -> Result<String> {
    let find = |name: &str| find_name(columns, name).map(|at| columns[at].clone());
    let ratio = || {
        name.split_once('/')
            .and_then(|(above, below)| Some(format!("{}/{}", find(above).ok()?, find(below).ok()?)))
    };
    find(name).or_else(|error| ratio().ok_or(error))
}

impl WordingOptions {
    /// `known` are the labels that the table's file has. Those that were asked for come first.
    pub fn wording(&self, columns: &[String], known: &[(String, String)]) -> Result<Wording> {
        let mut labels = BTreeMap::<String, String>::new();
        for entry in &self.label {
            // A column's name may hold the sign too.
            let parts = Vec::from_iter(
                entry.match_indices('=').map(|(at, _)| (&entry[..at], entry[at + 1..].trim())),
            );
            let found = parts.iter().find(|(name, _)| spelled(columns, name).is_ok()).or(parts.first());
            let Some(&(name, text)) = found.filter(|(_, text)| !text.is_empty()) else {
                refuse!("'{entry}' is no `label`: write the column, an equals sign and its words");
            };
            let column = spelled(columns, name)?;
            if let Some((other, _)) = labels.iter().find(|(other, label)| **other != column && *label == text)
            {
                refuse!("'{other}' and '{column}' have the same `label`, so no reader could tell them apart");
            }
            labels.insert(column, text.into());
        }
        let chosen = labels.values().cloned().collect();
        let is_distinct = |text: &String| known.iter().filter(|(_, label)| label == text).count() == 1;
        for (column, text) in
            known.iter().filter(|(column, text)| columns.contains(column) && is_distinct(text))
        {
            labels.entry(column.clone()).or_insert_with(|| text.clone());
        }
        Ok(Wording { title: self.title.clone().filter(|title| !title.trim().is_empty()), labels, chosen })
    }
}
