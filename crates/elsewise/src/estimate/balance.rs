//! How alike the two groups that an average compares are, before its weights and after.

use std::fmt;

use serde::Serialize;

use super::{Among, AverageEffect, Question, Row, Scores, Study};
use crate::counterfactual::{Questions, Units};
use crate::error::Result;
use crate::learner::tabular::Input;
use crate::model::Model;
use crate::numeric::summary::{quantile, sorted};
use crate::table::{Column, Table};

const MOST_CATEGORIES: usize = 12;
/// The customary limit of a standardised difference.
const BALANCED: f64 = 0.1;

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

/// Each row's weight in the two groups as they are. Doses are parted at their median.
fn plain_groups(question: &Question, rows: &[Row]) -> [Vec<f64>; 2] {
    let weight = |is_in: &dyn Fn(usize) -> bool| {
        rows.iter().enumerate().map(|(at, row)| row.weight * f64::from(is_in(at))).collect()
    };
    let Question { cells, changes, .. } = question;
    let targets = [0, 1].map(|end| cells.fixed(&changes[end]).filter(|_| cells.is_treatment(&changes[end])));
    if targets.iter().any(Option::is_some) && changes.iter().all(|change| cells.is_treatment(change)) {
        // Beside one treatment, the units' own actions are all the others.
        let is_in = |end: usize, own: Option<usize>| match targets[end] {
            Some(_) => own == targets[end],
            None => own != targets[1 - end],
        };
        return [0, 1].map(|end| weight(&|at| is_in(end, cells.holding(&rows[at].action))));
    }
    let moved = |column: usize| {
        let change = |at: usize| {
            rows[at].changed(&question.changes[1])[column] - rows[at].changed(&question.changes[0])[column]
        };
        (0..rows.len()).map(change).sum::<f64>()
    };
    let column = question
        .cells
        .columns
        .iter()
        .map(|&(column, _)| column)
        .find(|&column| moved(column) != 0.0)
        .unwrap_or(0);
    let doses = sorted(rows.iter().map(|row| row.action[column]).collect());
    let (median, rises) = (quantile(&doses, 0.5), moved(column) > 0.0);
    let is_high = |at: usize| {
        rows[at].action[column] > median || (rows[at].action[column] == median && median > doses[0])
    };
    [!rises, rises].map(|high| weight(&|at| is_high(at) == high))
}

fn inputs(model: &Model) -> Vec<(String, Input)> {
    let evidence = model.encoding().own_evidence().iter().enumerate();
    evidence.flat_map(|(at, variable)| Input::of_variable(at, variable, MOST_CATEGORIES)).collect()
}

/// For the two groups as they are and then for the two weighted ones: their number of rows, the sums of their weights
/// and of its square, and for each input the weighted sums of it and of its square.
pub(super) fn group_sums<'c>(
    question: &Question,
    (rows, ends): (&[Row], &[Scores]),
    cells: impl Fn(usize) -> &'c [f32],
) -> Vec<f64> {
    // A regression, too, compares a weighted group of rows with another.
    let weighted = [-1.0, 1.0].map(|sign: f64| {
        let net_weight = |at: usize| ends[1].rows[at].weight - ends[0].rows[at].weight;
        Vec::from_iter(rows.iter().enumerate().map(|(at, row)| row.weight * (sign * net_weight(at)).max(0.0)))
    });
    let inputs = inputs(&question.model);
    let of_group = |weights: Vec<f64>| {
        let mut sums = vec![0.0; 3 + 2 * inputs.len()];
        for (at, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let values = inputs.iter().map(|(_, input)| f64::from(input.read(cells(at))));
            let powers = values.flat_map(|value| [weight * value, weight * value * value]);
            sums.iter_mut()
                .zip([1.0, weight, weight * weight].into_iter().chain(powers))
                .for_each(|(sum, term)| *sum += term);
        }
        sums
    };
    plain_groups(question, rows).into_iter().chain(weighted).flat_map(of_group).collect()
}

impl Balance {
    /// From [`group_sums`], and with no table of units.
    pub(super) fn of_sums(model: &Model, sums: &[f64], average: AverageEffect) -> Self {
        let groups: [&[f64]; 4] = std::array::from_fn(|group| &sums[group * sums.len() / 4..]);
        let column = |(at, (name, _)): (usize, (String, Input))| {
            let [from, to, weighted_from, weighted_to] = groups.map(|sums| {
                let [mean, square] =
                    [3, 4].map(|power| sums[power + 2 * at] / sums[1].max(f64::MIN_POSITIVE));
                (mean, (square - mean * mean).max(0.0))
            });
            // A column that is constant in each group has no spread but that between them.
            let pooled = (0.5 * (from.1 + to.1)).sqrt();
            let spread = if pooled > 1e-5 { pooled } else { (0.5 * (to.0 - from.0)).abs().max(1e-3) };
            ColumnBalance {
                name,
                before: (to.0 - from.0) / spread,
                after: (weighted_to.0 - weighted_from.0) / spread,
            }
        };
        let weighted = [groups[2], groups[3]];
        let effective = weighted.map(|sums| sums[1].powi(2) / sums[2].max(f64::MIN_POSITIVE));
        Self {
            columns: inputs(model).into_iter().enumerate().map(column).collect(),
            effective_rows: effective[0] + effective[1],
            effective_rows_of_each: effective.into(),
            rows_of_each: weighted.map(|sums| sums[0] as usize).into(),
            average,
            units: Table::default(),
        }
    }
}

impl Study {
    /// `cells` gives the encoded row of each of its rows.
    pub(super) fn balance_of<'c>(&self, cells: impl Fn(usize) -> &'c [f32]) -> Balance {
        let sums = group_sums(&self.question, (&self.rows, &self.ends), cells);
        Balance::of_sums(&self.question.model, &sums, self.average.clone())
    }

    pub(crate) fn balance(&self, units: &Units) -> Result<Balance> {
        Ok(Balance {
            units: self.of_units(units)?,
            ..self.balance_of(|at| units.rows.row(self.rows[at].unit))
        })
    }

    /// A unit outside the population is blank. The scores' mean is the estimate, if there is one.
    fn of_units(&self, units: &Units) -> Result<Table> {
        let (question, mut columns) = (&self.question, [(); 3].map(|()| vec![f64::NAN; units.len()]));
        let per_row = units.model.outcome_scale().spread * self.rows.len() as f64;
        for (at, row) in self.rows.iter().enumerate() {
            let cell = question.cells.holding(&row.changed(&question.changes[1]));
            columns[0][row.unit] = cell.map_or(f64::NAN, |cell| row.chances[cell]);
            columns[1][row.unit] = row.weight * self.net_weight(at).abs();
            columns[2][row.unit] = self
                .average
                .interval
                .map_or(f64::NAN, |_| self.average.estimate + per_row * self.influences[at]);
        }
        let named =
            ["propensity", "weight", "score"].map(String::from).into_iter().zip(columns.map(Column::Numbers));
        units.identified(&Vec::from_iter(0..units.len()), named)
    }
}

impl Units {
    /// How well the weights of an average effect make the evidence alike under its two actions.
    pub fn balance(&self, from: &Questions, to: &Questions, among: Among) -> Result<Balance> {
        Study::new(self, from, to, among)?.balance(self)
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
        let ((from, to), (rows_from, rows_to)) = (self.effective_rows_of_each, self.rows_of_each);
        writeln!(
            f,
            "\nEffective rows: {from:.0} of {rows_from} for the first action, and {to:.0} of {rows_to} for the second."
        )?;
        write!(f, "The average effect, for {}", self.average)
    }
}
