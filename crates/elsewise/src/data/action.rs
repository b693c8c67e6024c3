//! What is remembered of an action column beyond its coding: its ranks and its coarse classes.

use serde::{Deserialize, Serialize};

use super::discretion::{blurred, rounded_range};
use super::variable::knots;
use super::{Coding, Variable, cells, dose};
use crate::error::{Result, refuse};
use crate::numeric::summary::{mean, robust_centre_and_spread, sorted};
use crate::spelling::{Notation, Spelling};
use crate::table::{Column, Table, listing, nearest};

/// Also a limit of the file format.
const MOST_CATEGORIES: usize = 256;
/// A numeric action with at most this many values is a set of treatments.
pub(super) const MOST_TREATMENTS: usize = 17;
const RANK_KNOTS: usize = 129;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActionVariable {
    pub variable: Variable,
    /// Pairs of a value and its rank from 0 to 1. Empty for categories.
    ranks: Vec<(f64, f64)>,
    /// Where each class starts. A discrete action has a class for each value.
    pub classes: Vec<f64>,
    /// The share of training rows in each class.
    pub class_shares: Vec<f64>,
    /// The mean value in each class.
    pub class_centres: Vec<f64>,
    /// The ranges of values that enough training rows got.
    #[serde(alias = "trodden")]
    pub supported_ranges: Vec<(f64, f64)>,
    pub discrete: bool,
    /// How the table wrote its numbers.
    #[serde(default, skip_serializing_if = "Notation::is_plain")]
    pub notation: Notation,
    /// The label of the lowest code, if its file has codes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_label: Option<String>,
}

impl ActionVariable {
    /// `rows` must have no blanks in this column.
    pub(crate) fn learn(table: &Table, name: &str, rows: &[usize]) -> Result<Self> {
        let variable = Variable::learn(table, name, rows)?;
        let numeric = match &variable.coding {
            Coding::Categories(categories) if categories.names.len() > MOST_CATEGORIES => refuse!(
                "action '{name}' has {} categories, and the limit is {MOST_CATEGORIES}: group them, or use numbers",
                categories.names.len()
            ),
            coding => matches!(coding, Coding::Numbers(_)),
        };
        let all = variable.read(table)?;
        let values = sorted(rows.iter().map(|&row| all[row] + 0.0).collect());
        let below = |value: f64| values.partition_point(|&other| other < value);
        let mut classes: Vec<f64> = values.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
        if classes.len() < 2 {
            refuse!(
                "every row has the same '{name}', so its effect cannot be learned: name an action that varies"
            );
        }
        let discrete = !numeric || classes.len() <= MOST_TREATMENTS;
        // A treatment is named as it is, and a dose is one row's own.
        let (_, spread) = robust_centre_and_spread(&values);
        let kept = if discrete { values.clone() } else { blurred(&values, spread) };
        let range = |stretch: &[f64]| match discrete {
            true => (stretch[0], stretch[stretch.len() - 1]),
            false => rounded_range(stretch, spread),
        };
        if !discrete {
            classes = dose::class_edges(&values, kept[0]);
        }
        let starts: Vec<usize> = classes.iter().map(|&edge| below(edge)).chain([values.len()]).collect();
        let class_shares =
            starts.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / values.len() as f64).collect();
        let means = starts.windows(2).map(|pair| mean(&values[pair[0]..pair[1]]));
        let class_centres = if discrete { classes.clone() } else { means.collect() };
        let supported_ranges = dose::supported_stretches(&values, discrete).into_iter().map(range).collect();

        let middle_rank =
            |value: f64| (below(value) + values.partition_point(|&other| other <= value)) as f64;
        let (first, last) = (middle_rank(kept[0]), middle_rank(kept[kept.len() - 1]));
        let rank = |value: f64| (value, (middle_rank(value) - first) / (last - first));
        let ranks = if numeric { knots(&kept, RANK_KNOTS).into_iter().map(rank).collect() } else { vec![] };
        let Spelling { notation, first_label, .. } = table.spellings.get(name).cloned().unwrap_or_default();
        Ok(Self {
            variable,
            ranks,
            classes,
            class_shares,
            class_centres,
            supported_ranges,
            discrete,
            notation,
            first_label,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.variable.name
    }

    /// The least and greatest training value of a numeric action.
    pub(crate) fn range(&self) -> Option<(f64, f64)> {
        Some((self.ranks.first()?.0, self.ranks.last()?.0))
    }

    /// The rank of a value among the training values, continued linearly outside them. None for a category.
    pub(crate) fn rank(&self, value: f64) -> Option<f64> {
        let (least, greatest) = self.range()?;
        if !(least < value && value < greatest) {
            return Some((value - least) / (greatest - least));
        }
        let above = self.ranks.partition_point(|(knot, _)| *knot < value);
        let ((from, low), (to, high)) = (self.ranks[above - 1], self.ranks[above]);
        Some(low + (high - low) * (value - from) / (to - from))
    }

    /// Whether enough training rows got such a value, whatever their evidence.
    pub(crate) fn is_in_range(&self, value: f64) -> bool {
        self.supported_ranges.iter().any(|&(least, greatest)| (least..=greatest).contains(&value))
    }

    pub(crate) fn class(&self, value: f64) -> usize {
        self.classes.partition_point(|&edge| edge <= value).saturating_sub(1)
    }

    /// The weight of a class when a function known at the classes' centres is read at `value` along a
    /// straight line. At a centre, that is 1 for its own class and 0 for the others.
    pub(crate) fn interpolation_weight(&self, class: usize, value: f64) -> f64 {
        let centres = &self.class_centres;
        if centres.len() < 2 {
            return 1.0;
        }
        let above = centres.partition_point(|&centre| centre < value).clamp(1, centres.len() - 1);
        let along = (value - centres[above - 1]) / (centres[above] - centres[above - 1]);
        f64::from(class == above) * along + f64::from(class + 1 == above) * (1.0 - along)
    }

    /// A value as a user typed it.
    pub(crate) fn parse(&self, text: &str) -> Result<f64> {
        let name = self.name();
        match &self.variable.coding {
            Coding::Numbers(_) => match cells::parse_number(text).or_else(|| self.notation.parse(text)) {
                Some(value) if value.abs() < 1e300 => Ok(value),
                _ => refuse!("action '{name}' takes numbers, and '{text}' is not a finite number"),
            },
            Coding::Categories(categories) => match categories.find(text) {
                Some(position) => Ok(position as f64),
                None => match nearest(categories.names.iter().map(String::as_str), text) {
                    Some(close) => {
                        refuse!("no unit got {name} = '{text}' in training: did you mean '{close}'?")
                    }
                    None => refuse!(
                        "no unit got {name} = '{text}' in training: choose from {}",
                        listing(&categories.names)
                    ),
                },
            },
        }
    }

    /// Values as the user knows them.
    pub(crate) fn column(&self, values: impl Iterator<Item = f64>) -> Column {
        match &self.variable.coding {
            Coding::Numbers(_) => Column::Numbers(values.collect()),
            Coding::Categories(categories) => Column::Labels(
                values.map(|code| (!code.is_nan()).then(|| &categories.names[code as usize])).collect(),
            ),
        }
    }

    /// As the table wrote it.
    pub(crate) fn text(&self, value: f64) -> String {
        self.notation.spell(value).unwrap_or_else(|| self.plain_text(value))
    }

    pub(crate) fn plain_text(&self, value: f64) -> String {
        self.column(std::iter::once(value)).text(0).unwrap_or_default().into_owned()
    }

    pub(super) fn is_sound(&self) -> bool {
        let fits_coding = match &self.variable.coding {
            Coding::Numbers(_) => self.ranks.len() >= 2 && self.ranks.is_sorted_by(|a, b| a.0 < b.0),
            Coding::Categories(categories) => {
                self.ranks.is_empty()
                    && self.classes.iter().copied().eq((0..categories.names.len()).map(|code| code as f64))
            }
        };
        let classes_fit = (1..=MOST_CATEGORIES).contains(&self.classes.len())
            && self.classes.len() == self.class_shares.len()
            && self.classes.len() == self.class_centres.len();
        self.variable.is_sound() && fits_coding && classes_fit
    }
}
