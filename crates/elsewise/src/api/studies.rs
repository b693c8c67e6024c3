//! Answering a request from the model of a study.

use super::command::Command;
use super::request::Request;
use super::respond::Subject;
use super::response::Response;
use crate::declared::StudyModel;
use crate::error::{Result, refuse};
use crate::model::Coupling;
use crate::notes::{Note, NoteKind};
use crate::runtime::Runtime;
use crate::table::Table;

impl Request {
    /// Refuses the options of `analyze` and `whatif` that are about a unit model.
    pub fn check_for_a_study(&self, command: Command) -> Result<()> {
        if matches!(
            command,
            Command::Curve | Command::Balance | Command::Sensitivity | Command::Best | Command::Evaluate
        ) {
            return Err(StudyModel::refusal());
        }
        if let Some(setting) = self.coupling.given().first() {
            refuse!("this study has no unit model, and so no coupling to declare: leave out {setting}");
        }
        let brief = (command == Command::Analyze).then(|| self.brief()).transpose()?;
        if brief.is_some_and(|brief| brief.asks_about_units()) {
            refuse!(
                "the report of a panel, an instrument, a cutoff, a scorecard or a trial's own measures has no grid of actions, no policy and no single units: give only \
                 the options of an estimate"
            );
        }
        Ok(())
    }

    /// `levels` are those of the quantiles of a panel's rows. Without any, an effect has no table.
    pub fn respond_from_a_study(
        &self,
        command: Command,
        model: &StudyModel,
        table: &Table,
        levels: Option<&[f64]>,
        runtime: &Runtime,
    ) -> Result<Response> {
        self.check_for_a_study(command)?;
        let estimation = &self.estimation;
        match command {
            Command::Answer => Ok(Response::of_a_table(model.untreated(
                table,
                &self.set,
                levels.unwrap_or_default(),
                estimation,
                runtime,
            )?)),
            Command::Effect => {
                let study = model.study(table, estimation, runtime)?;
                let of_rows =
                    |levels| model.unit_effects(table, levels, self.goal.minimize, estimation, runtime);
                Ok(Response::new(&study, study.notes())?
                    .with_table(levels.map(of_rows).transpose()?.unwrap_or_default()))
            }
            Command::Heterogeneity => {
                let found = model.heterogeneity(table, estimation, runtime)?;
                Ok(Response::new(&found, found.notes())?.with_table(found.units))
            }
            Command::Policy => {
                let offer = model.of_the_offer(table, runtime)?;
                let units = offer.abduct(table, &Coupling::default(), runtime)?;
                let name = &offer.roles().actions[0];
                if self.set.iter().any(|values| !values.0.eq_ignore_ascii_case(name)) {
                    refuse!(
                        "under an `instrument`, a policy chooses who gets '{name}', and not who takes the action: set that column"
                    );
                }
                let mut response =
                    self.respond(command, Subject { units, table, queries: None, scores: None })?;
                let text = format!(
                    "this policy chooses '{name}', and assumes only that it is as good as random given the evidence"
                );
                response.notes.add(Note::new(NoteKind::Explanation, text));
                Ok(response)
            }
            _ => Err(StudyModel::refusal()),
        }
    }
}
