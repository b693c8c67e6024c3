//! Finds one category that was typed in two ways. They are not merged, since `a` and `A` may really differ.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::Levels;
use super::survey::Example;
use crate::layout::Place;
use crate::message::quoted;

/// Past these, a column holds names or free text, where such slips are expected.
const MOST_WATCHED: usize = 500;
const LONGEST_WATCHED: usize = 100;

#[derive(Debug, Default)]
pub(super) struct Spellings {
    seen: HashSet<String>,
    /// The first label with each plain form.
    by_plain_form: HashMap<String, String>,
    /// An earlier label, and the first cell that differs from it only in form.
    pub clash: Option<(String, Example)>,
}

impl Spellings {
    /// The first distinct texts, sorted.
    pub fn words(&self) -> Vec<&str> {
        let mut words = Vec::from_iter(self.seen.iter().map(String::as_str));
        words.sort_unstable();
        words
    }

    pub fn observe(&mut self, text: &str, place: Place) {
        let is_watched =
            self.clash.is_none() && self.seen.len() < MOST_WATCHED && text.len() <= LONGEST_WATCHED;
        if !is_watched || self.seen.contains(text) {
            return;
        }
        self.seen.insert(text.into());
        let Some(label) = Levels::default().label(text) else { return };
        let first = self.by_plain_form.entry(plain_form(&label)).or_insert_with(|| label.to_string());
        if *first != label {
            self.clash = Some((quoted(first), Example { place, shown: quoted(text) }));
        }
    }
}

/// Without letter case, full-width forms, doubled spaces or a final full stop.
fn plain_form(text: &str) -> String {
    let folded = text.nfkc().collect::<String>().to_lowercase();
    folded.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ")
}
