//! The designs of a study. Each is one folder, and one row of [`DESIGNS`].

pub(crate) mod copies;
mod fixed_effects;
mod interface;
mod randomised;
mod unconfounded;

pub(crate) use fixed_effects::FixedEffects;
pub(crate) use interface::{Design, Procedure};
use randomised::Randomised;
pub(crate) use randomised::{Allocated, Allocation};
use unconfounded::{SmallLevels, Unconfounded};

use crate::data::{Folds, Prepared};
use crate::diagnostic::{Check, Checks};
use crate::error::Result;
use crate::notes::Notes;
use crate::runtime::Runtime;
use crate::settings::Roles;

/// The first that the roles declare is the study's.
const DESIGNS: &[&dyn Design] = &[&FixedEffects::DECLARED, &Randomised, &Unconfounded];

fn declared(roles: &Roles) -> impl Iterator<Item = &'static dyn Design> {
    DESIGNS.iter().copied().filter(|design| design.is_declared(roles))
}

pub(crate) fn design_of(roles: &Roles) -> &'static dyn Design {
    declared(roles).next().unwrap_or(&Unconfounded)
}

pub(crate) struct Screening {
    pub checks: Checks,
    /// The check that fails besides, for an average that the shifts of small levels do not serve.
    pub of_shrunk_levels: Option<Check>,
}

/// Holds a table against all that its roles declare, before anything is learned from it.
pub(crate) fn screen(
    prepared: &Prepared,
    folds: &Folds,
    runtime: &Runtime,
    notes: &mut Notes,
) -> Result<Screening> {
    let may_have_copies = prepared.roles.count.is_none();
    let mut checks =
        Checks::from_iter(may_have_copies.then(|| copies::check(folds.copies, prepared.data.len())));
    for design in declared(prepared.roles).filter(|_| !prepared.data.encoding.actions.is_empty()) {
        checks.merge(&design.screen(prepared, notes)?);
    }
    let SmallLevels { shifted, shrunk } = SmallLevels::find(prepared, folds, runtime)?;
    // Censored times have no shifts, since their residuals are not seen.
    checks.extend(if prepared.roles.observed.is_some() { shrunk.clone() } else { shifted });
    Ok(Screening { checks, of_shrunk_levels: shrunk })
}
