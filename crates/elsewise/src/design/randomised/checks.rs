//! Whether a table looks as its declared chances say it should.

use std::collections::HashMap;

use super::allocation::Allocation;
use crate::data::{ActionVariable, Dataset, Prepared};
use crate::diagnostic::{Check, CheckName};
use crate::error::{Result, refuse};
use crate::numeric::rounded;
use crate::numeric::summary::{correlation, ranks};
use crate::settings::Propensity;

/// So many rows show any tie to the evidence that could move an average, and ranking more would be slow.
const MOST_RANKED_ROWS: usize = 20_000;
/// A z-score that chance gives once in a hundred thousand tries.
const BEYOND_CHANCE: f64 = 4.4;

/// The one action that known propensities are of.
fn action_of<'a>(data: &'a Dataset, propensity: &Propensity) -> Result<&'a ActionVariable> {
    let [action] = &data.encoding.actions[..] else {
        refuse!(
            "`propensity` is the chance of one action column: name only one, and no context, or use `randomised`"
        );
    };
    let name = action.name();
    let count = action.classes.len();
    if !action.discrete {
        refuse!(
            "'{name}' is a dose, and no one dose has a chance: leave out `propensity`, or use `randomised`"
        );
    }
    if count != 2 && matches!(propensity, Propensity::Chance(_)) {
        refuse!(
            "a number for `propensity` needs two treatments, and '{name}' has {count}: give a column, or use `randomised`"
        );
    }
    Ok(action)
}

/// The arms' sizes against the split that was declared, or else against an even one.
pub(super) fn split(Prepared { roles, complete, data }: &Prepared) -> Result<Option<Check>> {
    match &data.encoding.actions[..] {
        [action] if action.discrete => {
            Ok(Allocation::of(complete.table, roles, action, &complete.design)?.finish(roles, action)?.check)
        }
        _ if roles.split.is_some() => {
            refuse!(
                "a `split` is of the treatments in one action column: for a dose or several columns, use `randomised`"
            )
        }
        _ => Ok(None),
    }
}

/// Under the true chances, each treatment's inverse weights average one.
pub(super) fn known_chances(Prepared { roles, complete, data }: &Prepared) -> Result<Option<Check>> {
    let Some(propensity) = &roles.propensity else { return Ok(None) };
    let action = action_of(data, propensity)?;
    // The complete rows of a sound trial may be uneven where outcomes were lost.
    if !complete.lost.is_empty() || matches!(propensity, Propensity::Chance(_)) {
        return Ok(None);
    }
    let class = |row: usize| action.class(data.action(row)[0]);
    let chance = |row: usize| complete.design.chances[complete.rows[row]];
    let rows = Vec::from_iter(0..data.len());
    let misfit = |treatment: usize| {
        let excess = |row: usize| f64::from(class(row) == treatment) / chance(row) - 1.0;
        let sum: f64 = rows.iter().map(|&row| excess(row)).sum();
        // An arm that falls short lacks the very rows that would show its variance. They count as the heaviest it has.
        let missing = (-sum).max(0.0) * rows.iter().map(|&row| excess(row)).fold(0.0, f64::max);
        let squares = rows.iter().map(|&row| excess(row).powi(2)).sum::<f64>() + missing;
        let is_off = sum * sum > BEYOND_CHANCE.powi(2) * squares * data.design_effect(&rows, excess);
        is_off.then(|| {
            format!(
                "the split is not the declared one: the rows with {0} = {1} stand for {2} times the table under \
                 `propensity`, where 1 is expected. Rows may have gone unlogged. Otherwise, the column must hold the chance \
                 of the action that each row got",
                action.name(),
                action.text(action.classes[treatment]),
                rounded(1.0 + sum / rows.len() as f64),
            )
        })
    };
    let fault = (0..action.classes.len()).find_map(misfit);
    Ok(Some(Check::of(CheckName::Split, fault, "the treatments' shares fit the declared chances")))
}

/// Whether any evidence column goes with an action that was declared random.
pub(super) fn randomisation(Prepared { roles, complete, data }: &Prepared) -> Option<Check> {
    // Losses, weights and uneven chances may tie the two together among the complete rows of a sound trial.
    if !complete.lost.is_empty() || roles.weight.is_some() || roles.propensity_column().is_some() {
        return None;
    }
    // The first rows of a sorted table would be no fair sample.
    let rows = Vec::from_iter((0..data.len()).step_by(data.len().div_ceil(MOST_RANKED_ROWS)));
    let action = |row: usize| f64::from(data.rows.row(row)[data.encoding.first_action()]);
    // Each stratum may have chances of its own.
    let stratum = |row: usize| complete.design.strata.get(complete.rows[row]);
    let mut of_strata = HashMap::<_, [f64; 2]>::new();
    for &row in &rows {
        let [sum, count] = of_strata.entry(stratum(row)).or_default();
        *sum += action(row);
        *count += 1.0;
    }
    let usual = |row: usize| of_strata[&stratum(row)][0] / of_strata[&stratum(row)][1];
    let actions = Vec::from_iter(rows.iter().map(|&row| action(row) - usual(row)));
    let independent_rows = rows.len() as f64 / data.design_effect(&rows, action);
    let z_score = |column: usize| {
        let cells = rows.iter().map(|&row| data.rows.row(row)[column]);
        let values = Vec::from_iter(cells.map(|cell| if cell.is_nan() { 0.0 } else { cell.into() }));
        correlation(&ranks(&values), &actions).abs() * independent_rows.sqrt()
    };
    let column = (0..data.encoding.own_evidence().len()).find(|&column| z_score(column) > BEYOND_CHANCE);
    let fault = column.map(|column| {
        format!(
            "evidence '{}' predicts the action beyond chance, which `randomised` rules out: check the design, and that the \
             column was measured before the action",
            data.encoding.evidence[column].name
        )
    });
    Some(Check::of(CheckName::Randomisation, fault, "no evidence column predicts the action beyond chance"))
}
