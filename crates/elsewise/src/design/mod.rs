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
use unconfounded::Unconfounded;

use crate::data::{Folds, Prepared};
use crate::diagnostic::Checks;
use crate::error::Result;
use crate::notes::Notes;
use crate::settings::Roles;

/// The first that the roles declare is the study's.
const DESIGNS: &[&dyn Design] = &[&FixedEffects::DECLARED, &Randomised, &Unconfounded];

fn declared(roles: &Roles) -> impl Iterator<Item = &'static dyn Design> {
    DESIGNS.iter().copied().filter(|design| design.is_declared(roles))
}

pub(crate) fn design_of(roles: &Roles) -> &'static dyn Design {
    declared(roles).next().unwrap_or(&Unconfounded)
}

/// Holds a table against all that its roles declare, before anything is learned from it.
pub(crate) fn screen(prepared: &Prepared, folds: &Folds, notes: &mut Notes) -> Result<Checks> {
    let may_have_copies = prepared.roles.count.is_none();
    let mut checks =
        Checks::from_iter(may_have_copies.then(|| copies::check(folds.copies, prepared.data.len())));
    for design in declared(prepared.roles).filter(|_| !prepared.data.encoding.actions.is_empty()) {
        checks.merge(&design.screen(prepared, notes)?);
    }
    Ok(checks)
}
