//! Second readings of the evidence, which learners get beside the columns as they are. Held-out rows weigh the two.

use serde::{Deserialize, Serialize};

use super::codes::Roughness;
use super::{Coding, Variable};
use crate::error::Result;
use crate::numeric::summary::{correlation, mean, ranks, sorted, standard_deviation};
use crate::table::{Column, Table};

const MOST_ROWS: usize = 20_000;
/// An amount with a greater skewness varies by factors, and not by steps.
const SKEWED: f64 = 1.0;
/// With this one, a line in the amount would be decided by its few largest cells.
const VERY_SKEWED: f64 = 2.5;
const MOST_LOGARITHMS: usize = 12;
/// Pairs are sought among so many such columns, and so many pairs are read.
const MOST_SKEWED: usize = 30;
const MOST_RATIOS: usize = 6;
/// Logarithms that correlate so well leave a ratio that neither column shows.
const RELATED: f64 = 0.5;
/// With fewer values, a column is a scale or a count.
const FEWEST_AMOUNTS: usize = 17;

/// Each names its columns by their positions among the evidence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reading {
    /// Whole numbers as names.
    Codes(usize),
    Logarithm(usize),
    /// The logarithm of one amount over another.
    Ratio(usize, usize),
}

/// What a column's means are compared in, for some rows of a table.
pub(super) struct Targets<'a> {
    pub rows: &'a [usize],
    pub outcomes: &'a [f64],
    /// The first action, for every row of the table.
    pub actions: Option<&'a [f64]>,
    /// The column that names the clusters, whose codes no learner could use.
    pub cluster: Option<&'a String>,
}

impl Reading {
    /// Those that a table calls for.
    pub(super) fn find(table: &Table, evidence: &[Variable], targets: &Targets) -> Result<Vec<Self>> {
        let taken = Vec::from_iter((0..targets.rows.len()).step_by(targets.rows.len().div_ceil(MOST_ROWS)));
        let of_taken = |all: &[f64]| Vec::from_iter(taken.iter().map(|&at| all[targets.rows[at]]));
        // A few wild outcomes would make any column look rough.
        let outcomes = ranks(&Vec::from_iter(taken.iter().map(|&at| targets.outcomes[at])));
        let actions = targets.actions.map(|all| ranks(&of_taken(all)));
        let all = Vec::from_iter(0..taken.len());

        let (mut readings, mut amounts) = (Vec::new(), Vec::new());
        for (column, variable) in evidence.iter().enumerate() {
            let Coding::Numbers(_) = variable.coding else { continue };
            let values = of_taken(&variable.read(table)?);
            let is_rough =
                |target: &Vec<f64>| Roughness::of(&values, target, &all).is_some_and(Roughness::is_likely);
            if targets.cluster != Some(&variable.name)
                && [&outcomes].into_iter().chain(&actions).any(is_rough)
            {
                readings.push(Self::Codes(column));
            } else if amounts.len() < MOST_SKEWED {
                amounts.extend(Amount::new(column, &values));
            }
        }
        readings.extend(logarithms(&amounts));
        Ok(readings)
    }

    pub(super) fn columns(self) -> [usize; 2] {
        match self {
            Self::Codes(column) | Self::Logarithm(column) => [column; 2],
            Self::Ratio(above, below) => [above, below],
        }
    }

    /// A table of its one column. It is blank where an amount is not above zero.
    pub(super) fn table(self, table: &Table, evidence: &[Variable]) -> Result<Table> {
        let [one, other] = self.columns().map(|column| &evidence[column]);
        let values = one.read(table)?;
        let logarithm = |value: f64| if value > 0.0 { libm::log(value) } else { f64::NAN };
        let column = match self {
            Self::Codes(_) => {
                let code = |value: &f64| (!value.is_nan()).then(|| (value + 0.0).to_string());
                (format!("{} as a code", one.name), Column::Labels(values.iter().map(code).collect()))
            }
            Self::Logarithm(_) => (
                format!("log of {}", one.name),
                Column::Numbers(values.iter().copied().map(logarithm).collect()),
            ),
            Self::Ratio(..) => {
                let below = other.read(table)?;
                let ratios =
                    values.iter().zip(&*below).map(|(&above, &below)| logarithm(above) - logarithm(below));
                (format!("log of {} over {}", one.name, other.name), Column::Numbers(ratios.collect()))
            }
        };
        Table::new([column])
    }

    pub(super) fn is_sound(self, columns: usize) -> bool {
        self.columns().iter().all(|&column| column < columns)
    }
}

/// A skewed column that is never below zero.
struct Amount {
    column: usize,
    skewness: f64,
    /// With a blank or a zero at their mean.
    logarithms: Vec<f64>,
}

impl Amount {
    fn new(column: usize, values: &[f64]) -> Option<Self> {
        let filled = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        let (centre, spread) = (mean(&filled), standard_deviation(&filled));
        let skewness = mean(&Vec::from_iter(filled.iter().map(|value| ((value - centre) / spread).powi(3))));
        let filled = (skewness > SKEWED).then(|| sorted(filled))?;
        if filled[0] < 0.0 || filled.chunk_by(|a, b| a == b).count() < FEWEST_AMOUNTS {
            return None;
        }
        let usual =
            mean(&Vec::from_iter(filled.iter().filter(|&&value| value > 0.0).map(|value| value.ln())));
        let logarithms = values.iter().map(|&value| if value > 0.0 { value.ln() } else { usual }).collect();
        Some(Self { column, skewness, logarithms })
    }
}

/// The ratios of the most closely related amounts, and the logarithms of those and of the very skewed.
fn logarithms(amounts: &[Amount]) -> Vec<Reading> {
    let mut pairs = Vec::new();
    for (at, above) in amounts.iter().enumerate() {
        let relation = |below: &Amount| {
            (correlation(&above.logarithms, &below.logarithms), [above.column, below.column])
        };
        pairs.extend(amounts[..at].iter().map(relation).filter(|(relation, _)| *relation > RELATED));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.truncate(MOST_RATIOS);
    let is_paired = |amount: &Amount| pairs.iter().any(|(_, pair)| pair.contains(&amount.column));
    let logged = amounts.iter().filter(|amount| is_paired(amount) || amount.skewness > VERY_SKEWED);
    let ratios = pairs.iter().map(|&(_, [above, below])| Reading::Ratio(above, below));
    ratios.chain(logged.take(MOST_LOGARITHMS).map(|amount| Reading::Logarithm(amount.column))).collect()
}
