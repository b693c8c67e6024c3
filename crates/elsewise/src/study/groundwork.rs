//! A table that has been read, split and screened, and from which nothing is learned yet.

use super::estimation::Estimation;
use super::footing::Footing;
use super::learning::{self, LearnedTable};
use crate::data::{Folds, Prepared, Schema, check_horizon_reached};
use crate::design;
use crate::error::Result;
use crate::notes::Notes;
use crate::nuisance::{Learned, usual_horizon};
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::Table;

pub(crate) struct Groundwork<'t> {
    table: &'t Table,
    pub prepared: Prepared<'t>,
    folds: Folds,
    pub footing: Footing,
    seed: u64,
}

impl<'t> Groundwork<'t> {
    /// `roles` are settled.
    pub(crate) fn new(
        table: &'t Table,
        roles: &'t Roles,
        settings: &Settings,
        estimation: &Estimation,
        notes: &mut Notes,
    ) -> Result<Self> {
        let prepared = Prepared::new(table, roles, settings, false, notes)?;
        let folds = learning::folds(&prepared, settings.seed, notes)?;
        let schema = Schema::new(table, &prepared, usual_horizon(&prepared)).cut(estimation.cut)?;
        check_horizon_reached(table, &schema)?;
        let checks = design::screen(&prepared, &folds, notes)?;
        let footing = Footing { checks, ..Footing::new(schema, estimation.confidence.clone()) };
        Ok(Self { table, prepared, folds, footing, seed: settings.seed })
    }

    /// The table with its learners, and the footing that knows what they found. With `for_a_regression`, the
    /// outcome's spread is learned too.
    pub(crate) fn learn<'a>(
        &'a self,
        for_a_regression: bool,
        runtime: &'a Runtime,
    ) -> Result<(Footing, LearnedTable<'a>)> {
        let Self { table, prepared, folds, footing, seed } = self;
        let learned = Learned::fit(prepared, &footing.schema, folds, for_a_regression, *seed, runtime)?;
        let share_lost = learned.nuisances().assignment.share_lost();
        let population = LearnedTable::new(table, prepared, &footing.schema, folds, learned, runtime)?;
        Ok((Footing { share_lost, ..footing.clone() }, population))
    }
}
