//! A scorecard of a table that is read in parts, whether it is in memory, in a file or on other machines.

use std::borrow::Cow;

use super::{checked, treatments};
use crate::arms::Sampling;
use crate::error::Result;
use crate::quasi::Call;
use crate::runtime::Runtime;
use crate::scorecard::{Parts, Scorecard};
use crate::settings::{Roles, Settings};
use crate::study::{Estimation, Study};
use crate::table::Table;

/// A table in memory is scored so many rows at a time, which bounds what is held beside it.
const ROWS_A_PART: usize = 65_536;

/// The call's table is the sample. None unless the question is one for a scorecard.
fn plan(call: Call, sampling: Sampling) -> Result<Option<Scorecard>> {
    treatments(call)?.map_or(Ok(None), |treatments| Scorecard::new(call, treatments, sampling))
}

pub(super) fn of_a_table(call: Call, sampling: Sampling) -> Result<Option<Study>> {
    let table = call.table;
    let sample = if sampling.is_whole() {
        Cow::Borrowed(table)
    } else {
        Cow::Owned(table.excerpt(&Vec::from_iter(sampling.rows())))
    };
    let mut parts = |visit: &mut dyn FnMut(&Table) -> Result<()>| {
        (0..table.rows()).step_by(ROWS_A_PART).try_for_each(|start| {
            visit(
                &table.take(&Vec::from_iter(start..table.rows().min(start + ROWS_A_PART))).after_rows(start),
            )
        })
    };
    plan(Call { table: &sample, ..call }, sampling)?
        .map(|scorecard| scorecard.study(&mut parts, call.runtime))
        .transpose()
}

/// From the rows of the `sampling`. None if the study needs the whole table at once.
pub fn plan_in_parts(
    sample: Table,
    sampling: Sampling,
    roles: &Roles,
    settings: &Settings,
    estimation: &Estimation,
    runtime: &Runtime,
) -> Result<Option<Scorecard>> {
    let table = &sample.taken_at(sampling.rows().collect());
    let call = Call { table, roles, settings, estimation, runtime, with_units: false };
    let roles = &checked(call)?;
    if roles.observed.is_some() { Ok(None) } else { plan(Call { roles, ..call }, sampling) }
}

/// The study of [`estimate`](super::estimate), from two or three passes over a table's parts. None if it needs the whole
/// table at once.
pub fn estimate_in_parts(
    parts: &mut Parts,
    sampling: Sampling,
    roles: &Roles,
    settings: &Settings,
    estimation: &Estimation,
    runtime: &Runtime,
) -> Result<Option<Study>> {
    let may_be_of_arms =
        super::only_of_arms(roles, estimation).is_some() || super::prefers_arms(roles, estimation);
    if !may_be_of_arms || roles.observed.is_some() || roles.is_quasi_experiment() {
        return Ok(None);
    }
    let mut sampled = Vec::new();
    parts(&mut |part| {
        sampled.push(sampling.of_part(part));
        runtime.check()
    })?;
    let scorecard = plan_in_parts(Table::stacked(&sampled), sampling, roles, settings, estimation, runtime)?;
    scorecard.map(|scorecard| scorecard.study(parts, runtime)).transpose()
}
