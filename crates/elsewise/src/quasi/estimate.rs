//! From a table to its study, under whichever design its roles declare.

use super::call::Call;
use super::scored::Conclusion;
use super::{cutoff, instrument, panel, regressed};
use crate::error::{Result, refuse};

/// Of one outcome, in the groups of at most one column.
pub(crate) fn conclude(call: Call) -> Result<Conclusion> {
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
