//! The first table of a paper: each arm's size, and its means and shares of the evidence.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::data::{ActionVariable, Coding, DesignColumns, Encoding, Variable};
use crate::design::{Allocated, Allocation};
use crate::error::Result;
use crate::numeric::summary::extremes;
use crate::settings::Roles;
use crate::table::{Column, Table};

/// So many of a column's commonest categories get a line.
const MOST_CATEGORIES: usize = 12;
/// A rarer one would all but name its units.
const LEAST_SHARE: f32 = 0.005;
const FEWEST_IN_A_CATEGORY: f32 = 2.5;

/// The units that got one treatment.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Arm {
    /// The treatment, as the table wrote it.
    pub action: String,
    /// How many got it, whether or not their outcomes were seen. These are ids if each is in one arm, and otherwise rows.
    pub units: u64,
    /// Its clusters, if each is in one arm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<u64>,
}

impl Arm {
    pub(crate) fn all(action: &ActionVariable, allocated: &Allocated) -> Vec<Self> {
        let of_arm = |(arm, &value): (usize, &f64)| Self {
            action: action.text(value),
            units: allocated.units[arm] as u64,
            clusters: allocated.clusters.as_ref().map(|clusters| clusters[arm] as u64),
        };
        action.classes.iter().enumerate().map(of_arm).collect()
    }
}

/// One line of the table. Its lists are in the order of the arms.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Characteristic {
    /// The evidence column.
    pub column: String,
    /// For a share: of which category. A blank is the empty one.
    pub category: Option<String>,
    /// The mean or the share. A mean leaves blanks out.
    pub means: Vec<f64>,
    /// The standard deviations, unless it is a share.
    pub deviations: Option<Vec<f64>>,
    /// The widest gap between two arms, in pooled standard deviations.
    pub standardised_difference: f64,
}

impl Characteristic {
    /// Such as `age`, `sex = female` or `weight is blank`.
    pub fn name(&self) -> String {
        match self.category.as_deref() {
            None => self.column.clone(),
            Some("") => format!("{} is blank", self.column),
            Some(category) => format!("{} = {category}", self.column),
        }
    }

    /// A row for the sizes, and one for each line. Each arm has a column, and one of standard deviations.
    pub(super) fn table(arms: &[Arm], lines: &[Self]) -> Result<Table> {
        let numbers = |first: f64, of: &dyn Fn(&Self) -> f64| {
            Column::Numbers([first].into_iter().chain(lines.iter().map(of)).collect())
        };
        let names = ["units".into()].into_iter().chain(lines.iter().map(Self::name));
        let mut columns = vec![("characteristic".into(), Column::Labels(names.map(Some).collect()))];
        for (at, Arm { action, units, .. }) in arms.iter().enumerate() {
            let deviation = |line: &Self| line.deviations.as_ref().map_or(f64::NAN, |all| all[at]);
            columns.push((action.clone(), numbers(*units as f64, &|line| line.means[at])));
            columns.push((format!("{action} sd"), numbers(f64::NAN, &deviation)));
        }
        columns.push((
            "standardised_difference".into(),
            numbers(f64::NAN, &|line| line.standardised_difference),
        ));
        Table::with_distinct_names(columns)
    }
}

/// What a line takes of a cell.
#[derive(Debug, Clone)]
enum Line {
    /// The number less this centre, which keeps its squares exact.
    Mean(f64),
    Share {
        value: f64,
        name: String,
    },
    Blank,
}

impl Line {
    fn all(Variable { coding, .. }: &Variable, rows: usize) -> Vec<Self> {
        match coding {
            Coding::Numbers(scale) => {
                let is_a_flag = scale.knots == [0.0, 1.0];
                let line = if is_a_flag {
                    Self::Share { value: 1.0, name: "1".into() }
                } else {
                    Self::Mean(scale.centre)
                };
                [line].into_iter().chain(scale.had_blanks.then_some(Self::Blank)).collect()
            }
            Coding::Categories(all) => {
                let least = LEAST_SHARE.max(FEWEST_IN_A_CATEGORY / rows as f32);
                let mut codes =
                    Vec::from_iter((0..all.names.len()).filter(|&code| all.shares[code] >= least));
                codes.sort_by(|&a, &b| all.shares[b].total_cmp(&all.shares[a]));
                codes.truncate(if all.embedded { 0 } else { MOST_CATEGORIES });
                codes.sort_unstable();
                codes
                    .into_iter()
                    .map(|code| Self::Share { value: code as f64, name: all.names[code].clone() })
                    .collect()
            }
        }
    }

    /// NaN where the cell does not count.
    fn read(&self, cell: f64) -> f64 {
        match self {
            Self::Mean(centre) => cell - centre,
            Self::Share { value, .. } => f64::from(cell == *value),
            Self::Blank => f64::from(cell.is_nan()),
        }
    }
}

/// For each line and arm, the sums of w, w·x, w·x² and w². They add up over the parts of a table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Moments(DMatrix<f64>);

const SUMS: usize = 4;

impl Moments {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.0 += &other.0;
    }
}

/// Which lines a table gets.
#[derive(Debug, Clone)]
pub(crate) struct TableOne {
    action: ActionVariable,
    columns: Vec<(Variable, Vec<Line>)>,
}

impl TableOne {
    /// The encoding was learned from `table`. The mean of a date says little, and is left out.
    pub(crate) fn new(table: &Table, encoding: &Encoding, action: &ActionVariable) -> Self {
        let evidence = encoding.own_evidence().iter().filter(|variable| !table.has_dates(&variable.name));
        let columns =
            evidence.map(|variable| (variable.clone(), Line::all(variable, table.rows()))).collect();
        Self { action: action.clone(), columns }
    }

    /// The arms and the lines of a whole table. There are none unless it has one action, of treatments.
    pub(crate) fn describe(
        table: &Table,
        roles: &Roles,
        encoding: &Encoding,
    ) -> Result<(Vec<Arm>, Vec<Characteristic>)> {
        let [action @ ActionVariable { discrete: true, .. }] = &encoding.actions[..] else {
            return Ok(Default::default());
        };
        let design = DesignColumns::read(table, roles)?;
        let arms = Arm::all(action, &Allocation::of(table, roles, action, &design)?.finish(roles, action)?);
        let lines = Self::new(table, encoding, action);
        Ok((arms, lines.finish(&lines.moments(table, &design)?)))
    }

    fn lines(&self) -> impl Iterator<Item = (&Variable, &Line)> {
        self.columns.iter().flat_map(|(variable, lines)| lines.iter().map(move |line| (variable, line)))
    }

    pub(crate) fn moments(&self, table: &Table, design: &DesignColumns) -> Result<Moments> {
        let actions = self.action.variable.read(table)?;
        let is_counted = |&row: &usize| !actions[row].is_nan() && design.holds(row);
        let of_row =
            |row: usize| (row, self.action.class(actions[row]), design.weight(row), design.count(row));
        let rows = Vec::from_iter((0..table.rows()).filter(is_counted).map(of_row));
        let height = SUMS * self.action.classes.len();
        let mut sums = DMatrix::zeros(height, self.lines().count());
        let mut of_lines = sums.as_mut_slice().chunks_mut(height);
        for (variable, lines) in &self.columns {
            let cells = variable.read(table)?;
            for (line, sums) in lines.iter().zip(of_lines.by_ref()) {
                for &(row, arm, weight, count) in &rows {
                    let value = line.read(cells[row]);
                    if !value.is_nan() {
                        let terms = [1.0, value, value * value, weight];
                        sums[SUMS * arm..]
                            .iter_mut()
                            .zip(terms)
                            .for_each(|(sum, term)| *sum += count * weight * term);
                    }
                }
            }
        }
        Ok(Moments(sums))
    }

    pub(crate) fn finish(&self, Moments(sums): &Moments) -> Vec<Characteristic> {
        let of_line = |((variable, line), sums): ((&Variable, &Line), &[f64])| {
            let of_arm = |sums: &[f64]| {
                let mean = sums[1] / sums[0];
                let kept = 1.0 - sums[3] / sums[0].powi(2);
                (mean, (sums[2] / sums[0] - mean * mean).max(0.0) / kept)
            };
            let (means, variances): (Vec<f64>, Vec<f64>) = sums.chunks(SUMS).map(of_arm).unzip();
            let (least, greatest) = extremes(means.iter().copied());
            let pooled = (variances.iter().sum::<f64>() / variances.len() as f64).sqrt();
            let (centre, category) = match line {
                Line::Mean(centre) => (*centre, None),
                Line::Share { name, .. } => (0.0, Some(name.clone())),
                Line::Blank => (0.0, Some(String::new())),
            };
            Characteristic {
                column: variable.name.clone(),
                means: means.iter().map(|mean| centre + mean).collect(),
                deviations: category
                    .is_none()
                    .then(|| variances.iter().map(|variance| variance.sqrt()).collect()),
                standardised_difference: if greatest > least { (greatest - least) / pooled } else { 0.0 },
                category,
            }
        };
        self.lines().zip(sums.as_slice().chunks(sums.nrows())).map(of_line).collect()
    }
}
