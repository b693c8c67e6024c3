//! What the model of a study can be asked. It refuses whatever would assume that nothing hidden drove the action.

use super::model::{StudyModel, check_design};
use crate::counterfactual::check_quantiles;
use crate::error::{Result, refuse};
use crate::model::{Model, fit};
use crate::notes::Notes;
use crate::quasi::{Call, Conclusion, UnitPaths, as_an_action};
use crate::route::{conclude, estimate};
use crate::runtime::Runtime;
use crate::settings::{ColumnValues, Estimator, Roles, Settings};
use crate::study::{Estimation, Study};
use crate::table::{Column, Table, find_name};
use crate::targeting::Heterogeneity;

type Named = Vec<(String, Column)>;

impl StudyModel {
    /// Its roles for a later table, in which a column that it never read is no evidence.
    fn roles_in(&self, table: &Table) -> Roles {
        let known = self.columns().concat();
        let mut roles = self.roles.clone();
        roles.ignore.retain(|name| table.column(name).is_ok());
        roles.ignore.extend(table.names().iter().filter(|name| find_name(&known, name).is_err()).cloned());
        roles
    }

    fn with_its_choices(&self, estimation: &Estimation) -> Estimation {
        let remembered = self.control.clone().filter(|_| estimation.ends.from.is_empty());
        let measures = if estimation.measures.is_default() { &self.measures } else { &estimation.measures };
        Estimation {
            control: estimation.control.clone().or(remembered),
            measures: measures.clone(),
            ..estimation.clone()
        }
    }

    /// The average effects in a table.
    pub fn study(&self, table: &Table, estimation: &Estimation, runtime: &Runtime) -> Result<Study> {
        estimate(table, &self.roles_in(table), &self.settings, &self.with_its_choices(estimation), runtime)
    }

    fn conclusion(&self, table: &Table, estimation: &Estimation, runtime: &Runtime) -> Result<Conclusion> {
        conclude(Call {
            table,
            roles: &self.roles_in(table),
            settings: &self.settings,
            estimation: &self.with_its_choices(estimation),
            runtime,
            with_units: true,
        })
    }

    /// A panel's paths, with the notes of its study and the columns that name each row.
    fn paths(
        &self,
        table: &Table,
        estimation: &Estimation,
        runtime: &Runtime,
    ) -> Result<(UnitPaths, Notes, Named)> {
        if self.roles.time.is_none() {
            refuse!(
                "this study tells an average, and not what would have happened to one unit: ask for the average effect"
            );
        }
        let Conclusion { paths: Some(paths), study, .. } = self.conclusion(table, estimation, runtime)?
        else {
            refuse!(
                "a dose that no unit is without has no untreated path: for one unit's answers, fit with `within` in the place of `time`"
            );
        };
        Ok((paths, study.notes(), self.names_of_rows(table)?))
    }

    fn names_of_rows(&self, table: &Table) -> Result<Named> {
        let named = |name: &String| Ok((name.clone(), table.as_written(name)?));
        self.roles.id.iter().chain(&self.roles.time).map(named).collect()
    }

    /// The model, the study and its answers in one pass: a panel's untreated paths, or else the averages.
    #[doc(hidden)]
    pub fn analyze(
        table: &Table,
        roles: &Roles,
        settings: &Settings,
        estimation: &Estimation,
        levels: &[f64],
        runtime: &Runtime,
    ) -> Result<(Self, Study, Table)> {
        check_design(roles, estimation)?;
        let with_units = roles.time.is_some();
        let Conclusion { study, paths, .. } =
            conclude(Call { table, roles, settings, estimation, runtime, with_units })?;
        let model = Self::of(table, roles, settings, estimation, &study);
        let answers = match paths {
            Some(paths) => paths.answers(model.names_of_rows(table)?, levels)?,
            None => study.table()?,
        };
        Ok((model, study, answers))
    }

    /// For each row of a panel, its unit's outcome in that period had it stayed untreated, given all its records.
    ///
    /// `set` names the control, or is empty. The columns are the id, the time, the action and those of
    /// [`Units::answer`](crate::Units::answer).
    pub fn untreated(
        &self,
        table: &Table,
        set: &[ColumnValues],
        levels: &[f64],
        estimation: &Estimation,
        runtime: &Runtime,
    ) -> Result<Table> {
        check_quantiles(levels)?;
        let (mut paths, of_the_study, asked) = self.paths(table, estimation, runtime)?;
        paths.notes.merge(&of_the_study);
        let action = &paths.action;
        let is_the_control = |ColumnValues(name, values): &ColumnValues| {
            find_name(&self.roles.actions, name).is_ok()
                && values.iter().all(|value| action.parse(value) == Ok(paths.control))
        };
        if !set.iter().all(is_the_control) {
            refuse!(
                "a panel tells what would have happened without the action, and not under a treatment that a unit did not get: set {}={}",
                action.name(),
                action.text(paths.control)
            );
        }
        paths.answers(asked, levels)
    }

    /// For each treated row of a panel, its outcome less what it would have been untreated.
    pub fn unit_effects(
        &self,
        table: &Table,
        levels: &[f64],
        minimize: bool,
        estimation: &Estimation,
        runtime: &Runtime,
    ) -> Result<Table> {
        check_quantiles(levels)?;
        let (paths, _, mut asked) = self.paths(table, estimation, runtime)?;
        let action = &paths.action;
        asked.push((format!("{}_from", action.name()), paths.controls()));
        asked.push((format!("{}_to", action.name()), table.column(action.name())?.clone()));
        paths.effects(asked, levels, minimize)
    }

    /// Who gains: among a panel's treated units, or among an instrument's compliers.
    pub fn heterogeneity(
        &self,
        table: &Table,
        estimation: &Estimation,
        runtime: &Runtime,
    ) -> Result<Heterogeneity> {
        let estimation = &Estimation { estimator: Estimator::default(), ..estimation.clone() };
        let Conclusion { mut study, scored: Some(scored), .. } =
            self.conclusion(table, estimation, runtime)?
        else {
            refuse!(
                "this design tells one average, and cannot rank units: compare groups that were chosen beforehand, with `by`"
            );
        };
        let names = match &self.roles.id {
            Some(id) => (id.clone(), table.column(id)?.take(&scored.rows)),
            None => (
                "row".into(),
                Column::Integers(scored.rows.iter().map(|&row| table.row_number(row) as i64).collect()),
            ),
        };
        let call = Call {
            table,
            roles: &self.roles,
            settings: &self.settings,
            estimation,
            runtime,
            with_units: true,
        };
        Heterogeneity::of_a_ratio(call, study.averages.swap_remove(0), &scored, names, study.notes())
    }

    /// A unit model of a table in which the instrument is the action. Its policies choose who gets the offer.
    pub fn of_the_offer(&self, table: &Table, runtime: &Runtime) -> Result<Model> {
        if self.roles.instruments.len() != 1 {
            refuse!(
                "a policy needs every unit's outcome under each action, which this design does not tell. Only a lone `instrument` \
                 has one, over who gets the offer"
            );
        }
        fit(table, &as_an_action(&self.roles_in(table)), &self.settings, runtime)
    }
}
