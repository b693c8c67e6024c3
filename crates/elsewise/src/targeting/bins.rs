//! An evidence column cut into a few bins, and sets of those in words.

use std::fmt;

use serde::Serialize;

use crate::counterfactual::Units;
use crate::data::{Coding, Standardisation};
use crate::numeric::summary::sorted;

const MOST_BINS: usize = 32;
/// With the rest, they fill a mask.
const MOST_CATEGORIES: usize = 63;
/// Cuts are found among so many units.
const MOST_SORTED: usize = 20_000;

/// A set of bins.
pub(super) type Mask = u64;

#[derive(Debug, Clone)]
enum Kind {
    /// The greatest value of each bin but the last, as written and as encoded.
    Numbers(Vec<(f64, f32)>),
    /// The commonest categories, with their codes.
    Categories(Vec<(String, f32)>),
}

/// The last bin holds the blanks of numbers, or all other categories.
#[derive(Debug, Clone)]
pub(super) struct Bins {
    pub name: String,
    kind: Kind,
    /// The values of a numeric column that had only two in training.
    two_values: Option<[f64; 2]>,
    /// Each unit's bin.
    pub of_units: Vec<u8>,
}

/// Some values of one evidence column.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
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
}

/// The number with the fewest digits that is encoded as at least `low` and below `high`.
fn roundest(scale: &Standardisation, low: f64, high: f64) -> Option<(f64, f32)> {
    let (value, coarsest) = (scale.centre + scale.spread * low, scale.spread.log10().ceil() as i32);
    let candidates = (coarsest - 9..=coarsest).rev().flat_map(|power| {
        let multiple = (value / 10f64.powi(power)).floor();
        [multiple, multiple + 1.0].map(|multiple| format!("{multiple}e{power}").parse::<f64>().ok())
    });
    let encoded = candidates.flatten().map(|cut| (cut + 0.0, scale.standardise(cut)));
    encoded.into_iter().find(|&(_, cut)| (low..high).contains(&cut.into()))
}

fn cuts(scale: &Standardisation, values: &[f64]) -> Vec<(f64, f32)> {
    let distinct: Vec<f64> = values.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
    let at = |bin: f64| values[(bin / MOST_BINS as f64 * values.len() as f64) as usize];
    let ends: Vec<(f64, f64)> = if distinct.len() <= MOST_BINS {
        distinct.iter().map(|&value| (value, value)).collect()
    } else {
        (1..MOST_BINS).map(|bin| (at(bin as f64 - 0.2), at(bin as f64 + 0.2))).collect()
    };
    let cut = |(low, high): (f64, f64)| {
        let next = *distinct.get(distinct.partition_point(|&value| value <= low))?;
        roundest(scale, low, high.max(next))
    };
    let mut cuts: Vec<_> = ends.into_iter().filter_map(cut).collect();
    cuts.dedup_by(|next, last| next.1 <= last.1);
    cuts
}

impl Bins {
    /// One for each column of the evidence.
    pub(super) fn of_evidence(units: &Units) -> Vec<Self> {
        (0..units.model.encoding().own_evidence().len()).map(|column| Self::new(units, column)).collect()
    }

    fn new(units: &Units, column: usize) -> Self {
        let variable = &units.model.encoding().evidence[column];
        let cells = || (0..units.len()).map(|unit| units.rows.row(unit)[column]);
        let kind = match &variable.coding {
            Coding::Numbers(scale) => {
                let sample = cells().step_by(units.len().div_ceil(MOST_SORTED).max(1));
                Kind::Numbers(cuts(
                    scale,
                    &sorted(sample.filter(|cell| !cell.is_nan()).map(f64::from).collect()),
                ))
            }
            Coding::Categories(all) => {
                let mut codes = Vec::from_iter(0..all.names.len());
                codes.sort_by(|&a, &b| all.shares[b].total_cmp(&all.shares[a]));
                codes.truncate(MOST_CATEGORIES);
                codes.sort_unstable();
                Kind::Categories(codes.iter().map(|&code| (all.names[code].clone(), code as f32)).collect())
            }
        };
        let bin = |cell: f32| match &kind {
            Kind::Numbers(cuts) if cell.is_nan() => cuts.len() + 1,
            Kind::Numbers(cuts) => cuts.partition_point(|cut| cut.1 < cell),
            Kind::Categories(all) => all.iter().position(|one| one.1 == cell).unwrap_or(all.len()),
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
        let (column, has_rest) = (self.name.clone(), holds(self.len() - 1) && self.has_rest());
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
                let (bins, cut) = (Vec::from_iter(0..=cuts.len()), |at: usize| cuts.get(at).map(|cut| cut.0));
                let runs = bins.chunk_by(|&a, &b| holds(a) == holds(b)).filter(|run| holds(run[0]));
                let ranges = runs.map(|run| (cut(run[0].wrapping_sub(1)), cut(run[run.len() - 1]))).collect();
                Condition { column, ranges, or_blank: has_rest, ..Condition::default() }
            }
            Kind::Categories(all) => {
                let named = (0..all.len()).filter(|&bin| holds(bin) != has_rest);
                let categories = named.map(|bin| all[bin].0.clone()).collect();
                Condition { column, categories, except: has_rest, ..Condition::default() }
            }
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let range = |range: &(Option<f64>, Option<f64>)| match *range {
            (Some(low), Some(high)) => format!("above {low} and at most {high}"),
            (Some(low), None) => format!("above {low}"),
            (None, Some(high)) => format!("at most {high}"),
            (None, None) => "not blank".into(),
        };
        let category = |name: &String| match name.parse::<f64>() {
            _ if name.is_empty() => "blank".into(),
            Ok(_) => name.clone(),
            Err(_) => format!("'{name}'"),
        };
        let values = self.ranges.iter().map(range).chain(self.categories.iter().map(category));
        let values: Vec<String> = values.chain(self.or_blank.then(|| "blank".into())).collect();
        let negation = match values.len() {
            _ if !self.except => "",
            1 => "not ",
            _ => "none of ",
        };
        write!(f, "{} is {}{}", self.column, negation, values.join(if self.except { ", " } else { " or " }))
    }
}
