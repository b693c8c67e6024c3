//! A table that has been read, split and screened, and from which nothing is learned yet.

use super::estimation::Estimation;
use super::footing::Footing;
use super::learning::{self, EncodedTable};
use crate::data::{Folds, Prepared, Schema, check_horizon_reached};
use crate::design;
use crate::error::Result;
use crate::notes::Notes;
use crate::nuisance::{Learned, usual_horizon};
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::Table;

pub(crate) struct Groundwork<'t> {
    pub prepared: Prepared<'t>,
    pub folds: Folds,
    pub footing: Footing,
    pub seed: u64,
}

impl<'t> Groundwork<'t> {
    /// `roles` are settled.
    pub(crate) fn new(
        table: &'t Table,
        roles: &'t Roles,
        settings: &Settings,
        estimation: &Estimation,
        runtime: &Runtime,
        notes: &mut Notes,
    ) -> Result<Self> {
        let prepared = Prepared::new(table, roles, settings, false, notes)?;
        let folds = learning::folds(&prepared, settings.seed, notes)?;
        let schema = Schema::new(table, &prepared, usual_horizon(&prepared)).cut(estimation.cut)?;
        check_horizon_reached(table, &schema)?;
        let checks = design::screen(&prepared, &folds, runtime, notes)?.checks;
        let footing = Footing { checks, ..Footing::new(schema, estimation.confidence.clone()) };
        Ok(Self { prepared, folds, footing, seed: settings.seed })
    }

    /// With `for_a_regression`, the outcome's spread is learned too.
    pub(crate) fn learn(&self, for_a_regression: bool, runtime: &Runtime) -> Result<Learned> {
        Learned::fit(&self.prepared, &self.footing.schema, &self.folds, for_a_regression, self.seed, runtime)
    }

    /// The footing that knows what the learners found.
    pub(crate) fn footing_with(&self, learned: &Learned) -> Footing {
        let nuisances = learned.nuisances();
        Footing {
            share_lost: nuisances.assignment.share_lost(),
            noise_of_shifts: nuisances.shifts.map_or(0.0, |shifts| shifts.noise),
            ..self.footing.clone()
        }
    }

    /// For each row of the table, unless it is incomplete.
    pub(crate) fn folds_of_rows(&self) -> Vec<Option<u8>> {
        let complete = &self.prepared.complete;
        let mut of_rows = vec![None; complete.table.rows()];
        for (fold, members) in (0..).zip(&self.folds.rows) {
            members.iter().for_each(|&at| of_rows[complete.rows[at as usize]] = Some(fold));
        }
        of_rows
    }

    pub(crate) fn encoded(&self) -> Result<EncodedTable<'_>> {
        EncodedTable::new(&self.prepared.complete, &self.footing.schema, self.folds_of_rows())
    }
}
