//! Rows that are no records, and outcomes or actions that are not what they seem.

use std::collections::{HashMap, HashSet};

use super::sample::{Sample, Series, levels};
use crate::data::action::MOST_TREATMENTS;
use crate::data::codes::Roughness;
use crate::data::dataset::CompleteRows;
use crate::data::strays::{credible_range, stand_in};
use crate::error::{Result, refuse};
use crate::numeric::summary::{ranks, sorted};
use crate::settings::Roles;
use crate::table::{Column, Table};

/// Fewer outcomes may add up to the next by chance.
const FEWEST_ADDED: usize = 6;
/// A total is at least so many times the largest of its parts.
const LEAST_MULTIPLE: f64 = 2.0;
/// A sheet adds up digits that it does not show.
const TOLERANCE_OF_A_TOTAL: f64 = 1e-5;

pub(super) fn refuse_what_is_no_record(
    sample: &Sample,
    table: &Table,
    complete: &CompleteRows,
) -> Result<()> {
    refuse_subtotals(table, sample.roles, complete)?;
    refuse_stand_ins(sample)?;
    refuse_spellings(table, sample.roles)
}

/// The place of the first outcome that is the sum of all before it.
fn first_total(outcomes: &[f64]) -> Option<usize> {
    let (mut sum, mut largest, mut added) = (0.0f64, 0.0f64, 0);
    for (at, &outcome) in outcomes.iter().enumerate() {
        let is_sum = (outcome - sum).abs() <= TOLERANCE_OF_A_TOTAL * sum.abs();
        if is_sum && added >= FEWEST_ADDED && outcome.abs() > LEAST_MULTIPLE * largest {
            return Some(at);
        }
        sum += outcome;
        largest = largest.max(outcome.abs());
        added += usize::from(outcome != 0.0);
    }
    None
}

/// A few small counts may add up to the next by chance. So a total must cover half of the rows, or have another after it.
fn sure_total(outcomes: &[f64]) -> Option<usize> {
    let place = first_total(outcomes)?;
    let is_sure = 2 * place >= outcomes.len() || first_total(&outcomes[place + 1..]).is_some();
    is_sure.then_some(place)
}

/// A total stands below its rows, or above them.
fn refuse_subtotals(table: &Table, roles: &Roles, complete: &CompleteRows) -> Result<()> {
    let upward = Vec::from_iter(complete.outcomes.iter().copied().rev());
    let total = sure_total(&complete.outcomes).or_else(|| Some(upward.len() - 1 - sure_total(&upward)?));
    let Some(at) = total.filter(|_| !roles.trusts(&roles.outcome)) else { return Ok(()) };
    let mut texts = table.columns().iter().filter(|column| matches!(column, Column::Labels(_)));
    let label = texts.find_map(|column| column.text(complete.rows[at]));
    refuse!(
        "row {}{} is a total, since its '{}' is the sum of the rows beside it: delete such rows. If it is a record, \
         pass that column to `trust`",
        complete.row_number(at),
        label.map_or(String::new(), |label| format!(" ('{label}')")),
        roles.outcome
    )
}

fn refuse_stand_ins(sample: &Sample) -> Result<()> {
    let roles = sample.roles;
    let doses = || sample.actions.iter().filter(|action| action.is_numeric && !roles.trusts(action.name));
    let outcome = (!roles.trusts(&roles.outcome)).then_some((&roles.outcome[..], &sample.outcomes));
    for (name, values) in outcome.into_iter().chain(doses().map(|dose| (dose.name, &dose.values))) {
        if let Some(code) = stand_in(values) {
            refuse!(
                "{code} in '{name}' looks like a code for a missing value: pass it to `blank`. If it is a real value, \
                 pass the column to `trust`"
            );
        }
    }
    // A few values are separate treatments, and no curve joins them.
    let mut smoothed = doses().filter(|dose| levels(&dose.values).len() > MOST_TREATMENTS);
    smoothed.try_for_each(|dose| refuse_a_stray_dose(sample, dose))
}

fn refuse_a_stray_dose(sample: &Sample, Series { name, values, .. }: &Series) -> Result<()> {
    let Some((low, high)) = credible_range(&sorted(values.clone())) else { return Ok(()) };
    match values.iter().position(|value| !(low..=high).contains(value)) {
        Some(at) => refuse!(
            "row {}, column '{name}': {} lies so far from every other dose that it would decide the curve. Correct it, \
             leave it blank, or pass the column to `trust`",
            sample.row_number(at),
            values[at]
        ),
        None => Ok(()),
    }
}

/// Two treatments whose names differ only in letter case or spacing.
fn refuse_spellings(table: &Table, roles: &Roles) -> Result<()> {
    for name in roles.actions.iter().filter(|name| !roles.trusts(name)) {
        let Column::Labels(labels) = table.column(name)? else { continue };
        let mut known = HashMap::new();
        for level in labels.levels() {
            let plain: String = level.to_lowercase().split_whitespace().collect();
            if let Some(other) = known.insert(plain, level) {
                refuse!(
                    "action '{name}' has both '{other}' and '{level}': spell one treatment one way. If they are two, \
                     pass the column to `trust`"
                );
            }
        }
    }
    Ok(())
}

/// Whole numbers that name treatments would be smoothed as a dose.
pub(super) fn refuse_coded_doses(sample: &Sample) -> Result<()> {
    let roles = sample.roles;
    // Rows of one unit agree with each other whatever a column means.
    let keys = sample.keys(roles.cluster_column().or(roles.id.as_ref()));
    let mut known = HashSet::new();
    let is_first = |&at: &usize| keys.get(at).copied().flatten().is_none_or(|key| known.insert(key));
    let firsts = Vec::from_iter((0..sample.len()).filter(is_first));
    let is_a_dose = |action: &&Series| action.is_numeric && levels(&action.values).len() > MOST_TREATMENTS;
    for Series { name, values, .. } in sample.actions.iter().filter(is_a_dose) {
        let roughness = Roughness::of(values, &ranks(&sample.outcomes), &firsts);
        if roughness.is_some_and(Roughness::is_beyond_doubt) && !roles.trusts(name) {
            refuse!(
                "neighbouring values of '{name}' differ in their outcomes as much as any two do, like codes. If they \
                 name treatments, pass the column to `text`, and if they are doses, to `trust`"
            );
        }
    }
    Ok(())
}
