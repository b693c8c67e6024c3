//! What is remembered of one column, and how its cells become network inputs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::cells;
use super::discretion::{blurred, is_an_address, pseudonym};
use super::strays::credible_range;
use crate::error::Result;
use crate::numeric::Key;
use crate::numeric::summary::{quantile, robust_centre_and_spread, sorted};
use crate::table::{Column, Labels, Table};

/// A column with at most this many categories gets an indicator for each; others get an embedding.
const MOST_INDICATORS: usize = 48;
const MOST_EMBEDDED: usize = 20_000;
/// An embedding learned from fewer rows would only memorise them.
const FEWEST_ROWS_TO_EMBED: usize = 3;
const KNOTS: usize = 17;
pub(crate) const TYPICAL_VALUES: usize = 12;
/// Standardised values are cut here, so that a wild cell cannot overflow a network. Stored fingerprints rest on
/// this limit, so it is part of the file format.
const FURTHEST: f64 = 1e4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub coding: Coding,
    /// Whether its numbers are the days of dates.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_dates: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Coding {
    Numbers(Standardisation),
    Categories(Categories),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standardisation {
    pub centre: f64,
    #[serde(alias = "unit")]
    pub spread: f64,
    /// Increasing, from the least value to the greatest: every value if there are few, else quantiles.
    pub knots: Vec<f64>,
    pub had_blanks: bool,
    /// The values at evenly spaced levels, which the knots are not where values repeat. Format 1 has none.
    #[serde(default)]
    typical: Vec<f64>,
    /// If training had codes for a blank or slips of the pen: the range beyond which a cell is read as blank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    credible: Option<(f64, f64)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Categories {
    /// Sorted. The empty name stands for a blank.
    pub names: Vec<String>,
    pub shares: Vec<f32>,
    pub embedded: bool,
}

impl Variable {
    /// Of an evidence column. `units` has the id of each of `rows`, or is empty. Unless the column `is_trusted`, a number
    /// that lies far from all others is read as a blank.
    pub(super) fn of_evidence(
        table: &Table,
        name: &str,
        rows: &[usize],
        units: &[Option<Key>],
        is_trusted: bool,
    ) -> Result<Self> {
        let coding = match table.column(name)? {
            Column::Numbers(_) | Column::Integers(_) => {
                let mut present = sorted_numbers(table, name, rows)?;
                let credible = if is_trusted { None } else { credible_range(&present) };
                credible.iter().for_each(|&(low, high)| present.retain(|value| (low..=high).contains(value)));
                let scale = Standardisation::learn(&present, present.len() < rows.len());
                Coding::Numbers(Standardisation { credible, ..scale })
            }
            _ => {
                let labels = cells::labels(table, name)?;
                Coding::Categories(Categories::learn(&labels, rows, true).concealed(&labels, rows, units))
            }
        };
        Ok(Self { name: name.to_owned(), coding, is_of_dates: table.has_dates(name) })
    }

    /// Of a column that is taken as it is, with all its categories.
    pub(crate) fn learn(table: &Table, name: &str, rows: &[usize]) -> Result<Self> {
        let coding = match table.column(name)? {
            Column::Numbers(_) | Column::Integers(_) => {
                let present = sorted_numbers(table, name, rows)?;
                Coding::Numbers(Standardisation::learn(&present, present.len() < rows.len()))
            }
            _ => Coding::Categories(Categories::learn(&*cells::labels(table, name)?, rows, false)),
        };
        Ok(Self { name: name.to_owned(), coding, is_of_dates: table.has_dates(name) })
    }

    /// Each row's number, or its category's position; NaN where it is blank or unknown.
    pub(crate) fn read<'t>(&self, table: &'t Table) -> Result<std::borrow::Cow<'t, [f64]>> {
        let categories = match &self.coding {
            Coding::Categories(categories) => categories,
            Coding::Numbers(Standardisation { credible: Some((low, high)), .. }) => {
                let believed = |value: &f64| if (low..=high).contains(&value) { *value } else { f64::NAN };
                return Ok(cells::numbers(table, &self.name)?.iter().map(believed).collect());
            }
            Coding::Numbers(_) => return cells::numbers(table, &self.name),
        };
        let labels = cells::labels(table, &self.name)?;
        let code = |text: &str| categories.find(text).map_or(f64::NAN, |position| position as f64);
        let (codes, blank): (Vec<f64>, f64) =
            (labels.levels().iter().map(|level| code(level)).collect(), code(""));
        Ok(labels.codes().iter().map(|&label| codes.get(label as usize).copied().unwrap_or(blank)).collect())
    }

    /// A value from [`Self::read`] as a network input.
    pub(crate) fn input(&self, value: f64) -> f32 {
        match &self.coding {
            Coding::Numbers(scale) => scale.standardise(value),
            Coding::Categories(_) => value as f32,
        }
    }

    /// Encoded values that are all equally typical of a column, unless training had rows without a value.
    pub(crate) fn stand_ins(&self) -> Option<Vec<f32>> {
        let values: Vec<f32> = match &self.coding {
            Coding::Numbers(scale) if scale.had_blanks => return None,
            Coding::Numbers(scale) => scale.typical.iter().map(|&value| scale.standardise(value)).collect(),
            Coding::Categories(all) if all.shares.iter().sum::<f32>() < 0.999 => return None,
            Coding::Categories(all) => {
                let sums = all.shares.iter().scan(0.0, |sum, share| {
                    *sum += share;
                    Some(*sum)
                });
                let code = |at: usize| {
                    sums.clone().take_while(|&sum| sum < (at as f32 + 0.5) / TYPICAL_VALUES as f32).count()
                };
                (0..TYPICAL_VALUES).map(|at| code(at) as f32).collect()
            }
        };
        (values.len() == TYPICAL_VALUES).then_some(values)
    }

    pub(crate) fn is_sound(&self) -> bool {
        match &self.coding {
            Coding::Numbers(scale) => {
                scale.spread > 0.0 && !scale.knots.is_empty() && scale.knots.is_sorted()
            }
            Coding::Categories(categories) => categories.names.len() == categories.shares.len(),
        }
    }
}

fn sorted_numbers(table: &Table, name: &str, rows: &[usize]) -> Result<Vec<f64>> {
    let values = cells::numbers(table, name)?;
    Ok(sorted(rows.iter().map(|&row| values[row]).filter(|value| !value.is_nan()).collect()))
}

impl Standardisation {
    fn learn(sorted: &[f64], had_blanks: bool) -> Self {
        if sorted.is_empty() {
            return Self {
                centre: 0.0,
                spread: 1.0,
                knots: vec![0.0],
                had_blanks,
                typical: Vec::new(),
                credible: None,
            };
        }
        let (centre, spread) = robust_centre_and_spread(sorted);
        let sorted = &blurred(sorted, spread);
        // The middles of even slices have too little variance, so the outer two lie further out.
        let level = |at: usize| match at {
            0 => 0.03,
            _ if at + 1 == TYPICAL_VALUES => 0.97,
            _ => (at as f64 + 0.5) / TYPICAL_VALUES as f64,
        };
        let typical =
            (0..TYPICAL_VALUES).map(|at| sorted[(level(at) * sorted.len() as f64) as usize]).collect();
        Self { centre, spread, knots: knots(sorted, KNOTS), had_blanks, typical, credible: None }
    }

    /// The least and the greatest training value.
    pub(crate) fn range(&self) -> (f64, f64) {
        (self.knots[0], self.knots[self.knots.len() - 1])
    }

    pub(crate) fn standardise(&self, value: f64) -> f32 {
        // Adding zero gives −0 the bits of 0, which fingerprints compare.
        ((value - self.centre) / self.spread).clamp(-FURTHEST, FURTHEST) as f32 + 0.0
    }

    /// At most `most` adjacent ranges of standardised values, with about as many rows in each.
    pub(crate) fn bins(&self, most: usize) -> Vec<(f32, f32)> {
        let gaps = self.knots.len() - 1;
        let count = gaps.min(most);
        let edge = |bin: usize| self.standardise(self.knots[(bin * gaps + count / 2) / count]);
        (0..count).map(|bin| (edge(bin), edge(bin + 1))).filter(|(from, to)| to - from > 1e-6).collect()
    }
}

/// Every distinct value if there are at most `most`, and otherwise that many quantiles, less repeats.
pub(super) fn knots(sorted: &[f64], most: usize) -> Vec<f64> {
    let mut knots: Vec<f64> = sorted.chunk_by(|a, b| a == b).take(most + 1).map(|run| run[0]).collect();
    if knots.len() > most {
        knots = (0..most).map(|knot| quantile(sorted, knot as f64 / (most - 1) as f64)).collect();
        knots.dedup();
    }
    knots
}

/// The levels, and last the empty name of a blank.
fn level_names(labels: &Labels) -> impl Iterator<Item = &str> {
    labels.levels().iter().map(String::as_str).chain([""])
}

/// A row's place among those.
fn level_of(labels: &Labels, row: usize) -> usize {
    (labels.codes()[row] as usize).min(labels.levels().len())
}

impl Categories {
    fn learn(labels: &Labels, rows: &[usize], may_embed: bool) -> Self {
        let mut of_levels = vec![0; labels.levels().len() + 1];
        rows.iter().for_each(|&row| of_levels[level_of(labels, row)] += 1);
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for (name, count) in level_names(labels).zip(of_levels).filter(|(_, count)| *count > 0) {
            *counts.entry(name).or_default() += count;
        }
        let mut kept: Vec<(&str, usize)> = counts.into_iter().collect();
        let embedded = may_embed && kept.len() > MOST_INDICATORS;
        if embedded {
            kept.retain(|(_, count)| *count >= FEWEST_ROWS_TO_EMBED);
            kept.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
            kept.truncate(MOST_EMBEDDED);
            kept.sort();
        }
        Self {
            names: kept.iter().map(|(name, _)| (*name).to_owned()).collect(),
            shares: kept.iter().map(|(_, count)| *count as f32 / rows.len() as f32).collect(),
            embedded,
        }
    }

    /// The same, with a pseudonym for each name that is an address or that only one unit has.
    fn concealed(self, labels: &Labels, rows: &[usize], units: &[Option<Key>]) -> Self {
        // Each name's first unit, and whether another has it too.
        let mut owners: Vec<Option<(Key, bool)>> = vec![None; labels.levels().len() + 1];
        for (at, &row) in rows.iter().enumerate() {
            let unit = units.get(at).copied().flatten().unwrap_or(Key(at as u64));
            let (first, is_shared) = owners[level_of(labels, row)].get_or_insert((unit, false));
            *is_shared |= unit != *first;
        }
        let shared = level_names(labels)
            .zip(owners)
            .filter(|(_, owner)| owner.is_some_and(|(_, is_shared)| is_shared));
        let shared = BTreeSet::from_iter(shared.map(|(name, _)| name));
        let is_public = |name: &str| name.is_empty() || (shared.contains(name) && !is_an_address(name));
        let kept = self.names.into_iter().map(|name| if is_public(&name) { name } else { pseudonym(&name) });
        let (names, shares) = BTreeMap::from_iter(kept.zip(self.shares)).into_iter().unzip();
        Self { names, shares, ..self }
    }

    /// The exact name or its pseudonym, or else the only one that differs just in letter case or in how a number is written.
    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        let position = |text: &str| self.names.binary_search_by(|name| name.as_str().cmp(text)).ok();
        if let Some(exact) = position(text).or_else(|| position(&pseudonym(text))) {
            return Some(exact);
        }
        if self.embedded {
            return None;
        }
        let number = cells::parse_number(text);
        let alike = |name: &str| {
            name.eq_ignore_ascii_case(text) || number.is_some_and(|n| cells::parse_number(name) == Some(n))
        };
        let mut found = (0..self.names.len()).filter(|&position| alike(&self.names[position]));
        found.next().filter(|_| found.next().is_none())
    }
}
