//! Some values of one evidence column, and those in words.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::{Coding, Variable};
use crate::spelling::Notation;

/// Some values of one evidence column.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// The column.
    pub column: String,
    /// Numbers above the first end of any of these ranges, and at most its second. None is no limit.
    pub ranges: Vec<(Option<f64>, Option<f64>)>,
    /// Whether a blank number meets it.
    pub or_blank: bool,
    /// Categories, or the values of a column that has only two. A blank is the empty one.
    pub categories: Vec<String>,
    /// Whether it is met by all categories but those.
    pub except: bool,
    /// Whether the ends of its ranges are dates, in days since 1970.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_dates: bool,
}

impl Condition {
    /// `cell` is an encoded value of its column, which is this variable.
    pub(super) fn holds(&self, variable: &Variable, cell: f32) -> bool {
        match &variable.coding {
            Coding::Numbers(_) if cell.is_nan() => self.or_blank,
            Coding::Numbers(scale) => {
                let is_within = |&(low, high): &(Option<f64>, Option<f64>)| {
                    low.is_none_or(|low| cell > scale.standardise(low))
                        && high.is_none_or(|high| cell <= scale.standardise(high))
                };
                let is_equal =
                    |value: &String| value.parse().is_ok_and(|value| scale.standardise(value) == cell);
                self.ranges.iter().any(is_within) || self.categories.iter().any(is_equal)
            }
            Coding::Categories(all) => {
                let name = all.names.get(cell as usize).filter(|_| cell >= 0.0);
                name.is_some_and(|name| self.categories.contains(name)) != self.except
            }
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [above, at_most] =
            if self.is_of_dates { ["after", "no later than"] } else { ["above", "at most"] };
        let end = |value: f64| {
            self.is_of_dates
                .then(|| Notation::Date.spell(value))
                .flatten()
                .unwrap_or_else(|| value.to_string())
        };
        let range = |&(low, high): &(Option<f64>, Option<f64>)| match (low.map(end), high.map(end)) {
            (Some(low), Some(high)) => format!("{above} {low} and {at_most} {high}"),
            (Some(low), None) => format!("{above} {low}"),
            (None, Some(high)) => format!("{at_most} {high}"),
            (None, None) => "not blank".into(),
        };
        let category = |name: &String| match name.parse::<f64>() {
            _ if name.is_empty() => "blank".into(),
            Ok(_) => name.clone(),
            Err(_) => format!("'{name}'"),
        };
        let values = self.ranges.iter().map(range).chain(self.categories.iter().map(category));
        let values: Vec<String> = values.chain(self.or_blank.then(|| "blank".into())).collect();
        let separator = if self.except { ", " } else { " or " };
        let negation = match values.len() {
            _ if !self.except => "",
            1 => "not ",
            _ => "none of ",
        };
        write!(f, "{} is {}{}", self.column, negation, values.join(separator))
    }
}
