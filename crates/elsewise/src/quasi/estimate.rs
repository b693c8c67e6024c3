//! From a table to its study, under whichever design its roles declare.

use super::call::Call;
use super::scored::Conclusion;
use super::{cutoff, instrument, panel, regressed};
use crate::error::{Result, refuse};
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::study::{Estimation, Study};
use crate::table::Table;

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

pub(crate) fn conclude(call: Call) -> Result<Conclusion> {
    call.check()?;
    let roles = call.roles;
    let has_a_cutoff = roles.running.is_some() || roles.cutoff.is_some();
    match (roles.time.is_some(), !roles.instruments.is_empty(), has_a_cutoff) {
        (false, false, false) => regressed::study(call).map(Conclusion::of),
        (true, false, false) => panel::study(call),
        (false, true, false) => instrument::study(call),
        (false, false, true) => cutoff::study(call),
        (true, true, false) => {
            refuse!(
                "an `instrument` takes no `time`: for a panel, pass the columns of its units and periods to `within`"
            )
        }
        _ => refuse!("a cutoff is a design of its own: give `running` without `time` or `instrument`"),
    }
}
