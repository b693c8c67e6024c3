//! Made-up datasets for the tests of every folder.

use super::roles::resolve_roles;
use super::{CompleteRows, Dataset, Encoding, learn_scale};
use crate::notes::Notes;
use crate::settings::{Roles, Settings};
use crate::table::{Column, Table};

/// `record` turns a row's number into its evidence, then its action `a` and its outcome `y`.
pub(crate) fn table<const N: usize>(rows: u32, record: impl FnMut(f64) -> [f64; N]) -> Table {
    let records: Vec<[f64; N]> = (0..rows).map(f64::from).map(record).collect();
    let names = (0..N - 2).map(|column| format!("x{column}")).chain(["a".into(), "y".into()]);
    let column = |at: usize| Column::Numbers(records.iter().map(|record| record[at]).collect());
    Table::new(names.zip((0..N).map(column))).unwrap()
}

pub(crate) fn dataset<const N: usize>(rows: u32, record: impl FnMut(f64) -> [f64; N]) -> Dataset {
    encoded(&table(rows, record))
}

pub(crate) fn encoded(table: &Table) -> Dataset {
    let (roles, notes) = (resolve_roles(&Roles::new("y", &["a"]), table).unwrap(), &mut Notes::default());
    let complete = CompleteRows::find(table, &roles, notes).unwrap();
    let scale = learn_scale("y", &complete.outcomes, |row| row, &Settings::default(), notes).unwrap();
    complete
        .encode(Encoding::learn(table, &roles, &complete.rows, None, None).unwrap(), scale, notes)
        .unwrap()
}
