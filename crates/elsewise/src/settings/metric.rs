//! The outcomes of a scorecard.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::roles::names_in;
use crate::error::{Result, refuse};

/// A column's mean, or its sum over that of another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Metric {
    /// The outcome, or the numerator.
    pub column: String,
    /// The denominator, if it is a ratio of sums.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per: Option<String>,
}

impl Metric {
    /// From lists such as `visits,clicks/views`. `find` gives a column's own spelling, and a column's name comes first.
    #[doc(hidden)]
    pub fn parse_all(lists: &[String], find: impl Fn(&str) -> Result<String>) -> Result<Vec<Self>> {
        let mut metrics = Vec::new();
        for text in names_in(lists, |text| Self::parse(text, &find).is_ok()) {
            let metric = Self::parse(text, &find)?;
            if metrics.contains(&metric) {
                refuse!("the outcome '{metric}' is named twice");
            }
            if metric.per.as_ref() == Some(&metric.column) {
                refuse!("the outcome '{metric}' is 1 in every arm: divide by another column");
            }
            metrics.push(metric);
        }
        if metrics.is_empty() {
            refuse!("name the outcome column");
        }
        Ok(metrics)
    }

    fn parse(text: &str, find: &impl Fn(&str) -> Result<String>) -> Result<Self> {
        let divided_at = |at: usize| {
            Ok(Self { column: find(text[..at].trim())?, per: Some(find(text[at + 1..].trim())?) })
        };
        let mut reading = find(text).map(|column| Self { column, per: None });
        for (at, _) in text.match_indices('/') {
            reading = reading.or_else(|_| divided_at(at));
        }
        reading
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &String> {
        [&self.column].into_iter().chain(&self.per)
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.column)?;
        self.per.iter().try_for_each(|per| write!(f, "/{per}"))
    }
}
