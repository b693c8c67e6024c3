//! The first step of every fit and every study: from a table to its complete rows as numbers.

use super::dataset::{CompleteRows, Dataset};
use super::encoding::Encoding;
use super::screening::screen_evidence;
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::settings::{Mechanism, Roles, Settings};
use crate::table::Table;

/// With fewer complete rows, some fold would have none to learn from.
pub(crate) const FEWEST_ROWS: usize = 10;

pub(crate) struct Prepared<'t> {
    pub roles: &'t Roles,
    pub complete: CompleteRows<'t>,
    pub data: Dataset,
}

impl<'t> Prepared<'t> {
    /// `roles` are settled. With `may_whiten`, many numeric columns that are views of fewer also get components.
    pub(crate) fn new(
        table: &'t Table,
        roles: &'t Roles,
        settings: &Settings,
        may_whiten: bool,
        notes: &mut Notes,
    ) -> Result<Self> {
        let complete = CompleteRows::find(table, roles, notes)?;
        let CompleteRows { rows, outcomes, .. } = &complete;
        if rows.len() < FEWEST_ROWS {
            let left_out: String = notes.iter().map(|note| format!("; {note}")).collect();
            refuse!(
                "too few rows: a fit needs at least {FEWEST_ROWS} complete ones, and the table has {}{left_out}",
                rows.len()
            );
        }
        let scale = complete.scale(settings, notes)?;
        // A named model reads the columns as they are, so that its coefficients are the table's.
        let is_default =
            settings.model.is_none_or(|model| model == Mechanism::Auto) && settings.whiten.is_none();
        let mut encoding =
            Encoding::learn(table, roles, rows, settings.whiten, is_default.then_some(outcomes))?;
        if may_whiten {
            encoding.try_whitening(table, rows)?;
        }
        for variable in encoding.own_evidence().iter().filter(|variable| !roles.trusts(&variable.name)) {
            notes.extend(screen_evidence(table, variable, rows, outcomes)?);
        }
        notes.extend(encoding.note_on_readings());
        let data = complete.encode(encoding, scale, notes)?;
        Ok(Self { roles, complete, data })
    }
}
