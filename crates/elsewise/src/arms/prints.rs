//! Copied rows in a table that is too long to hold. A sample of rows would part each from its copies, so this samples
//! the hashes of their evidence.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::design::copies;
use crate::diagnostic::Check;
use crate::error::Result;
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::numeric::Key;
use crate::table::{Column, Table};

/// Sets with the commonest outcomes may be units that did nothing. So many others show that rows were copied.
const FEWEST_OTHER_SETS: usize = 5;
/// Rows that merely look alike differ in their outcomes more than once in so many sets.
const SELDOM: usize = 10;

/// The rows with one evidence and one action.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Set {
    rows: usize,
    /// The hash of their outcomes, unless those differ.
    outcomes: Option<Key>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Prints(BTreeMap<Key, Set>);

fn hashes<'a>(table: &Table, names: impl Iterator<Item = &'a String>) -> Result<Vec<Key>> {
    let mut hashes = vec![Key(0); table.rows()];
    for name in names {
        let words: Vec<u64> = match table.column(name)? {
            Column::Labels(labels) => {
                let of_levels = Vec::from_iter(labels.levels().iter().map(|level| Key(0).with_text(level).0));
                labels
                    .codes()
                    .iter()
                    .map(|&code| of_levels.get(code as usize).copied().unwrap_or(0))
                    .collect()
            }
            _ => crate::data::cells::numbers(table, name)?.iter().map(|number| number.to_bits()).collect(),
        };
        hashes.iter_mut().zip(words).for_each(|(hash, word)| *hash = hash.with(word));
    }
    Ok(hashes)
}

impl Prints {
    /// Of a part of a table of so many rows. `known` names the evidence and the action.
    pub(super) fn of(part: &Table, rows: usize, known: &[&String], outcomes: &[String]) -> Result<Self> {
        let stride = rows.div_ceil(MOST_LEARNING_ROWS) as u64;
        let mut prints = Self::default();
        for (key, outcomes) in
            hashes(part, known.iter().copied())?.into_iter().zip(hashes(part, outcomes.iter())?)
        {
            if key.0.is_multiple_of(stride) {
                prints.add(key, Set { rows: 1, outcomes: Some(outcomes) });
            }
        }
        Ok(prints)
    }

    fn add(&mut self, key: Key, more: Set) {
        let set = self.0.entry(key).or_insert(Set { rows: 0, ..more });
        set.rows += more.rows;
        set.outcomes = set.outcomes.filter(|_| set.outcomes == more.outcomes);
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, set)| self.add(key, set));
    }

    /// For a table of so many rows. The number of copies is estimated.
    pub(super) fn check(&self, rows: usize) -> Check {
        let repeated = || self.0.values().filter(|set| set.rows > 1);
        let mut of_outcomes = BTreeMap::<Key, usize>::new();
        repeated()
            .filter_map(|set| set.outcomes)
            .for_each(|outcomes| *of_outcomes.entry(outcomes).or_default() += 1);
        let others = of_outcomes.values().sum::<usize>() - of_outcomes.values().max().unwrap_or(&0);
        let mixed = repeated().filter(|set| set.outcomes.is_none()).count();
        if others < FEWEST_OTHER_SETS.max(SELDOM * mixed) {
            return copies::check(0, rows);
        }
        let copied: usize = repeated().filter(|set| set.outcomes.is_some()).map(|set| set.rows - 1).sum();
        let kept: usize = self.0.values().map(|set| set.rows).sum();
        copies::check((rows as f64 * copied as f64 / kept as f64) as usize, rows)
    }
}
