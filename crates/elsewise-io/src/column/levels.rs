//! Matches the spelling of a category to the one that a model knows.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::cell::{date, word};

/// The categories that a column is known to have.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Levels {
    known: HashSet<String>,
    boolean: bool,
    /// Those that are dates, by their moment: programs differ in how they spell one.
    moments: HashMap<u64, String>,
}

impl Levels {
    /// The given categories.
    pub fn new<S: Into<String>>(known: impl IntoIterator<Item = S>) -> Self {
        let known: HashSet<String> = known.into_iter().map(Into::into).collect();
        let boolean = !known.is_empty() && known.iter().all(|level| level == "true" || level == "false");
        let mut dated =
            Vec::from_iter(known.iter().filter_map(|level| Some((date::iso_moment(level)?, level.clone()))));
        dated.sort();
        Self { known, boolean, moments: dated.into_iter().collect() }
    }

    /// Whether the only categories are true and false.
    pub fn is_boolean(&self) -> bool {
        self.boolean
    }

    /// Whether a text stands for one of them.
    pub(crate) fn knows(&self, text: &str) -> bool {
        self.label(text).is_some_and(|label| self.known.contains(&*label))
    }

    /// The label that a text stands for, or none if it is a word for a missing value. A known category is
    /// itself; `Yes` and `1` are `true` if the column is boolean; `2.0` is `2` if that is known.
    pub fn label<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        if self.known.contains(text) {
            return Some(text.into());
        }
        if word::is_missing(text) || (self.boolean && word::is_placeholder(text)) {
            return None;
        }
        if !self.moments.is_empty()
            && let Some(level) = date::iso_moment(text).and_then(|moment| self.moments.get(&moment))
        {
            return Some(level.clone().into());
        }
        let number = (!self.known.is_empty()).then(|| text.parse::<f64>().ok()).flatten();
        let truth = match number {
            Some(value) if self.boolean && (value == 0.0 || value == 1.0) => Some(value == 1.0),
            _ if self.boolean => word::truth(text),
            _ => word::true_or_false(text),
        };
        let plain_number = number.map(|value| value.to_string()).filter(|plain| self.known.contains(plain));
        Some(
            truth
                .map(|truth| truth.to_string())
                .or(plain_number)
                .map_or_else(|| word::normalised(text), Cow::from),
        )
    }
}
