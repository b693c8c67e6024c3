//! The rows that a quasi-experiment can use, and their columns as numbers.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::call::Call;
use crate::data::{
    ActionVariable, CompleteRows, Encoding, audit_records, cells, evidence_by_name, resolve_roles,
};
use crate::error::{Result, refuse};
use crate::learner::tabular::Input;
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Regressor;
use crate::numeric::{Key, numbered};
use crate::settings::Roles;
use crate::study::{group_order, read_grouping};
use crate::table::{Column, Labels, Table, listing};

/// So many of a column's commonest categories get an indicator.
const MOST_CATEGORIES: usize = 48;
const ROWS_FOR_A_DOSE: usize = 20_000;
/// A matrix of more numbers would take gigabytes.
const MOST_NUMBERS: usize = 200_000_000;

#[derive(Clone)]
pub(super) struct Records<'t> {
    pub call: Call<'t>,
    /// In the table's own spelling, with the evidence spelled out.
    pub roles: Roles,
    pub action: ActionVariable,
    /// Each record's row in the table.
    pub rows: Vec<usize>,
    pub outcomes: Vec<f64>,
    /// A number, or a category's code.
    pub actions: Vec<f64>,
    /// With a mean of one.
    pub weights: Vec<f64>,
}

/// Some columns as standardised numbers and indicators, with a row for each record.
pub(super) struct Inputs {
    pub names: Vec<String>,
    pub values: DMatrix<f64>,
    /// The centre and the spread that each was standardised by.
    pub scales: Vec<(f64, f64)>,
}

/// The column that groups the records, and each group's name with its records, in order.
pub(super) type Groups = (String, Vec<(String, Vec<usize>)>);

/// A treatment may be rare, but a sample shows a dose for what it is.
fn learn_action(table: &Table, name: &str, rows: &[usize]) -> Result<ActionVariable> {
    let some = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(ROWS_FOR_A_DOSE)));
    let dose = ActionVariable::learn(table, name, &some).ok().filter(|action| !action.discrete);
    dose.map_or_else(|| ActionVariable::learn(table, name, rows), Ok)
}

impl<'t> Records<'t> {
    /// Those that have an outcome, an action, a weight and every column of the design.
    pub(super) fn read(call: Call<'t>, notes: &mut Notes) -> Result<Self> {
        let table = call.table;
        let roles = resolve_roles(call.roles, table)?;
        let CompleteRows { rows, outcomes, design, .. } = CompleteRows::find(table, &roles, notes)?;
        let mut kept = Vec::from_iter(0..rows.len());
        let id = roles.id.iter().filter(|_| roles.time.is_some());
        for name in id.chain(&roles.time).chain(&roles.instruments).chain(&roles.running) {
            let (column, before) = (table.column(name)?, kept.len());
            kept.retain(|&at| !column.is_blank(rows[at]));
            notes.add(Note::on_rows(
                NoteKind::RowsLeftOut,
                before - kept.len(),
                format!("left out for a blank '{name}'"),
            ));
        }
        if kept.is_empty() {
            refuse!("no row has an outcome, an action and every column of the design");
        }
        let outcomes = picked(&outcomes, &kept);
        if outcomes.iter().all(|&outcome| outcome == outcomes[0]) {
            refuse!("the outcome '{}' is {} in every row: name one that varies", roles.outcome, outcomes[0]);
        }
        let rows = picked(&rows, &kept);
        let action = learn_action(table, &roles.actions[0], &rows)?;
        let usual_weight = rows.iter().map(|&row| design.weight(row)).sum::<f64>() / rows.len() as f64;
        Ok(Self {
            actions: picked(&action.variable.read(table)?, &rows),
            weights: rows.iter().map(|&row| design.weight(row) / usual_weight).collect(),
            call,
            roles,
            action,
            rows,
            outcomes,
        })
    }

    /// Refuses cells that are no records, and leaves leaks out.
    pub(super) fn audit(&mut self, notes: &mut Notes) -> Result<()> {
        self.roles = audit_records(&self.roles, self.call.table, self.call.roles.evidence.is_some(), notes)?;
        Ok(())
    }

    /// Takes some columns out of the evidence, and says why.
    pub(super) fn leave_out(&mut self, names: &[String], reason: &str, notes: &mut Notes) {
        names.iter().for_each(|name| self.roles.leave_out(name));
        let text = format!("left out of the evidence, since it {reason}: {}", listing(names));
        notes.extend((!names.is_empty()).then(|| Note::new(NoteKind::Guess, text)));
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn take(&self, records: &[usize]) -> Self {
        Self {
            call: self.call,
            roles: self.roles.clone(),
            action: self.action.clone(),
            rows: picked(&self.rows, records),
            outcomes: picked(&self.outcomes, records),
            actions: picked(&self.actions, records),
            weights: picked(&self.weights, records),
        }
    }

    /// The same study on other rows of its table, each with its weight. Their outcomes may be blank.
    pub(super) fn at_rows(&self, rows: impl Iterator<Item = (usize, f64)>) -> Result<Self> {
        let (rows, weights): (Vec<usize>, Vec<f64>) = rows.unzip();
        let usual_weight = weights.iter().sum::<f64>() / rows.len() as f64;
        Ok(Self {
            outcomes: picked(&cells::numbers(self.call.table, &self.roles.outcome)?, &rows),
            actions: picked(&self.action.variable.read(self.call.table)?, &rows),
            weights: weights.iter().map(|weight| weight / usual_weight).collect(),
            rows,
            ..self.take(&[])
        })
    }

    pub(super) fn evidence(&self) -> Vec<String> {
        evidence_by_name(&self.roles).into_iter().cloned().collect()
    }

    /// Each record's number in a column, or its category's code. NaN is a blank.
    pub(super) fn values(&self, name: &str) -> Result<Vec<f64>> {
        let Column::Labels(_) = self.call.table.column(name)? else {
            return Ok(picked(&cells::numbers(self.call.table, name)?, &self.rows));
        };
        let code = |code: u32| if code == Labels::BLANK { f64::NAN } else { code.into() };
        Ok(picked(&cells::name_codes(self.call.table, name)?, &self.rows).into_iter().map(code).collect())
    }

    /// Each record's level of a column, numbered from zero. A blank is a level of its own.
    pub(super) fn levels(&self, name: &str) -> Result<Vec<u32>> {
        let codes = picked(&cells::name_codes(self.call.table, name)?, &self.rows);
        let known = || codes.iter().filter(|&&code| code != Labels::BLANK).map(|&code| code as usize);
        let mut numbers = vec![0; known().max().map_or(0, |last| last + 1)];
        known().for_each(|code| numbers[code] = 1);
        let mut next = 0;
        let mut take = |count: u32| {
            next += count;
            next - count
        };
        numbers.iter_mut().for_each(|number| *number = take(*number));
        Ok(codes.iter().map(|&code| numbers.get(code as usize).copied().unwrap_or_else(|| take(1))).collect())
    }

    /// What each record shares its errors with: its cluster, its id, or else itself.
    pub(super) fn clusters(&self) -> Result<Vec<u32>> {
        match self.roles.cluster_column().or(self.roles.id.as_ref()) {
            Some(name) => self.levels(name),
            None => Ok((0..self.len() as u32).collect()),
        }
    }

    /// Some columns of some records.
    pub(super) fn columns(&self, names: &[String], records: &[usize]) -> Result<Table> {
        let rows = picked(&self.rows, records);
        let column = |name: &String| Ok((name.clone(), self.call.table.column(name)?.take(&rows)));
        Table::new(names.iter().map(column).collect::<Result<Vec<_>>>()?)
    }

    /// A learner on all the evidence of all the records.
    pub(super) fn regressor<'a>(&'a self, clusters: &'a [u32]) -> Result<Regressor<'a>> {
        let evidence = self.columns(&self.evidence(), &Vec::from_iter(0..self.len()))?;
        let Call { settings, runtime, .. } = self.call;
        Ok(Regressor { evidence, weights: &self.weights, clusters, seed: settings.seed, runtime })
    }

    pub(super) fn inputs(&self, names: &[String], records: &[usize]) -> Result<Inputs> {
        self.inputs_of_at_most(names, records, MOST_CATEGORIES)
    }

    pub(super) fn inputs_of_at_most(
        &self,
        names: &[String],
        records: &[usize],
        categories: usize,
    ) -> Result<Inputs> {
        let roles =
            Roles { evidence: Some(names.to_vec()), trust: self.roles.trust.clone(), ..Roles::default() };
        let rows = picked(&self.rows, records);
        if names.is_empty() {
            return Ok(Inputs {
                names: Vec::new(),
                values: DMatrix::zeros(rows.len(), 0),
                scales: Vec::new(),
            });
        }
        let encoding = Encoding::learn(self.call.table, &roles, &rows, None, None)?;
        let (names, inputs): (Vec<String>, Vec<Input>) =
            Input::of_evidence(&encoding, categories).into_iter().unzip();
        if rows.len() * inputs.len() > MOST_NUMBERS {
            refuse!(
                "{} rows of {} columns and categories pass the limit of {MOST_NUMBERS} numbers: name fewer columns",
                rows.len(),
                inputs.len()
            );
        }
        let encoded = encoding.encode_evidence(self.call.table, &rows, &mut Notes::default())?;
        Ok(Inputs {
            names,
            values: DMatrix::from_fn(rows.len(), inputs.len(), |row, at| {
                inputs[at].read(encoded.row(row)).into()
            }),
            scales: inputs.iter().map(|input| input.scale(&encoding)).collect(),
        })
    }

    /// Those that were asked for, if any.
    pub(super) fn groups(&self) -> Result<Option<Groups>> {
        let Some(by) = self.call.estimation.grouping() else { return Ok(None) };
        let (name, column) = read_grouping(self.call.table, &self.roles, by)?;
        let mut groups = BTreeMap::<String, Vec<usize>>::new();
        for (record, &row) in self.rows.iter().enumerate() {
            groups.entry(column.text(row).unwrap_or_default().into_owned()).or_default().push(record);
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by(|a, b| group_order(&a.0).total_cmp(&group_order(&b.0)));
        Ok(Some((name, groups)))
    }
}

pub(super) fn picked<T: Copy>(all: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&at| all[at]).collect()
}

/// Whether each group has one value, a blank counting as one. Groups are numbered from zero.
pub(super) fn is_constant_in(groups: &[u32], values: &[f64]) -> bool {
    let mut firsts = vec![None; count_of(groups)];
    let agrees =
        |(&group, value): (&u32, &f64)| firsts[group as usize].get_or_insert(*value).total_cmp(value).is_eq();
    groups.iter().zip(values).all(agrees)
}

/// Of groups that are numbered from zero.
pub(super) fn count_of(groups: &[u32]) -> usize {
    groups.iter().max().map_or(0, |&last| last as usize + 1)
}

/// Numbers the distinct values from zero.
pub(super) fn groups_of(values: impl IntoIterator<Item = u64>) -> Vec<u32> {
    numbered(values.into_iter().map(Key))
}
