//! From a table to its study, by whichever estimator its roles and its question call for.
//!
//! Treatments are compared side by side in a trial, with censored times, and wherever a measure needs it. Every other
//! study is of one outcome and one grouping at a time, and [`separately`] joins them.

mod long_table;
mod power;
mod separately;

use std::borrow::Cow;

pub use long_table::{estimate_in_parts, plan_in_parts};
pub use power::{Plan, Planning, power};

use crate::arms::{Sampling, Treatments, expanded};
use crate::data::cells;
use crate::error::{Error, Result, refuse};
use crate::quasi::{Call, Conclusion};
use crate::runtime::Runtime;
use crate::settings::{Among, Estimator, Roles, Settings, Split};
use crate::study::{Estimation, Study, directions};
use crate::survival;
use crate::table::{Table, find_name};

/// Where each unit needs a row of its own, a `count` is written out, up to so many.
const MOST_WRITTEN_OUT: usize = 5_000_000;

/// Estimates the average effects of a table's actions, under the design that its roles declare.
///
/// It fits no network and keeps no model, so of the `settings` it takes only the seed and the outcome's type and
/// bounds. Whatever is wrong with the call is refused before anything is learned.
pub fn estimate(
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    estimation: &Estimation,
    runtime: &Runtime,
) -> Result<Study> {
    Ok(conclude(Call { table, roles, settings, estimation, runtime, with_units: false })?.study)
}

/// The roles with their outcomes spelled out, unless the call is wrong whatever the rows.
fn checked(call: Call) -> Result<Roles> {
    call.check()?;
    let names = call.table.names();
    if names.is_empty() || call.table.rows() == 0 {
        refuse!("the table has no rows: give one row for each unit, under a header");
    }
    let roles = call.roles.with_outcomes_spelled(|name| Ok(names[find_name(names, name)?].clone()))?;
    let measures = &call.estimation.measures;
    directions(measures, &roles.metrics())?;
    roles.split.as_deref().map(Split::parse).transpose()?;
    let of_times = [
        ("at", measures.at.is_some()),
        ("hazard_ratio", measures.hazard_ratio),
        ("cause", roles.cause.is_some()),
        ("entry", roles.entry.is_some()),
    ];
    if let Some((name, _)) = of_times.iter().find(|(_, is_given)| *is_given && roles.observed.is_none()) {
        refuse!(
            "`{name}` is for censored times: name the column that tells events from censored times, with `observed`"
        );
    }
    if roles.observed.is_some() && !roles.metrics.is_empty() {
        refuse!("`observed` is the flag of one time: name one outcome");
    }
    Ok(roles)
}

/// The first thing that is asked and that only treatments side by side can give.
fn only_of_arms(roles: &Roles, estimation: &Estimation) -> Option<String> {
    let ratio = roles
        .metrics
        .iter()
        .find(|metric| metric.per.is_some())
        .map(|metric| format!("the ratio of sums '{metric}'"));
    let of_times = [("cause", &roles.cause), ("entry", &roles.entry)]
        .into_iter()
        .find_map(|(name, role)| role.as_ref().map(|_| name));
    estimation.measures.of_treatments().or(of_times).map(|name| format!("`{name}`")).or(ratio)
}

/// Whether treatments are better compared side by side, if that is what the table has.
fn prefers_arms(roles: &Roles, estimation: &Estimation) -> bool {
    let is_more_than_a_mean = !roles.metrics.is_empty()
        || roles.count.is_some()
        || roles.strata.is_some()
        || estimation.by.len() > 1;
    let is_plain = estimation.averaging.among == Among::All
        && (roles.observed.is_some() || estimation.cut.horizon.is_none());
    is_plain
        && match estimation.estimator {
            Estimator::Dml => {
                is_more_than_a_mean || roles.has_known_propensities() || roles.observed.is_some()
            }
            Estimator::Difference => is_more_than_a_mean || roles.observed.is_some(),
            _ => false,
        }
}

/// The arms of a sample, if they are to be compared side by side.
fn treatments(call: Call) -> Result<Option<Treatments>> {
    let Call { table, roles, estimation, .. } = call;
    let Some(asked) = only_of_arms(roles, estimation) else {
        let is_of_arms = !roles.is_quasi_experiment() && prefers_arms(roles, estimation);
        return if is_of_arms { Treatments::of(table, roles, estimation) } else { Ok(None) };
    };
    if roles.is_quasi_experiment() {
        refuse!("a panel, an instrument or a cutoff gives a difference of means, and not {asked}");
    }
    if !matches!(estimation.estimator, Estimator::Dml | Estimator::Difference) {
        refuse!(
            "`estimator={}` has no figure for {asked}: leave it out, or use `estimator=difference`",
            estimation.estimator
        );
    }
    if roles.observed.is_none() && estimation.cut.horizon.is_some() {
        refuse!("a `horizon` cuts a time, which does not go with {asked}: leave it out");
    }
    match Treatments::of(table, roles, estimation)? {
        None => Err(no_arms(&asked)),
        found => Ok(found),
    }
}

fn no_arms(asked: &str) -> Error {
    Error::Input(format!(
        "{asked} compares treatments that units got, in one `action` column and with no `within`: group a dose into a few \
         treatments, and name only those with `from` and `to`"
    ))
}

/// A row for each unit.
fn written_out<'t>(table: &'t Table, roles: &Roles) -> Result<Cow<'t, Table>> {
    let is_short = |counts: &[f64]| {
        counts.iter().filter(|count| !count.is_nan()).sum::<f64>() <= MOST_WRITTEN_OUT as f64
    };
    if let Some(name) = &roles.count
        && !is_short(&cells::numbers(table, name)?)
    {
        refuse!(
            "this study needs a row for each unit, and the `count` passes the limit of {MOST_WRITTEN_OUT} units: only the \
             comparison of treatments on an outcome that is no censored time may have more"
        );
    }
    Ok(expanded(table, roles, MOST_WRITTEN_OUT)?.0)
}

pub(crate) fn conclude(call: Call) -> Result<Conclusion> {
    let roles = checked(call)?;
    let call = Call { roles: &roles, ..call };
    let side_by_side = match roles.observed {
        Some(_) => {
            let table = written_out(call.table, &roles)?;
            let call = Call { table: &table, ..call };
            treatments(call)?.map(|treatments| survival::study(call, treatments)).transpose()?.flatten()
        }
        None => long_table::of_a_table(call, Sampling { rows: call.table.rows() })?,
    };
    match (side_by_side, only_of_arms(&roles, call.estimation)) {
        (Some(study), _) => Ok(Conclusion::of(study)),
        (None, Some(asked)) => Err(no_arms(&asked)),
        (None, None) => separately::conclude(Call { table: &*written_out(call.table, &roles)?, ..call }),
    }
}
