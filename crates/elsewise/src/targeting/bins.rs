//! An evidence column cut into a few bins.

use super::condition::Condition;
use crate::data::{Coding, Encoding, Rows, Standardisation};
use crate::numeric::summary::sorted;

/// For numbers. A tree or a step may cut between any two of them.
const MOST_BINS: usize = 32;
/// With the rest, they fill a mask.
const MOST_CATEGORIES: usize = 63;
/// Cuts are found among so many units, which bounds the time of the sort.
const MOST_SORTED: usize = 20_000;
/// A cut may move by this part of a bin, to fall on a round number.
const LEEWAY: f64 = 0.2;
/// A cut has at most so many digits below the column's spread. An `f32` tells no finer ones apart.
const MOST_DIGITS: i32 = 9;

/// A set of bins.
pub(super) type Mask = u64;

pub(super) fn mask_of(bins: impl Iterator<Item = usize>) -> Mask {
    bins.fold(0, |mask, bin| mask | 1 << bin)
}

/// The greatest value of a bin.
#[derive(Debug, Clone)]
struct Cut {
    written: f64,
    encoded: f32,
}

#[derive(Debug, Clone)]
struct Category {
    name: String,
    code: f32,
}

#[derive(Debug, Clone)]
enum Kind {
    /// A cut for each bin but the last.
    Numbers(Vec<Cut>),
    /// The commonest ones.
    Categories(Vec<Category>),
}

/// The last bin holds the blanks of numbers, or all other categories.
#[derive(Debug, Clone)]
pub(super) struct Bins {
    pub name: String,
    kind: Kind,
    /// The values of a numeric column that had only two in training.
    two_values: Option<[f64; 2]>,
    is_of_dates: bool,
    /// Each unit's bin.
    pub of_units: Vec<u8>,
}

/// The number with the fewest digits that is encoded as at least `low` and below `high`.
fn roundest(scale: &Standardisation, low: f64, high: f64) -> Option<Cut> {
    let value = scale.centre + scale.spread * low;
    let coarsest = scale.spread.log10().ceil() as i32;
    let candidates = (coarsest - MOST_DIGITS..=coarsest).rev().flat_map(|power| {
        let multiple = (value / 10f64.powi(power)).floor();
        [multiple, multiple + 1.0].map(|multiple| format!("{multiple}e{power}").parse::<f64>().ok())
    });
    let mut cuts =
        candidates.flatten().map(|cut| Cut { written: cut + 0.0, encoded: scale.standardise(cut) });
    cuts.find(|cut| (low..high).contains(&cut.encoded.into()))
}

fn cuts(scale: &Standardisation, values: &[f64]) -> Vec<Cut> {
    let distinct: Vec<f64> = values.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
    let at = |bin: f64| values[(bin / MOST_BINS as f64 * values.len() as f64) as usize];
    let ends: Vec<(f64, f64)> = if distinct.len() <= MOST_BINS {
        distinct.iter().map(|&value| (value, value)).collect()
    } else {
        (1..MOST_BINS).map(|bin| (at(bin as f64 - LEEWAY), at(bin as f64 + LEEWAY))).collect()
    };
    let cut = |(low, high): (f64, f64)| {
        let next = *distinct.get(distinct.partition_point(|&value| value <= low))?;
        roundest(scale, low, high.max(next))
    };
    let mut cuts: Vec<_> = ends.into_iter().filter_map(cut).collect();
    cuts.dedup_by(|next, last| next.encoded <= last.encoded);
    cuts
}

impl Bins {
    /// One for each column of the evidence.
    pub(super) fn of_evidence(encoding: &Encoding, rows: &Rows) -> Vec<Self> {
        (0..encoding.own_evidence().len()).map(|column| Self::new(encoding, rows, column)).collect()
    }

    fn new(encoding: &Encoding, rows: &Rows, column: usize) -> Self {
        let variable = &encoding.evidence[column];
        let cells = || (0..rows.len()).map(|unit| rows.row(unit)[column]);
        let kind = match &variable.coding {
            Coding::Numbers(scale) => {
                let stride = rows.len().div_ceil(MOST_SORTED).max(1);
                let sample = cells().step_by(stride).filter(|cell| !cell.is_nan());
                let values = sorted(sample.map(f64::from).collect());
                Kind::Numbers(cuts(scale, &values))
            }
            Coding::Categories(all) => {
                let mut codes = Vec::from_iter(0..all.names.len());
                codes.sort_by(|&a, &b| all.shares[b].total_cmp(&all.shares[a]));
                codes.truncate(MOST_CATEGORIES);
                codes.sort_unstable();
                let category = |code: usize| Category { name: all.names[code].clone(), code: code as f32 };
                Kind::Categories(codes.into_iter().map(category).collect())
            }
        };
        let bin = |cell: f32| match &kind {
            Kind::Numbers(cuts) if cell.is_nan() => cuts.len() + 1,
            Kind::Numbers(cuts) => cuts.partition_point(|cut| cut.encoded < cell),
            Kind::Categories(all) => all.iter().position(|one| one.code == cell).unwrap_or(all.len()),
        };
        let two_values = match &variable.coding {
            Coding::Numbers(scale) => <[f64; 2]>::try_from(&scale.knots[..]).ok().filter(|values| {
                cells().all(|cell| values.iter().any(|&value| scale.standardise(value) == cell))
            }),
            Coding::Categories(_) => None,
        };
        Self {
            name: variable.name.clone(),
            of_units: cells().map(|cell| bin(cell) as u8).collect(),
            kind,
            two_values,
            is_of_dates: variable.is_of_dates,
        }
    }

    pub(super) fn len(&self) -> usize {
        match &self.kind {
            Kind::Numbers(cuts) => cuts.len() + 2,
            Kind::Categories(all) => all.len() + 1,
        }
    }

    pub(super) fn holds(&self, mask: Mask, unit: usize) -> bool {
        mask >> self.of_units[unit] & 1 == 1
    }

    pub(super) fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Numbers(_))
    }

    /// Whether any unit is in the last bin.
    pub(super) fn has_rest(&self) -> bool {
        self.of_units.contains(&((self.len() - 1) as u8))
    }

    pub(super) fn condition(&self, mask: Mask) -> Condition {
        let holds = |bin: usize| mask >> bin & 1 == 1;
        let column = self.name.clone();
        let has_rest = holds(self.len() - 1) && self.has_rest();
        match &self.kind {
            Kind::Numbers(cuts) if cuts.len() == 1 && self.two_values.is_some() => {
                let values = self.two_values.iter().flatten().zip(0..).filter(|&(_, bin)| holds(bin));
                Condition {
                    column,
                    categories: values.map(|(value, _)| value.to_string()).collect(),
                    ..Condition::default()
                }
            }
            Kind::Numbers(cuts) => {
                let bins = Vec::from_iter(0..=cuts.len());
                let cut = |at: usize| cuts.get(at).map(|cut| cut.written);
                let runs = bins.chunk_by(|&a, &b| holds(a) == holds(b)).filter(|run| holds(run[0]));
                let ranges = runs.map(|run| (cut(run[0].wrapping_sub(1)), cut(run[run.len() - 1]))).collect();
                Condition {
                    column,
                    ranges,
                    or_blank: has_rest,
                    is_of_dates: self.is_of_dates,
                    ..Condition::default()
                }
            }
            Kind::Categories(all) => {
                let named = (0..all.len()).filter(|&bin| holds(bin) != has_rest);
                let categories = named.map(|bin| all[bin].name.clone()).collect();
                Condition { column, categories, except: has_rest, ..Condition::default() }
            }
        }
    }
}
