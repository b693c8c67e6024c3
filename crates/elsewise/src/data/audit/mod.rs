//! Reading a table for what would make its figures wrong, before anything is learned from it.
//!
//! Where the table shows what is right, the roles are amended and the user is told. Where it has two honest readings,
//! it is refused, with the column and the setting that settles it. A column in `trust` is taken as it is.

mod groups;
mod leaks;
mod records;
mod sample;
mod times;

use self::sample::Sample;
use super::dataset::CompleteRows;
use super::prepared::FEWEST_ROWS;
use super::roles::resolve_roles;
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::settings::Roles;
use crate::table::Table;

/// The roles that a table is studied under: in its own spelling, with the evidence spelled out, and as it shows them.
pub(crate) fn settle_roles(asked: &Roles, table: &Table, notes: &mut Notes) -> Result<Roles> {
    if asked.is_quasi_experiment() {
        refuse!(
            "a unit model assumes that nothing hidden drove the action, so it takes no `time`, `instrument` or `running`: \
             estimate the effect, or fit the model of a study"
        );
    }
    let roles = resolve_roles(asked, table)?;
    let complete = CompleteRows::find(table, &roles, &mut Notes::default())?;
    times::refuse_blank_times(table, &roles)?;
    if complete.rows.len() < FEWEST_ROWS {
        return Ok(roles.clone());
    }
    let sample = Sample::new(table, &roles, &complete, asked.evidence.is_some())?;
    records::refuse_what_is_no_record(&sample, table, &complete)?;
    times::refuse_reversed_flag(&roles)?;
    times::refuse_follow_up_in_parts(&sample, table, &complete)?;
    groups::refuse_unusable_clusters(&sample)?;

    let mut settled = roles.clone();
    leaks::leave_out(&sample, &mut settled, notes)?;
    groups::declare_clusters(&sample, &mut settled, notes);
    groups::leave_out_what_clusters_cannot_teach(&sample, &mut settled, notes);
    groups::declare_a_panel(&sample, &mut settled, notes)?;
    records::refuse_coded_doses(&sample)?;
    Ok(settled)
}

/// The part of the audit that holds under any design: cells that are no records, and leaks. `roles` are resolved.
pub(crate) fn audit_records(
    roles: &Roles,
    table: &Table,
    is_evidence_named: bool,
    notes: &mut Notes,
) -> Result<Roles> {
    let complete = CompleteRows::find(table, roles, &mut Notes::default())?;
    let mut settled = roles.clone();
    if complete.rows.len() >= FEWEST_ROWS {
        let sample = Sample::new(table, roles, &complete, is_evidence_named)?;
        records::refuse_what_is_no_record(&sample, table, &complete)?;
        leaks::leave_out(&sample, &mut settled, notes)?;
    }
    Ok(settled)
}
