//! The numbers that a tabular learner reads of a row.

use serde::{Deserialize, Serialize};

use super::levels::{LevelEffects, MOST_INDICATORS};
use super::target::{Case, Residual, Target};
use crate::data::{Categories, Coding, Dataset, Encoding, Variable};

/// In standard deviations.
const LIMIT: f32 = 6.0;
/// A fit reads no more cells than this, unless it would be left with few rows.
const MOST_CELLS: usize = 8_000_000;
const FEW_ROWS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    /// A standardised number, cut at the limit. A blank is the average.
    Value {
        column: usize,
        limit: f32,
    },
    Blank {
        column: usize,
    },
    /// Whether a category is this one. An unknown category is so by its share.
    Is {
        column: usize,
        code: f32,
        share: f32,
    },
}

impl Input {
    /// Each category with its indicator, but only for the second of two.
    fn indicators(column: usize, categories: &Categories) -> impl Iterator<Item = (usize, Self)> {
        let codes = categories.shares.iter().enumerate().skip(usize::from(categories.shares.len() == 2));
        codes.map(move |(code, &share)| (code, Self::Is { column, code: code as f32, share }))
    }

    /// One column as named numbers, with indicators for at most so many of its commonest categories.
    pub(crate) fn of_variable(
        column: usize,
        Variable { name, coding, .. }: &Variable,
        most_categories: usize,
    ) -> Vec<(String, Self)> {
        let blank = || format!("{name} is blank");
        match coding {
            Coding::Numbers(scale) => {
                let value = (name.clone(), Self::Value { column, limit: f32::MAX });
                [value]
                    .into_iter()
                    .chain(scale.had_blanks.then(|| (blank(), Self::Blank { column })))
                    .collect()
            }
            Coding::Categories(all) => {
                let mut indicators: Vec<_> = Self::indicators(column, all).collect();
                indicators.sort_by(|a, b| all.shares[b.0].total_cmp(&all.shares[a.0]));
                let label =
                    |level: &String| if level.is_empty() { blank() } else { format!("{name} = {level}") };
                indicators
                    .iter()
                    .take(most_categories)
                    .map(|&(code, input)| (label(&all.names[code]), input))
                    .collect()
            }
        }
    }

    pub(crate) fn of_evidence(encoding: &Encoding, most_categories: usize) -> Vec<(String, Self)> {
        let columns = encoding.evidence.iter().enumerate();
        columns.flat_map(|(column, variable)| Self::of_variable(column, variable, most_categories)).collect()
    }

    pub(crate) fn column(self) -> usize {
        let (Self::Value { column, .. } | Self::Blank { column } | Self::Is { column, .. }) = self;
        column
    }

    /// The centre and the spread that turn it back into its column's units.
    pub(crate) fn scale(self, encoding: &Encoding) -> (f64, f64) {
        match (self, &encoding.evidence[self.column()].coding) {
            (Self::Value { .. }, Coding::Numbers(scale)) => (scale.centre, scale.spread),
            _ => (0.0, 1.0),
        }
    }

    #[inline]
    pub(crate) fn read(self, row: &[f32]) -> f32 {
        let cell = row[self.column()];
        match (self, cell.is_nan()) {
            (Self::Blank { .. }, is_blank) => f32::from(is_blank),
            (Self::Value { .. }, true) => 0.0,
            (Self::Value { limit, .. }, false) => cell.clamp(-limit, limit),
            (Self::Is { share, .. }, true) => share,
            (Self::Is { code, .. }, false) => f32::from(cell == code),
        }
    }

    pub(super) fn read_all(self, rows: &[&[f32]]) -> Vec<f32> {
        match self {
            // The commonest kind gets a loop with no choice in it.
            Self::Value { column, limit } => {
                rows.iter().map(|row| Self::Value { column, limit }.read(row)).collect()
            }
            _ => rows.iter().map(|row| self.read(row)).collect(),
        }
    }

    pub(super) fn is_sound(self, width: usize) -> bool {
        self.column() < width && !matches!(self, Self::Value { limit, .. } if limit < 0.0)
    }
}

/// The inputs that vary among some rows, and their values there.
fn varying(mut inputs: Vec<Input>, rows: &[&[f32]]) -> (Vec<Input>, Vec<Vec<f32>>) {
    /// The rows lie scattered in memory, so each block of them is read for all inputs while it is in the cache.
    const BLOCK: usize = 256;
    let mut varies = vec![false; inputs.len()];
    for block in rows.chunks(BLOCK) {
        for (input, varies) in inputs.iter().zip(&mut varies).filter(|(_, varies)| !**varies) {
            let first = input.read(rows[0]);
            *varies = block.iter().any(|row| input.read(row) != first);
        }
    }
    let mut kept = varies.into_iter();
    inputs.retain(|_| kept.next() == Some(true));
    let mut values = Vec::from_iter(inputs.iter().map(|_| Vec::with_capacity(rows.len())));
    for block in rows.chunks(BLOCK) {
        inputs.iter().zip(&mut values).for_each(|(input, values)| values.extend(input.read_all(block)));
    }
    (inputs, values)
}

/// Some rows of a target, with the inputs that vary among them.
pub(super) struct Sample<'a> {
    pub inputs: Vec<Input>,
    /// For each input, its value in each row.
    pub values: Vec<Vec<f32>>,
    /// The columns of many categories, with no effects yet.
    pub factors: Vec<LevelEffects>,
    pub rows: Vec<&'a [f32]>,
    pub cases: Vec<Case>,
    /// The rows of each part come one after another. This is where the first part ends.
    pub first_part: usize,
}

impl<'a> Sample<'a> {
    pub(super) fn new(target: &Target, data: &'a Dataset, parts: [&[u32]; 2]) -> Self {
        let (mut inputs, mut factors) = (Vec::new(), Vec::new());
        let actions = data.encoding.actions.iter().map(|action| &action.variable);
        let variables =
            data.encoding.evidence.iter().zip(0..).chain(actions.zip(data.encoding.first_action()..));
        for (Variable { coding, .. }, column) in variables.filter(|&(_, column)| column < target.columns) {
            match coding {
                Coding::Numbers(_) => {
                    inputs.extend([Input::Value { column, limit: LIMIT }, Input::Blank { column }])
                }
                Coding::Categories(all) if all.shares.len() > MOST_INDICATORS => {
                    factors.push(LevelEffects::none(column, all.shares.len()));
                }
                Coding::Categories(all) => {
                    inputs.extend(Input::indicators(column, all).map(|(_, input)| input))
                }
            }
        }
        let most_rows = (MOST_CELLS / target.columns.max(1)).max(FEW_ROWS);
        let parts = parts.map(|rows| &rows[..rows.len().min(most_rows)]);
        let positions = || parts.iter().copied().flatten().map(|&row| row as usize);
        let rows: Vec<&[f32]> = positions().map(|row| data.rows.row(row)).collect();
        let (inputs, values) = varying(inputs, &rows);
        Self {
            values,
            cases: positions().map(|row| target.cases[row]).collect(),
            first_part: parts[0].len(),
            inputs,
            factors,
            rows,
        }
    }

    /// The inputs that some numbers refer to. The numbers then refer to that shorter list.
    pub(super) fn used_inputs(&self, numbers: Vec<&mut u32>) -> Vec<Input> {
        let mut used = Vec::from_iter(numbers.iter().map(|number| **number));
        used.sort_unstable();
        used.dedup();
        for number in numbers {
            *number = used.partition_point(|other| other < number) as u32;
        }
        used.iter().map(|&at| self.inputs[at as usize]).collect()
    }

    /// Of as many rows as there are predictions.
    pub(super) fn residuals(&self, target: &Target, predictions: &[f64]) -> Vec<Residual> {
        self.cases.iter().zip(predictions).map(|(case, &at)| case.linearised(target.link, at)).collect()
    }
}
