//! How a table wrote its values, so that later tables and questions are read alike, and findings speak as it does.

use std::collections::BTreeMap;

use chrono::{NaiveDate, NaiveTime, Timelike};
use serde::{Deserialize, Serialize};

const SECONDS_A_DAY: f64 = 86_400.0;

/// For each column that has one, by name.
pub type Spellings = BTreeMap<String, Spelling>;

/// How one column was written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spelling {
    /// Which of two readings its cells had, if that made a difference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub convention: Option<Convention>,
    /// What stood beside its numbers, or for them.
    #[serde(skip_serializing_if = "Notation::is_plain")]
    pub notation: Notation,
    /// Set where a duration may have been a count of its file's unit of time, and not of days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticks: Option<Ticks>,
    /// Where codes are read as their labels: the label of the lowest, which is the control unless a name marks another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_label: Option<String>,
    /// Where the codes 0 and 1 are read as numbers: their labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meanings: Option<[String; 2]>,
}

/// How likely it is that a model's durations were counts of a file's unit of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ticks {
    /// They are too large for days.
    Surely,
    /// They may as well be days.
    Perhaps,
}

/// What settles `1.234` or `01/02/2024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Convention {
    DecimalPoint,
    DecimalComma,
    DayFirst,
    MonthFirst,
}

/// What a number looked like.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notation {
    /// A bare number.
    #[default]
    Plain,
    /// `5%` for 0.05.
    Percent,
    /// `$5`.
    Before(String),
    /// `5 kg`.
    After(String),
    /// A date, for its days since 1970-01-01.
    Date,
    /// The words for 0 and for 1. A reader may be told only the second, and then finds the first.
    Labels(Option<String>, String),
}

/// What a reader needs of them. Any other notation shows in the cells themselves.
pub(crate) fn for_later_tables(spellings: &Spellings) -> Spellings {
    let needed = |(name, Spelling { convention, notation, meanings, .. }): (&String, &Spelling)| {
        let notation =
            if matches!(notation, Notation::Labels(..)) { notation.clone() } else { Notation::Plain };
        let spelling =
            Spelling { convention: *convention, notation, meanings: meanings.clone(), ..Spelling::default() };
        (spelling != Spelling::default()).then(|| (name.clone(), spelling))
    };
    spellings.iter().filter_map(needed).collect()
}

impl Notation {
    pub(crate) fn is_plain(&self) -> bool {
        *self == Self::Plain
    }

    /// The value of a text in this notation. A bare number is not in it.
    pub(crate) fn parse(&self, text: &str) -> Option<f64> {
        let text = text.trim();
        match self {
            // Dividing by a hundred would round once more.
            Self::Percent => format!("{}e-2", text.strip_suffix('%')?.trim()).parse().ok(),
            Self::Before(unit) | Self::After(unit) => {
                text.contains(unit).then(|| text.replacen(unit, "", 1).replace(' ', "").parse().ok())?
            }
            Self::Date => {
                let (day, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00:00"));
                let day = NaiveDate::parse_from_str(day, "%Y-%m-%d").ok()?.to_epoch_days();
                let seconds = time.parse::<NaiveTime>().ok()?.num_seconds_from_midnight();
                Some(f64::from(day) + f64::from(seconds) / SECONDS_A_DAY)
            }
            Self::Plain | Self::Labels(..) => None,
        }
    }

    /// A text that gives the very same value back, as a question's value and not as a step.
    pub(crate) fn spell(&self, value: f64) -> Option<String> {
        let text = match self {
            Self::Percent => format!("{}%", format!("{:.12e}", 100.0 * value).parse::<f64>().ok()?),
            Self::Before(unit) => format!("{unit}{value}"),
            Self::After(unit) => format!("{value} {unit}"),
            Self::Date => NaiveDate::from_epoch_days(value as i32)?.to_string(),
            Self::Plain | Self::Labels(..) => return None,
        };
        (!text.starts_with(['-', '+']) && self.parse(&text) == Some(value)).then_some(text)
    }
}
