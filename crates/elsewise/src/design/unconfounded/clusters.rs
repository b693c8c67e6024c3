//! Noticing groups of rows that the table shows, and that no role declares.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::{Coding, Dataset, Prepared};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;

/// Groups that so many rows do not show are too small to matter.
const MOST_ROWS: usize = 20_000;
/// A column of fewer levels is more likely what decides the action than a name for groups.
const FEWEST_LEVELS: usize = 4;
/// An action counts as constant in levels only if chance would have made this many rows differ from their level.
const FEWEST_EXPECTED_CHANGES: f64 = 8.0;

pub(super) fn screen(Prepared { roles, data, .. }: &Prepared, notes: &mut Notes) -> Checks {
    let evidence = data.encoding.own_evidence();
    let columns = || (0..evidence.len()).filter(|&column| !roles.trusts(&evidence[column].name));
    notes.extend(columns().filter_map(|column| held_out_whole(data, column)));
    let fault = columns().find_map(|column| undeclared_cluster(data, column));
    let otherwise = "no evidence column names groups that got their action together";
    Checks::from_iter([Check::of(CheckName::Clusters, fault, otherwise)])
}

/// The rows of each value of an evidence column.
fn levels(data: &Dataset, column: usize) -> Vec<Vec<usize>> {
    let mut levels: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for row in 0..data.len().min(MOST_ROWS) {
        let cell = data.rows.row(row)[column];
        if !cell.is_nan() {
            levels.entry(cell.to_bits()).or_default().push(row);
        }
    }
    levels.into_values().collect()
}

fn error_groups(data: &Dataset, rows: &[usize]) -> usize {
    rows.iter().map(|&row| data.error_group(row)).collect::<BTreeSet<Key>>().len()
}

fn undeclared_cluster(data: &Dataset, column: usize) -> Option<String> {
    let levels = levels(data, column);
    let action = &data.encoding.actions[0];
    let is_constant =
        |rows: &Vec<usize>| rows.iter().all(|&row| data.action(row)[0] == data.action(rows[0])[0]);
    if levels.len() < FEWEST_LEVELS || !levels.iter().all(is_constant) {
        return None;
    }
    // Copies of a row make every column look like a name for groups.
    if levels.iter().all(|rows| rows.iter().all(|&row| data.outcomes[row] == data.outcomes[rows[0]])) {
        return None;
    }
    let repeats: usize = levels.iter().map(|rows| error_groups(data, rows) - 1).sum();
    let chance_of_a_change = 1.0 - action.class_shares.iter().map(|share| share * share).sum::<f64>();
    (repeats as f64 * chance_of_a_change >= FEWEST_EXPECTED_CHANGES).then(|| {
        format!(
            "'{}' never changes inside a level of '{}'. If it was given to whole levels, intervals are too narrow until \
             that column is passed to `cluster`",
            action.name(),
            data.encoding.evidence[column].name
        )
    })
}

/// A column that names the very groups which folds keep together is new to every member that answers it.
fn held_out_whole(data: &Dataset, column: usize) -> Option<Note> {
    let variable = &data.encoding.evidence[column];
    let levels = matches!(variable.coding, Coding::Categories(_)).then(|| levels(data, column))?;
    let repeats: usize = levels.iter().map(|rows| rows.len() - 1).sum();
    let is_nested = repeats >= levels.len() && levels.iter().all(|rows| error_groups(data, rows) == 1);
    let text = format!(
        "evidence '{}' adjusts for nothing, since all rows of each of its levels are held out together: to compare \
         inside its levels, pass it to `within`",
        variable.name
    );
    (is_nested && levels.len() >= FEWEST_LEVELS).then(|| Note::new(NoteKind::Design, text))
}
