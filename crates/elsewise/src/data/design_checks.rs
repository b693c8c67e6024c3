//! Checking the declared design against the table, and noticing a design that was not declared.

use std::collections::{BTreeMap, BTreeSet};

use super::{Coding, CompleteRows, Dataset};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{correlation, ranks};
use crate::numeric::{Key, rounded};
use crate::settings::{Propensity, Roles};

const MOST_ROWS: usize = 20_000;
/// A z-score that chance gives once in a hundred thousand tries.
const BEYOND_CHANCE: f64 = 4.4;
const FEWEST_LEVELS: usize = 4;
/// An action counts as constant in levels only if chance would have made this many rows differ from their level.
const FEWEST_EXPECTED_CHANGES: f64 = 8.0;

/// Refuses known propensities that do not fit the action, and warns of those that the table contradicts.
pub(crate) fn check_design(
    complete: &CompleteRows,
    data: &Dataset,
    roles: &Roles,
    notes: &mut Notes,
) -> Result<()> {
    if data.encoding.actions.is_empty() {
        return Ok(());
    }
    let rows = Vec::from_iter(0..data.len().min(MOST_ROWS));
    if let Some(propensity) = &roles.propensity {
        notes.extend(known_propensities(complete, data, propensity, &rows)?);
    }
    // Losses and weights may tie the action to the evidence among the complete rows of a sound trial.
    let is_plain = complete.lost.is_empty() && roles.weight.is_none() && roles.propensity_column().is_none();
    if roles.has_known_propensities() && is_plain {
        notes.extend(predicts_the_action(data, &rows));
    }
    if roles.within.is_empty() && notes.iter().all(|note| note.kind != NoteKind::Copies) {
        let columns = || 0..data.encoding.evidence.len();
        notes.extend(columns().find_map(|column| undeclared_cluster(data, column, &rows)));
        notes.extend(columns().filter_map(|column| held_out_whole(data, column, &rows)));
    }
    Ok(())
}

fn known_propensities(
    complete: &CompleteRows,
    data: &Dataset,
    propensity: &Propensity,
    rows: &[usize],
) -> Result<Option<Note>> {
    let [action] = &data.encoding.actions[..] else {
        refuse!(
            "`propensity` is the chance of one action column: name only one, and no context, or use `randomised`"
        );
    };
    let (name, count) = (action.name(), action.classes.len());
    if !action.discrete {
        refuse!(
            "'{name}' is a dose, and no one dose has a chance: leave out `propensity`, or use `randomised`"
        );
    }
    let class = |row: usize| action.class(data.action(row)[0]);
    let chance = |row: usize| match propensity {
        Propensity::Chance(second) => [1.0 - second, *second][class(row).min(1)],
        Propensity::Column(_) => complete.design.chances[complete.rows[row]],
    };
    if count != 2 && matches!(propensity, Propensity::Chance(_)) {
        refuse!(
            "a number for `propensity` needs two treatments, and '{name}' has {count}: give a column, or use `randomised`"
        );
    }
    // Under the true chances, each treatment's inverse weights average one.
    let misfit = |treatment: usize| {
        let weight = |row: usize| f64::from(class(row) == treatment) / chance(row);
        let (sum, squares) = rows.iter().fold((0.0, 0.0), |(sum, squares), &row| {
            (sum + weight(row) - 1.0, squares + (weight(row) - 1.0).powi(2))
        });
        let is_off = sum.abs() > BEYOND_CHANCE * (squares * data.design_effect(rows, weight)).sqrt();
        let text = format!(
            "the rows with {name} = {} stand for {} times the table under `propensity`, where 1 is expected: a column \
             must hold the chance of the action that each row got, and a number that of {name} = {}",
            action.text(action.classes[treatment]),
            rounded(1.0 + sum / rows.len() as f64),
            action.text(action.classes[1]),
        );
        (is_off && complete.lost.is_empty()).then(|| Note::new(NoteKind::Design, text))
    };
    Ok((0..count).find_map(misfit))
}

fn predicts_the_action(data: &Dataset, rows: &[usize]) -> Option<Note> {
    let action = |row: usize| f64::from(data.rows.row(row)[data.encoding.first_action()]);
    let (actions, independent) = (
        Vec::from_iter(rows.iter().map(|&row| action(row))),
        rows.len() as f64 / data.design_effect(rows, action),
    );
    let z_score = |column: usize| {
        let values = rows.iter().map(|&row| data.rows.row(row)[column]);
        let values: Vec<f64> = values.map(|value| if value.is_nan() { 0.0 } else { value.into() }).collect();
        correlation(&ranks(&values), &actions).abs() * independent.sqrt()
    };
    let column = (0..data.encoding.own_evidence().len()).find(|&column| z_score(column) > BEYOND_CHANCE)?;
    let text = format!(
        "evidence '{}' predicts the action beyond chance, which `randomised` rules out: check the design, and that the \
         column was measured before the action",
        data.encoding.evidence[column].name
    );
    Some(Note::new(NoteKind::Design, text))
}

/// The rows of each value of an evidence column.
fn levels(data: &Dataset, column: usize, rows: &[usize]) -> Vec<Vec<usize>> {
    let mut levels: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for &row in rows.iter().filter(|&&row| !data.rows.row(row)[column].is_nan()) {
        levels.entry(data.rows.row(row)[column].to_bits()).or_default().push(row);
    }
    levels.into_values().collect()
}

fn error_groups(data: &Dataset, rows: &[usize]) -> usize {
    rows.iter().map(|&row| data.error_group(row)).collect::<BTreeSet<Key>>().len()
}

fn undeclared_cluster(data: &Dataset, column: usize, rows: &[usize]) -> Option<Note> {
    let (levels, action) = (levels(data, column, rows), &data.encoding.actions[0]);
    let is_constant =
        |rows: &Vec<usize>| rows.iter().all(|&row| data.action(row)[0] == data.action(rows[0])[0]);
    if levels.len() < FEWEST_LEVELS || !levels.iter().all(is_constant) {
        return None;
    }
    let repeats: usize = levels.iter().map(|rows| error_groups(data, rows) - 1).sum();
    let chance_of_a_change = 1.0 - action.class_shares.iter().map(|share| share * share).sum::<f64>();
    let text = format!(
        "'{}' never changes inside a level of '{}'. If it was given to whole levels, intervals are too narrow until \
         that column is passed to `cluster`",
        action.name(),
        data.encoding.evidence[column].name
    );
    (repeats as f64 * chance_of_a_change >= FEWEST_EXPECTED_CHANGES)
        .then(|| Note::new(NoteKind::Design, text))
}

/// A column that names the very groups which folds keep together is new to every member that answers it.
fn held_out_whole(data: &Dataset, column: usize, rows: &[usize]) -> Option<Note> {
    let variable = &data.encoding.evidence[column];
    let levels = matches!(variable.coding, Coding::Categories(_)).then(|| levels(data, column, rows))?;
    let repeats: usize = levels.iter().map(|rows| rows.len() - 1).sum();
    let is_nested = repeats >= levels.len() && levels.iter().all(|rows| error_groups(data, rows) == 1);
    let text = format!(
        "evidence '{}' adjusts for nothing, since all rows of each of its levels are held out together: to compare \
         inside its levels, pass it to `within`",
        variable.name
    );
    (is_nested && levels.len() >= FEWEST_LEVELS).then(|| Note::new(NoteKind::Design, text))
}
