//! What pandas stores beside a frame, and the spelling of the types that only pandas has.

use chrono::{DateTime, NaiveDate, Weekday};
use serde::Deserialize;
use serde_json::Value;

use super::{Declared, Meaning};

/// The `pandas` entry among a file's metadata.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct FrameDescription {
    index_columns: Vec<Index>,
    columns: Vec<ColumnDescription>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Index {
    Stored(String),
    Range(RangeIndex),
}

/// An index that counts in steps, of which a file has no column.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct RangeIndex {
    pub name: Option<String>,
    start: i64,
    stop: i64,
    step: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ColumnDescription {
    field_name: Value,
    pandas_type: String,
}

impl FrameDescription {
    /// A description that cannot be read says nothing, and the columns keep their stored types.
    pub fn parse(json: Option<&String>) -> Self {
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    pub fn is_an_index(&self, name: &str) -> bool {
        self.index_columns.iter().any(|index| matches!(index, Index::Stored(stored) if stored == name))
    }

    /// A part of a frame may bear the description of the whole, whose range then says nothing of its rows.
    pub fn named_range(&self, rows: u64) -> Option<RangeIndex> {
        let [Index::Range(range)] = &self.index_columns[..] else { return None };
        let is_before_the_stop =
            |row| (i128::from(range.stop) - range.at(row)).signum() == range.step.signum().into();
        let fits = rows > 0 && is_before_the_stop(rows - 1) && !is_before_the_stop(rows);
        (range.name.is_some() && fits).then(|| range.clone())
    }

    /// Adds what is lost in a folder's names, or by a writer that stores no Arrow types.
    pub fn complete(&self, name: &str, declared: &mut Declared) {
        let Some(column) = self.columns.iter().find(|column| column.field_name == name) else { return };
        declared.is_categorical |= column.pandas_type == "categorical";
        if column.pandas_type.starts_with("timedelta") {
            declared.meaning = Meaning::Duration;
        }
    }
}

impl RangeIndex {
    pub fn at(&self, row: u64) -> i128 {
        i128::from(self.start) + i128::from(row) * i128::from(self.step)
    }
}

/// The length of a period, which is stored as its count since 1970.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Frequency {
    Year,
    Quarter,
    Month,
    Week { last_day: Weekday },
    Seconds(i64, &'static str),
}

impl Frequency {
    pub(super) fn of(details: &str) -> Option<Self> {
        let name = detail(details, "freq")?;
        let (length, anchor) = name.split_once('-').unwrap_or((&name, "SUN"));
        Some(match length {
            "Y" | "A" => Self::Year,
            "Q" => Self::Quarter,
            "M" => Self::Month,
            "W" => Self::Week { last_day: anchor.parse().ok()? },
            "D" => Self::Seconds(86_400, "%Y-%m-%d"),
            "h" | "H" => Self::Seconds(3600, "%Y-%m-%d %H:%M"),
            "min" | "T" => Self::Seconds(60, "%Y-%m-%d %H:%M"),
            "s" | "S" => Self::Seconds(1, "%Y-%m-%d %H:%M:%S"),
            _ => return None,
        })
    }

    /// Whether its spelling is read as a number or a date.
    pub(super) fn is_spelled_as_a_number(self) -> bool {
        matches!(self, Self::Year | Self::Seconds(..))
    }

    /// As pandas prints it. None outside the calendar.
    pub(super) fn spell(self, count: i64) -> Option<String> {
        let within_a_year = |parts| (1970 + count.div_euclid(parts), 1 + count.rem_euclid(parts));
        Some(match self {
            Self::Year => count.checked_add(1970)?.to_string(),
            Self::Quarter => format!("{}Q{}", within_a_year(4).0, within_a_year(4).1),
            Self::Month => format!("{}-{:02}", within_a_year(12).0, within_a_year(12).1),
            Self::Week { last_day } => {
                // The week numbered 0 ends between Sunday 28 December 1969 and the next Saturday.
                let last =
                    count.checked_mul(7)?.checked_add(i64::from(last_day.num_days_from_sunday()) - 4)?;
                let day = |days: i64| NaiveDate::from_epoch_days(days.try_into().ok()?);
                format!("{}/{}", day(last.checked_sub(6)?)?, day(last)?)
            }
            Self::Seconds(length, format) => {
                DateTime::from_timestamp(count.checked_mul(length)?, 0)?.format(format).to_string()
            }
        })
    }
}

/// The brackets of a range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Ends(pub char, pub char);

impl Ends {
    pub(super) fn of(details: &str) -> Option<Self> {
        Some(match detail(details, "closed")?.as_str() {
            "right" => Self('(', ']'),
            "left" => Self('[', ')'),
            "both" => Self('[', ']'),
            _ => Self('(', ')'),
        })
    }
}

fn detail(details: &str, key: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(details).ok()?.get(key)?.as_str()?.to_owned())
}
