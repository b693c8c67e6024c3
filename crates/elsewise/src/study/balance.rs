//! How alike the two groups that an average compares are, before its weights and after.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use super::influences::Influences;
use crate::average::AverageEffect;
use crate::data::Schema;
use crate::estimator::Scores;
use crate::learner::tabular::Input;
use crate::nuisance::{Question, Row};
use crate::numeric::summary::{quantile, sorted};
use crate::table::{Column, Table};

/// Beyond so many of a column's commonest categories, each is too rare to differ by much.
const MOST_CATEGORIES: usize = 200;
/// The customary limit of a standardised difference.
const BALANCED: f64 = 0.1;
/// A standardised column with less spread than this is constant, but for the rounding of f32.
const NO_SPREAD: f64 = 1e-5;
/// What stands for the spread of a column that has none at all, so that its rounding shows as no difference.
const LEAST_SPREAD: f64 = 1e-3;

/// One evidence column, or one category of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnBalance {
    /// Such as `age`, `town = Lyon` or `age is blank`.
    pub name: String,
    /// The mean of those that got the second action less that of the first, in pooled standard deviations.
    pub before: f64,
    /// The same under the average's weights, in the same standard deviations.
    pub after: f64,
}

/// The balance of the evidence between two actions.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// The evidence, in the model's order.
    pub columns: Vec<ColumnBalance>,
    /// How many equally weighted rows the two groups are worth together, by Kish's formula.
    pub effective_rows: f64,
    /// The same for each group.
    pub effective_rows_of_each: (f64, f64),
    /// The rows that have a weight in each group.
    pub rows_of_each: (usize, usize),
    /// The average that these weights give.
    pub average: AverageEffect,
    /// For each unit: its id, its `propensity` of the second action, its `weight`, and its `score`.
    #[serde(skip)]
    pub units: Table,
}

/// Whether each row is in each of the two groups as they are.
fn plain_groups(question: &Question, rows: &[Row]) -> [Vec<bool>; 2] {
    let Question { cells, changes, is_of_treatments, .. } = question;
    let targets = [0, 1].map(|end| cells.fixed(&changes[end]));
    if !is_of_treatments || targets == [None; 2] {
        return halves_of_a_dose(question, rows);
    }
    // Beside one treatment, the units' own actions are all the others.
    let is_in = |end: usize, own: Option<usize>| match targets[end] {
        Some(_) => own == targets[end],
        None => own != targets[1 - end],
    };
    [0, 1].map(|end| rows.iter().map(|row| is_in(end, cells.holding(&row.action))).collect())
}

/// The first column that the change moves, parted at its median.
fn halves_of_a_dose(question: &Question, rows: &[Row]) -> [Vec<bool>; 2] {
    let changes = &question.changes;
    let moved = |column: usize| -> f64 {
        rows.iter().map(|row| row.changed(&changes[1])[column] - row.changed(&changes[0])[column]).sum()
    };
    let column = question.cells.positions().find(|&column| moved(column) != 0.0).unwrap_or(0);
    let doses = sorted(rows.iter().map(|row| row.action[column]).collect());
    let median = quantile(&doses, 0.5);
    let is_high =
        |row: &Row| row.action[column] > median || (row.action[column] == median && median > doses[0]);
    let rises = moved(column) > 0.0;
    [!rises, rises].map(|high| rows.iter().map(|row| is_high(row) == high).collect())
}

/// In the order of the table's columns.
fn inputs(schema: &Schema) -> Vec<(String, Input)> {
    let names = schema.roles.evidence.as_deref().unwrap_or_default();
    let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let mut evidence = Vec::from_iter(schema.encoding.own_evidence().iter().enumerate());
    evidence.sort_by_key(|(_, variable)| places.get(&variable.name).copied().unwrap_or(usize::MAX));
    evidence
        .into_iter()
        .flat_map(|(at, variable)| Input::of_variable(at, variable, MOST_CATEGORIES))
        .collect()
}

/// One group's sums: its rows, their weights and those squared, and for each input the weighted powers of its filled
/// cells, from the zeroth to the second.
#[derive(Clone, Copy)]
struct Group<'a>(&'a [f64]);

impl Group<'_> {
    const FIRST_INPUT: usize = 3;
    const POWERS: usize = 3;

    fn sums<'c>(weights: &[f64], inputs: &[(String, Input)], cells: impl Fn(usize) -> &'c [f32]) -> Vec<f64> {
        let mut sums = vec![0.0; Self::FIRST_INPUT + Self::POWERS * inputs.len()];
        for (at, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let powers = inputs.iter().flat_map(|&(_, input)| {
                let is_blank = matches!(input, Input::Value { column, .. } if cells(at)[column].is_nan());
                let value = f64::from(input.read(cells(at)));
                [1.0, value, value * value].map(|power| weight * power * f64::from(!is_blank))
            });
            let terms = [1.0, weight, weight * weight].into_iter().chain(powers);
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        sums
    }

    fn rows(self) -> usize {
        self.0[0] as usize
    }

    fn effective_rows(self) -> f64 {
        self.0[1].powi(2) / self.0[2].max(f64::MIN_POSITIVE)
    }

    fn moment(self, input: usize, power: usize) -> f64 {
        let sums = &self.0[Self::FIRST_INPUT + Self::POWERS * input..];
        sums[power] / sums[0].max(f64::MIN_POSITIVE)
    }

    fn mean(self, input: usize) -> f64 {
        self.moment(input, 1)
    }

    fn variance(self, input: usize) -> f64 {
        (self.moment(input, 2) - self.mean(input).powi(2)).max(0.0)
    }
}

/// The sums of the two groups as they are, and then of the two weighted ones. `cells` gives each row's encoded ones.
pub(crate) fn group_sums<'c>(
    question: &Question,
    rows: &[Row],
    ends: &[Scores],
    cells: impl Fn(usize) -> &'c [f32],
) -> Vec<f64> {
    let weights =
        |share: &dyn Fn(usize) -> f64| Vec::from_iter((0..rows.len()).map(|at| rows[at].weight * share(at)));
    let plain = plain_groups(question, rows).map(|is_in| weights(&|at| f64::from(is_in[at])));
    // A regression, too, compares a weighted group of rows with another.
    let net_weight = |at: usize| ends[1].rows[at].weight - ends[0].rows[at].weight;
    let weighted = [-1.0, 1.0].map(|sign: f64| weights(&|at| (sign * net_weight(at)).max(0.0)));
    let inputs = inputs(&question.schema);
    plain.iter().chain(&weighted).flat_map(|weights| Group::sums(weights, &inputs, &cells)).collect()
}

impl Balance {
    /// From [`group_sums`], and with no table of units.
    pub(crate) fn of_sums(schema: &Schema, sums: &[f64], average: AverageEffect) -> Self {
        let [from, to, weighted_from, weighted_to] =
            [0, 1, 2, 3].map(|group| Group(&sums[group * sums.len() / 4..]));
        let column = |(at, (name, _)): (usize, (String, Input))| {
            let gap = to.mean(at) - from.mean(at);
            let pooled = (0.5 * (from.variance(at) + to.variance(at))).sqrt();
            // A column that is constant in each group has no spread but that between them.
            let spread = if pooled > NO_SPREAD { pooled } else { (0.5 * gap).abs().max(LEAST_SPREAD) };
            let after = (weighted_to.mean(at) - weighted_from.mean(at)) / spread;
            ColumnBalance { name, before: gap / spread, after }
        };
        Self {
            columns: inputs(schema).into_iter().enumerate().map(column).collect(),
            effective_rows: weighted_from.effective_rows() + weighted_to.effective_rows(),
            effective_rows_of_each: (weighted_from.effective_rows(), weighted_to.effective_rows()),
            rows_of_each: (weighted_from.rows(), weighted_to.rows()),
            average,
            units: Table::default(),
        }
    }
}

impl Influences {
    /// `cells` gives the encoded row of each of its rows.
    pub(crate) fn balance<'c>(&self, cells: impl Fn(usize) -> &'c [f32]) -> Balance {
        let question = &self.inquiry.question;
        let sums = group_sums(question, &self.rows, &self.ends, cells);
        Balance::of_sums(&question.schema, &sums, self.average.clone())
    }

    /// For each of so many units, its `propensity`, its `weight` and its `score`, whose weighted mean is the estimate if there
    /// is one. A unit outside the population is blank.
    pub(crate) fn of_units(&self, units: usize) -> [(String, Column); 3] {
        let Question { cells, changes, schema, .. } = &self.inquiry.question;
        let column = |name: &str, of: &dyn Fn(usize) -> Option<f64>| {
            let mut values = vec![f64::NAN; units];
            self.rows.iter().enumerate().for_each(|(at, row)| values[row.unit] = of(at).unwrap_or(f64::NAN));
            (name.to_owned(), Column::Numbers(values))
        };
        let total = schema.scale.spread * self.rows.iter().map(|row| row.weight).sum::<f64>();
        let deviation = |at: usize| total * self.of_rows[at] / self.rows[at].weight;
        let propensity = |row: &Row| Some(row.chances[cells.holding(&row.changed(&changes[1]))?]);
        [
            column("propensity", &|at| propensity(&self.rows[at])),
            column("weight", &|at| Some(self.rows[at].weight * self.net_weight(at).abs())),
            column("score", &|at| Some(self.average.measured()?.estimate + deviation(at))),
        ]
    }
}

impl Balance {
    /// The finding in one sentence.
    #[doc(hidden)]
    pub fn sentence(&self) -> String {
        let largest = |of: fn(&ColumnBalance) -> f64| {
            self.columns.iter().max_by(|a, b| of(a).abs().total_cmp(&of(b).abs()))
        };
        let Some((before, after)) = largest(|one| one.before).zip(largest(|one| one.after)) else {
            return "There is no evidence to balance.".into();
        };
        let left = self.columns.iter().filter(|one| one.after.abs() > BALANCED).count();
        let verdict = match left {
            0 => format!("every column is within the customary {BALANCED}"),
            _ => format!("{left} of {} stay above the customary {BALANCED}", self.columns.len()),
        };
        format!(
            "The groups differ by up to {:.2} standard deviations ({}) as they are, and by up to {:.2} ({}) once weighted: {verdict}.",
            before.before.abs(),
            before.name,
            after.after.abs(),
            after.name
        )
    }
}

impl fmt::Display for Balance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.columns.iter().map(|one| one.name.chars().count()).max().unwrap_or(0);
        writeln!(
            f,
            "{}\n\nStandardised mean differences\n  {:width$}   before    after",
            self.sentence(),
            ""
        )?;
        for ColumnBalance { name, before, after } in &self.columns {
            writeln!(f, "  {name:width$}  {before:+7.3}  {after:+7.3}")?;
        }
        let (from, to) = self.effective_rows_of_each;
        let (rows_from, rows_to) = self.rows_of_each;
        writeln!(
            f,
            "\nEffective rows: {from:.0} of {rows_from} for the first action, and {to:.0} of {rows_to} for the second."
        )?;
        write!(f, "The average effect, for {}", self.average)
    }
}
