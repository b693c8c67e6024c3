//! Where ids repeat and no design says so: whether what is constant in a unit confounds the pooled effect.

use std::collections::BTreeMap;

use super::footing::Footing;
use super::inquiry::Inquiry;
use crate::average::AverageEffect;
use crate::design::FixedEffects;
use crate::diagnostic::{Check, CheckName};
use crate::error::Result;
use crate::nuisance::Row;
use crate::numeric::{Key, rounded};
use crate::settings::{Among, Averaging, Roles};

/// With fewer ids whose action changes, a comparison inside ids would say nothing.
const FEWEST_CHANGING_IDS: usize = 5;
/// In standard errors of the difference between the two estimates. Chance gives it once in eighty tables.
const CLEAR_DISAGREEMENT: f64 = 2.5;
/// The variance of that difference counts as at least this share of the variance inside ids, since Hausman's can vanish.
const LEAST_SHARE: f64 = 0.5;

/// Whether nothing that was declared rules such confounding out.
pub(super) fn is_undeclared(roles: &Roles) -> bool {
    roles.within.is_empty() && !roles.has_known_propensities() && !roles.id.iter().any(|id| roles.trusts(id))
}

/// Whether the action changes inside enough ids to check the pooled effect.
pub(super) fn may_be_a_panel(pooled: &Inquiry, rows: &[Row]) -> bool {
    let question = &pooled.question;
    if !is_undeclared(&question.schema.roles) || question.among != Among::All || question.cells.is_empty() {
        return false;
    }
    // Each id's first row, and whether another has a different action.
    let mut seen = BTreeMap::<Key, (&Row, bool)>::new();
    for (id, row) in rows.iter().filter_map(|row| Some((row.id?, row))) {
        let (first, changes) = seen.entry(id).or_insert((row, false));
        *changes |= question.cells.tell_apart(&first.action, &row.action);
    }
    seen.values().filter(|(_, changes)| *changes).count() >= FEWEST_CHANGING_IDS
}

/// The same question, inside the rows of each id.
pub(super) fn inside_ids(pooled: &Inquiry) -> Result<Inquiry> {
    let footing = Footing { design: &FixedEffects::OF_IDS, ..pooled.footing.clone() };
    let averaging = Averaging { ratio: pooled.reading.measure.is_ratio, ..Averaging::default() };
    Inquiry::new(&footing, pooled.question.changes.clone(), averaging)
}

/// Hausman's comparison. If ids do not confound, both estimate the same, and the pooled one is the more precise.
pub(super) fn check(pooled: &AverageEffect, within: &AverageEffect) -> Option<Check> {
    let inside = within.measured()?;
    let (low, high) = inside.interval;
    let found = format!(
        "ids repeat, and compared inside each id the effect is {} ({} to {})",
        rounded(inside.estimate),
        rounded(low),
        rounded(high)
    );
    let advice = "Pass the id to `within`";
    let Some(pooled) = pooled.measured() else {
        return Some(Check::failed(
            CheckName::RepeatedIds,
            format!("ids repeat, and can be compared inside each. {advice}"),
        ));
    };
    let pooled_share = (pooled.standard_error / inside.standard_error).powi(2);
    let error_of_the_gap = inside.standard_error * (1.0 - pooled_share).abs().max(LEAST_SHARE).sqrt();
    let fault =
        ((pooled.estimate - inside.estimate).abs() > CLEAR_DISAGREEMENT * error_of_the_gap).then(|| {
            let pooled = rounded(pooled.estimate);
            format!(
                "{found}, not {pooled}: what is constant in a unit seems to confound this average. {advice}"
            )
        });
    Some(Check::of(
        CheckName::RepeatedIds,
        fault,
        "ids repeat, and the effect inside them agrees with the pooled one",
    ))
}
